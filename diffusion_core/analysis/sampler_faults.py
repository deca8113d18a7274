"""Names what stays wrong with a sampler's output as its steps grow.

Each mode's share, centre and width is measured at N and 2N steps. At any order from 1 up, a
measure's limit lies between its value at 2N and the first-order extrapolation 2·f(2N) − f(N).
A fault is a measure whose whole interval misses the truth, beyond a tolerance and chance.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from diffusion_core.metrics.mismatch import ModeFit
from diffusion_core.mixture import Mixture
from diffusion_core.numerics.arrays import Array

_CHANCE = 3.5  # standard errors
_TIED = 0.7  # a weaker correlation is a side effect of other faults
_TRUSTED_REACH = 0.15  # the most that an extrapolation may excuse


@dataclass(frozen=True)
class Measure:
    """One error for each mode or coordinate; all are 0 for true samples."""

    before: Array  # at N steps
    last: Array  # at 2N
    noise: Array  # the standard error of either

    def excess(self, tolerance: float) -> Array:
        """How far each entry's limit is beyond the tolerance; negative if it may be within."""
        gain = (np.sign(self.last) * (self.before - self.last)).clip(max=_TRUSTED_REACH)
        as_it_is = abs(self.last) - _CHANCE * self.noise
        extrapolated = abs(self.last) - gain - _CHANCE * math.sqrt(5) * self.noise
        return np.asarray(np.minimum(as_it_is, extrapolated) - tolerance)

    def worst(self, tolerance: float) -> int | None:
        """The entry that is most clearly wrong, if any is."""
        excess = self.excess(tolerance)
        return int(excess.argmax()) if excess.max() > 0 else None

    def pooled(self) -> "Measure":
        """The mean of all entries, which shows a small error that they share."""
        weights = self.noise[None] ** -2 / np.sum(self.noise**-2)
        noise = np.sqrt(weights**2 @ self.noise**2)
        return Measure(weights @ self.before, weights @ self.last, noise)


def faults_of(
    mixtures: Sequence[Mixture],
    before: Sequence[ModeFit],
    last: Sequence[ModeFit],
    count: int,
    tolerance: float,
) -> dict[str, str]:
    """A sentence for each fault, from each mixture's fits of `count` samples at N and 2N steps."""
    stray = float(np.mean([fit.stray for fit in last]))
    if stray > 0.5:
        return {"far from the data": f"{stray:.0%} of the samples land far from every mode."}

    weights = np.concatenate([mixture.weights for mixture in mixtures])
    stds = np.concatenate([mixture.stds.ravel() for mixture in mixtures])
    counts = count * np.concatenate([np.repeat(m.weights, m.dim) for m in mixtures])
    in_plane = count * np.concatenate([m.weights for m in mixtures if m.dim == 2])
    noises = (
        (2 * counts) ** -0.5,
        counts**-0.5,
        np.sqrt(weights * (1 - weights) / count),
        in_plane**-0.5,
    )
    widths, centres, shares, correlations = map(
        Measure, _errors(mixtures, before), _errors(mixtures, last), noises
    )

    faults = {}
    if (k := correlations.worst(_TIED)) is not None:
        faults["coordinates tied"] = (
            f"Independent coordinates come out with a correlation of {correlations.last[k]:.2f}. "
            "Each needs noise of its own."
        )
    faults |= _width_fault(widths, stds, tolerance)
    if (k := shares.worst(0.75 * tolerance)) is not None:
        faults["wrong weights"] = (
            f"A mode that holds {weights[k]:.0%} of the data gets "
            f"{weights[k] + shares.last[k]:.0%} of the samples."
        )
    if (k := centres.worst(2 * tolerance)) is not None:
        faults["off centre"] = f"A mode is {abs(centres.last[k]):.2f} of its width out of place."
    if stray > 0.002:
        faults["stray samples"] = f"{stray:.1%} of the samples land far from every mode."
    return faults


def _errors(mixtures: Sequence[Mixture], fits: Sequence[ModeFit]) -> list[Array]:
    """Log widths, centres, shares and correlations, each less its true value."""
    widths, centres, shares, correlations = [], [], [], []
    for mixture, fit in zip(mixtures, fits, strict=True):
        width = np.sqrt(fit.covariances.diagonal(0, 1, 2).clip(1e-6))
        widths.append(np.log(width).ravel())
        centres.append(fit.centres.ravel())
        shares.append(fit.shares - mixture.weights)
        if mixture.dim == 2:
            correlations.append(fit.covariances[:, 0, 1] / width.prod(1))
    return [np.concatenate(parts) for parts in (widths, centres, shares, correlations)]


def _width_fault(widths: Measure, stds: Array, tolerance: float) -> dict[str, str]:
    pooled = widths.pooled()
    if pooled.worst(tolerance) is not None:
        subject, change = "The modes are", math.expm1(pooled.last[0])
    elif (k := widths.worst(tolerance)) is not None:
        subject, change = "A mode is", math.expm1(widths.last[k])
    else:
        return {}
    if change < 0:
        cause = "Too little noise is added, or the pull towards the estimate of x is too strong."
        return {"too narrow": f"{subject} {-change:.0%} too narrow. {cause}"}

    # Leftover noise adds one variance to every mode; a wrong step widens each in proportion.
    ratios = np.exp(2 * widths.last)
    left = max(float(np.median((ratios - 1) * stds**2)), 0)
    misfit = np.mean((np.log1p(left / stds**2) / 2 - widths.last) ** 2)
    if misfit < np.var(widths.last) / 3:
        return {
            "noise left over": f"The samples still carry noise of σ ≈ {math.sqrt(left):.2f}. "
            "The loop stops early, or adds noise after its last step."
        }
    cause = "Too much noise is added, or too little is taken away."
    return {"too wide": f"{subject} {change:.0%} too wide. {cause}"}
