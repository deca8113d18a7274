"""What the noise of an SDE does to the error, with many steps and with few."""

import contextlib
from dataclasses import dataclass

from diffusion_core.analysis.measure import steady_errors
from diffusion_core.errors import DivergenceError
from diffusion_core.experiment import Experiment
from diffusion_core.progress import part_of

STRENGTHS = (0.0, 0.5, 1.0, 2.0, 4.0, 8.0)


@dataclass(frozen=True)
class DialCurve:
    learned: bool  # of the experiment's model, not the exact one
    steps: int
    errors: dict[float, float]  # by strength; one that diverges is left out


def dial_runs(e: Experiment) -> list[Experiment]:
    """The exact model and any learned one, on the experiment's steps and on an eighth of them."""
    models = [e.replace({"model.kind": "exact"}), e] if e.model_kind.uses_points else [e]
    if "steps" not in e.in_effect("sampler"):
        return models
    counts = dict.fromkeys([len(e.levels) - 1, max((len(e.levels) - 1) // 8, 1)])
    return [model.replace({"sampler.steps": count}) for model in models for count in counts]


def dial_curves(e: Experiment, metric: str) -> list[DialCurve]:
    curves, runs = [], dial_runs(e)
    for number, run in enumerate(runs):
        errors = {}
        for strength in STRENGTHS:
            with (
                part_of("Turning the dial", number, len(runs)),
                contextlib.suppress(DivergenceError),
            ):
                dialled = run.replace({"sampler.diffusion": strength})
                errors[strength] = steady_errors(dialled)[metric]
        curves.append(DialCurve(run.model_kind.uses_points, len(run.levels) - 1, errors))
    return curves
