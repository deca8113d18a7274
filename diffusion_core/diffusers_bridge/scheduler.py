"""A scheduler of diffusers, run as a sampler."""

import copy
import inspect
import math
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from diffusion_core.errors import SettingError
from diffusion_core.numerics.arrays import Array
from diffusion_core.schedules import Level, Schedule

# The process whose z each one carries. Those of "score" carry y = x + σ·ε.
_PROCESSES = {
    "DDPMScheduler": "diffusion",
    "DDIMScheduler": "diffusion",
    "DPMSolverMultistepScheduler": "diffusion",
    "UniPCMultistepScheduler": "diffusion",
    "EulerDiscreteScheduler": "score",
    "EulerAncestralDiscreteScheduler": "score",
    "HeunDiscreteScheduler": "score",
    "FlowMatchEulerDiscreteScheduler": "flow",
}
_ALWAYS_NOISY = ("DDPMScheduler", "EulerAncestralDiscreteScheduler")

# What a network would return, from the estimates of x and ε.
_PREDICTIONS: dict[str, Callable[[Array, Array, float], Array]] = {
    "epsilon": lambda x, noise, sigma: noise,
    "sample": lambda x, noise, sigma: x,
    "v_prediction": lambda x, noise, sigma: (noise - sigma * x) / math.hypot(1, sigma),
    "flow_prediction": lambda x, noise, sigma: noise - x,
}
_PURE_NOISE = 20  # from this σ on, every process starts y at the same width, to about 0.1%


def from_diffusers(scheduler: Any, **placement: Any) -> Callable[..., Array]:
    """A sampler that steps a copy of `scheduler`, as a pipeline would.

    It takes as many steps as the experiment, on the scheduler's own levels, unless `placement`
    has arguments for `set_timesteps` that say otherwise. `eta` and `s_churn` go to `step`.
    """
    name = _known_name(scheduler)
    original, config = copy.deepcopy(scheduler), dict(scheduler.config)
    process = "flow" if config.get("use_flow_sigmas") else _PROCESSES[name]
    prediction = config.get("prediction_type", "flow_prediction")
    _check(name, config, prediction)

    def loop(
        denoise: Callable[[Array, float], Array],
        y: Array,
        sigmas: Array,
        rng: np.random.Generator,
        eta: float = 0.0,
        s_churn: float = 0.0,
    ) -> Array:
        import torch

        options: dict[str, Any] = {k: v for k, v in (("eta", eta), ("s_churn", s_churn)) if v}
        own = copy.deepcopy(original)
        counted = placement.keys() & {"num_inference_steps", "timesteps", "sigmas"}
        steps = {} if counted else {"num_inference_steps": len(sigmas) - 1}
        own.set_timesteps(**placement, **steps)
        if hasattr(own, "set_begin_index"):  # or a repeated first timestep is taken for the second
            own.set_begin_index(0)
        levels = _levels(own, process)
        width = float(getattr(own, "init_noise_sigma", 1))
        z = torch.tensor(_start(y, float(sigmas[0]), levels[0], width, rng))
        if _draws_noise(name, config, options):
            options["generator"] = torch.Generator().manual_seed(int(rng.integers(2**63)))
        largest = 0.0
        for t, level in zip(own.timesteps, levels, strict=True):
            if hasattr(own, "scale_model_input"):  # some insist on it; our model takes y instead
                own.scale_model_input(z, t)
            now = z.double().numpy()
            x = np.asarray(denoise(level.scaled(now), level.sigma), float)
            noise = (now - level.signal * x) / level.noise
            output = _PREDICTIONS[prediction](x, noise, level.sigma)
            z = own.step(torch.tensor(output), t, z, **options).prev_sample
            largest = max(largest, np.abs(x).max())
        _warn_of_clipping(name, config, largest)
        return z.numpy()

    loop.__name__ = loop.__qualname__ = name
    return loop


def _known_name(scheduler: Any) -> str:
    for parent in type(scheduler).__mro__:
        if parent.__name__ in _PROCESSES:
            return parent.__name__
    given = (
        f"the class {scheduler.__name__}"
        if inspect.isclass(scheduler)
        else type(scheduler).__name__
    )
    raise SettingError("scheduler", f"must be an instance of {', '.join(_PROCESSES)}; not {given}")


def _check(name: str, config: dict[str, Any], prediction: str) -> None:
    if prediction not in _PREDICTIONS:
        problem = f"must be one of {', '.join(_PREDICTIONS)}, not {prediction!r}"
        raise SettingError("prediction_type", problem)
    if str(config.get("variance_type")).startswith("learned"):
        problem = f"of this {name} needs a model that predicts a variance; use 'fixed_small'"
        raise SettingError("variance_type", problem)
    if config.get("invert_sigmas"):
        raise SettingError("invert_sigmas", "must be False: time runs from noise at 1 to data at 0")


def _levels(scheduler: Any, process: str) -> list[Level]:
    """The level that the scheduler takes its sample to be on, at each call of the model."""
    if hasattr(scheduler, "sigmas"):
        noise = scheduler.sigmas.double().numpy()[: len(scheduler.timesteps)]
        signal = 1 - noise if process == "flow" else np.ones_like(noise)
    else:
        alphas = scheduler.alphas_cumprod.double().numpy()[scheduler.timesteps.numpy()]
        signal, noise = np.sqrt(alphas), np.sqrt(1 - alphas)
    log_sigmas = np.log(noise / np.maximum(signal, 1e-30))  # some start with no signal at all
    return Schedule(process, np.sort(log_sigmas)).at(log_sigmas)


def _start(y: Array, sigma: float, first: Level, width: float, rng: np.random.Generator) -> Array:
    """y itself if it is on the scheduler's first level; otherwise noise of a pipeline's `width`."""
    y = np.asarray(y, float)
    if math.isclose(sigma, first.sigma, rel_tol=1e-3):
        return y * (first.noise / sigma)
    return width * (y / sigma if sigma >= _PURE_NOISE else rng.standard_normal(y.shape))


def _draws_noise(name: str, config: dict[str, Any], options: dict[str, Any]) -> bool:
    """An ODE solver must leave `rng` alone, which is how it is known to be one."""
    sde = config.get("algorithm_type", "").startswith("sde") or config.get("stochastic_sampling")
    return bool(name in _ALWAYS_NOISY or sde or options)


def _warn_of_clipping(name: str, config: dict[str, Any], largest: float) -> None:
    limits = {"thresholding": 1.0, "clip_sample": config.get("clip_sample_range", 1.0)}
    for key, limit in limits.items():
        if config.get(key) and largest > limit:
            warnings.warn(
                f"This {name} has {key}=True, which suits pixels: it forces x into ±{limit:g}, "
                f"and this data reaches beyond that. Build it with {key}=False.",
                stacklevel=2,
            )
