"""Rows at a table's ends that are not points, told by their numbers and layout, never by words."""

import numpy as np
import pandas as pd

from diffusion_core.data.reading.numbers import looks_numeric
from diffusion_core.numerics.arrays import Array

_LONGEST = 8  # rows in a summary
_ACCIDENT = 1e-3  # the greatest chance of a coincidence at which rows are left out
_RARE = 0.005  # the chance that a point is laid out unlike all others, or lies well outside them


def out_of_line(values: Array, cells: pd.DataFrame) -> dict[int, str]:
    """The first and last rows that are out of line, each with the reason."""
    odd: dict[int, str] = {}
    values = np.where(abs(values) < 1e100, values, np.nan)
    places = np.flatnonzero(~np.isnan(values).all(1))
    for _ in ("bottom", "top"):
        count, reason = _closing_rows(values[places], unlike_rest(cells.iloc[places[-300:]]))
        odd |= dict.fromkeys(sorted(cells.index[places[::-1][:count]].tolist()), reason)
        places = places[::-1][count:]
    return odd


def unlike_rest(cells: pd.DataFrame) -> Array:
    """For the last rows, whether each breaks a pattern that the rest keep: by a blank row before
    it, or by the form of its first cell, in which any number is 9 and "Shop 12" is "Aa 9"."""
    forms = cells.iloc[:, 0].map(lambda cell: "9" if looks_numeric(cell) else cell).astype(str)
    for run, letter in ("[0-9]+", "9"), ("[A-Z]+", "A"), ("[^ -`]+", "a"):
        forms = forms.str.replace(run, letter, regex=True)
    apart = abs(np.diff(cells.index, prepend=cells.index[:1])) > 1
    rest = max(len(cells) - _LONGEST, (len(cells) + 1) // 2)
    usual = set(forms.iloc[:rest])
    return (~forms.isin(usual).to_numpy() & (len(usual) <= 2)) | (apart & ~apart[:rest].any())


def _closing_rows(values: Array, unlike: Array) -> tuple[int, str]:
    counts = range(1, min(_LONGEST, len(values) - 3) + 1)
    chances = [_coincidence(values[:-n], values[-n:], unlike[-n]) for n in counts]
    if count := int(np.argmin([_ACCIDENT, *chances])):
        return count, "a summary of the other rows"
    for count in range(min(3, len(values) // 5), 0, -1):
        if all(_is_far(values[:-count], values[-n], unlike[-n]) for n in range(1, count + 1)):
            return count, "far from the other rows"
    return 0, ""


def _coincidence(body: Array, block: Array, unlike: bool) -> float:
    """Roughly the chance that points would equal the body's statistics as well as `block` does."""
    cells = np.full((len(block), body.shape[1], 9), np.inf)  # (row, column, statistic)
    for place, column in enumerate(body.T):
        if (n := len(x := column[np.isfinite(column)])) < 3 or not (sd := x.std(ddof=1)):
            continue
        middle = np.median(x)
        statistics = np.array([x.sum(), x.mean(), middle, sd, x.std(), sd**2, n, x.min(), x.max()])
        for row, value in enumerate(block[:, place]):
            decimals = len(np.format_float_positional(value).partition(".")[2])
            slack = np.full(9, max(0.5001 * 10.0**-decimals, 1e-9 * abs(value)))
            slack[0] *= n**0.5 if decimals else 1  # a sum may be of the unrounded values
            if (equal := abs(statistics - value) <= slack).any():
                chance = 2 * slack / max(np.median(abs(x - middle)), abs(value - middle), slack[1])
                if ties := np.mean(abs(x - value) <= slack[1]):  # as in rounded or sorted data
                    chance = np.maximum(chance, max(ties, 0.05))
                cells[row, place, equal] = chance[equal] * (_RARE if _reach(x, value) > 2 else 1)
    given, matched = np.isfinite(block).sum(1)[:, None], np.isfinite(cells).sum(1)
    rows = np.minimum(cells, 1).prod(1) * 10.0 ** (1 + given - matched)  # 10 for each free choice
    rows[2 * matched < given] = np.inf
    once = {int(row.argmin()): min(row.min(), 1) for row in rows}  # a statistic counts once
    begins = rows[0].min() < (np.inf if unlike else 1)  # or the first row is only a point
    return float(np.prod([*once.values(), _RARE if unlike else 1])) if begins else 1.0


def _reach(x: Array, value: float) -> float:
    """How many times further from the median `value` lies than any of `x`."""
    return abs(value - (middle := np.median(x))) / (abs(x - middle).max() or np.inf)


def _is_far(body: Array, row: Array, unlike: bool) -> bool:
    """Whether half of the row's numbers lie many times further out than any other. Heavy tails
    are judged on a log scale too, and sorting puts the furthest point at an end anyway."""
    steps = np.diff(body, axis=0)
    is_sorted = not ((steps > 0).any(0) & (steps < 0).any(0)).all()
    times = 2 if unlike else 300 if is_sorted else max(8, 300 / len(body))
    far = []
    for column, value in zip(body.T, row, strict=True):
        if len(x := column[np.isfinite(column)]) > 2 and np.isfinite(value):
            is_far = _reach(x, value) > times
            on_logs = is_far and not unlike and x.min() >= 0 < value
            far.append(_reach(np.log(x[x > 0]), np.log(value)) >= 2 if on_logs else is_far)
    return bool(far) and 2 * sum(far) >= len(far)


def holds_names(values: Array, unlike: bool) -> bool:
    """Whether a first row of numbers is a header: years over what are not years, or whole numbers
    over fractions, if they count the columns as pandas does or the row is laid out differently."""
    values = np.clip(values[:, ~np.isnan(values[0])], -1e100, 1e100)
    row, below = values[0], values[1:]
    if (row % 1 != 0).any() or not 0 < len(row) == len(set(row)) or len(below) < 2:
        return False
    if (abs(row - 2000) <= 100).all():
        return bool(np.mean((abs(below - 2000) <= 100) & (below % 1 == 0), 0).max() < 0.1)
    if row.tolist() == list(range(len(row))):
        return unlike or bool((below.round(5) != below).all())
    return unlike and len(row) > 1 and bool(np.mean(below % 1 == 0) < 0.2)
