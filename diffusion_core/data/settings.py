"""The settings of the data."""

from dataclasses import dataclass
from typing import Any

from diffusion_core.data.labels import Labels
from diffusion_core.data.pictures import Pictures
from diffusion_core.data.points import Points
from diffusion_core.errors import SettingError
from diffusion_core.kinds import Section, setting


def _column_names(names: Any) -> tuple[str, ...]:
    if isinstance(names, list | tuple) and all(isinstance(name, str) for name in names):
        return tuple(name[:200] for name in names)
    raise SettingError("data.columns", "must be a list of names")


# fmt: off
@dataclass(frozen=True)
class DataSettings(Section):
    kind: str = setting("book", "Data", "The distribution to learn.")
    n_train: int = setting(
        100_000, "Training points", "How many points the model learns from.",
        1, 1_000_000, log=True)
    weights: tuple[float, ...] = setting(
        (1.0,), "Weights", "Each component's share; they are scaled to sum to 1.",
        1e-9, 1e9, longest=400)
    means: tuple[float | tuple[float, ...], ...] = setting(
        (-1.0, 1.0), "Means", "A number for each component, or one for each axis.",
        -1000, 1000, longest=400, widest=4096)
    stds: tuple[float | tuple[float, ...], ...] = setting(
        (0.25,), "Standard deviations", "A number for each component, or one for each axis.",
        0.001, 1000, longest=400, widest=4096)
    points: Points | None = setting(
        None, "Points", "Rows of one or two numbers, in any units.", convert=Points.of)
    columns: tuple[str, ...] = setting(
        (), "Column names", "A name for each column of the points.", convert=_column_names)
    scales: tuple[str, ...] = setting(
        ("linear",), "Scales", "For each column. A log-like scale suits values that span orders "
        "of magnitude.", choices={"linear": "Linear", "log": "Log-like"}, longest=2)
    decorrelate: bool = setting(
        False, "Decorrelate", "Work across and along the line that the points lie close to.")
    labels: Labels | None = setting(
        None, "Classes", "A label for each component, point or picture.", convert=Labels.of)
    pictures: Pictures | None = setting(
        None, "Pictures", "Greyscale, shaped (n, h, w), in any range.", convert=Pictures.of)

    @property
    def private(self) -> Points | Pictures | None:
        """What the user brought, which is never passed on unasked."""
        return self.points or self.pictures
# fmt: on
