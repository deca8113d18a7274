"""An experiment's levels, in the terms that the schedulers of diffusers take."""

from typing import Any

import numpy as np

from diffusion_core.experiment import Experiment
from diffusion_core.numerics.arrays import Array
from diffusion_core.schedules import SCHEDULES, ScheduleSettings

_FLOW_TIMESTEPS = 1000
_NAMED_BETAS = {"linear": "linear", "scaled_linear": "quadratic", "squaredcos_cap_v2": "cosine"}


def export_schedule(e: Experiment) -> dict[str, Any]:
    """The visited levels as "sigmas", which fall to 0, and "timesteps", one for each step.

    A flow's sigmas are its times u, and its timesteps 1000·u. In score matching the timesteps are
    EDM's ln(σ)/4. Otherwise they are whole and distinct, or None if there are more steps than T.
    """
    levels = e.levels[:-1]
    sigmas = np.array([level.noise if e.process == "flow" else level.sigma for level in levels])
    if e.process == "diffusion":
        timesteps: Any = _whole(np.array([level.t - 1 for level in levels]), e.noise_schedule.T)
    else:
        timesteps = _short(_FLOW_TIMESTEPS * sigmas if e.process == "flow" else np.log(sigmas) / 4)
    return {"sigmas": [*_short(sigmas), 0.0], "timesteps": timesteps}


def _short(values: Array) -> list[float]:
    """To the precision of float32, in which a scheduler keeps them."""
    return [float(f"{value:.7g}") for value in values]


def _whole(times: Array, T: int) -> list[int] | None:
    """The strictly falling whole numbers below T that are nearest to `times`, by least squares.

    t_i falls strictly just when t_i + i never rises, which makes this an isotonic regression.
    """
    from scipy.optimize import isotonic_regression  # slow to import, and only needed here

    if len(times) > T:
        return None
    index = np.arange(len(times))
    fitted = isotonic_regression(times + index, increasing=False).x
    return (fitted.round().clip(len(times) - 1, T - 1).astype(int) - index).tolist()


def diffusers_snippet(e: Experiment) -> str:
    """Python that sets real schedulers to the experiment's levels."""
    exported = export_schedule(e)
    lines = ["import diffusers", "", f"sigmas = {exported['sigmas']}"]
    if e.process == "flow":
        lines += [
            "euler = diffusers.FlowMatchEulerDiscreteScheduler(shift=1.0)  # sigmas hold any shift",
            "euler.set_timesteps(sigmas=sigmas[:-1])  # it adds the final 0 itself",
        ]
    elif e.process == "score":
        lines += [
            "config = {'timestep_type': 'continuous', 'prediction_type': 'v_prediction'}  # as EDM",
            "euler = diffusers.EulerDiscreteScheduler(**config)",
            "euler.set_timesteps(sigmas=sigmas)",
        ]
    else:
        lines += [
            f"config = {_beta_config(e)}",
            "euler = diffusers.EulerDiscreteScheduler(**config)",
            "euler.set_timesteps(sigmas=sigmas)",
            "",
            *_timestep_lines(e, exported["timesteps"]),
        ]
    return "\n".join(lines)


def _timestep_lines(e: Experiment, timesteps: list[int] | None) -> list[str]:
    schedule = e.noise_schedule
    if timesteps is None:
        return [f"# DPM-Solver, Heun and DDPM take whole timesteps: at most T = {schedule.T}."]
    moved = schedule.log_sigmas[timesteps] - [level.log_sigma for level in e.levels[:-1]]
    factor = np.exp(np.abs(moved).max())
    return [
        "# DPM-Solver, Heun and DDPM take whole timesteps.",
        *[f"# Those move a level's σ by a factor of up to {factor:.3g}."] * bool(factor > 1.005),
        f"timesteps = {timesteps}",
        "solver = diffusers.DPMSolverMultistepScheduler(**config)",
        "solver.set_timesteps(timesteps=timesteps)",
    ]


def _beta_config(e: Experiment) -> dict[str, Any]:
    """The β's by their name in diffusers if they have one, and otherwise as a list."""
    betas = SCHEDULES[e.schedule.kind].values(e.schedule)
    first, last = _short(betas[[0, -1]])
    ramp = ScheduleSettings(T=len(betas), beta_start=first, beta_end=last)
    config: dict[str, Any] = {"num_train_timesteps": len(betas)}
    for name, ours in _NAMED_BETAS.items():
        kind = SCHEDULES[ours]
        if np.allclose(kind.values(ramp), betas, rtol=1e-6, atol=0):
            ends = {key: getattr(ramp, key) for key in kind.keys if key != "T"}
            return {**config, "beta_schedule": name, **ends}
    return {**config, "trained_betas": _short(betas)}
