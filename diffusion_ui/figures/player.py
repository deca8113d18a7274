"""Play and scrub through a figure's frames, in the browser alone."""

from typing import Any

from diffusion_ui.figures.style import GUIDE, fade

HEIGHT = 48  # pixels, at the foot of the bottom margin


def player(names: list[str], shown: int, redraw: bool) -> dict[str, Any]:
    """The layout's buttons and slider. `placed` sets their height on the figure."""

    def go(label: str, frames: list[str | None] | None, duration: float = 0) -> dict[str, Any]:
        timing = {"frame": {"duration": duration, "redraw": redraw}, "transition": {"duration": 0}}
        args = [frames, {"mode": "immediate", **timing}]
        return {"label": label, "method": "animate", "args": args}

    corner = {"x": 0, "xanchor": "left", "yanchor": "top", "bordercolor": GUIDE}
    buttons = {
        "type": "buttons",
        "direction": "right",
        "buttons": [go("▶ Play", None, min(400, 4000 / len(names))), go("Pause", [None])],
        "showactive": False,
        "bgcolor": "#e9edf3",
        "font": {"color": "#1c2330"},
    }
    slider = {
        "steps": [go(name, [name]) for name in names],
        "active": shown,
        "pad": {"l": 175},
        "currentvalue": {"xanchor": "right", "offset": 4, "font": {"color": GUIDE}},
        "font": {"color": "rgba(0,0,0,0)", "size": 1},  # hides a label under every step
        "ticklen": 0,
        "minorticklen": 0,
        "tickwidth": 0,
        "bgcolor": fade(GUIDE, 0.5),
    }
    return {"updatemenus": [buttons | corner], "sliders": [slider | corner]}


def placed(layout: dict[str, Any]) -> dict[str, Any]:
    """A copy whose player, if it has one, fits the layout's height, margins and type."""
    if "sliders" not in layout:
        return layout
    margin, size = layout["margin"], layout["font"]["size"]
    inner, top = layout["height"] - margin["t"] - margin["b"], margin["b"] - HEIGHT
    (buttons,), (slider,) = layout["updatemenus"], layout["sliders"]
    value = slider["currentvalue"] | {"font": {"color": GUIDE, "size": size}}
    return layout | {
        "updatemenus": [buttons | {"y": -(top + 4) / inner}],
        "sliders": [slider | {"y": -(top + 5 - 1.4 * size) / inner, "currentvalue": value}],
    }
