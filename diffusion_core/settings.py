"""Every setting of an experiment, with its range and help. defaults.py adapts some defaults."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from diffusion_core.declare import setting
from diffusion_core.errors import SettingError
from diffusion_core.points import Points

MAX_SEED = 2**32 - 1
MIN_SIGMA, MAX_SIGMA = 1e-4, 1e5  # a model never sees a larger σ


@dataclass(frozen=True)
class Kind:
    """An entry in a section's table of kinds."""

    label: str
    keys: tuple[str, ...]  # the settings that it reads
    defaults: Mapping[str, Any] = field(default_factory=dict, kw_only=True)


class Section:
    kind: str

    @property
    def key(self) -> tuple[Any, ...]:
        """Identifies the section in a cache without holding on to its points."""
        return tuple(getattr(value, "key", value) for value in vars(self).values())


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
    means: tuple[float | tuple[float] | tuple[float, float], ...] = setting(
        (-1.0, 1.0), "Means", "A number for each component, or a pair in 2D.",
        -1000, 1000, longest=400)
    stds: tuple[float | tuple[float] | tuple[float, float], ...] = setting(
        (0.25,), "Standard deviations", "A number for each component, or a pair in 2D.",
        0.001, 1000, longest=400)
    points: Points | None = setting(
        None, "Points", "Rows of one or two numbers, in any units.", convert=Points.of)
    columns: tuple[str, ...] = setting(
        (), "Column names", "A name for each column of the points.", convert=_column_names)
    scales: tuple[str, ...] = setting(
        ("linear",), "Scales", "For each column. A log-like scale suits values that span orders "
        "of magnitude.", choices={"linear": "Linear", "log": "Log-like"}, longest=2)
    decorrelate: bool = setting(
        False, "Decorrelate", "Work across and along the line that the points lie close to.")


@dataclass(frozen=True)
class ScheduleSettings(Section):
    kind: str = setting("constant", "Schedule", "How the noise grows from step to step.")
    T: int = setting(100, "Steps T", "The number of noise levels.", 1, 1000, log=True)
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
    sigmas: tuple[float, ...] = setting(
        (3.0, 1.0, 0.3, 0.1, 0.03), "Noise levels σ", "In any order.",
        MIN_SIGMA, MAX_SIGMA, longest=1000)


@dataclass(frozen=True)
class ModelSettings(Section):
    kind: str = setting(
        "table", "Model",
        "Exact: from the true density. Ideal: a perfect fit to the training points. "
        "Table: the book's lookup table. Network: a small MLP.")
    seed: int = setting(0, "Training seed", "Retraining changes only this.", 0, MAX_SEED)
    target: str = setting(
        "x", "Target", "The quantity whose squared error training minimises.",
        choices={"x": "Data x", "noise": "Noise ε", "previous": "Sampled zₜ₋₁ (the book's)",
                 "v": "v", "score": "Score", "velocity": "Flow velocity"})
    bin_width: float = setting(
        0.01, "Bin width", "Narrow bins are noisy; wide bins blur.", 0.001, 1, log=True)
    weighting: str = setting(
        "sigma2", "Loss weighting", "Without σ², the lowest noise levels dominate the loss.",
        choices={"sigma2": "σ²", "none": "None"}, when=("target", "score"))
    iterations: int = setting(
        3000, "Iterations", "Adam steps; the rate decays to zero over them.",
        1, 200_000, log=True)
    width: int = setting(64, "Width", "Units in each hidden layer.", 2, 512, log=True)
    depth: int = setting(3, "Depth", "Hidden layers.", 1, 8)
    batch: int = setting(512, "Batch", "Points in each Adam step.", 1, 8192, log=True)
    learning_rate: float = setting(
        0.01, "Learning rate", "Adam's largest step size.", 1e-6, 1000, log=True)


@dataclass(frozen=True)
class SamplerSettings(Section):
    kind: str = setting("ddpm", "Sampler", "How noise is turned into samples.")
    n_samples: int = setting(
        100_000, "Samples", "More samples lower the floor of every metric.",
        1, 10_000_000, log=True)
    seed: int = setting(0, "Sampling seed", "Resampling changes only this.", 0, MAX_SEED)
    placement: str = setting(
        "even", "Step placement", "Which noise levels the sampler visits.",
        choices={"even": "Even in t", "log_snr": "Even in log-SNR", "karras": "Karras (ρ = 7)",
                 "list": "Typed list"})
    steps: int | None = setting(
        None, "Sampler steps", "How many levels the sampler visits; null means T.",
        1, 1000, log=True)
    first_sigma: float | None = setting(
        None, "First level σ", "Where sampling starts. It should drown the data.",
        MIN_SIGMA, MAX_SIGMA, log=True, when=("placement", "log_snr", "karras"))
    last_sigma: float | None = setting(
        None, "Last level σ", "The last noisy level. It should be well below the narrowest "
        "mode's width.", MIN_SIGMA, MAX_SIGMA, log=True, when=("placement", "log_snr", "karras"))
    levels: tuple[float, ...] = setting(
        (10.0, 3.0, 1.0, 0.5, 0.25, 0.1, 0.03), "Visited levels σ",
        "Noise-to-signal ratios, in any order.",
        MIN_SIGMA, MAX_SIGMA, longest=1000, when=("placement", "list"))
    sigma_rule: str = setting(
        "beta", "σₜ rule", "How much noise each reverse step adds. Optimal is the true reverse "
        "step's variance at each z, from the model's slope.",
        choices={"beta": "√βₜ", "posterior": "√β̃ₜ", "fixed": "Fixed", "optimal": "Optimal"})
    sigma_t: float = setting(
        0.12288, "σₜ", "One noise size for every reverse step. Setting it selects the rule Fixed.",
        0, 2, log=True, when=("sigma_rule", "fixed"))
    final_noise: bool = setting(
        False, "Noise on the last step", "The book's notebook adds it; it blurs narrow modes.")
    eta: float = setting(0.0, "η", "0 is deterministic; 1 adds as much noise as DDPM.", 0, 1)
    steps_per_level: int = setting(
        100, "Steps a level", "Langevin steps at each noise level.", 1, 10_000, log=True)
    step: float = setting(
        0.2, "Step size", "The Langevin step at level σ is h = step·σ².", 1e-4, 100, log=True)
    start: str = setting(
        "gaussian", "Start", "Gaussian noise of size σ max, or uniform over the data's range.",
        choices={"gaussian": "Gaussian", "uniform": "Uniform"})
    final_denoise: bool = setting(
        True, "Final denoising step", "End with x = y + σ²·score, which removes the last noise.")
    plain: bool = setting(
        False, "Plain Langevin", "Spend every step at the smallest σ, without annealing.")


@dataclass(frozen=True)
class RunSettings:
    seed: int = setting(0, "Seed", "Seeds the data, the training and the sampling.", 0, MAX_SEED)
# fmt: on
