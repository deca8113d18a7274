"""Numbers as people write them: either decimal mark, grouped thousands, currency and percent."""

import re

import pandas as pd

from diffusion_core.errors import AmbiguousDataError
from diffusion_core.numerics.arrays import Array

_OTHER = {".": ",", ",": "."}
_GROUP = {mark: f"[{other} \u00a0\u202f'’]" for mark, other in _OTHER.items()}  # between thousands
_PLAIN = {".": r"[0-9]+\.?[0-9]*|\.[0-9]+", ",": "[0-9]+(?:,[0-9]+)?"}
_NUMBER = {
    mark: f"[+-]?(?:(?:{plain})(?:[eE][+-]?[0-9]+)?|(?i:nan|inf|infinity)"
    f"|[1-9][0-9]{{0,2}}(?:{_GROUP[mark]}[0-9]{{3}})+(?:[{mark}][0-9]+)?)"
    for mark, plain in _PLAIN.items()
}
_CLEANING = (
    ("−", "-"),
    (r"^\((.*)\)$", r"-\1"),  # accountants' negatives
    (r"^(.*[0-9])-$", r"-\1"),
    ("^[\\s\u00a0'$€£¥]+|[\\s\u00a0$€£¥%]+$", ""),
    ("^-[$€£¥] ?", "-"),
)


def looks_numeric(cell: str) -> bool:
    for pattern, replacement in _CLEANING:
        cell = re.sub(pattern, replacement, cell)
    return any(re.fullmatch(number, cell) for number in _NUMBER.values())


def parse_numbers(table: pd.DataFrame, decimal: str | None, usual: bool) -> Array:
    """The cells' values, NaN where there is no number. A file has one decimal mark: `decimal`,
    else what its cells show, else the point if that is `usual` in such files."""
    cells = pd.concat([table[column] for column in table])
    ornate = ~cells.str.fullmatch("-?[0-9.,]*").to_numpy(bool)  # the rest skip the costly tidying
    tidied = cells[ornate]
    for pattern, replacement in _CLEANING:
        tidied = tidied.str.replace(pattern, replacement, regex=True)
    cells.iloc[ornate] = tidied.array
    fits = {mark: cells.str.fullmatch(number).to_numpy(bool) for mark, number in _NUMBER.items()}

    def example(where: Array) -> str:
        return f"{cells.iloc[where.argmax()]!r} in row {cells.index[where.argmax()]}"

    shown = {m: example(only) for m in _OTHER if (only := fits[m] & ~fits[_OTHER[m]]).any()}
    if not decimal and len(shown) == 2:
        problem = f"The file mixes decimal points and commas: {shown['.']} and {shown[',']}."
        raise AmbiguousDataError(f"{problem} Mend it, or choose the decimal mark.", "decimal")
    unsure = fits["."] & cells.str.contains("," if usual else "[.,]").to_numpy(bool)
    if not (decimal or shown) and unsure.any():
        problem = f"{example(unsure)} could have a decimal mark or a thousands separator."
        raise AmbiguousDataError(f"{problem} Choose the decimal mark.", "decimal")
    mark = decimal or next(iter(shown), ".")
    plain = cells.where(fits[mark]).str.replace(_GROUP[mark], "", regex=True).str.replace(",", ".")
    values = plain.astype("float64[pyarrow]").to_numpy(float, na_value=float("nan"))
    return values.reshape(table.shape, order="F")
