"""A data set: its truth, its training points, and the units that the user sees."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from diffusion_core.data.labels import in_natural_order
from diffusion_core.data.units import Units
from diffusion_core.mixture import Mixture
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.cache import cached
from diffusion_core.numerics.lazy import cached_property
from diffusion_core.numerics.streams import Stream, generator

FARTHEST = 1000  # standard units; wilder outliers are moved in to here


@dataclass(frozen=True)
class Space:
    """What follows from the number of dimensions. With more, every floor is higher and every
    level dearer, so the defaults take fewer steps."""

    gridded: bool  # a density can be carried on a grid, without sampling noise
    bins: int  # of the histogram, along each axis
    samples: int
    steps: int  # the least T of a schedule that follows the data
    rungs: int  # of Langevin's ladder, for each factor e that it spans
    stride: float  # Langevin's step, for each such factor

    @property
    def binned(self) -> bool:
        """Whether a histogram has a meaning."""
        return self.bins > 1


_SPACES = {1: Space(True, 120, 100_000, 200, 6, 0.056), 2: Space(False, 50, 5000, 100, 2, 0.08)}
_MANY = Space(False, 1, 1000, 100, 2, 0.08)


def space_of(dim: int) -> Space:
    return _SPACES.get(dim, _MANY)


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
    schedule: str | None = None  # the kind of β schedule that its source uses
    estimated: bool = False  # the truth is fitted to points
    pool_classes: Array | None = None  # for each point, its place in `classes`
    held_out_classes: Array | None = None
    shape: tuple[int, int] | None = None  # of a picture
    judge: "Dataset | None" = None  # the same data in its usual units, if these are not those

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
    def space(self) -> Space:
        return space_of(self.dim)

    @cached_property
    def classes(self) -> tuple[str, ...]:
        labels = self.truth.labels
        return () if labels is None else in_natural_order(labels.tolist())

    def of_class(self, label: str) -> "Dataset":
        """One class alone, with the same edges and units."""
        if label not in self.classes:
            known = f"choose from {', '.join(self.classes)}" if self.classes else "it has none"
            raise ValueError(f"{label!r:.60} is not a class of the data: {known}")
        return _of_class(self, label)

    def without_points(self, key: str) -> "Dataset":
        """Under a new key, with the truth alone to be judged against."""
        return replace(
            self,
            key=key,
            pool=None,
            held_out=None,
            pool_classes=None,
            held_out_classes=None,
            judge=None,
        )

    @cached_property
    def box(self) -> Array:
        """(2, d): the corners of the histogram's range."""
        return np.array([(axis[0], axis[-1]) for axis in self.edges]).T

    @cached_property
    def radius(self) -> float:
        """The root-mean-square coordinate."""
        return math.sqrt(np.mean(self.truth.variance + self.truth.mean**2))

    @cached_property
    def extent(self) -> float:
        """What a noise level must drown. With many dimensions, that is far more than one
        coordinate: the mean's whole length, and the spread along the leading direction."""
        if self.dim <= 2:
            return self.radius
        leading = self.truth.projected(self.truth.principal(1)[0])
        return math.sqrt(leading.variance[0] + self.truth.mean @ self.truth.mean)

    @cached_property
    def finest(self) -> float:
        """The width of the narrowest mode."""
        return self.truth.finest

    def to_units(self, z: Array) -> Array:
        return self.units.to_units(z)

    def from_units(self, x: Array) -> Array:
        return self.units.from_units(x)

    def working(self, samples: Array) -> Array:
        """Any samples in working units. One whose sign a log scale cannot hold lies far outside."""
        far = FARTHEST if self.estimated and not self.judge else 1e15
        with np.errstate(invalid="ignore", divide="ignore"):
            z = np.nan_to_num(self.from_units(samples), nan=-far)
        return z.clip(-far, far).astype(np.float32)

    def judged(self, z: Array) -> tuple["Dataset", Array]:
        """The data set that scores the points z, and z in its working units."""
        return (self.judge, self.judge.working(self.to_units(z))) if self.judge else (self, z)

    def in_units(self, centre: Array, scale: Array) -> "Dataset":
        """The same data in other working units. Its own must be linear along each axis, and
        pictures keep one scale for all pixels."""
        if np.array_equal(centre, self.centre) and np.array_equal(scale, self.scale):
            return self
        factor, shift = self.scale / scale, (self.centre - centre) / scale
        means = self.truth.means * factor + shift
        stds = self.truth.stds * factor[: self.truth.stds.shape[1]]
        pool, held_out = (
            None if x is None else (x * factor + shift).astype(np.float32)
            for x in (self.pool, self.held_out)
        )
        return replace(
            self,
            key=f"{self.key} {centre.tolist()} {scale.tolist()}",
            truth=replace(self.truth, means=means, stds=stds, rest=self.truth.rest * factor[0]),
            edges=tuple(map(np.add, map(np.multiply, self.edges, factor), shift)),
            units=replace(self.units, centre=centre, scale=scale),
            pool=pool,
            held_out=held_out,
        )

    def notes(self, columns: Sequence[str]) -> list[str]:
        """What the user should know about how their points are treated."""
        notes, what = [], "pictures" if self.shape else "points"
        if any(self.units.logs):
            logged = [name for name, log in zip(columns, self.units.logs, strict=True) if log]
            notes.append(f"The model and W1 work on a log-like scale for {' and '.join(logged)}.")
        if self.units.slope:
            along, across = self.units.axis_names(columns)
            notes.append(f"The model, errors and charts work on {along} and {across}.")
        if self.judge and (any(self.judge.units.logs) or self.judge.units.slope):
            notes.append(
                "Your model works on a linear scale. Its errors are measured on the points' "
                "log-like or decorrelated scale, as those of any other model are."
            )
        if self.outside:
            notes.append(f"Points outside the chart of the data: {self.outside:,}.")
        if self.moved:
            notes.append(f"Outliers moved in to {FARTHEST:,} standard units: {self.moved:,}.")
        if self.held_out_classes is not None:
            counts = np.bincount(self.held_out_classes, minlength=len(self.classes))
            if few := [name for name, n in zip(self.classes, counts, strict=True) if not n]:
                notes.append(
                    f"Too few {what} to hold any out in: {', '.join(few)}. Errors for such a "
                    f"class are against a rough estimate from its training {what}."
                )
        return notes


@cached
def _of_class(dataset: Dataset, label: str) -> Dataset:
    def members(points: Array | None, classes: Array | None) -> Array | None:
        if points is None:
            return None
        found = points[classes == dataset.classes.index(label)]
        return found if len(found) else None

    pool = members(dataset.pool, dataset.pool_classes)
    held_out = members(dataset.held_out, dataset.held_out_classes)
    return replace(
        dataset,
        key=f"{dataset.key} class {label!r}",
        truth=dataset.truth.part(np.asarray(dataset.truth.labels) == label),
        pool=pool,
        held_out=held_out,
        pool_classes=None if pool is None else np.zeros(len(pool), np.uint8),
        held_out_classes=None if held_out is None else np.zeros(len(held_out), np.uint8),
        judge=dataset.judge and dataset.judge.of_class(label),
    )


def training_set(dataset: Dataset, count: int, seed: int) -> Array:
    return _drawn_set(dataset, count, seed) if dataset.pool is None else dataset.pool[:count]


@cached
def _drawn_set(dataset: Dataset, count: int, seed: int) -> Array:
    return dataset.truth.sample(count, generator(Stream.DATA, seed)).astype(np.float32)


@cached
def training_classes(dataset: Dataset, count: int, seed: int) -> Array:
    """(n,): the place in `dataset.classes` of each row of `training_set`."""
    if dataset.truth.labels is None:
        raise ValueError("The data has no classes.")
    if dataset.pool is not None and dataset.pool_classes is not None:
        return dataset.pool_classes[:count].astype(int)
    places = np.array([dataset.classes.index(label) for label in dataset.truth.labels])
    return places[dataset.truth.components(count, generator(Stream.DATA, seed))]
