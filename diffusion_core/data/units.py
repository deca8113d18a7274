"""The map between a user's units and the working units, and which map a set of points calls for."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from diffusion_core.data.estimate import MIN_STD
from diffusion_core.numerics.arrays import Array

_LARGEST_LOG = 300  # e³⁰⁰ is beyond any point, and far from overflow
_THIN = 0.15  # points this close to a line, as a share of their spread, are decorrelated


@dataclass(frozen=True)
class LogScale:
    """v = ±ln|x| for a column of one sign, and v = asinh(x/knee) if it reaches or crosses 0."""

    sign: float = 1.0
    knee: float = 0.0
    zero: tuple[float, float] = (0.0, 0.0)  # the gap around a column's zeros, which maps back to 0

    @classmethod
    def fit(cls, column: Array) -> "LogScale":
        if column.min() > 0 or column.max() < 0:
            return cls(float(np.sign(column[0])))
        sizes = np.abs(column[column != 0])
        if len(sizes) == len(column):
            return cls(knee=float(np.quantile(sizes, 0.1)))
        below, above = (
            column[column < 0].max(initial=-np.inf),
            column[column > 0].min(initial=np.inf),
        )
        knee = max(sizes.min(), np.quantile(sizes, 0.01) / 10)  # sets the zeros apart from the rest
        return cls(knee=float(knee), zero=(float(below / 2), float(above / 2)))

    def forward(self, x: Array) -> Array:
        return np.arcsinh(x / self.knee) if self.knee else self.sign * np.log(self.sign * x)

    def back(self, v: Array) -> Array:
        v = np.clip(v, -_LARGEST_LOG, _LARGEST_LOG)
        x = self.knee * np.sinh(v) if self.knee else self.sign * np.exp(self.sign * v)
        return np.where((self.zero[0] < x) & (x < self.zero[1]), 0.0, x)

    def log_slope(self, v: Array) -> Array:
        """ln dx/dv."""
        return math.log(self.knee / 2) + np.logaddexp(v, -v) if self.knee else self.sign * v

    def formula(self, name: str) -> str:
        if self.knee:
            return f"asinh({name}/{self.knee:.4g})"
        return f"ln {name}" if self.sign > 0 else f"(−ln |{name}|)"


@dataclass(frozen=True, eq=False)
class Units:
    """Three steps lead from the user's x to the working z, each on (..., d) arrays:

    v = x, or its logarithm;   v₂ ← v₂ − slope·v₁;   z = (v − centre)/scale.
    """

    centre: Array
    scale: Array
    logs: tuple[LogScale | None, ...]
    slope: float = 0.0
    plain: bool = False  # the slope multiplies x₁ itself, not its logarithm

    @classmethod
    def identity(cls, dim: int) -> "Units":
        return cls(np.zeros(dim), np.ones(dim), (None,) * dim)

    @classmethod
    def fit(cls, x: Array, most: int, scales: Sequence[str], decorrelate: bool) -> "Units":
        """Signs and extents come from all of x, and the rest from its first `most` rows."""
        logs = _logs(x, scales)
        v = _logged(x, logs)
        slope, plain = 0.0, False
        if decorrelate and len(logs) == 2:
            _, slope, plain = _line(x[:most], v[:most])
        extent = np.ptp(v, axis=0)
        # Points exactly on a line leave only rounding errors, which must not be magnified.
        least = np.array([0, max(1e-7 * _spread(v[:most, -1]), 1e-100)]) if slope else 0
        if slope:
            v[:, 1] -= slope * (x if plain else v)[:, 0]
            extent[1] = np.ptp(v[:, 1])
        centre, scale = _standard_units(v[:most], extent)
        return cls(centre, np.maximum(scale, least), logs, slope, plain)

    def from_units(self, x: Array) -> Array:
        v = _logged(x, self.logs)
        if self.slope:
            v[..., 1] -= self.slope * (x if self.plain else v)[..., 0]
        return (v - self.centre) / self.scale

    def to_units(self, z: Array) -> Array:
        x = self.on_scales(z)
        for axis, log in enumerate(self.logs):
            if log:
                x[..., axis] = log.back(x[..., axis])
        return x

    def log_jacobian(self, z: Array) -> Array:
        """ln |det dx/dz|: what a log density loses on the way to the user's units."""
        v = self.on_scales(z)
        slopes = [log.log_slope(v[..., axis]) for axis, log in enumerate(self.logs) if log]
        return sum(slopes, np.full(z.shape[:-1], np.log(self.scale).sum()))

    def axis_log(self, axis: int) -> LogScale | None:
        """The scale of a working axis. A decorrelated axis is a difference, and so linear."""
        return None if axis and self.slope else self.logs[axis]

    def axis_names(self, columns: Sequence[str]) -> tuple[str, ...]:
        """What each working axis measures."""
        if not self.slope:
            return tuple(columns)
        x, y = (log.formula(c) if log else c for log, c in zip(self.logs, columns, strict=True))
        x = columns[0] if self.plain else x
        return columns[0], f"{y} {'−' if self.slope > 0 else '+'} {abs(self.slope):.12g}·{x}"

    def on_scales(self, z: Array) -> Array:
        """The user's columns, each still on its own scale."""
        v = self.centre + self.scale * z
        if self.slope:
            log = self.logs[0]
            v[..., 1] += self.slope * (log.back(v[..., 0]) if log and self.plain else v[..., 0])
        return v


def fitting_scales(x: Array) -> tuple[str, ...]:
    """Each column's scale. The second stays linear if a thin band is then thinner."""
    scales = tuple("log" if _spans_magnitudes(column) else "linear" for column in x.T)
    if scales == ("log", "log") and lie_on_a_line(x, ("log", "linear")):
        v = _logged(x, _logs(x, scales))
        plain = x[:, 1] - _slope(x) * x[:, 0]
        logged = v[:, 1] - _slope(v) * v[:, 0]
        # The band is thinner on average where the mean log of its thickness, in y's units, is less.
        size = LogScale.fit(x[:, 1]).log_slope(v[:, 1]).mean()
        if _spread(logged) > max(_spread(plain) / math.exp(size), 1e-9):
            return "log", "linear"
    return scales


def _spans_magnitudes(column: Array) -> bool:
    """Whether a column calls for a log-like scale. Its zeros and its outer 2% have no say."""
    x = np.sort(column[column != 0])
    x = x[len(x) // 100 : len(x) - len(x) // 100]
    sizes = np.abs(x)
    if len(np.unique(x)) < 10 or (sizes.max() <= 1000 and (x == x.round()).all()):
        return False  # too few values to tell, or counts, whose even steps a logarithm would lose
    small = np.median(sizes) if x[0] < 0 < x[-1] else sizes.min()
    if sizes.max() < 20 * small:
        return False
    log = LogScale.fit(x)
    v = log.forward(x)
    gain = np.log(x.std() / v.std()) - log.log_slope(v).mean()  # in a Gaussian's log-likelihood
    cuts = np.flatnonzero(np.diff(v) > 1) + 1  # a logarithm would squeeze a narrow, far cluster
    return bool(gain > 0.15 and _blur(v, cuts) < _blur(x, cuts) + 0.03)


def lie_on_a_line(x: Array, scales: Sequence[str]) -> bool:
    """Whether points are too thin a band, at a slant, for Gaussians that follow the axes."""
    if x.shape[1] != 2 or len(x) < 20:
        return False
    return _line(x, _logged(x, _logs(x, scales)))[0] < _THIN


def _logs(x: Array, scales: Sequence[str]) -> tuple[LogScale | None, ...]:
    each = zip(x.T, np.broadcast_to(scales, x.shape[1]), strict=True)
    return tuple(LogScale.fit(column) if scale == "log" else None for column, scale in each)


def _logged(x: Array, logs: Sequence[LogScale | None]) -> Array:
    v = np.array(x, float)
    for axis, log in enumerate(logs):
        if log:
            v[..., axis] = log.forward(v[..., axis])
    return v


def _blur(values: Array, cuts: Array) -> float:
    """The mean log of the factor by which the estimate's narrowest Gaussian widens a cluster."""
    _, scale = _standard_units(values, np.ptp(values))
    clusters = [part for part in np.split(values, cuts) if np.ptp(part)]
    blurs = [len(part) * np.log(np.hypot(1, MIN_STD * scale / part.std())) for part in clusters]
    return float(sum(blurs) / len(values))


def _line(x: Array, v: Array) -> tuple[float, float, bool]:
    """The thinner band of v₂ against v₁ and against x₁: its thickness as a share of v₂'s spread,
    its slope, and whether it is the one against x₁."""
    lines = []
    for plain, along in ((False, v[:, 0]), (True, x[:, 0])):
        slope = _slope(np.column_stack([along, v[:, 1]]))
        thickness, spread = _spread(v[:, 1] - slope * along), _spread(v[:, 1])
        lines.append((thickness / spread if spread else 1.0, slope, plain))
    return min(lines)


def _spread(values: Array) -> float:
    return float(np.ptp(np.quantile(values, [0.05, 0.95])))


def _slope(v: Array) -> float:
    """Of the least-squares line through the bulk, to as few digits as its thickness needs."""
    x, y = (v - np.median(v, axis=0)).T
    kept = (abs(x) <= np.quantile(abs(x), 0.95, method="higher")) & (
        abs(y) <= np.quantile(abs(y), 0.95, method="higher")
    )
    for _ in range(3):  # each round leaves out the points farthest from the last line
        if not (kept.any() and (reach := x[kept].std())):
            return 0.0
        slope = np.mean((x[kept] - x[kept].mean()) * y[kept]) / reach**2
        off = abs(y - slope * x - np.median(y - slope * x))
        kept = off <= np.quantile(off, 0.95, method="higher")
    rounded = [float(f"{slope:.{digits}g}") for digits in range(1, 13)]
    return next((r for r in rounded if abs(r - slope) * reach <= np.median(off) / 10), rounded[-1])


def _standard_units(values: Array, extent: Array) -> tuple[Array, Array]:
    """Mean and std, unless heavy tails would then squeeze the bulk below the last noise level."""
    low, lower, upper, high = np.quantile(
        values, [0.002, 0.25, 0.75, 0.998], axis=0, method="nearest"
    )
    bulk = np.maximum(upper - lower, (high - low) / 20)  # a small, far mode stays within reach
    scale = np.minimum(values.std(0), np.where(bulk > 0, bulk, np.inf))
    return np.clip(values.mean(0), lower, upper), np.where(scale > 0, scale, extent)
