"""Runs a user's sampler on exact models with ever more steps, to see whether it converges."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from diffusion_core.analysis.checks import SamplerCheck
from diffusion_core.analysis.sampler_faults import faults_of
from diffusion_core.errors import OwnCodeError
from diffusion_core.metrics.mismatch import ModeFit, hellinger
from diffusion_core.mixture import Mixture
from diffusion_core.models.base import Formula
from diffusion_core.models.own import name_of
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.streams import Stream, generator
from diffusion_core.numerics.threads import single_threaded
from diffusion_core.own_code import Loop
from diffusion_core.progress import part_of, shown
from diffusion_core.sampling.own_sampler import LoopRun, run_loop
from diffusion_core.schedules import karras_sigmas

# Modes are far enough apart to be measured singly, and unequal so that no error cancels.
MIXTURES = {
    "One Gaussian": Mixture.of(1, [0.3], 0.8),
    "Two unequal modes": Mixture.of([0.3, 0.7], [-2.1, 0.9], [0.3, 0.45]),
    "Three modes in 2D": Mixture.of(
        [0.25, 0.3, 0.45], [(-2, -1.3), (2, -1.3), (-0.2, 1.6)], [0.3, 0.4, 0.5]
    ),
}
FIRST_SIGMA, LAST_SIGMA = 80.0, 0.01
# A Langevin step or a churn of fixed size leaves a bias that more levels do not remove.
ODE_TOLERANCE, STOCHASTIC_TOLERANCE = 0.01, 0.04

_STEPS = (4, 8, 16, 32, 64, 128, 256)
_MOST_CALLS = 6500  # on each mixture, over all step counts
_MOST_ROWS = 16_000_000  # calls × samples, likewise
_FEWEST_SAMPLES, _MOST_SAMPLES = 1500, 16_000


@shown()
def check_sampler(sampler: Loop, *, seed: int = 0, **keywords: Any) -> SamplerCheck:
    """Whether `sampler(denoise, y, sigmas, rng, **keywords)` converges to the truth, and if not,
    what is off. The result is true if it does."""
    if not callable(sampler):
        raise TypeError(f"sampler must be a function (denoise, y, sigmas, rng): {sampler!r:.60}")
    loop = partial(sampler, **keywords)
    steps, count, stochastic = _plan(loop)
    outputs = {}
    for done, (name, mixture) in enumerate(MIXTURES.items()):
        with part_of("Checking the sampler", done, len(MIXTURES)), single_threaded():
            outputs[name] = _outputs(loop, mixture, steps, count, seed)

    fits = [[_fit(MIXTURES[name], x) for x in runs] for name, runs in outputs.items()]
    errors = {
        name: np.array([hellinger(fit, ModeFit.perfect(mixture)) for fit in row])
        for (name, mixture), row in zip(MIXTURES.items(), fits, strict=True)
    }
    floors = [_floor(mixture, count) for mixture in MIXTURES.values()]
    floor, overall = max(floors), np.sqrt(np.mean(np.square(list(errors.values())), axis=0))
    tolerance = STOCHASTIC_TOLERANCE if stochastic else ODE_TOLERANCE
    before, last = ([row[i] for row in fits] for i in (-2, -1))
    faults = faults_of(list(MIXTURES.values()), before, last, count, tolerance)
    if not all(np.isfinite(runs[-1]).all() for runs in outputs.values()):
        faults = {"blows up": "It returns NaN or infinite values."}

    order = None
    if faults:
        findings = [*faults.values(), _trend(steps, overall, stochastic)]
    else:
        paths, chance = list(outputs.values()), float(np.sqrt(np.mean(np.square(floors))))
        order = _weak_order(steps, overall, chance) if stochastic else _path_order(paths)
        rate = "not measurable" if order is None else "roughly " * stochastic + f"{order:.1f}"
        findings = [
            f"It converges to the truth, within {tolerance:.0%} in width. Its order is {rate}.",
            f"Mode mismatch at {steps[-1]} steps: {max(e[-1] for e in errors.values()):.3f} at "
            f"worst, beside a floor of {floor:.3f}.",
        ]
    return SamplerCheck(name_of(loop), tuple(faults), tuple(findings), steps, errors, floor, order)


def _run(loop: Loop, mixture: Mixture, y: Array, steps: int, seed: int) -> LoopRun | None:
    """None if the loop blows up, which is a finding. Any other failure is raised."""
    sigmas = np.append(karras_sigmas(FIRST_SIGMA, LAST_SIGMA, steps), 0)
    rng = generator(Stream.SAMPLING, seed, steps, len(mixture.weights))
    exact = Formula(mixture.denoise)  # a lattice's error would hide a high order
    try:
        with np.errstate(all="ignore"):
            return run_loop(loop, exact, y, sigmas, rng, kept=0)
    except OwnCodeError as error:
        if error.problem.startswith(("diverged", "returned NaN")):
            return None
        raise


def _outputs(
    loop: Loop, mixture: Mixture, steps: Sequence[int], count: int, seed: int
) -> list[Array]:
    """Every step count starts from the same y, so that an ODE's paths can be compared."""
    rng = generator(Stream.DATA, seed, len(mixture.weights))
    y = mixture.noised(1, FIRST_SIGMA).sample(count, rng)
    runs = (_run(loop, mixture, y, n, seed) for n in steps)
    return [run.final if run else np.full(y.shape, np.nan) for run in runs]


def _plan(loop: Loop) -> tuple[tuple[int, ...], int, bool]:
    """The step counts and samples that the loop's calls leave time for, and whether it draws
    noise: then two samples with one start end apart."""
    twins = FIRST_SIGMA * np.linspace(-2, 2, 32).repeat(2)[:, None]
    trial = _run(loop, MIXTURES["Two unequal modes"], twins, 16, 0)
    if trial is None:
        return _STEPS[:5], _FEWEST_SAMPLES, True
    calls = np.cumsum(_STEPS) * max(trial.calls.total() / 16, 1)
    kept = max(int(np.sum(calls <= _MOST_CALLS)), 3)
    count = int(np.clip(_MOST_ROWS / calls[kept - 1], _FEWEST_SAMPLES, _MOST_SAMPLES))
    return _STEPS[:kept], count, not np.allclose(trial.final[::2], trial.final[1::2], atol=1e-4)


def _fit(mixture: Mixture, x: Array) -> ModeFit:
    """Values that blew up count as strays."""
    return ModeFit.of(mixture, np.nan_to_num(x.astype(float), nan=1e3).clip(-1e3, 1e3))


def _floor(mixture: Mixture, count: int) -> float:
    rng, perfect = generator(Stream.REFERENCE), ModeFit.perfect(mixture)
    fits = (ModeFit.of(mixture, mixture.sample(count, rng)) for _ in range(8))
    return float(np.mean([hellinger(fit, perfect) for fit in fits]))


def _path_order(outputs: Sequence[Sequence[Array]]) -> float | None:
    """log₂ of how much less the samples move at the last doubling than at the one before."""
    moves = np.mean([np.median(abs(np.diff(runs[-3:], axis=0)), (1, 2)) for runs in outputs], 0)
    return float(np.log2(moves[0] / moves[1])) if moves.min() > 1e-10 else None


def _weak_order(steps: Sequence[int], errors: Array, floor: float) -> float | None:
    """The slope of the error, between the last two step counts that stand clear of the floor."""
    clear = np.flatnonzero(errors > 2.5 * floor)[-2:]
    if len(clear) < 2:
        return None
    slope = np.polyfit(np.log(steps)[clear], np.log(errors[clear] ** 2 - floor**2) / 2, 1)[0]
    return -float(slope) if slope < -0.25 else None


def _trend(steps: Sequence[int], errors: Array, stochastic: bool) -> str:
    course = f"{errors[-2]:.3f} at {steps[-2]} steps and {errors[-1]:.3f} at {steps[-1]}"
    if errors[-1] < 0.75 * errors[-2]:
        return f"The mode mismatch is {course}: it falls, but too slowly or not to zero."
    hint = " A Langevin step or a churn of fixed size may be too large." * stochastic
    return f"It never converges: the mode mismatch is {course}.{hint * bool(errors[-1] < 0.06)}"
