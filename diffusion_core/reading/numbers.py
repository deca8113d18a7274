"""Numbers as people write them: either decimal mark, grouped thousands, currency and percent."""

import re

import numpy as np
import pandas as pd

from diffusion_core.arrays import Array
from diffusion_core.errors import AmbiguousDataError

_ORNAMENT = "^[\\s\u00a0'$€£¥]+|[\\s\u00a0$€£¥%]+$"
_SPACES = " \u00a0\u202f'’"
_EXPONENT = r"(?:[eE][+-]?\d+)?"
_PLAIN = {".": rf"[+-]?(?:\d+\.?\d*|\.\d+){_EXPONENT}", ",": rf"[+-]?\d+(?:,\d+)?{_EXPONENT}"}
_SPECIAL = r"[+-]?(?i:nan|inf|infinity)"
_OTHER = {".": ",", ",": "."}
_GROUP = {mark: f"[{other}{_SPACES}]" for mark, other in _OTHER.items()}  # between thousands
_HEAD = 1000  # cells that are searched first


def _pattern(mark: str) -> str:
    grouped = rf"[+-]?[1-9]\d{{0,2}}(?:{_GROUP[mark]}\d{{3}})+(?:[{mark}]\d+)?"
    return f"{_PLAIN[mark]}|{grouped}|{_SPECIAL}"


_EITHER = re.compile(f"{_pattern('.')}|{_pattern(',')}", re.ASCII)
_CLEANING = (
    ("−", "-"),
    (r"^\((.*)\)$", r"-\1"),  # accountants' negatives
    (r"^(.*\d)-$", r"-\1"),
    (_ORNAMENT, ""),
    ("^-[$€£¥] ?", "-"),
)


def looks_numeric(cell: str) -> bool:
    for pattern, replacement in _CLEANING:
        cell = re.sub(pattern, replacement, cell)
    return bool(_EITHER.fullmatch(cell))


def parse_columns(
    columns: list[pd.Series], decimal: str | None, usual: str | None
) -> list[tuple[Array, Array]]:
    """Each column's values, and which of its cells are numbers.

    The whole file has one decimal mark: `decimal` if given, else what its cells show, else
    `usual`. With none of these, numbers such as 1,234 are ambiguous.
    """
    mark = decimal or _likely_mark(columns, usual)
    plain = [column.str.fullmatch(f"{_PLAIN[mark]}|{_SPECIAL}") for column in columns]
    # Plain cells, nearly always all of them, skip the costly tidying.
    odd = [_tidied(column[~fits]) for column, fits in zip(columns, plain, strict=True)]
    if not decimal:
        _check_mark(mark, usual, [c[fits] for c, fits in zip(columns, plain, strict=True)], odd)
    parsed = []
    for column, fits, rest in zip(columns, plain, odd, strict=True):
        rest = rest[rest.str.fullmatch(_pattern(mark))].str.replace(_GROUP[mark], "", regex=True)
        numbers = pd.concat([column[fits], rest])
        numbers = numbers.str.replace(",", ".") if mark == "," else numbers
        rows = column.index.searchsorted(numbers.index)
        values, present = np.full(len(column), np.nan), np.zeros(len(column), bool)
        values[rows] = numbers.astype("float64[pyarrow]").to_numpy(float, na_value=np.nan)
        present[rows] = True
        parsed.append((values, present))
    return parsed


def _tidied(cells: pd.Series) -> pd.Series:
    for pattern, replacement in _CLEANING:
        cells = cells.str.replace(pattern, replacement, regex=True)
    return cells


def _example(columns: list[pd.Series], fits: str, unless: str) -> str | None:
    """The first cell that fits one pattern and not another."""
    for column in columns:
        for cells in (column.iloc[:_HEAD], column.iloc[_HEAD:]):
            cells = cells[~cells.str.fullmatch(unless)]
            cells = cells[cells.str.fullmatch(fits)]
            if len(cells):
                return f"{cells.iloc[0]!r} in row {cells.index[0] + 1}"
    return None


def _shows(columns: list[pd.Series], mark: str) -> str | None:
    """A cell that is a number only if `mark` is the decimal mark."""
    return _example(columns, _pattern(mark), unless=_pattern(_OTHER[mark]))


def _likely_mark(columns: list[pd.Series], usual: str | None) -> str:
    marks = "," if usual else ",."
    marked = [_tidied(c[c.str.contains(f"[{marks}]")].iloc[:_HEAD]) for c in columns]
    return "," if _shows(marked, ",") else "."


def _check_mark(mark: str, usual: str | None, plain: list[pd.Series], odd: list[pd.Series]) -> None:
    """Refuse to guess when the cells contradict `mark`, or nothing in them confirms it."""
    contrary = _shows(odd, _OTHER[mark])
    doubtful = odd if usual else [*odd, *plain]
    unsure = _example(doubtful, _EITHER.pattern, unless="[^,]*" if usual else "[^.,]*")
    confirmed = _shows([*odd, *plain], mark) if contrary or unsure else None
    if contrary:
        problem = f"The file mixes decimal points and decimal commas: {contrary}"
        problem += f" and {confirmed}." if confirmed else "."
        raise AmbiguousDataError(f"{problem} Mend it, or choose the decimal mark.", "decimal")
    if unsure and not confirmed:
        problem = f"{unsure} could have a decimal mark or a thousands separator."
        raise AmbiguousDataError(f"{problem} Choose the decimal mark.", "decimal")
