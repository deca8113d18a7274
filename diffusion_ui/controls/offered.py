"""Tabs and metrics, of which a page offers those that have a meaning for the data in use."""

from collections.abc import Mapping

from diffusion_core.data.dataset import Dataset
from diffusion_core.metrics.distances import DISTANCES, distances_in_order
from diffusion_ui.controls.widgets import view_control
from diffusion_ui.figures.views import view_of
from diffusion_ui.figures.views.base import View
from diffusion_ui.state import links
from diffusion_ui.state.visitor import view, visitor


def data_view() -> View:
    """The view of the data in use, for a page to ask what it `draws` before it has controls."""
    return view_of(links.build(visitor().values, "diffusion")[0])


def metric_control(name: str, dataset: Dataset) -> str:
    """The distances that apply. Any other metric needs a density, and so few dimensions."""
    distances, every = distances_in_order(dataset), links.flat_spec(f"view.{name}").choices or {}
    choices = {
        metric: label
        for metric, label in every.items()
        if metric in distances or (metric not in DISTANCES and dataset.space.binned)
    }
    return str(view_control(name, distances[0], choices=choices))


class Tabs:
    """A page's tabs, without those whose figure in `needs` the view does not draw. The visitor's
    choice of a tab that is left out is kept, and returns with other data."""

    def __init__(self, name: str, needs: Mapping[str, str]) -> None:
        draws, every = data_view().draws, links.flat_spec(f"view.{name}").choices or {}
        self._name = name
        self._choices = {k: v for k, v in every.items() if k not in needs or draws(needs[k])}
        self.open: str = view(name) if view(name) in self._choices else next(iter(self._choices))

    def control(self) -> str:
        """Draw the tabs, unless only one is left, and return the open one."""
        if len(self._choices) > 1:
            view_control(self._name, next(iter(self._choices)), choices=self._choices)
        return self.open
