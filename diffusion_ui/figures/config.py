"""Plotly's options for every chart, in the app and in exported pages."""

PLOT_CONFIG = {
    "showSendToCloud": False,  # that button uploads the figure, with the user's points
    "displaylogo": False,
    "modeBarButtonsToRemove": ["select2d", "lasso2d", "autoScale2d"],
}
