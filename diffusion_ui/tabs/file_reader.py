"""Take a file or pasted text, show how it was read, and let the visitor correct that."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from diffusion_core.data.labels import Labels
from diffusion_core.data.points import Points
from diffusion_core.data.reading import MAX_BYTES
from diffusion_core.errors import AmbiguousDataError, DataError
from diffusion_core.numerics.cache import RESULTS
from diffusion_ui.display import literal
from diffusion_ui.state.visitor import visitor
from diffusion_ui.state.work import File, Upload

if TYPE_CHECKING:
    from diffusion_core.data.reading.grid import Grid
    from diffusion_core.data.reading.table import Table

_MARKS = {",": "Comma: 1,5 is one and a half", ".": "Point: 1.5 is one and a half"}
_END = 3  # rows shown at each end of the data
_MOST_COLUMNS = 30
# The table can be downloaded or copied. An unseen character here makes a formula plain text.
_FORMULA = re.compile(r"(?=[=@]|[-+](?![\d.,eE+-]*$))")


def inert(cell: Any) -> Any:
    return _FORMULA.sub("\u2060", cell) if isinstance(cell, str) else cell


@dataclass(frozen=True)
class FileReader:
    scope: str  # keeps one reader's file and choices apart from another's
    about: str
    usual_columns: Callable[["Table"], list[str]]  # at most two
    takes_labels: bool = False
    formats: str = "A CSV, TSV, text, xlsx or npy file"

    def source(self) -> File | None:
        """The file, or else the pasted text. The state keeps it, as an upload box forgets."""
        me, session = visitor(), st.session_state

        def uploaded() -> None:
            file = session[self._key("file")]
            self._replace(file and File.of(file.name, file.getvalue()))

        def pasted() -> None:
            text = session[self._key("pasted")]
            me.keep(self._key("pasted"), File.of("", text.encode()) if text else None)

        in_box = st.file_uploader(
            self.formats,
            key=self._key("file"),
            on_change=uploaded,
            max_upload_size=MAX_BYTES // 2**20,
            help=self.about,
        )
        file: File | None = me.kept(self._key("file")) or me.kept(self._key("pasted"))
        if not me.kept(self._key("file")):
            if file and self._key("pasted") not in session:
                session[self._key("pasted")] = file.content.decode(errors="replace")
            st.text_area(
                "Or paste one or two columns", height=120, key=self._key("pasted"), on_change=pasted
            )
        elif file and not in_box:
            st.button(f"Remove {literal(file.name)}", on_click=self._replace, args=(None,))
        return file

    def read(
        self, file: File, controls: DeltaGenerator, messages: DeltaGenerator
    ) -> tuple[Points, list[str], Labels | None] | None:
        """The points, their columns' names and labels, or else None and a message that says why."""
        me, key = visitor(), self._key("upload")
        if me.kept(key, Upload()).file != file.key + file.name:
            me.keep(key, Upload(file.key + file.name))
        with controls:
            found, problem = self._reading(file, me.kept(key))
        if not found:
            say = messages.warning if isinstance(problem, AmbiguousDataError) else messages.error
            say(literal(problem))
            return None
        found, label = _labelled(found, me.kept(key))
        chosen = self._columns(found, me.kept(key))
        try:
            points, skipped = found.select(chosen)
            labels = found.labels(label, chosen) if label else None
        except DataError as error:
            messages.error(literal(error))
            return None
        if notes := [*found.notes, *skipped]:
            messages.info("  \n".join(map(literal, notes)))
        return points, chosen, labels if labels and len(labels.names) > 1 else None

    def _replace(self, file: File | None) -> None:
        """What was read from the former file goes with it."""
        if former := visitor().kept(self._key("file")):
            RESULTS.forget(former.key)
        visitor().keep(self._key("file"), file)

    def _key(self, name: str) -> str:
        return f"{name}.{self.scope}" if self.scope else name

    def _change(self, **changes: Any) -> None:
        visitor().keep(self._key("upload"), replace(visitor().kept(self._key("upload")), **changes))

    def _bound(self, name: str, shown: Any, **resets: Any) -> dict[str, Any]:
        """The arguments of a widget that shows `shown` and sets the choice `name`."""
        key = self._key(f"upload {name}")
        st.session_state[key] = shown

        def changed() -> None:
            value = st.session_state[key]
            self._change(**{name: tuple(value) if isinstance(value, list) else value}, **resets)

        return {"key": key, "on_change": changed}

    def _reading(self, file: File, upload: Upload) -> tuple["Table | None", DataError | None]:
        """Read as far as possible, and draw the controls that could mend what went wrong."""
        from diffusion_core.data.reading.cells import read_grid
        from diffusion_core.data.reading.table import read_table

        grid = found = problem = None
        try:
            with st.spinner("Reading the file"):
                grid = cells = RESULTS.get(
                    (read_grid, file.key, file.name, upload.sheet, upload.decimal),
                    lambda: read_grid(file.content, file.name, upload.sheet, upload.decimal),
                )
                key = (read_table, file.key, replace(upload, columns=None, label=None, only=()))
                found = RESULTS.get(
                    key, lambda: read_table(cells, upload.header, upload.drop, upload.keep)
                )
        except DataError as error:
            problem = error
        if upload.decimal or isinstance(problem, AmbiguousDataError):
            mark = self._bound("decimal", upload.decimal, columns=None)
            st.radio("Decimal mark", list(_MARKS), None, lambda m: _MARKS.get(m, m), **mark)
        if grid:
            self._layout(grid, found, upload)
        if upload != Upload(file=upload.file):
            st.button(
                "Undo my choices", on_click=visitor().keep, args=(self._key("upload"), Upload())
            )
        return found, problem

    def _columns(self, found: "Table", upload: Upload) -> list[str]:
        if upload.columns is None or not set(upload.columns) <= set(found.names):
            return self.usual_columns(found)
        return list(upload.columns)

    def _layout(self, grid: "Grid", found: "Table | None", upload: Upload) -> None:
        controls = st.container(horizontal=True)
        if len(grid.sheets) > 1:
            afresh = {"header": None, "drop": (), "keep": (), "columns": None, "decimal": None}
            controls.selectbox("Sheet", grid.sheets, **self._bound("sheet", grid.sheet, **afresh))
        if grid.cells.empty:
            return
        last = int(grid.cells.index[-1])
        header = found.header if found else upload.header or 0
        chosen = self._bound("header", header, columns=None)
        controls.number_input("Header row", 0, last, help="0 if there is no header.", **chosen)
        near = controls.number_input(
            "Find row", 1, last, None, key=self._key(f"row {upload.file} {grid.sheet}")
        )
        self._rows(grid, found, upload, header, near)
        if found:
            columns = self._bound("columns", self._columns(_labelled(found, upload)[0], upload))
            st.multiselect("Columns", found.names, max_selections=2, **columns)
            if self.takes_labels and found.label_columns:
                self._label_controls(found, upload)

    def _label_controls(self, found: "Table", upload: Upload) -> None:
        label, only = _label_choice(found, upload)
        row = st.container(horizontal=True)
        row.selectbox(
            "Label column",
            list(found.label_columns),
            None,
            placeholder="None",
            help="Each label becomes a class, and can select rows.",
            **self._bound("label", label, only=()),
        )
        if label:
            known = found.label_columns[label].labels
            chosen = self._bound("only", only)
            row.multiselect("Only the rows of", known, placeholder="All labels", **chosen)

    def _rows(
        self, grid: "Grid", found: "Table | None", upload: Upload, header: int, near: int | None
    ) -> None:
        """The file's cells at both ends, around `near`, and wherever a row is left out or kept."""
        odd = found.out_of_line if found else []
        rows = grid.cells.index
        data = rows[(rows > header) & ~rows.isin(odd)]
        wanted = [*rows[rows <= header][-_END:], *data[:_END], *data[-_END:], *odd, *upload.drop]
        wanted += range(near - 1, near + 2) if near else []
        cells = grid.cells[rows.isin(wanted)].iloc[:, :_MOST_COLUMNS].astype(str)
        out = {*odd} - {*upload.keep} | {*upload.drop}
        shown = cells.rename(columns=lambda column: f"Column {column + 1}")
        shown = shown.map(inert)
        labels = {header: " header"} | dict.fromkeys(odd, " out of line")
        shown.insert(0, "Row", [f"{row}{labels.get(row, '')}" for row in cells.index])
        shown.insert(0, "Use", [row not in out if row > header else None for row in cells.index])
        edits = st.session_state.get("upload edits", 0)
        # The ticks live in `upload`, so each edit starts afresh.
        key = f"rows {edits} {upload} {near}"

        def ticked() -> None:
            st.session_state["upload edits"] = edits + 1
            drop, keep = set(upload.drop), set(upload.keep)
            for place, edit in st.session_state[key]["edited_rows"].items():
                row = int(cells.index[int(place)])
                drop, keep = drop - {row}, keep - {row}
                if row in odd and edit["Use"]:
                    keep.add(row)
                elif row > header and row not in odd and not edit["Use"]:
                    drop.add(row)
            self._change(drop=tuple(sorted(drop)), keep=tuple(sorted(keep)))

        st.data_editor(
            shown,
            height="content",
            row_height=28,
            hide_index=True,
            placeholder="",
            column_config={"Use": st.column_config.CheckboxColumn(width=60, pinned=True)},
            disabled=list(shown.columns[1:]),
            key=key,
            on_change=ticked,
        )


def _label_choice(found: "Table", upload: Upload) -> tuple[str | None, list[str]]:
    """The chosen label column and labels, as far as this reading of the file has them."""
    if upload.label is None or upload.label not in found.label_columns:
        return None, []
    known = found.label_columns[upload.label].labels
    return upload.label, [label for label in upload.only if label in known]


def _labelled(found: "Table", upload: Upload) -> tuple["Table", str | None]:
    label, only = _label_choice(found, upload)
    return (found.where(label, only) if label else found), label
