"""The app around the core: figures, controls, links, exports, lessons and the command line."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from diffusion_ui.plotting import plot

__all__ = ["plot"]


def __getattr__(name: str) -> Any:
    """`plot` loads on first use, so that the command starts without NumPy and Plotly."""
    if name != "plot":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from diffusion_ui.plotting import plot

    return plot
