"""Numbers as people write them: either decimal mark, grouped thousands, currency and percent."""

import re

import numpy as np
import pandas as pd

from diffusion_core.arrays import Array
from diffusion_core.errors import AmbiguousDataError

_ORNAMENT = "^[\\s\u00a0'$€£¥]+|[\\s\u00a0$€£¥%]+$"
_SPACES = " \u00a0\u202f'’"
_PLAIN = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"
_SPECIAL = r"[+-]?(?i:nan|inf|infinity)"


def _pattern(decimal: str) -> str:
    group = f"[{',' if decimal == '.' else '.'}{_SPACES}]"
    plain = _PLAIN if decimal == "." else r"[+-]?\d+(?:,\d+)?(?:[eE][+-]?\d+)?"
    return rf"{plain}|[+-]?[1-9]\d{{0,2}}(?:{group}\d{{3}})+(?:[{decimal}]\d+)?|{_SPECIAL}"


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
    if decimal != "," and usual == "." and all(map(_is_plain, columns)):
        return [_values(c, c.str.fullmatch(f"{_PLAIN}|{_SPECIAL}")) for c in columns]
    for pattern, replacement in _CLEANING:
        columns = [column.str.replace(pattern, replacement, regex=True) for column in columns]
    fits = {mark: [column.str.fullmatch(_pattern(mark)) for column in columns] for mark in ".,"}
    mark = decimal or _shown_mark(columns, fits, usual)
    grouping = f"[{',' if mark == '.' else '.'}{_SPACES}]"
    return [
        _values(column.str.replace(grouping, "", regex=True).str.replace(",", "."), fit)
        for column, fit in zip(columns, fits[mark], strict=True)
    ]


def _is_plain(column: pd.Series) -> bool:
    return bool(column.str.fullmatch(f"{_PLAIN}|{_SPECIAL}|").all())


def _values(column: pd.Series, numeric: pd.Series) -> tuple[Array, Array]:
    mask = numeric.to_numpy(bool)
    values = np.full(len(column), np.nan)
    values[mask] = column[mask].astype("float64[pyarrow]").to_numpy(float, na_value=np.nan)
    return values, mask


def _shown_mark(
    columns: list[pd.Series], fits: dict[str, list[pd.Series]], usual: str | None
) -> str:
    def first(masks: list[pd.Series]) -> str | None:
        found = (c[mask] for c, mask in zip(columns, masks, strict=True) if mask.any())
        return next((f"{cells.iloc[0]!r} in row {cells.index[0] + 1}" for cells in found), None)

    pairs = list(zip(fits["."], fits[","], strict=True))
    point = first([by_point & ~by_comma for by_point, by_comma in pairs])
    comma = first([by_comma & ~by_point for by_point, by_comma in pairs])
    if point and comma:
        problem = f"The file mixes decimal points ({point}) and decimal commas ({comma})."
        raise AmbiguousDataError(f"{problem} Mend it, or choose the decimal mark.", "decimal")
    if point or comma:
        return "." if point else ","
    unsure = "[.,]" if usual is None else ","
    if example := first(
        [f & c.str.contains(unsure) for c, f in zip(columns, fits["."], strict=True)]
    ):
        problem = f"{example} could have a decimal mark or a thousands separator."
        raise AmbiguousDataError(f"{problem} Choose the decimal mark.", "decimal")
    return "."
