"""The bound on what one request to the app may cost. Widgets, links and files all pass here.

An estimate refuses dear work before it starts. The processor time really used backs it up.
"""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from diffusion_core.analysis.cost import fitting_seconds, sampling_seconds, training_seconds
from diffusion_core.errors import SettingError
from diffusion_core.experiment import Experiment
from diffusion_core.numerics.allowance import ALLOWANCE, Allowance, OutOfTime, allowing
from diffusion_core.progress import also_watching, part_of
from diffusion_core.sampling.runs import model_calls

T = TypeVar("T")

SCALE_VARIABLE = "DENOISE_LAB_LIMIT_SCALE"

_SAMPLES = 2_000_000  # coordinates
_LONG_SAMPLES = 4_200_000  # beyond 2D: 4,096 of the largest pictures
_TRAINING_SET = 64_000_000  # coordinates: the largest set of pictures
_SAMPLING = 10  # seconds
_MODEL_CALLS = 50_000
_TRAINING = 40  # seconds
_SWEEP_POINTS = 900
_STUDY_SHARE = 10  # a sweep or a comparison may cost this many of the largest single requests
_PROCESSOR = 60  # seconds that any request may use
_SLACK = 5  # and this many times the estimate of the work that it has announced
_REPEAT = 2  # seconds for a request that has run out before: enough to draw the controls


class OverrunError(SettingError):
    def __init__(self) -> None:
        super().__init__(
            "This request",
            "was stopped, as it takes more processor time than this server allows at once. Your "
            "settings are kept. Lower the samples, steps or points; the owner can use "
            "--limit-scale",
        )


def _scale() -> float:
    return float(os.environ.get(SCALE_VARIABLE, 1))


def _refuse(key: str, share: float, advice: str) -> None:
    if share > _scale():
        excess = f"asks for {share / _scale():,.2f} times the work that this server allows at once"
        raise SettingError(key, f"{excess}. Lower {advice}; the owner can use --limit-scale")


@contextmanager
def metered(repeat: bool = False) -> Iterator[Allowance]:
    """One request, which ends in OverrunError if it uses too much processor time."""
    inner = ALLOWANCE.get() is not None
    seconds = _REPEAT if repeat else max(_PROCESSOR * _scale(), _REPEAT)
    try:
        with allowing(seconds) as allowance, also_watching(lambda _: allowance.check()):
            allowance.final |= repeat and not inner
            yield allowance
    except OutOfTime:
        if inner:
            raise
        raise OverrunError from None


def limited(content: Callable[[], T]) -> Callable[[], T]:
    """For a download's content, which Streamlit makes outside any run of a page."""
    return metered()(content)


def _announce(seconds: float) -> None:
    if allowance := ALLOWANCE.get():
        allowance.extend(_SLACK * seconds)


def check_cost(e: Experiment) -> None:
    steps = "T or the sampler's steps"
    dim, fewer = e.dataset.dim, "the training points"
    room = _LONG_SAMPLES if dim > 2 else _SAMPLES
    _refuse("sampler.n_samples", e.sampler.n_samples * dim / room, "the samples")
    _refuse("data.n_train", e.training.size * dim / _TRAINING_SET, fewer)
    _refuse("data.n_train", fitting_seconds(e) / _TRAINING, fewer)
    if dim > 2 and e.sampler.sigma_rule == "optimal":  # it calls the model twice for each axis
        advice = f"the samples, {steps}, or choose another σₜ rule"
        _refuse("sampler.sigma_rule", sampling_seconds(e) / _SAMPLING, advice)
    _refuse("sampler.steps_per_level", model_calls(e) / _MODEL_CALLS, f"the steps a level, {steps}")
    _refuse(
        "model.iterations", training_seconds(e) / _TRAINING, "the iterations, batch, width or depth"
    )
    summed = f", or {fewer}" * (dim > 2 and e.model_kind.rough)
    _refuse("sampler.n_samples", sampling_seconds(e) / _SAMPLING, f"the samples, {steps}{summed}")
    _announce(training_seconds(e) + sampling_seconds(e))


def check_sweep_size(points: int) -> None:
    _refuse("The sweep", points / _SWEEP_POINTS, "the number of points")


def check_study(points: Sequence[Experiment], steady: bool = False) -> None:
    """Many runs in one request. `steady` runs draw no samples in 1D."""
    advice, repeats = "the points, samples or steps", Counter(points)
    training = sum({e.training.key: training_seconds(e) for e in repeats}.values())
    sampling = 0.0
    for number, (e, count) in enumerate(repeats.items()):
        with part_of("Estimating the work", number, len(repeats)):
            check_cost(e)
            sampling += count * sampling_seconds(e, steady)
        if training / _TRAINING / _STUDY_SHARE > _scale():
            break  # too dear already
    _refuse("This study", (training / _TRAINING + sampling / _SAMPLING) / _STUDY_SHARE, advice)
    _announce(training + sampling)
