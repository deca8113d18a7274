"""Compares a user's denoiser with the exact one, and looks for a misreading that explains a gap."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from diffusion_core.analysis.checks import ModelCheck
from diffusion_core.data.truth import Truth
from diffusion_core.data.units import Units
from diffusion_core.experiment import Experiment
from diffusion_core.models.own import ESTIMATES, AdaptedNetwork, Denoise, OwnModel, name_of
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.streams import Stream, generator
from diffusion_core.progress import part_of, shown
from diffusion_core.schedules import MAX_SIGMA, MIN_SIGMA, Level, Schedule

TOLERANCE = 0.2
_LEVELS, _POINTS = 16, 2000
_TARGETS = {"x": "x", "noise": "the noise", "v": "v", "score": "the score", "velocity": "ε − x"}


@dataclass(frozen=True)
class _Reading:
    """A guess at what the network inside a denoiser really does."""

    taken_for: str  # what the denoiser takes its output to be
    predicts: str
    flipped: bool
    backwards: bool
    scaled: bool  # its input is z = a·y, not y

    @property
    def changes(self) -> int:
        return (self.predicts != self.taken_for) + self.flipped + self.backwards

    def faults(self, adapted: bool) -> dict[str, str]:
        faults = {}
        if self.predicts != self.taken_for:
            fix = "Pass" if adapted else "Wrap the network in as_denoiser with"
            faults["wrong target"] = (
                f"It predicts {_TARGETS[self.predicts]}, which is read as "
                f'{_TARGETS[self.taken_for]}. {fix} predicts="{self.predicts}".'
            )
        if self.flipped:
            faults["flipped sign"] = f"Its estimate of {_TARGETS[self.predicts]} is negated."
        if self.backwards:
            faults["time runs backwards"] = (
                "It takes the noisiest level for the cleanest. Here time rises with the noise; "
                "as_denoiser's `time` sets another convention."
            )
        return faults


class _Probe:
    """Noisy data and its exact denoising on a few of the schedule's levels, in the data's units."""

    def __init__(self, e: Experiment, denoise: Denoise, label: str | None, seed: int) -> None:
        truth = Truth(e.source if label is None else e.source.of_class(label))
        self.schedule = e.noise_schedule
        self.unit = float(e.source.scale[0])  # of σ
        self.model = OwnModel(denoise, Units.identity(e.source.dim), label)
        self.levels = _spread_levels(self.schedule)
        self.sigmas = self.unit * np.array([level.sigma for level in self.levels])
        x = truth.sample(_POINTS, seed)
        noise = generator(Stream.SAMPLING, seed).standard_normal(x.shape)
        self.inputs = [x + sigma * noise for sigma in self.sigmas]
        self.exact = list(map(truth.denoise, self.inputs, self.sigmas))
        # Predicting noise magnifies errors in D by σ, and predicting x leaves some at σ = 0.
        self.scales = np.hypot(self.sigmas, math.sqrt(x.var(0).mean()) / 2)
        self._outputs: dict[tuple[Level, bool, bool], Array] = {}

    def errors(self, reading: _Reading) -> Array:
        estimates = map(self._estimate, self.inputs, self.levels, [reading] * len(self.levels))
        gaps = np.array(list(estimates)) - self.exact
        return np.asarray(np.sqrt(np.mean(gaps**2, axis=(1, 2))) / self.scales)

    def _estimate(self, y: Array, level: Level, reading: _Reading) -> Array:
        """D if the reading is right: recover the network's output, and convert it afresh."""
        asked = _mirrored(self.schedule, level) if reading.backwards else level
        (a, s), (asked_a, asked_s) = (self._mix(at, reading.scaled) for at in (level, asked))
        z = a * y
        key = level, reading.backwards, reading.backwards and reading.scaled
        if key not in self._outputs:
            self._outputs[key] = self.model(z / asked_a, self.unit * asked.sigma)
        convert, zero = ESTIMATES[reading.taken_for], np.zeros(y.shape)
        slope = convert(zero + 1, zero, asked_a, asked_s)  # every conversion is affine
        output = (self._outputs[key] - convert(zero, z, asked_a, asked_s)) / slope
        return ESTIMATES[reading.predicts](-output if reading.flipped else output, z, a, s)

    def _mix(self, level: Level, scaled: bool) -> tuple[float, float]:
        """(a, s) of the network's input a·x + s·ε."""
        a = level.noise / level.sigma if scaled else 1
        return a, a * level.sigma * self.unit


@shown()
def check_model(
    experiment: Experiment, denoise: Denoise, *, tolerance: float = TOLERANCE, seed: int = 0
) -> ModelCheck:
    """Whether `denoise(y, sigma)` is near the exact denoiser on all of the experiment's noise
    levels, and if not, why. The result is true if it is. Under guidance by class, it is also
    called with the label, and compared with that class's."""
    if not isinstance(experiment, Experiment) or not callable(denoise):
        raise TypeError("check_model takes an experiment, then a function denoise(y, sigma)")
    if not 0 < tolerance < math.inf:
        raise ValueError(f"tolerance must be a positive number, not {tolerance!r}")
    e = experiment.using(model=denoise)
    labels = [None, e.guidance.label] if e.guidance_kind.labelled else [None]
    faults: list[str] = []
    findings, each = [], []
    for number, label in enumerate(labels):
        with part_of("Checking the model", number, len(labels)):
            probe = _Probe(e, denoise, label, seed)
            errors = probe.errors(_Reading("x", "x", flipped=False, backwards=False, scaled=False))
            found = _diagnose(probe, denoise, errors, tolerance) if errors.max() > tolerance else {}
        call = "Without a label: " if label is None else f"With the label {label!r}: "
        findings += [call * (len(labels) > 1) + text for text in found.values()]
        faults += [fault for fault in found if fault not in faults]
        each.append(errors)
    errors = np.max(each, 0)
    findings.append(
        f"Its largest error is {errors.max():.3f}, at σ = {probe.sigmas[errors.argmax()]:.3g}; "
        f"the tolerance is {tolerance:g}."
    )
    if experiment.dataset.estimated:
        findings.append("The truth here is an estimate from the points.")
    return ModelCheck(
        name_of(denoise), tuple(faults), tuple(findings), probe.sigmas, errors, tolerance
    )


def _diagnose(probe: _Probe, denoise: Denoise, errors: Array, tolerance: float) -> dict[str, str]:
    """A misreading is named only if undoing it leaves a good model, and a far better one."""
    good = min(max(tolerance, TOLERANCE), errors.max() / 1.5)
    tried = {reading: probe.errors(reading) for reading in _readings(denoise)}
    left = {reading: after.mean() for reading, after in tried.items() if after.max() < good}
    if left:
        best = min(left, key=lambda reading: (left[reading] + 1e-4) * 1.3**reading.changes)
        return best.faults(isinstance(denoise, AdaptedNetwork))
    over = probe.sigmas[errors > tolerance]
    where = f"{over[0]:.3g}" + f" to {over[-1]:.3g}" * (len(over) > 1)
    return {
        "inaccurate": f"It misses the exact denoiser at σ = {where}, and no other sign, target or "
        "direction of time mends that. Train it further, and check that its data, schedule "
        "and time convention are the experiment's."
    }


def _readings(denoise: Denoise) -> Iterator[_Reading]:
    """A plain function may hide a network whose noise it converts by hand."""
    if isinstance(denoise, AdaptedNetwork):
        taken, scalings = [denoise.predicts], [True]
    else:
        taken, scalings = ["x", "noise"], [False, True]
    options = product(taken, ESTIMATES, (False, True), (False, True), scalings)
    return (reading for option in options if (reading := _Reading(*option)).changes)


def _spread_levels(schedule: Schedule) -> list[Level]:
    """The schedule's own levels, which a network has seen, about evenly in log σ."""
    logs = schedule.log_sigmas.clip(max=math.log(MAX_SIGMA))
    nearest = abs(logs - np.linspace(logs[0], logs[-1], _LEVELS)[:, None]).argmin(1)
    return [schedule.levels[index + 1] for index in np.unique(nearest)]


def _mirrored(schedule: Schedule, level: Level) -> Level:
    """The level as far from the other end: T + 1 − t, or 1 − u in a flow."""
    if schedule.process == "flow":
        return schedule.at(np.array([max(-level.log_sigma, math.log(MIN_SIGMA))]))[0]
    return schedule.levels[schedule.T + 1 - round(level.t)]
