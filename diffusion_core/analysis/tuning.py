"""Search for better settings, with the same data, model, kind of sampler and model calls."""

import contextlib

import numpy as np

from diffusion_core.analysis.search import BudgetSpent, Changes, Search, ends
from diffusion_core.analysis.significance import is_clear_gain
from diffusion_core.experiment import Experiment
from diffusion_core.metrics.distances import chosen_distance
from diffusion_core.models.own import Denoise
from diffusion_core.numerics.arrays import Array
from diffusion_core.own_code import Loop
from diffusion_core.progress import shown
from diffusion_core.samplers.placement import visits_every_step
from diffusion_core.sampling.runs import model_calls, why_no_density
from diffusion_core.schedules import karras_sigmas

_KNOTS = 10  # free levels; longer lists are interpolated between them


def tuning_metric(e: Experiment) -> str:
    """An ODE solver's error is where its map puts each quantile, which is what w1 measures."""
    return "w1" if e.sampler_kind.order else chosen_distance(e.dataset, None)


@shown()
def tune(
    experiment: Experiment,
    metric: str | None = None,
    *,
    hold_ends: bool = False,
    model: Denoise | None = None,
    sampler: Loop | None = None,
) -> Experiment:
    """The best experiment found for `metric`, or this one if none is clearly better.

    With `hold_ends`, the first and the last noise level stay where they are.
    """
    experiment = experiment.using(model, sampler)
    metric = chosen_distance(experiment.dataset, metric or tuning_metric(experiment))
    search = Search(experiment, metric, hold_ends)
    kind = experiment.sampler_kind
    every_step = visits_every_step(experiment.noise_schedule, experiment.sampler)
    with contextlib.suppress(BudgetSpent):
        if kind.ladder:
            _search_ladder(search)
        elif kind.ancestral and every_step and not (hold_ends or experiment.model_kind.own):
            _search_schedule(search)
        else:
            _search_levels(search)
    best = search.best
    errors_are_exact = not (why_no_density(experiment) or experiment.dataset.estimated)
    if best is experiment or errors_are_exact or not search.given:
        return best
    return best if is_clear_gain(experiment, best, metric) else experiment


def _tidy(value: float) -> float:
    return float(f"{value:.4g}")


def _levels(search: Search, sigmas: Array) -> list[float]:
    """Falling σ's as a setting. Held ends replace the outer two, and the rest stretch to fit."""
    if not search.hold_ends:
        return [_tidy(sigma) for sigma in sigmas]
    first, last = ends(search.start).tolist()
    between = np.exp(np.interp(np.log(sigmas), np.log(sigmas[[-1, 0]]), np.log([last, first])))
    return [first, *map(_tidy, between[1:-1]), last]


def _noise_rules(search: Search) -> list[tuple[Changes, int]]:
    """Each σ_t rule, with the steps that it can take within the budget of model calls."""
    rules: list[tuple[Changes, int]] = []
    affordable = ["optimal"] * search.start.dataset.space.binned  # it takes 2d calls a step
    for rule in ("beta", "posterior", *affordable):
        changes = {"sampler.sigma_rule": rule, "sampler.final_noise": rule == "optimal"}
        one_step = search.start.replace(changes | {"sampler.levels": [1], "model.kind": "exact"})
        if steps := min(search.calls // model_calls(one_step), 1000):
            rules.append((changes, steps))
    return rules


def _search_schedule(search: Search) -> None:
    def quadratic(betas: Array) -> Changes:
        first, last = (_tidy(beta) for beta in betas.clip(1e-6, 0.999))
        return {
            "schedule.kind": "quadratic",
            "schedule.beta_start": first,
            "schedule.beta_end": last,
        }

    finest, options = search.start.dataset.finest, []
    for changes, T in _noise_rules(search):
        guess = np.array([min(finest**2 / 5, 0.5), min(15 / T, 0.9)])
        options.append(({**changes, "schedule.T": T, "sampler.steps": None}, guess))
    rule, guess = min(options, key=lambda o: search.score({**o[0], **quadratic(o[1])}))
    search.pick([rule, {**rule, "schedule.kind": "cosine"}])
    search.refine(lambda betas: {**rule, **quadratic(betas)}, guess)


def _search_levels(search: Search) -> None:
    e = search.start
    current = np.array([level.sigma for level in e.levels[:-1]])
    radius, finest = e.dataset.extent, e.dataset.finest
    fixed: Changes = {}
    count = len(current)
    if "sigma_rule" in e.sampler_kind.tunes:

        def trial(option: tuple[Changes, int]) -> float:
            levels = np.geomspace(10 * radius, finest / 3, option[1])
            return search.score({**option[0], "sampler.levels": _levels(search, levels)})

        fixed, count = min([(fixed, count), *_noise_rules(search)], key=trial)
    knots = np.linspace(0, 1, min(count, _KNOTS))
    extra = {"sampler.step": e.sampler.step} if "step" in e.sampler_kind.tunes else {}

    def changes(values: Array) -> Changes:
        heights = np.sort(np.log(values[: len(knots)].clip(1e-4, 1e4)))[::-1]
        sigmas = np.exp(np.interp(np.linspace(0, 1, count), knots, heights))
        rest = dict(zip(extra, map(_tidy, values[len(knots) :]), strict=True))
        return {**fixed, **rest, "sampler.levels": _levels(search, sigmas)}

    def at_knots(ladder: Array) -> Array:
        heights = np.interp(knots, np.linspace(0, 1, len(ladder)), np.log(ladder))
        return np.array([*np.exp(heights), *extra.values()])

    shapes = ((30, 0.3, 50), (10, 0.5, 7), (5, 0.2, 7), (10, 0.15, 50), (4, 0.7, 3))
    ladders = [karras_sigmas(far * radius, near * finest, count, rho) for far, near, rho in shapes]
    starts = [at_knots(ladder) for ladder in (current.clip(max=200 * radius), *ladders)]
    starts.sort(key=lambda start: search.score(changes(start)))
    if search.budget > 30 * len(knots):  # enough to try more than one valley
        found = [search.refine(changes, start, 0.2) for start in starts[:3]]
        starts = sorted(found, key=lambda start: search.score(changes(start)))
    search.refine(changes, starts[0])


def _search_ladder(search: Search) -> None:
    e = search.start
    count = len(e.levels) - 1
    total = count * e.sampler.steps_per_level

    def changes(values: Array, levels: int) -> Changes:
        largest, smallest, step = map(_tidy, values)
        if search.hold_ends:
            largest, smallest = ends(e).tolist()
        chain = {"sampler.step": step, "sampler.steps_per_level": total // levels}
        if e.process != "score":
            sigmas = np.geomspace(largest, smallest, levels)
            return {**chain, "sampler.plain": False, "sampler.levels": _levels(search, sigmas)}
        ladder = {"kind": "geometric", "T": levels, "sigma_max": largest, "sigma_min": smallest}
        visit_all = {"sampler.plain": False, "sampler.placement": "even", "sampler.steps": None}
        return {**chain, **visit_all, **{f"schedule.{key}": v for key, v in ladder.items()}}

    own = np.array([e.levels[0].sigma, e.levels[-2].sigma, e.sampler.step])
    usual = np.array([e.sampler_kind.reach[0] * e.dataset.extent, e.dataset.finest / 3, 0.4])
    counts = {min(total, 1000, n) for n in (count, 5, 10, 20)}
    options = [(own, count), *((usual, n) for n in sorted(counts))]
    start, levels = min(options, key=lambda option: search.score(changes(*option)))
    search.refine(lambda values: changes(values, levels), start)
