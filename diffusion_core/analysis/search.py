"""A search over experiments that is bounded in work and never loses its best."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from diffusion_core.analysis.cost import sampling_seconds
from diffusion_core.data.dataset import Dataset
from diffusion_core.errors import DivergenceError, SettingError
from diffusion_core.experiment import Experiment
from diffusion_core.metrics.distances import every_distance
from diffusion_core.numerics.arrays import Array
from diffusion_core.progress import part_of
from diffusion_core.sampling.runs import model_calls, steady_output, why_no_density
from diffusion_core.schedules import MAX_SIGMA, MIN_SIGMA

Changes = Mapping[str, Any]

_REFUSED = 1e9  # the score of a candidate that is not allowed


class BudgetSpent(Exception):
    pass


class Search:
    """Scores candidates and remembers the best. It is limited by work, so it repeats exactly."""

    def __init__(self, experiment: Experiment, metric: str, hold_ends: bool = False) -> None:
        self.best = self.start = experiment
        self.metric, self.hold_ends = metric, hold_ends
        self.target = _without_points(experiment.dataset)
        self.calls = model_calls(experiment)
        self.trials, self.budget = 0, _trial_budget(experiment)
        try:
            self.given = every_distance(self.target, steady_output(experiment))
        except DivergenceError as error:
            if error.key.startswith("model"):
                raise
            self.given = {}
        self.lowest = self.given.get(metric, math.inf)

    def score(self, changes: Changes) -> float:
        if self.trials >= self.budget:
            raise BudgetSpent
        self.trials += 1
        try:
            with part_of("Tuning", self.trials, self.budget):
                candidate = self.start.replace(changes)
                if self.hold_ends and not same_ends(self.start, candidate):
                    return _REFUSED
                errors = every_distance(self.target, steady_output(candidate))
        except SettingError:
            return _REFUSED
        harm = max((errors[name] / given - 1 for name, given in self.given.items()), default=0)
        if errors[self.metric] < self.lowest and harm <= 0 and model_calls(candidate) <= self.calls:
            self.best, self.lowest = candidate, errors[self.metric]
        return errors[self.metric] * (1 + 3 * max(harm, 0))

    def pick(self, candidates: Sequence[Changes]) -> Changes:
        return min(candidates, key=self.score)

    def refine(self, changes: Callable[[Array], Changes], start: Array, share: float = 1) -> Array:
        """Nelder–Mead over the logs of positive values, on a share of the remaining trials."""
        from scipy.optimize import minimize  # slow to import, and only needed here

        x = np.log(start)
        options = {
            "initial_simplex": np.vstack([x, x + 0.4 * np.eye(len(x))]),
            "maxfev": max(1, int(share * (self.budget - self.trials))),
            "adaptive": len(x) > 3,
            "xatol": 0.01,
            "fatol": math.inf,
        }
        found = minimize(
            lambda logs: self.score(changes(np.exp(logs))), x, method="Nelder-Mead", options=options
        )
        return np.exp(found.x)


def ends(e: Experiment) -> Array:
    """The first and the last σ above 0, within the range that a setting may have."""
    return np.clip([e.levels[0].sigma, e.levels[-2].sigma], MIN_SIGMA, MAX_SIGMA)


def same_ends(one: Experiment, other: Experiment) -> bool:
    return np.allclose(ends(one), ends(other), rtol=1e-9, atol=0)


def _without_points(dataset: Dataset) -> Dataset:
    """A search aims at the estimate. The held-out points are kept to judge what it finds."""
    if not dataset.estimated:
        return dataset
    return replace(dataset.without_points(f"{dataset.key} estimate"), estimated=False)


def _trial_budget(e: Experiment) -> int:
    """About three seconds' worth. Measuring a trial takes time too."""
    measuring = 0.02 if why_no_density(e) else 0.001
    return int(np.clip(3 / (sampling_seconds(e, steady=True) + measuring), 14, 2000))
