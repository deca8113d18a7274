"""Rows at a table's ends that are not points, told by their numbers and layout, never by words."""

import numpy as np
import pandas as pd

from diffusion_core.data.reading.numbers import looks_numeric
from diffusion_core.numerics.arrays import Array
from diffusion_core.progress import Progress, report

_LONGEST = 8  # rows in a summary
_ACCIDENT = 1e-3  # the greatest chance of a coincidence at which rows are left out
_RARE = 0.005  # the chance that a point is laid out unlike all others, or lies well outside them


def out_of_line(columns: list[Array], cells: pd.DataFrame) -> dict[int, str]:
    """The first and last rows that are out of line, each with the reason."""
    odd: dict[int, str] = {}
    places = np.flatnonzero(np.any([np.isfinite(_usable(column)) for column in columns], 0))
    for _ in ("bottom", "top"):
        unlike = unlike_rest(cells.iloc[places[-300:]])
        count, reason = _closing_rows([column[places] for column in columns], unlike)
        odd |= dict.fromkeys(sorted(cells.index[places[::-1][:count]].tolist()), reason)
        places = places[::-1][count:]
    return odd


def _usable(column: Array) -> Array:
    values = column.astype(float)
    values[abs(values) >= 1e100] = np.nan
    return values


def unlike_rest(cells: pd.DataFrame) -> Array:
    """For the last rows, whether each breaks a pattern that the rest keep: by a blank row before
    it, or by the form of its first cell, in which any number is 9 and "Shop 12" is "Aa 9"."""
    forms = (
        cells.iloc[:, 0]
        .astype(str)
        .map(lambda cell: "9" if looks_numeric(cell) else cell)
        .astype(str)
    )
    for run, letter in ("[0-9]+", "9"), ("[A-Z]+", "A"), ("[^ -`]+", "a"):
        forms = forms.str.replace(run, letter, regex=True)
    apart = abs(np.diff(cells.index, prepend=cells.index[:1])) > 1
    rest = max(len(cells) - _LONGEST, (len(cells) + 1) // 2)
    usual = set(forms.iloc[:rest])
    return (~forms.isin(usual).to_numpy() & (len(usual) <= 2)) | (apart & ~apart[:rest].any())


def _closing_rows(columns: list[Array], unlike: Array) -> tuple[int, str]:
    rows = len(columns[0])
    counts, few = range(1, min(_LONGEST, rows - 3) + 1), range(min(3, rows // 5), 0, -1)
    ends = np.stack([_usable(column[-_LONGEST:]) for column in columns], 1)
    chances = {n: np.full((n, len(columns), 9), np.inf) for n in counts}  # row, column, statistic
    far: dict[int, list[list[bool]]] = {n: [[] for _ in range(n)] for n in few}  # row, column
    is_sorted = {n: any(_is_sorted(column[:-n]) for column in columns) for n in few}
    for place, column in enumerate(columns):
        x = np.sort(_usable(column))
        x = x[: x.searchsorted(np.nan)]
        for n in counts:  # x is the column without its last n rows
            report(Progress("Looking for totals", place / len(columns)))
            if np.isfinite(ends[-n, place]):
                x = np.delete(x, x.searchsorted(ends[-n, place]))
            if len(x) < 3:
                break
            chances[n][:, place] = _matches(x, ends[-n:, place])
            for back, votes in enumerate(far.get(n, ()), 1):
                times = 2 if unlike[-back] else 300 if is_sorted[n] else max(8, 300 / (rows - n))
                if np.isfinite(value := ends[-back, place]):
                    votes.append(_is_far(x, value, times, unlike[-back]))
    coincidences = [_coincidence(chances[n], ends[-n:], unlike[-n]) for n in counts]
    if count := int(np.argmin([_ACCIDENT, *coincidences])):
        return count, "a summary of the other rows"
    for count in few:
        if all(votes and 2 * sum(votes) >= len(votes) for votes in far[count]):
            return count, "far from the other rows"
    return 0, ""


def _is_sorted(column: Array) -> bool:
    """Sorting puts the furthest point at an end anyway."""
    column = _usable(column)
    return not ((column[1:] > column[:-1]).any() and (column[1:] < column[:-1]).any())


def _matches(x: Array, values: Array) -> Array:
    """(value, statistic): where a value equals a statistic of the sorted `x`, roughly the chance
    that a point would. Elsewhere it is infinite."""
    chances = np.full((len(values), 9), np.inf)
    if not (sd := x.std(ddof=1)):
        return chances
    n, middle, total, spread = len(x), _median(x), x.sum(), None
    statistics = np.array(
        [total, total / n, middle, sd, sd * (1 - 1 / n) ** 0.5, sd**2, n, *x[[0, -1]]]
    )
    for row, value in enumerate(values):
        decimals = len(np.format_float_positional(value).partition(".")[2])
        slack = np.full(9, max(0.5001 * 10.0**-decimals, 1e-9 * abs(value)))
        slack[0] *= n**0.5 if decimals else 1  # a sum may be of the unrounded values
        if (equal := abs(statistics - value) <= slack).any():
            spread = _median(np.sort(abs(x - middle), kind="stable")) if spread is None else spread
            chance = 2 * slack / max(spread, abs(value - middle), slack[1])
            ties = x.searchsorted(value + slack[1], "right") - x.searchsorted(value - slack[1])
            if ties:  # as in rounded or sorted data
                chance = np.maximum(chance, max(ties / n, 0.05))
            chances[row, equal] = chance[equal] * (_RARE if _reach(x, value) > 2 else 1)
    return chances


def _coincidence(cells: Array, block: Array, unlike: bool) -> float:
    """Roughly the chance that points would equal the statistics as well as `block` does."""
    given, matched = np.isfinite(block).sum(1)[:, None], np.isfinite(cells).sum(1)
    rows = np.minimum(cells, 1).prod(1) * 10.0 ** (1 + given - matched)  # 10 for each free choice
    rows[2 * matched < given] = np.inf
    once = {int(row.argmin()): min(row.min(), 1) for row in rows}  # a statistic counts once
    begins = rows[0].min() < (np.inf if unlike else 1)  # or the first row is only a point
    return float(np.prod([*once.values(), _RARE if unlike else 1])) if begins else 1.0


def _median(x: Array) -> float:
    """Of the sorted `x`."""
    return float(x[(len(x) - 1) // 2] + x[len(x) // 2]) / 2


def _reach(x: Array, value: float) -> float:
    """How many times further from the median `value` lies than any of the sorted `x`."""
    middle = _median(x)
    return abs(value - middle) / (max(middle - x[0], x[-1] - middle) or np.inf)


def _is_far(x: Array, value: float, times: float, unlike: bool) -> bool:
    """Whether `value` lies so many times further out than any of the sorted `x`. Heavy tails are
    judged on a log scale too."""
    is_far = _reach(x, value) > times
    on_logs = is_far and not unlike and x[0] >= 0 < value
    return _reach(np.log(x[x > 0]), np.log(value)) >= 2 if on_logs else is_far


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
