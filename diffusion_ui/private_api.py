"""Every use of a private Streamlit or Plotly name. An upgrade of either may break these."""

import plotly.graph_objects as go

from diffusion_ui.figures.style import Figure


class Prebuilt(go.Figure):  # type: ignore[misc]
    """Hands Streamlit a finished figure. Plotly's validation would take longer than the run, so
    the tests do it instead."""

    def __init__(self, figure: Figure) -> None:
        object.__setattr__(self, "_figure", figure)

    def to_dict(self) -> Figure:
        figure: Figure = self._figure
        return figure
