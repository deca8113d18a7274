"""Numbers as people write them: either decimal mark, grouped thousands, currency and percent."""

import re
from collections.abc import Iterator

import pandas as pd

from diffusion_core.errors import AmbiguousDataError
from diffusion_core.numerics.arrays import Array
from diffusion_core.progress import Progress, report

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


def parse_numbers(table: pd.DataFrame, decimal: str | None, usual: bool) -> Iterator[Array]:
    """Each column's values, NaN where there is no number. A file has one decimal mark: `decimal`,
    else what its cells show, else the point if that is `usual` in such files."""
    columns = []
    for done, name in enumerate(table):
        report(Progress("Reading the numbers", done / table.shape[1] / 2))
        columns.append(_Column(table[name]))
    mark = decimal or _decimal_mark(columns, usual)
    for done, column in enumerate(columns):
        report(Progress("Reading the numbers", (1 + done / len(columns)) / 2))
        yield column.values(mark)


class _Column:
    """Tidied cells, and the marks with which they are numbers. Repeated ones are read once."""

    def __init__(self, cells: "pd.Series[str]") -> None:
        repeats = cells.dtype == "category"
        self.rows = cells.index
        self.places = cells.cat.codes.to_numpy() if repeats else slice(None)  # each row's text
        texts = pd.Series(cells.cat.categories if repeats else cells.array)
        self.ornate = ~texts.str.fullmatch("-?[0-9.]*").to_numpy(bool)  # the rest need no tidying
        if self.ornate.any():
            texts = _patched(texts, self.ornate, _tidied(texts[self.ornate]))
        self.texts = texts
        self.fits = {m: texts.str.fullmatch(form).to_numpy(bool) for m, form in _NUMBER.items()}

    def example(self, wanted: Array) -> str | None:
        """The first row whose text is wanted."""
        if not (wanted.any() and (rows := wanted[self.places]).any()):
            return None
        first = rows.argmax()
        text = self.texts.iloc[first if isinstance(self.places, slice) else self.places[first]]
        return f"{text!r} in row {self.rows[first]}"

    def values(self, mark: str) -> Array:
        plain = self.texts if self.fits[mark].all() else self.texts.where(self.fits[mark])
        if (marked := self.ornate | (mark == ",")).any():
            bare = plain[marked].str.replace(_GROUP[mark], "", regex=True).str.replace(",", ".")
            plain = _patched(plain, marked, bare)
        values = plain.astype("float64[pyarrow]").to_numpy(float, na_value=float("nan"))
        return values[self.places]


def _tidied(texts: "pd.Series[str]") -> "pd.Series[str]":
    if not texts.str.fullmatch("-?[0-9.,]*(?:[eE][+-]?[0-9]+)?").all():
        for pattern, replacement in _CLEANING:
            texts = texts.str.replace(pattern, replacement, regex=True)
    return texts


def _patched(texts: "pd.Series[str]", where: Array, new: "pd.Series[str]") -> "pd.Series[str]":
    if where.all():
        return new
    if new.equals(texts[where]):
        return texts
    texts = texts.copy()
    texts.iloc[where] = new.array
    return texts


def _decimal_mark(columns: list[_Column], usual: bool) -> str:
    shown = {}
    for mark, other in _OTHER.items():
        examples = (c.example(c.fits[mark] & ~c.fits[other]) for c in columns)
        if example := next(filter(None, examples), None):
            shown[mark] = example
    if len(shown) == 2:
        problem = f"The file mixes decimal points and commas: {shown['.']} and {shown[',']}."
        raise AmbiguousDataError(f"{problem} Mend it, or choose the decimal mark.", "decimal")
    for column in [] if shown else columns:
        marked = column.texts.str.contains("," if usual else "[.,]").to_numpy(bool)
        if unsure := column.example(column.fits["."] & marked):
            problem = f"{unsure} could have a decimal mark or a thousands separator."
            raise AmbiguousDataError(f"{problem} Choose the decimal mark.", "decimal")
    return next(iter(shown), ".")
