"""The figures that a lesson can show, and the numbers that it can quote."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from diffusion_core.experiment import Experiment
from diffusion_core.metrics import METRICS, Metrics
from diffusion_core.metrics.elbo import negative_elbo
from diffusion_core.result import run
from diffusion_core.sampling.runs import particles
from diffusion_ui.figures import common, forward, reverse, score, training, tuning
from diffusion_ui.figures.style import Figure

Runs = dict[str, Experiment]


@dataclass(frozen=True)
class Where:
    """The time, point and noise level that a lesson looks at."""

    t: int = 1
    point: float | tuple[float, float] = 0.0
    sigma: float = 0.15

    def time(self, e: Experiment) -> int:
        return min(max(self.t, 1), e.noise_schedule.T)

    def at(self, e: Experiment) -> tuple[int, tuple[float, ...]]:
        return self.time(e), tuple(np.resize(self.point, e.dataset.dim).tolist())


def _first(draw: Callable[[Experiment, Where], Figure]) -> Callable[[Runs, Where], Figure]:
    return lambda runs, where: draw(next(iter(runs.values())), where)


FIGURES: dict[str, Callable[[Runs, Where], Figure]] = {
    "samples": lambda runs, _: common.outputs(*runs.values(), titles=tuple(runs)),
    "sampling": _first(lambda e, _: reverse.sampling(e)),
    "forward": _first(lambda e, where: forward.forward_process(e, *where.at(e))),
    "step_back": _first(lambda e, where: forward.step_back(e, *where.at(e))),
    "learned_step": _first(lambda e, where: training.learned_step(e, where.time(e))),
    "elbo": _first(lambda e, _: training.loss_terms(e)),
    "score": _first(lambda e, where: score.score_field(e, where.sigma)),
    "score_loss": _first(lambda e, _: score.loss_by_level(e)),
    "budget": _first(lambda e, _: tuning.budget(e, "tv")),
}


def _step_misfit(e: Experiment, where: Where) -> float:
    """The total variation between the true reverse step and the model's Gaussian."""
    true, model = forward.steps_back(e, *where.at(e))
    edges = common.grid(forward.around(true, model), 200)
    return float(np.abs(true.bin_masses(edges) - model.bin_masses(edges)).sum()) / 2


def _step_peaks(e: Experiment, where: Where) -> float:
    """The peaks of the true reverse step along the first axis, down to a twentieth of the top."""
    line = forward.steps_back(e, *where.at(e))[0].projected(np.eye(e.dataset.dim)[0])
    height = common.curve(line, common.grid(line.box(4), 1000)[0])
    inner = height[1:-1]
    return int(((inner > height[:-2]) & (inner >= height[2:]) & (inner > height.max() / 20)).sum())


def _narrowest_width(e: Experiment, _: Where) -> float:
    """The std, along the first axis, of the samples around the truth's narrowest component."""
    truth, x = e.dataset.truth, particles(e).final
    narrowest = truth.stds.min(1).argmin()
    near = (np.abs(x - truth.means[narrowest]) < 6 * truth.stds[narrowest]).all(1)
    return float(x[near, 0].std() * e.dataset.scale[0]) if near.any() else math.nan


def _lowest_share(e: Experiment, _: Where, power: int) -> float:
    sigmas, losses, _floor = score.level_losses(e)
    weighted = losses * sigmas**power
    return float(weighted[-1] / weighted.sum())


def _metric(e: Experiment, _: Where, name: str) -> float | None:
    return Metrics(e)[name]


FACTS: dict[str, Callable[[Experiment, Where], float | None]] = {
    **{name: partial(_metric, name=name) for name in METRICS},
    "tv_floor": lambda e, _: run(e).floors["tv"],
    "last_mode_share": lambda e, _: float(run(e).mode_masses[0][-1]),
    "narrowest_width": _narrowest_width,
    "alpha_end": lambda e, _: e.noise_schedule.levels[-1].signal ** 2,
    "prior_term": lambda e, _: negative_elbo(e).prior,
    "step_misfit": _step_misfit,
    "step_peaks": _step_peaks,
    "lowest_level_share": partial(_lowest_share, power=0),
    "lowest_level_share_unweighted": partial(_lowest_share, power=-2),
}
