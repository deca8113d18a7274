"""From data towards noise and back: by the ODE both ways, or by fresh noise there (SDEdit)."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from diffusion_core.data.truth import checked_rows
from diffusion_core.errors import SettingError
from diffusion_core.experiment import Experiment
from diffusion_core.metrics.likelihood import log_likelihood, why_no_likelihood
from diffusion_core.models import make_model
from diffusion_core.models.own import Denoise
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.cache import cached
from diffusion_core.numerics.streams import Stream, generator
from diffusion_core.numerics.threads import single_threaded
from diffusion_core.progress import shown
from diffusion_core.sampling import ode

SOLVERS = {"euler": ode.euler, "heun": ode.heun}
STEP_COUNTS = (2, 4, 8, 16, 32, 64)
DEPTHS = (0.02, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
TRAVELLERS = 400
_MOST_STEPS = 1000


@dataclass(frozen=True, eq=False, repr=False)
class Trip:
    times: Array  # (2·steps + 1,): u, up and down again
    paths: Array  # (2·steps + 1, n, d): z = (1 − u)·x + u·ε, data first and last
    error: float  # the mean distance between start and end, in standard units for points
    kept: float  # 1 − E‖end − start‖², over its value for unrelated points

    def __repr__(self) -> str:
        return (
            f"{len(self.end):,} points to u = {self.times.max():.3g} and back, in "
            f"{len(self.times) // 2} steps each way: error {self.error:.3g}, kept {self.kept:.3g}"
        )

    @property
    def start(self) -> Array:
        return self.paths[0]

    @property
    def turn(self) -> Array:
        """The points at their noisiest."""
        return self.paths[len(self.paths) // 2]

    @property
    def end(self) -> Array:
        return self.paths[-1]


@shown()
def round_trip(
    experiment: Experiment,
    x: ArrayLike | None = None,
    *,
    steps: int = 16,
    solver: str = "euler",
    model: Denoise | None = None,
) -> Trip:
    """Carry x to noise and back by the model's ODE, in `steps` of "euler" or "heun" each way.

    Points are in the data's own units. By default they are 400 true samples.
    """
    e = experiment.using(model)
    return _in_units(e, _by_ode(e, _starts(e, x), steps, solver))


@shown()
def sdedit(
    experiment: Experiment,
    x: ArrayLike | None = None,
    *,
    u: float = 0.5,
    steps: int = 16,
    solver: str = "euler",
    model: Denoise | None = None,
) -> Trip:
    """Mix x with fresh noise as far as u, then denoise it by the ODE (Meng et al., 2022)."""
    e = experiment.using(model)
    return _in_units(e, _by_noise(e, _starts(e, x), u, steps, solver))


@shown()
def ode_log_likelihood(
    experiment: Experiment, x: ArrayLike, *, model: Denoise | None = None
) -> Array:
    """(n,): the log density of the model's continuous ODE at x, in the data's own units."""
    e = experiment.using(model)
    if reason := why_no_likelihood(e):
        raise ValueError(reason)
    z = _starts(e, x)
    return log_likelihood(e, z) - e.source.units.log_jacobian(z)


def why_no_edit(e: Experiment) -> str | None:
    if e.model_kind.own or e.section("model").get("coupling", "independent") == "independent":
        return None
    return "SDEdit needs independent pairs: this network has not seen data mixed with fresh noise."


def travellers(e: Experiment) -> Array:
    return e.source.truth.sample(TRAVELLERS, generator(Stream.REFERENCE, e.seed))


@cached
def ode_trip(e: Experiment, steps: int, solver: str) -> Trip:
    """`round_trip` of true samples, in working units."""
    return _by_ode(e, travellers(e), steps, solver)


@cached
def edit_trip(e: Experiment, u: float, steps: int, solver: str) -> Trip:
    """`sdedit` of true samples, in working units."""
    return _by_noise(e, travellers(e), u, steps, solver)


def kept_by_depth(e: Experiment) -> list[float]:
    """What SDEdit keeps at each of DEPTHS, with steps enough that the solver has little part."""
    return [edit_trip(e, u, 10, "heun").kept for u in DEPTHS]


def _by_ode(e: Experiment, x: Array, steps: int, solver: str) -> Trip:
    _check(e, steps, solver)
    us = ode.times(e, steps)
    return _and_back(e, x, _solve(e, solver, (1 - us[0]) * x, us), us, solver)


def _by_noise(e: Experiment, x: Array, u: float, steps: int, solver: str) -> Trip:
    _check(e, steps, solver)
    if reason := why_no_edit(e):
        raise ValueError(reason)
    if not (isinstance(u, int | float | np.number) and 1e-4 <= u <= 1):
        raise SettingError("u", f"must be a number from 0.0001 to 1, not {u!r:.60}")
    us = ode.times(e, steps, u)
    noise = generator(Stream.SAMPLING, e.seed, e.sampler.seed).standard_normal(x.shape)
    return _and_back(e, x, x + us[:, None, None] * (noise - x), us, solver)


def _and_back(e: Experiment, x: Array, there: Array, us: Array, solver: str) -> Trip:
    back = _solve(e, solver, there[-1], us[::-1])
    end = back[-1] / (1 - us[0])
    distance = np.linalg.norm(end - x, axis=1)
    unrelated = np.sum((np.array([x, end]) - e.source.truth.mean) ** 2)
    return Trip(
        np.concatenate([[0], us[1:], us[-2:0:-1], [0]]),
        np.concatenate([[x], there[1:], back[1:-1], [end]]),
        float(distance.mean()),
        float(1 - np.sum(distance**2) / (unrelated or 1)),
    )


def _solve(e: Experiment, solver: str, z: Array, us: Array) -> Array:
    with single_threaded():
        return ode.solve(SOLVERS[solver], partial(ode.velocity, make_model(e.training)), z, us)


def _check(e: Experiment, steps: int, solver: str) -> None:
    if e.guidance_kind.keys:
        raise SettingError("guidance.kind", "must be none for a trip to noise and back")
    if not (isinstance(steps, int | np.integer) and 1 <= steps <= _MOST_STEPS):
        problem = f"must be a whole number from 1 to {_MOST_STEPS:,}, not {steps!r:.60}"
        raise SettingError("steps", problem)
    if solver not in SOLVERS:
        raise SettingError("solver", f"must be one of {', '.join(SOLVERS)}, not {solver!r:.60}")


def _starts(e: Experiment, x: ArrayLike | None) -> Array:
    if x is None:
        return travellers(e)
    with np.errstate(invalid="ignore", divide="ignore"):
        z = e.source.from_units(checked_rows(x, e.source.dim, "x"))
    if not np.isfinite(z).all():
        raise ValueError("x must have the data's sign in a column that is on a log scale")
    return z


def _in_units(e: Experiment, trip: Trip) -> Trip:
    return replace(trip, paths=e.source.to_units(trip.paths))
