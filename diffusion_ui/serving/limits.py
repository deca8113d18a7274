"""The bound on what one request to the app may cost. Widgets, links and files all pass here."""

import os
from collections.abc import Sequence

from diffusion_core.errors import SettingError
from diffusion_core.experiment import Experiment
from diffusion_core.sampling.runs import model_calls

SCALE_VARIABLE = "DENOISE_LAB_LIMIT_SCALE"

_SAMPLES = 2_000_000
_SAMPLING = 2e9  # model calls × samples, in 1D; about 10 s
_MODEL_CALLS = 50_000
_TRAINING = 8e11  # iterations × batch × weights; about 40 s
_SWEEP_POINTS = 900
_STUDY_SHARE = 10  # a sweep or a comparison may cost this many of the largest single requests


def _scale() -> float:
    return float(os.environ.get(SCALE_VARIABLE, 1))


def _weights(e: Experiment) -> int:
    return e.model.width * (64 + e.model.width * (e.model.depth - 1))


def _training(e: Experiment) -> float:
    """The floors stand for the overhead of an iteration."""
    if e.model.kind != "network":
        return 0
    return e.model.iterations * max(e.model.batch, 128) * max(_weights(e), 8000) / _TRAINING


def _sampling(e: Experiment, samples: int) -> float:
    """In 2D a call costs more for each point, and a large network costs more anywhere."""
    size = max(1, _weights(e) / 12_288) if e.model.kind == "network" else 1
    calls = model_calls(e)
    direct = min(calls, 3 * len(e.levels))  # a chain on one level reuses its tabulated model
    if e.dataset.dim == 1:
        return (calls * max(samples, 20_000) + direct * 100_000 * (size - 1)) / _SAMPLING
    return (4 * calls + 40 * direct * size) * max(samples, 1000) / _SAMPLING


def _refuse(key: str, share: float, advice: str) -> None:
    if share > _scale():
        excess = f"asks for {share / _scale():,.2f} times the work that this server allows at once"
        raise SettingError(key, f"{excess}. Lower {advice}; the owner can use --limit-scale")


def check_cost(e: Experiment) -> None:
    steps = "T or the sampler's steps"
    _refuse("sampler.n_samples", e.sampler.n_samples * e.dataset.dim / _SAMPLES, "the samples")
    _refuse("sampler.steps_per_level", model_calls(e) / _MODEL_CALLS, f"the steps a level, {steps}")
    _refuse("model.iterations", _training(e), "the iterations, batch, width or depth")
    _refuse("sampler.n_samples", _sampling(e, e.sampler.n_samples), f"the samples, {steps}")


def check_sweep_size(points: int) -> None:
    _refuse("The sweep", points / _SWEEP_POINTS, "the number of points")


def check_study(points: Sequence[Experiment], steady: bool = False) -> None:
    """Many runs in one request. `steady` runs draw no samples in 1D."""
    for e in points:
        check_cost(e)
    training = sum({e.training.key: _training(e) for e in points}.values())
    sampling = sum(
        _sampling(e, 0 if steady and e.dataset.dim == 1 else e.sampler.n_samples) for e in points
    )
    _refuse("This study", (training + sampling) / _STUDY_SHARE, "the points, samples or steps")
