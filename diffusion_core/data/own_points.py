"""From a user's points to a data set: working units, a held-out share, and an estimate."""

import math
from dataclasses import replace

import numpy as np

from diffusion_core.data.dataset import FARTHEST, Dataset, space_of
from diffusion_core.data.estimate import estimate_classes, estimate_density
from diffusion_core.data.labels import Labels
from diffusion_core.data.points import Points
from diffusion_core.data.settings import DataSettings
from diffusion_core.data.units import Units, fitting_scales, lie_on_a_line
from diffusion_core.errors import SettingError
from diffusion_core.kinds import Values
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.cache import cached
from diffusion_core.numerics.streams import Stream, generator
from diffusion_core.numerics.threads import single_threaded

MAX_HELD_OUT = 100_000


def unit_defaults(given: Values) -> Values:
    """The scales and decorrelation that the points call for."""
    points = given.get("points")
    if points is None:
        return {}
    scales = given.get("scales") or _fitting_scales(points)
    if len(scales) > points.values.shape[1]:
        raise SettingError("data.scales", "must have one entry, as the points have one column")
    return {"scales": scales, "decorrelate": _are_collinear(points, scales)}


@cached
def _fitting_scales(points: Points) -> tuple[str, ...]:
    return fitting_scales(shuffled(points.values)[:MAX_HELD_OUT])


@cached
def _are_collinear(points: Points, scales: tuple[str, ...]) -> bool:
    return lie_on_a_line(shuffled(points.values)[:MAX_HELD_OUT], scales)


def points_dataset(data: DataSettings) -> Dataset:
    if data.points is None:
        raise SettingError("data.points", f"is missing, and data of the kind {data.kind} needs it")
    values, scales, decorrelate = data.points.values, data.scales, data.decorrelate
    key = f"{data.points.key} {scales} {decorrelate}"
    dim = values.shape[1]
    # The split is the same for every seed, so held-out points never reach any model.
    mixed = shuffled(values)
    units = Units.fit(mixed, MAX_HELD_OUT, scales, decorrelate)
    z = units.from_units(mixed)
    kept = int(np.clip(len(values) // 5, 1, MAX_HELD_OUT))
    bins = int(np.clip(2 * kept ** (1 / (1 + dim)), 6, space_of(dim).bins))

    def axis_edges(axis: int) -> Array:
        if units.logs[axis] or (axis and units.slope):  # rounding errors must not set the range
            return _point_edges(z[:MAX_HELD_OUT, axis].round(4), bins)
        own = _point_edges(mixed[:MAX_HELD_OUT, axis], bins)
        return (own - units.centre[axis]) / units.scale[axis]

    edges = tuple(map(axis_edges, range(dim)))
    moved = int((abs(z) > FARTHEST).any(1).sum())
    outside = int(((z < [e[0] for e in edges]) | (z > [e[-1] for e in edges])).any(1).sum())
    standard = z.clip(-FARTHEST, FARTHEST).astype(np.float32)
    pool, held_out = standard[kept:], standard[:kept]
    if not (labels := data.labels):
        with single_threaded():
            truth = estimate_density(pool)
        return Dataset(key, truth, edges, units, pool, held_out, moved, outside, estimated=True)
    labels.check_count(len(values), "points")
    classes = shuffled(labels.codes)
    trained, unseen = split_with_every_class(classes, labels, kept)
    pool, held_out = standard[trained], standard[unseen]
    with single_threaded():
        truth = estimate_classes(pool, classes[trained], labels.names)
    dataset = Dataset(f"{key} {labels.key}", truth, edges, units, pool, held_out, moved, outside)
    return replace(
        dataset, estimated=True, pool_classes=classes[trained], held_out_classes=classes[unseen]
    )


def split_with_every_class(classes: Array, labels: Labels, kept: int) -> tuple[Array, Array]:
    """The rows to train on, which start with one of each class, and the rows to hold out."""
    if len(labels.names) == len(classes):
        problem = "give each point a class of its own, which leaves no point to hold out"
        raise SettingError("data.labels", problem)
    leaders = len(classes) - 1 - np.unique(classes[::-1], return_index=True)[1]
    others = np.delete(np.arange(len(classes)), leaders)
    return np.concatenate([leaders, others[kept:]]), others[:kept]


def shuffled(values: Array) -> Array:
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
