"""From a grid of cells to named numeric columns, with a note on everything that is left out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from diffusion_core.data.labels import Labels
from diffusion_core.data.points import Points
from diffusion_core.data.reading.ends import holds_names, out_of_line, unlike_rest
from diffusion_core.data.reading.grid import HEAD, Grid
from diffusion_core.data.reading.label_columns import LabelColumn
from diffusion_core.data.reading.memory import giving_back, side_by_side
from diffusion_core.data.reading.numbers import looks_numeric
from diffusion_core.data.reading.prose import listed
from diffusion_core.errors import AmbiguousDataError, DataError, SettingError
from diffusion_core.numerics.arrays import Array
from diffusion_core.progress import Progress, report

_INDEX_NAME = r"(?i)#|i|n[or]\.?|idx|index|(.*[ _])?id|row(names)?|obs|unnamed: ?0"


@dataclass(frozen=True, eq=False)
class Table:
    names: list[str]  # of the numeric columns
    suggested: list[str]  # without those that count, date or annotate the rows
    values: list[Array]  # by column, each in its narrowest type; NaN in a gap
    rows: Array  # each row's number in the file
    header: int  # its row, or 0
    out_of_line: list[int]  # rows that are left out unless they are kept
    notes: list[str]
    label_columns: dict[str, LabelColumn]

    def where(self, column: str, labels: Sequence[str | int] | str | int = ()) -> "Table":
        """The rows that have one of `labels` in a label column, or by default any label."""
        name = self._label_name(column)
        found, notes = self.label_columns[name], self.notes
        wanted = tuple(map(str, np.array(labels, object, ndmin=1)))
        if unknown := set(wanted) - set(known := found.labels):
            raise DataError(f"No row has {min(unknown)!r} in {name!r}, only {listed(known, 20)}.")
        kept = found.holds(wanted or known)
        if not wanted and not kept.all():
            notes = [*notes, f"Skipped {_rows(self.rows[~kept])}, without a label."]
        return replace(
            self,
            suggested=[other for other in self.suggested if other != name],
            values=[column[kept] for column in self.values],
            rows=self.rows[kept],
            notes=notes,
            label_columns={key: other.part(kept) for key, other in self.label_columns.items()},
        )

    def labels(self, column: str, columns: Sequence[str | int] | None = None) -> Labels:
        """A label for each of the points that `select(columns)` gives."""
        found = self.label_columns[self._label_name(column)]
        gaps = np.any([np.isnan(self.values[c]) for c in self._places(columns)], 0)
        try:
            return Labels.coded(found.texts, found.codes[~gaps])
        except SettingError as error:
            raise DataError(f"The labels in {column!r} {error.problem}.") from None

    def _label_name(self, column: str) -> str:
        known = {name.casefold(): name for name in self.label_columns}
        name = column if column in known.values() else known.get(str(column).casefold())
        if name is None:
            raise DataError(
                f"No label column {column!r}: the file has {listed(self.label_columns)}. "
                "Such a column holds up to 1,000 different texts, or 50 small whole numbers."
            )
        return name

    def _places(self, columns: Sequence[str | int] | None) -> list[int]:
        known = {key: n for n, name in enumerate(self.names) for key in (n, name.casefold())}
        known |= {name: n for n, name in enumerate(self.names)}
        wanted = self.suggested if columns is None else np.array(columns, object, ndmin=1).tolist()
        chosen = [known.get(c, known.get(str(c).casefold(), -1)) for c in wanted]
        if -1 in chosen:
            missing = wanted[chosen.index(-1)]
            raise DataError(f"No numeric column {missing!r}: the file has {listed(self.names)}.")
        if len(chosen) not in (1, 2):
            raise AmbiguousDataError(
                f"Choose one or two columns of {listed(self.names)}.", "columns"
            )
        return chosen

    def select(self, columns: Sequence[str | int] | None = None) -> tuple[Points, list[str]]:
        """The chosen columns' points, and a note on any rows that were skipped."""
        chosen = self._places(columns)
        gaps = np.any([np.isnan(self.values[c]) for c in chosen], 0)
        values, rows = side_by_side([self.values[c][~gaps] for c in chosen]), self.rows[~gaps]
        for name, column in zip((self.names[c] for c in chosen), values.T, strict=True):
            if np.isinf(column).any():
                raise DataError(f"{name!r} holds infinity in {_rows(rows[np.isinf(column)])}.")
            if len(column) > 1 and not np.ptp(column):
                raise DataError(f"Column {name!r} is constant: every value is {column[0]:g}.")
        note = f"Skipped {_rows(self.rows[gaps])}, without a number in a chosen column."
        try:
            return Points.of(values), [note] if gaps.any() else []
        except SettingError as error:
            raise DataError(f"The file {error.problem}.") from None


def _rows(numbers: Array) -> str:
    first = ", ".join(map(str, numbers[:5])) + ", …" * (len(numbers) > 5)
    return f"row {first}" if len(numbers) == 1 else f"{len(numbers):,} rows ({first})"


@giving_back()
def read_table(
    grid: Grid, header: int | None = None, drop: Sequence[int] = (), keep: Sequence[int] = ()
) -> Table:
    cells, notes, last = grid.cells, list(grid.notes), max(grid.cells.index[-1:], default=0)
    for row in (*drop, *keep, *([header] if header else [])):
        if not isinstance(row, int | np.integer) or not 1 <= row <= last:
            raise DataError(f"There is no row {row!r}: the file's rows are 1 to {last:,}.")
    body = cells.loc[(header or 0) + 1 :]
    if body.size and (comments := body.iloc[:, 0].str.startswith("# ")).any():
        body = body[~comments]
    first, numeric = _first_data_row(body.head(HEAD).astype(str))
    body = body.loc[first:] if header is None else body
    values = grid.numbers(body[numeric])
    if header is None:
        header = int(max(cells.index[cells.index < first], default=0))
        is_named = header and (cells.loc[header, numeric] != "").all()
        unlike = body.iloc[0, 0] == "" or unlike_rest(body.head(HEAD)[::-1])[-1]
        top = side_by_side([column[:HEAD] for column in values])
        if not (grid.bare or is_named or first in keep) and holds_names(top, unlike):
            header, body, values = first, body.iloc[1:], [column[1:] for column in values]
            notes.append(f"Took row {header} as the header, though it holds numbers.")
        if len(titles := cells.index[cells.index < header]):
            notes.append(f"Skipped {_rows(titles)} above the header.")
    written = _header(cells.loc[header:header], body)
    if grid.stored is None:
        _check_widths(body[~body.index.isin(drop)] if len(drop) else body, written)
    titled: dict[int, str] = {}
    for column in (*numeric, *body.columns.difference(numeric)):
        name = re.sub(r"^# ?(?=.)", "", written.get(column, ""))[:200] or f"column {column + 1}"
        while name in titled.values():
            name += "′"
        titled[column] = name
    names = [titled[column] for column in numeric]
    aside = np.array([_is_aside(written.get(c), values[n], n) for n, c in enumerate(numeric)])
    data = np.flatnonzero(~aside | aside.all() | grid.bare)
    if others := [name for place, name in enumerate(names) if place not in data]:
        notes.append(f"Took {listed(others)} for an index, a date or a side note, not for data.")
    # Dropped rows are judged too, as a total includes them.
    odd = {} if grid.bare else out_of_line([values[place] for place in data[:6]], body)
    left = pd.Series(odd, dtype=str).drop(list(keep), errors="ignore")
    notes += [f"Left out {_rows(rows.index)}: {why}." for why, rows in left.groupby(left)]
    used = ~body.index.isin([*left.index, *drop])
    suggested, rows = [names[place] for place in data], body.index.to_numpy()[used]
    labels = {}
    for done, column in enumerate(body.columns):
        report(Progress("Looking for labels", done / body.shape[1]))
        if found := LabelColumn.of(pd.Series(body[column].array[used]), column in numeric):
            labels[titled[column]] = found
    values = values if used.all() else [column[used] for column in values]
    return Table(names, suggested, values, rows, header, list(odd), notes, labels)


def _first_data_row(head: pd.DataFrame) -> tuple[int, list[int]]:
    """Where the numbers begin, and the columns in which most filled cells are numbers."""
    is_number = head.map(looks_numeric).astype(bool)
    start = int(np.argmax([*is_number.any(axis=1), True]))
    settled = slice(start + (len(head) - start) // 4, None)  # past any title with a number in it
    share = is_number[settled].sum() / (head[settled] != "").sum().clip(lower=1)
    if not (numeric := [column for column in head.columns if share[column] >= 0.5]):
        raise DataError("The file has no column of numbers.")
    has_text = ((head[numeric] != "") & ~is_number[numeric]).any(axis=1).to_numpy()
    count = is_number[numeric].sum(axis=1).to_numpy()
    first = int(np.argmax(count >= np.bincount(count)[1:].argmax() + 1))
    # Rows with gaps may come first: data begins right below the last row without a number.
    headers = np.flatnonzero((count[:first] == 0) | (has_text[:first] & (np.arange(first) == 0)))
    return int(head.index[max(headers, default=-1) + 1]), numeric


def _header(row: pd.DataFrame, body: pd.DataFrame) -> dict[int, str]:
    """The header's cells by column."""
    cells, labels = row.to_numpy().ravel().tolist(), body.iloc[:HEAD, 0].astype(str)
    width = int(np.flatnonzero((body.head(HEAD) != "").any())[-1]) + 1
    named = len(cells) - next((n for n, cell in enumerate(cells[::-1]) if cell), 0)
    counts_up = labels.tolist() == [str(number + 1) for number in range(len(labels))]
    names_rows = counts_up or (labels.is_unique and not labels.map(looks_numeric).any())
    if cells[:1] == ["#"] and named > width:  # NumPy's "# x y", split at its spaces
        cells = cells[1:]
    elif named == width - 1 > 0 and cells[0] and names_rows:
        cells = ["", *cells]  # R leaves the row names out of the header
    return dict(zip(body.columns, cells, strict=False))


def _check_widths(body: pd.DataFrame, header: dict[int, str]) -> None:
    """A few rows with a number just past the last column were split where they should not be."""
    used = [column for column in body if header.get(column) or (body[column] != "").mean() >= 0.5]
    extra = body.get(max(used) + 1) if used and len(body) else None
    if extra is not None and looks_numeric(extra[row := (extra != "").idxmax()]):
        raise DataError(f"Row {row} has more numbers than the other rows. Mend or drop it.")


def _is_aside(header: str | None, column: Array, position: int) -> bool:
    """Whether a column only counts or dates the rows, or is a note beside a few of them."""
    values = column[~np.isnan(column)].astype(float)
    sparse = not header and len(values) < len(column) / 2
    if sparse or re.fullmatch("(?i)date|datum|timestamp", header or ""):
        return True
    if len(values) < 3 or (values != np.round(values)).any():
        return False
    counts_up = values[0] in (0, 1) and bool((values[1:] == values[:-1] + 1).all())
    distinct = counts_up or len(np.unique(values[:1000])) == len(values[:1000])
    named = re.fullmatch(_INDEX_NAME, header) if header else position == 0
    return bool(named) and (counts_up if header is None else distinct)
