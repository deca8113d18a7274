"""The figures that a lesson can show, and the numbers that it can quote."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from diffusion_core.analysis import diagnostics, guided, observing, spectrum
from diffusion_core.analysis.straightness import straightness
from diffusion_core.experiment import Experiment
from diffusion_core.metrics import METRICS, Metrics
from diffusion_core.metrics.elbo import negative_elbo
from diffusion_core.result import run
from diffusion_ui.figures import copying, curves, drowning, observation, tuning, views
from diffusion_ui.figures.flow.straight import error_from_one_call, paths_and_steps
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
    "samples": lambda runs, _: views.outputs(*runs.values(), titles=tuple(runs)),
    "sampling": _first(lambda e, _: views.sampling(e)),
    "forward": _first(lambda e, where: views.forward_process(e, *where.at(e))),
    "step_back": _first(lambda e, where: views.step_back(e, *where.at(e))),
    "learned_step": _first(lambda e, where: views.learned_step(e, where.time(e))),
    "elbo": _first(lambda e, _: curves.loss_terms(e)),
    "score": _first(lambda e, where: views.score_field(e, where.sigma)),
    "score_loss": _first(lambda e, _: curves.loss_by_level(e)),
    "budget": _first(lambda e, _: tuning.budget(e, "tv")),
    "paths": lambda runs, _: paths_and_steps(
        *runs.values(), titles=tuple(runs), calls=len(next(iter(runs.values())).levels) - 1
    ),
    "calls": lambda runs, _: error_from_one_call(*runs.values(), titles=tuple(runs)),
    "observation": lambda runs, _: observation.methods(*list(runs.values())[:5]),
    "spectrum": _first(lambda e, _: drowning.drowning(e)),
    "recovery": _first(lambda e, where: drowning.recovery(e, where.sigma)),
    "nearest": lambda runs, _: copying.beside_nearest(*runs.values(), titles=tuple(runs)),
}


FACTS: dict[str, Callable[[Experiment, Where], float | None]] = {
    **{name: partial(lambda key, e, _: Metrics(e)[key], name) for name in METRICS},
    "tv_floor": lambda e, _: run(e).floors["tv"],
    "last_mode_share": lambda e, _: float(run(e).mode_masses[0][-1]),
    "rare_mode_share": lambda e, _: observing.rare_mode(e)[0],
    "rare_mode_truth": lambda e, _: observing.rare_mode(e)[1],
    "narrowest_width": lambda e, _: diagnostics.narrowest_width(e),
    "alpha_end": lambda e, _: diagnostics.schedule_values(e.noise_schedule)[1][-1],
    "prior_term": lambda e, _: negative_elbo(e).prior,
    "mean": lambda e, _: guided.sample_moments(e)[0],
    "std": lambda e, _: guided.sample_moments(e)[1],
    "tilted_mean": lambda e, _: guided.tilted_moments(e)[0],
    "tilted_std": lambda e, _: guided.tilted_moments(e)[1],
    "straightness": lambda e, _: straightness(e),
    "coarse_sigma": lambda e, _: spectrum.drowning_sigma(e.source, "coarse"),
    "fine_sigma": lambda e, _: spectrum.drowning_sigma(e.source, "fine"),
    "coarse_share": lambda e, where: spectrum.recovered(e, where.sigma)["coarse"],
    "fine_share": lambda e, where: spectrum.recovered(e, where.sigma)["fine"],
    "step_misfit": lambda e, where: diagnostics.step_misfit(e, *where.at(e)),
    "step_peaks": lambda e, where: diagnostics.step_peaks(e, *where.at(e)),
    "lowest_level_share": lambda e, _: diagnostics.lowest_level_share(e, 0),
    "lowest_level_share_unweighted": lambda e, _: diagnostics.lowest_level_share(e, -2),
}
