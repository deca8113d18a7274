"""The stops of one or two sliders, and the run at each. All is checked before any is computed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from diffusion_core.analysis.sweeps import sweep_points
from diffusion_core.errors import SettingError
from diffusion_core.experiment import Experiment
from diffusion_core.settings.catalog import SECTIONS, check_setting, spec_of

MAX_RUNS = 121
USUAL_STOPS = 7

Stops = dict[str, list[Any]]  # by setting


@dataclass(frozen=True)
class Grid:
    base: Experiment
    stops: Stops
    points: list[Experiment | ValueError]  # the last slider moves fastest

    @classmethod
    def of(cls, base: Experiment, stops: Stops) -> "Grid":
        _check_size(math.prod(map(len, stops.values())))
        points = sweep_points(base, stops)
        for key, values in stops.items():
            if len(values) < 2:
                raise SettingError(key, "needs at least two different values")
            for value in values:
                found = [e for changes, e in points if changes[key] == value]
                if all(isinstance(e, ValueError) for e in found):
                    raise SettingError(key, f"cannot be {value}: {found[0]}")
        grid = cls(base, stops, [e for _, e in points])
        for key in stops:
            if not any(_has_effect(e, key) for e in grid.runs):
                raise SettingError(key, "has no effect with this experiment's other settings")
        return grid

    @property
    def runs(self) -> list[Experiment]:
        return [e for e in self.points if isinstance(e, Experiment)]


def _check_size(runs: int) -> None:
    if runs > MAX_RUNS:
        raise SettingError("The page", f"would hold {runs:,} runs, and the limit is {MAX_RUNS}")


def _has_effect(e: Experiment, key: str) -> bool:
    section, _, name = key.partition(".")
    if key == "data.n_train":
        return e.model_kind.uses_points
    if section == "schedule" and e.sampler.placement == "list":
        return False
    return key == "seed" or name in e.in_effect(section)


def value_of(e: Experiment, key: str) -> Any:
    section, _, name = key.partition(".")
    if key == "sampler.steps":  # unset, it follows the schedule
        return len(e.levels) - 1
    return e.seed if key == "seed" else getattr(getattr(e, section), name)


def numeric_settings(e: Experiment) -> dict[str, float]:
    """Those that a slider can move, with their present values."""
    order = dict.fromkeys(("schedule", "sampler", *SECTIONS))
    keys = [f"{section}.{name}" for section in order for name in e.section(section)]
    live = [key for key in keys if spec_of(key).selects or _has_effect(e, key)]
    values = {key: value_of(e, key) for key in live if not key.endswith(".seed")}
    return {key: value for key, value in values.items() if type(value) in (int, float)}


def spread(key: str, first: Any, last: Any, count: int) -> list[Any]:
    """Stops between two values, by ratios where the app's own slider moves so."""
    ends = check_setting(key, first), check_setting(key, last)
    if not all(type(end) in (int, float) for end in ends):
        raise SettingError(key, "is not a number, so list its values with commas")
    _check_size(count)
    low, high = sorted(ends)
    values = (np.geomspace if spec_of(key).log and low > 0 else np.linspace)(low, high, count)
    if isinstance(low, int):
        return sorted({round(value) for value in values})
    digits = 3 + max(0, int(math.log10(max(-low, high) / (high - low)))) if high > low else 3
    return sorted({low, high, *(float(f"{value:.{digits}g}") for value in values[1:-1])})


def parse_stops(options: Sequence[str]) -> Stops:
    """Each option is KEY=A,B,C or KEY=FIRST:LAST or KEY=FIRST:LAST:COUNT."""
    if not 1 <= len(options) <= 2:
        raise ValueError("give one or two settings, such as schedule.beta=0.005:0.05:7")
    stops: Stops = {}
    for option in options:
        key, _, text = (part.strip() for part in option.partition("="))
        if key in stops:
            raise SettingError(key, "is given twice")
        stops[key] = _values(key, text)
    return stops


def _values(key: str, text: str) -> list[Any]:
    match text.split(":"):
        case [first, last]:
            return spread(key, first, last, USUAL_STOPS)
        case [first, last, count] if count.isdecimal() and int(count) >= 2:
            return spread(key, first, last, int(count))
        case [listed] if listed and key not in ("data.points", "data.pictures"):
            entries = filter(None, map(str.strip, listed.split(",")))
            values = list(dict.fromkeys(check_setting(key, entry) for entry in entries))
            return values if any(isinstance(v, str) for v in values) else sorted(values)
    raise SettingError(key, "needs values: =A,B,C or =FIRST:LAST:COUNT, with a count from 2")
