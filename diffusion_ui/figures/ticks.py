"""Ticks at round values, for axes that are not drawn evenly."""

import math
from typing import Any

import numpy as np

from diffusion_core.data.units import LogScale
from diffusion_core.numerics.arrays import Array

_MOST = 7


def log_ticks(log: LogScale, low: float, high: float) -> dict[str, Any]:
    """Plotly's tick settings for the range from `low` to `high` on the scale."""
    ticks: dict[float, float] = {}  # place → value
    for value in _round_values(log, low, high):
        place = float(log.forward(np.array(value)))
        if low <= place <= high and all(abs(place - at) > (high - low) / _MOST for at in ticks):
            ticks[place] = value
    places = sorted(ticks)
    return {
        "tickvals": places,
        "ticktext": [_label(ticks[at]) for at in places],
        "ticks": "outside",
    }


def decade_ticks(values: Array) -> dict[str, Any]:
    """Plotly's tick settings for a log axis that holds `values`, with few enough to read."""
    powers = np.log10(values[np.isfinite(values) & (values > 0)])
    decades = np.ptp(powers) if len(powers) else 0
    ticks: dict[str, Any] = {"tickformat": "~g"}
    if (abs(powers) > 4.5).any() and decades > 2.5:
        ticks = {"exponentformat": "power", "minexponent": 0}
    if decades > 0.7:  # Plotly spaces a shorter range evenly
        ticks["dtick"] = math.ceil(decades / _MOST) if decades > 2.5 else "D2"
    return ticks


def uneven_ticks(at: Array, counts: Array) -> dict[str, Any]:
    """Ticks at both ends and at the roundest whole numbers, where `counts` lie `at` 0 to 1."""
    order, most = np.argsort(counts), round(counts.max())
    sizes = [lead * 10**power for lead in (1, 5, 2, 3) for power in range(7, -1, -1)]
    ticks: dict[float, int] = {}
    for count in [most, 0, *sizes]:
        place = float(np.interp(count, counts[order], at[order]))
        if all(abs(place - other) > 0.085 for other in ticks):
            ticks[place] = count
    places = sorted(ticks)
    return {"tickvals": places, "ticktext": [f"{ticks[place]:,}" for place in places]}


def _round_values(log: LogScale, low: float, high: float) -> list[float]:
    """Values that the column can take, roundest first."""
    ends = log.back(np.array([low, high]))
    if not ends.any():
        return [0.0]
    largest = abs(ends).max()
    smallest = log.knee if ends[0] <= 0 <= ends[1] else abs(ends).min()
    powers = range(math.floor(math.log10(smallest)), math.floor(math.log10(largest)) + 1)
    if largest > 10 * smallest:
        leads = (1,) if largest > 1000 * smallest else (1, 3)
        sizes = [lead * 10.0**power for lead in leads for power in powers]
        values = [sign * size for size in sizes for sign in (1, -1) if size >= log.knee]
    else:
        even = log.back(np.linspace(low, high, 3 * _MOST))
        values = [float(f"{value:.{digits}g}") for digits in range(1, 13) for value in even]
    if log.knee:
        return [0.0, *(value for value in values if not log.zero[0] < value < log.zero[1])]
    return [value for value in values if value * log.sign > 0]


def _label(value: float) -> str:
    plain = f"{value:,.12g}"
    short = np.format_float_scientific(value, 11, trim="-", exp_digits=1).replace("+", "")
    return (short if len(plain) > len(short) + 3 or "e" in plain else plain).replace("-", "−")
