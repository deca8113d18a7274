"""Noise schedules. Every process has the form z = a·x + s·ε, with σ = s/a."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from diffusion_core.kinds import Kind, Section, setting
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.cache import cached
from diffusion_core.numerics.lazy import cached_property

PROCESSES = {"diffusion": "DDPM", "score": "Score matching", "flow": "Flow matching"}
MAX_LEVELS = 4000
MIN_SIGMA, MAX_SIGMA = 1e-4, 1e5  # a model never sees a larger σ


# fmt: off
@dataclass(frozen=True)
class ScheduleSettings(Section):
    kind: str = setting("constant", "Schedule", "How the noise grows from step to step.")
    T: int = setting(100, "Steps T", "The number of noise levels.", 1, MAX_LEVELS, log=True)
    beta: float = setting(
        0.01511, "β", "The variance that each forward step adds.", 1e-6, 0.999, log=True)
    beta_start: float = setting(1e-3, "First β", "β at t = 1.", 1e-6, 0.999, log=True)
    beta_end: float = setting(0.2, "Last β", "β at t = T.", 1e-6, 0.999, log=True)
    sigma_max: float = setting(
        3.0, "σ max", "The largest noise level. It should bridge the gaps between modes.",
        MIN_SIGMA, MAX_SIGMA, log=True)
    sigma_min: float = setting(
        0.02, "σ min", "The smallest noise level. It should be below the narrowest mode's width.",
        MIN_SIGMA, MAX_SIGMA, log=True)
    rho: float = setting(
        7.0, "ρ", "Larger values put more levels at low noise; 1 is linear.", 1, 20)
    shift: float = setting(
        1.0, "Shift", "Multiplies every σ, so that above 1 even steps crowd at high noise.",
        0.1, 10, log=True)
    sigmas: tuple[float, ...] = setting(
        (3.0, 1.0, 0.3, 0.1, 0.03), "Noise levels σ", "In any order.",
        MIN_SIGMA, MAX_SIGMA, longest=MAX_LEVELS, may_end_in_zero=True)
# fmt: on


@dataclass(frozen=True)
class Level:
    """One amount of noise. log σ stays finite where the signal underflows."""

    t: float
    signal: float
    noise: float
    log_sigma: float

    @cached_property
    def sigma(self) -> float:
        """The σ that a model sees: capped where z is noise to within rounding."""
        return math.exp(min(self.log_sigma, math.log(MAX_SIGMA)))

    def scaled(self, z: Array) -> Array:
        """y = z/a, the model's input."""
        factor = self.sigma / self.noise
        return z if self.signal == 1 else z * factor


CLEAN = Level(0, 1.0, 0.0, -math.inf)


@dataclass(frozen=True, eq=False)
class Schedule:
    process: str
    log_sigmas: Array  # (T,), rising with t

    @property
    def T(self) -> int:
        return len(self.log_sigmas)

    @cached_property
    def key(self) -> tuple[str, bytes]:
        return self.process, self.log_sigmas.tobytes()

    @cached_property
    def levels(self) -> list[Level]:
        """Indexed by t, from the clean data at 0 to T."""
        return [CLEAN, *self.at(self.log_sigmas)]

    def at(self, log_sigmas: Array) -> list[Level]:
        """This process's levels at any σ, on the schedule's own steps or between them."""
        log_signal = {
            "diffusion": -np.logaddexp(0, 2 * log_sigmas) / 2,  # a² + s² = 1
            "score": np.zeros_like(log_sigmas),  # a = 1
            "flow": -np.logaddexp(0, log_sigmas),  # a + s = 1
        }[self.process]
        t = np.interp(log_sigmas, self.log_sigmas, np.arange(1, self.T + 1))
        columns = (t, np.exp(log_signal), np.exp(log_signal + log_sigmas), log_sigmas)
        return [Level(*row) for row in np.column_stack(columns).tolist()]

    def start_std(self, level: Level) -> float:
        """The width of the Gaussian that sampling starts from at `level`."""
        if self.process == "diffusion":
            return 1.0
        return level.noise / (self.levels[-1].noise if self.process == "flow" else 1)


@dataclass(frozen=True, eq=False)
class ScheduleKind(Kind):
    process: str
    values: Callable[[ScheduleSettings], Array]  # β_1…β_T for diffusion; otherwise the σ's
    steps: Callable[[float], int] | None = None  # the T that it needs for modes of this width


def distinct_logs(sigmas: Array) -> Array:
    """Rising log σ, in which levels that differ only by rounding count once."""
    logs = np.sort(np.log(sigmas))
    return logs[np.diff(logs, prepend=-np.inf) > 1e-9]


def karras_sigmas(largest: float, smallest: float, count: int, rho: float = 7) -> Array:
    """Even in σ^(1/ρ), largest first (Karras et al., 2022)."""
    return np.linspace(largest ** (1 / rho), smallest ** (1 / rho), count) ** rho


def _constant(s: ScheduleSettings) -> Array:
    return np.full(s.T, s.beta)


def _linear(s: ScheduleSettings) -> Array:
    return np.linspace(s.beta_start, s.beta_end, s.T)


def _quadratic(s: ScheduleSettings) -> Array:
    return np.linspace(math.sqrt(s.beta_start), math.sqrt(s.beta_end), s.T) ** 2


def _quadratic_steps(finest: float) -> int:
    """σ² grows as 7(t/T)³, and about eight steps should lie below the finest width."""
    return min(50 * round(16 * finest ** (-2 / 3) / 50), 1000)


def _stable_diffusion(s: ScheduleSettings) -> Array:
    """That of versions 1, 2 and XL."""
    return _quadratic(ScheduleSettings(T=1000, beta_start=0.00085, beta_end=0.012))


def _sigmoid(s: ScheduleSettings) -> Array:
    return s.beta_start + (s.beta_end - s.beta_start) * expit(np.linspace(-6, 6, s.T))


def _cosine(s: ScheduleSettings) -> Array:
    """Nichol and Dhariwal, 2021."""
    alpha = np.cos((np.linspace(0, 1, s.T + 1) + 0.008) / 1.008 * math.pi / 2) ** 2
    return np.minimum(1 - alpha[1:] / alpha[:-1], 0.999)


def _geometric(s: ScheduleSettings) -> Array:
    return np.geomspace(s.sigma_max, s.sigma_min, s.T)


def _sigma_linear(s: ScheduleSettings) -> Array:
    return np.linspace(s.sigma_max, s.sigma_min, s.T)


def _karras(s: ScheduleSettings) -> Array:
    return karras_sigmas(s.sigma_max, s.sigma_min, s.T, s.rho)


def _flow(s: ScheduleSettings) -> Array:
    """A shift k moves u to k·u/(1 + (k − 1)·u), which multiplies σ by k (Esser et al., 2024)."""
    u = np.linspace(0, 0.9999, s.T + 1)[1:]
    return s.shift * u / (1 - u)


_RAMP = ("T", "beta_start", "beta_end")
_LADDER = ("T", "sigma_max", "sigma_min")

SCHEDULES = {
    "constant": ScheduleKind("Constant β", ("T", "beta"), "diffusion", _constant),
    "linear": ScheduleKind("Linear β", _RAMP, "diffusion", _linear),
    "quadratic": ScheduleKind(
        "Quadratic β",
        _RAMP,
        "diffusion",
        _quadratic,
        _quadratic_steps,
        elsewhere=("scaled_linear",),
    ),
    "sigmoid": ScheduleKind("Sigmoid β", _RAMP, "diffusion", _sigmoid),
    "cosine": ScheduleKind(
        "Cosine", ("T",), "diffusion", _cosine, elsewhere=("squaredcos_cap_v2",)
    ),
    "stable_diffusion": ScheduleKind("Stable Diffusion", (), "diffusion", _stable_diffusion),
    "geometric": ScheduleKind(
        "Geometric σ", _LADDER, "score", _geometric, elsewhere=("exponential",)
    ),
    "sigma_linear": ScheduleKind("Linear σ", _LADDER, "score", _sigma_linear),
    "karras": ScheduleKind("Karras σ", (*_LADDER, "rho"), "score", _karras),
    "sigma_list": ScheduleKind("Typed list", ("sigmas",), "score", lambda s: np.array(s.sigmas)),
    "flow": ScheduleKind("Straight line", ("T", "shift"), "flow", _flow),
}


def make_schedule(settings: ScheduleSettings) -> Schedule:
    return _make_schedule(SCHEDULES[settings.kind], settings)


@cached
def _make_schedule(kind: ScheduleKind, settings: ScheduleSettings) -> Schedule:
    values = kind.values(settings)
    if kind.process == "diffusion":
        log_alpha = np.cumsum(np.log1p(-values))  # α_t = Π(1 − β_i); σ² = (1 − α)/α
        schedule = Schedule(kind.process, (np.log(-np.expm1(log_alpha)) - log_alpha) / 2)
    else:
        schedule = Schedule(kind.process, distinct_logs(values))
    _ = schedule.levels  # built now, so that the cache counts them
    return schedule
