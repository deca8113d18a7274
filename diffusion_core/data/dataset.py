"""From data settings to a truth, a training set, and the units that the user sees."""

import hashlib
import math
from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from diffusion_core.data.estimate import estimate_density
from diffusion_core.data.points import Points
from diffusion_core.data.settings import DataSettings
from diffusion_core.data.units import Units, fitting_scales, lie_on_a_line
from diffusion_core.errors import SettingError
from diffusion_core.kinds import Kind
from diffusion_core.mixture import Mixture
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.cache import cached
from diffusion_core.numerics.streams import Stream, generator
from diffusion_core.numerics.threads import single_threaded
from diffusion_core.presets import PRESETS

_OWN_KINDS = {
    "mixture": Kind("Your mixture", ("weights", "means", "stds", "n_train")),
    "points": Kind("Your points", ("points", "columns", "scales", "decorrelate", "n_train")),
}
DATA_KINDS: Mapping[str, Kind] = ChainMap[str, Any](_OWN_KINDS, PRESETS)

_BINS = {1: 120, 2: 50}  # along each axis, by dimension
MAX_HELD_OUT = 100_000
_MAX_MODES = 32
_FARTHEST = 1000  # standard units; wilder outliers are moved in to here


@dataclass(frozen=True, eq=False)
class Dataset:
    """Arrays are in working units: a mixture's own, or standard units for points."""

    key: str
    truth: Mixture  # for points, an estimate
    edges: tuple[Array, ...]  # histogram bins along each axis
    units: Units
    pool: Array | None = None  # points that may be trained on
    held_out: Array | None = None  # points that never are
    moved: int = 0  # how many points were so far out that they were moved in
    outside: int = 0  # how many lie outside the histogram's range

    @property
    def centre(self) -> Array:
        return self.units.centre

    @property
    def scale(self) -> Array:
        """One working unit along each axis; for a log-like column, on that scale."""
        return self.units.scale

    @property
    def dim(self) -> int:
        return self.truth.dim

    @property
    def estimated(self) -> bool:
        return self.pool is not None

    @cached_property
    def box(self) -> Array:
        """(2, d): the corners of the histogram's range."""
        return np.array([(axis[0], axis[-1]) for axis in self.edges]).T

    @cached_property
    def radius(self) -> float:
        """The root-mean-square coordinate: what a noise level must drown."""
        return math.sqrt(np.mean(self.truth.variance + self.truth.mean**2))

    @cached_property
    def finest(self) -> float:
        """The width of the narrowest mode."""
        return float(self.truth.stds.min())

    def to_units(self, z: Array) -> Array:
        return self.units.to_units(z)

    def from_units(self, x: Array) -> Array:
        return self.units.from_units(x)

    def notes(self, columns: Sequence[str]) -> list[str]:
        """What the user should know about how their points are treated."""
        notes = []
        if logged := [name for name, log in zip(columns, self.units.logs, strict=True) if log]:
            notes.append(f"The model and W1 work on a log-like scale for {' and '.join(logged)}.")
        if self.units.slope:
            along, across = self.units.axis_names(columns)
            notes.append(f"The model, errors and charts work on {along} and {across}.")
        if self.outside:
            notes.append(f"Points outside the chart of the data: {self.outside:,}.")
        if self.moved:
            notes.append(f"Outliers moved in to {_FARTHEST:,} standard units: {self.moved:,}.")
        return notes


def data_defaults(given: Mapping[str, Any]) -> Mapping[str, Any]:
    """The data settings that follow from those given."""
    points = given.get("points")
    if points is None:
        return {}
    scales = given.get("scales") or _fitting_scales(points)
    if len(scales) > points.values.shape[1]:
        raise SettingError("data.scales", "must have one entry, as the points have one column")
    return {"scales": scales, "decorrelate": _are_collinear(points, scales)}


@cached
def _fitting_scales(points: Points) -> tuple[str, ...]:
    return fitting_scales(_shuffled(points.values)[:MAX_HELD_OUT])


@cached
def _are_collinear(points: Points, scales: tuple[str, ...]) -> bool:
    return lie_on_a_line(_shuffled(points.values)[:MAX_HELD_OUT], scales)


def load_dataset(data: DataSettings) -> Dataset:
    scales = data.scales[:1] if len(set(data.scales)) == 1 else data.scales  # one stands for all
    return _load(replace(data, n_train=0, columns=(), scales=scales))


@cached
def training_set(dataset: Dataset, count: int, seed: int) -> Array:
    if dataset.pool is not None:
        return dataset.pool[:count]
    return dataset.truth.sample(count, generator(Stream.DATA, seed)).astype(np.float32)


@cached
def _load(data: DataSettings) -> Dataset:
    key = hashlib.sha256(repr(data.key).encode()).hexdigest()
    if data.kind == "points":
        if data.points is None:
            raise SettingError("data.points", "is missing, and data of the kind points needs it")
        return _from_points(key, data.points.values, data.scales, data.decorrelate)
    preset = PRESETS.get(data.kind)
    truth = preset.mixture if preset else _custom_mixture(data)
    box = truth.box(4.5)
    if preset and preset.span:
        box = np.array(preset.span)[:, None]
    edges = tuple(np.linspace(low, high, _BINS[truth.dim] + 1) for low, high in box.T)
    return Dataset(key, truth, edges, Units.identity(truth.dim))


def _custom_mixture(data: DataSettings) -> Mixture:
    count = len(data.means)
    for name, values in (("weights", data.weights), ("stds", data.stds)):
        if len(values) not in (1, count):
            problem = f"must have one value, or one for each of the {count} means"
            raise SettingError(f"data.{name}", f"{problem}, not {len(values)}")
    if np.size(data.stds[0]) > np.size(data.means[0]):
        raise SettingError("data.stds", "must be single numbers, as the means are")
    # A drawn curve has many components: neighbours in the list then share a mode.
    modes = None if count <= _MAX_MODES else np.arange(count) * 8 // count
    return Mixture.of(data.weights, data.means, data.stds, modes)


def _from_points(key: str, values: Array, scales: tuple[str, ...], decorrelate: bool) -> Dataset:
    dim = values.shape[1]
    # The split is the same for every seed, so held-out points never reach any model.
    shuffled = _shuffled(values)
    units = Units.fit(shuffled, MAX_HELD_OUT, scales, decorrelate)
    z = units.from_units(shuffled)
    kept = int(np.clip(len(values) // 5, 1, MAX_HELD_OUT))
    bins = int(np.clip(2 * kept ** (1 / (1 + dim)), 6, _BINS[dim]))

    def axis_edges(axis: int) -> Array:
        if units.logs[axis] or (axis and units.slope):  # rounding errors must not set the range
            return _point_edges(z[:MAX_HELD_OUT, axis].round(4), bins)
        own = _point_edges(shuffled[:MAX_HELD_OUT, axis], bins)
        return (own - units.centre[axis]) / units.scale[axis]

    edges = tuple(map(axis_edges, range(dim)))
    moved = int((abs(z) > _FARTHEST).any(1).sum())
    outside = int(((z < [e[0] for e in edges]) | (z > [e[-1] for e in edges])).any(1).sum())
    standard = z.clip(-_FARTHEST, _FARTHEST).astype(np.float32)
    with single_threaded():
        truth = estimate_density(standard[kept:])
    return Dataset(key, truth, edges, units, standard[kept:], standard[:kept], moved, outside)


def _shuffled(values: Array) -> Array:
    return values[generator(Stream.DATA).permutation(len(values))]


def _point_edges(column: Array, bins: int) -> Array:
    low, lower, upper, high = np.quantile(column, [0.002, 0.25, 0.75, 0.998])
    if upper > lower:
        low, high = max(low, lower - 6 * (upper - lower)), min(high, upper + 6 * (upper - lower))
    margin = 0.12 * ((high - low) or np.ptp(column) or 1)
    low, high = low - margin, high + margin
    if (column == np.round(column)).all():  # edges between whole numbers, never on one
        whole = math.ceil((high - low) / bins)
        return np.floor(low) - 0.5 + whole * np.arange((high - low + 2) // whole + 2)
    values, counts = np.unique(column, return_counts=True)
    width = (high - low) / bins  # a value that repeats, as zero often does, lies mid-bin
    shift = (values[counts.argmax()] - low) % width - width / 2
    return np.linspace(low, high, bins + 1) + shift * (counts.max() > 1)
