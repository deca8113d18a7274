"""Search for better settings, with the same data, model, kind of sampler and model calls."""

import contextlib

import numpy as np

from diffusion_core.analysis.compare import intervals
from diffusion_core.analysis.search import BudgetSpent, Changes, Search
from diffusion_core.arrays import Array
from diffusion_core.distances import DISTANCES
from diffusion_core.experiment import Experiment
from diffusion_core.samplers import SAMPLERS
from diffusion_core.schedules import karras_sigmas

_KNOTS = 10  # free levels; longer lists are interpolated between them


def tuning_metric(e: Experiment) -> str:
    """An ODE solver's error is where its map puts each quantile, which is what w1 measures."""
    return "w1" if SAMPLERS[e.sampler.kind].order else "tv"


def tune(experiment: Experiment, metric: str | None = None) -> Experiment:
    """The best experiment found for `metric`, "tv" or "w1". It is no worse in either."""
    metric = metric or tuning_metric(experiment)
    if metric not in DISTANCES:
        raise ValueError(f"metric must be one of {', '.join(DISTANCES)}, not {metric!r}")
    search = Search(experiment, metric)
    sampler = experiment.sampler
    every_step = sampler.placement == "even" and sampler.steps in (None, experiment.schedule.T)
    with contextlib.suppress(BudgetSpent):
        if sampler.kind == "langevin":
            _search_ladder(search)
        elif sampler.kind == "ddpm" and experiment.process == "diffusion" and every_step:
            _search_schedule(search)
        else:
            _search_levels(search)
    best = search.best
    if experiment.dataset.dim > 1 and best is not experiment and search.given:
        # The search saw one draw of noise, and may have fitted it.
        before, after = intervals(experiment), intervals(best)
        if any(after[name].mean > before[name].mean for name in DISTANCES):
            return experiment
    return best


def _tidy(value: float) -> float:
    return float(f"{value:.4g}")


def _noise_rules(base: Changes) -> list[Changes]:
    return [
        {**base, "sampler.sigma_rule": rule, "sampler.final_noise": rule == "optimal"}
        for rule in ("beta", "posterior", "optimal")
    ]


def _search_schedule(search: Search) -> None:
    e = search.start
    T = e.schedule.T

    def quadratic(betas: Array) -> Changes:
        first, last = (_tidy(beta) for beta in betas.clip(1e-6, 0.999))
        return {
            "schedule.kind": "quadratic",
            "schedule.beta_start": first,
            "schedule.beta_end": last,
        }

    guess = np.array([min(e.dataset.finest**2 / 20, 0.5), min(30 / T, 0.9)])
    best = search.pick(_noise_rules(quadratic(guess)))
    rule = {key: value for key, value in best.items() if key.startswith("sampler")}
    search.pick([rule, {**rule, "schedule.kind": "cosine"}])
    search.refine(lambda betas: {**rule, **quadratic(betas)}, guess)


def _search_levels(search: Search) -> None:
    e = search.start
    current = np.array([level.sigma for level in e.levels[:-1]])
    count = len(current)
    knots = np.linspace(0, count - 1, min(count, _KNOTS))
    extra = ["step"] if e.sampler.kind == "pc" else []
    fixed: Changes = {}

    def changes(values: Array) -> Changes:
        heights = np.sort(np.log(values[: len(knots)].clip(1e-4, 1e4)))[::-1]
        sigmas = np.exp(np.interp(np.arange(count), knots, heights))
        rest = {f"sampler.{k}": _tidy(v) for k, v in zip(extra, values[len(knots) :], strict=True)}
        return {**fixed, **rest, "sampler.levels": [_tidy(sigma) for sigma in sigmas]}

    radius, finest = e.dataset.radius, e.dataset.finest
    ladders = [current.clip(max=100 * radius)] + [
        karras_sigmas(far * radius, near * finest, count, rho)
        for far, near, rho in (
            (30, 0.3, 50),
            (10, 0.5, 7),
            (5, 0.2, 7),
            (10, 0.15, 50),
            (4, 0.7, 3),
        )
    ]
    starts = [
        np.append(np.exp(np.interp(knots, np.arange(count), np.log(ladder))), e.sampler.step)
        for ladder in ladders
    ]
    starts = sorted(
        (s[: len(knots) + len(extra)] for s in starts), key=lambda s: search.score(changes(s))
    )
    if e.sampler.kind == "ddpm":
        best = search.pick([changes(starts[0]), *_noise_rules(changes(starts[0]))])
        fixed = {key: value for key, value in best.items() if key != "sampler.levels"}
    if search.budget > 30 * len(knots):  # enough to try more than one valley
        found = [search.refine(changes, start, 0.2) for start in starts[:3]]
        starts = sorted(found, key=lambda s: search.score(changes(s)))
    search.refine(changes, starts[0])


def _search_ladder(search: Search) -> None:
    e = search.start
    count = len(e.levels) - 1
    total = count * e.sampler.steps_per_level

    def changes(values: Array, levels: int) -> Changes:
        largest, smallest, step = map(_tidy, values)
        chain = {"sampler.step": step, "sampler.steps_per_level": total // levels}
        if e.process != "score":
            sigmas = np.geomspace(largest, smallest, levels)
            return {**chain, "sampler.plain": False, "sampler.levels": list(map(_tidy, sigmas))}
        ladder = {"kind": "geometric", "T": levels, "sigma_max": largest, "sigma_min": smallest}
        visit_all = {"sampler.plain": False, "sampler.placement": "even", "sampler.steps": None}
        return {**chain, **visit_all, **{f"schedule.{key}": v for key, v in ladder.items()}}

    own = np.array([e.levels[0].sigma, e.levels[-2].sigma, e.sampler.step])
    usual = np.array([2.75 * e.dataset.radius, e.dataset.finest / 3, 0.4])
    counts = {min(total, 1000, n) for n in (count, 5, 10, 20)}
    options = [(own, count), *((usual, n) for n in sorted(counts))]
    start, levels = min(options, key=lambda option: search.score(changes(*option)))
    search.refine(lambda values: changes(values, levels), start)
