"""The mixture editor."""

from typing import Any

import numpy as np
import streamlit as st

from diffusion_core.errors import DataError
from diffusion_core.experiment import Experiment
from diffusion_core.numerics.arrays import Array
from diffusion_core.presets import PRESETS
from diffusion_core.settings.catalog import spec_of
from diffusion_ui.state.visitor import visitor
from diffusion_ui.tabs.data_preview import offer
from diffusion_ui.tabs.file_reader import inert

Rows = list[tuple[Any, ...]]  # the numbers, then the class; None in an empty cell

_COLUMNS = {"1D": ["weight", "mean", "std"], "2D": ["weight", "mean x", "mean y", "std x", "std y"]}


def mixture_tab(current: Experiment) -> None:
    me, data = visitor(), current.dataset
    editor, preview = st.columns(2)
    with editor:
        st.session_state["dimensions"] = me.kept("dimensions", f"{min(data.dim, 2)}D")
        dim = st.segmented_control(
            "Dimensions",
            list(_COLUMNS),
            required=True,
            key="dimensions",
            on_change=lambda: me.keep("dimensions", st.session_state["dimensions"]),
        )
        assert dim
        own = dim == f"{data.dim}D" and not data.estimated
        start = data.truth if own else PRESETS["book" if dim == "1D" else "ring"].mixture
        cells = np.column_stack([start.weights, start.means, start.stds]).tolist()
        names = [None] * len(cells) if start.labels is None else start.labels.tolist()
        usual: Rows = [
            (*(float(f"{cell:.6g}") for cell in row), name)
            for row, name in zip(cells, names, strict=True)
        ]
        rows = _edit(dim, usual)
        st.caption("A row for each Gaussian. Weights are scaled to sum to 1. Classes are optional.")
        if data.dim > 2:
            st.caption(
                f"The data in use has {data.dim:,} dimensions, and this table makes 1D and 2D "
                "mixtures. Longer means come from an experiment file, or from Python."
            )
        if rows != usual:
            st.button(
                "Start from the data in use" if own else "Start again",
                on_click=lambda: me.change(
                    me.state.put({f"work.rows {dim}": None}), "starting over"
                ),
            )
    with preview:
        numbers, labels = _complete(rows, _COLUMNS[dim])
        weights, *others = numbers.T
        means, stds = (part[0] if dim == "1D" else part.T for part in np.split(np.array(others), 2))
        mixture = {"kind": "mixture", "weights": weights, "means": means, "stds": stds}
        offer(mixture | {"labels": labels}, "Use this mixture", current)


def _edit(dim: str, usual: Rows) -> Rows:
    """The widget holds changes to its first rows, so those stay until others replace them."""
    import pandas as pd  # slow to load, and the other tabs start without it

    me, session, columns = visitor(), st.session_state, [*_COLUMNS[dim], "class"]
    rows: Rows = usual if me.kept(f"rows {dim}") is None else me.kept(f"rows {dim}")
    number, first, last = session.get("mixture editor", (0, None, None))
    if (dim, rows) != last or f"mixture {number}" not in session:
        number, first = number + 1, [dict(zip(columns, row, strict=True)) for row in rows]
        session["mixture editor"] = number, first, (dim, rows)

    def keep() -> None:  # in a callback, as the next run may show another tab
        edits = session[f"mixture {number}"]
        old = [row | edits["edited_rows"].get(n, {}) for n, row in enumerate(first)]
        old = [row for n, row in enumerate(old) if n not in edits["deleted_rows"]]
        edited = [tuple(map(row.get, columns)) for row in old + edits["added_rows"]]
        me.change(me.state.put({f"work.rows {dim}": edited, "work.dimensions": dim}))
        session["mixture editor"] = number, first, (dim, edited)

    frame = pd.DataFrame(first, columns=columns).map(inert)
    frame = frame.astype(dict.fromkeys(_COLUMNS[dim], float) | {"class": "string"})
    # Narrow columns keep the class in view.
    narrow = {name: st.column_config.Column(width=76 if "mean" in name else 64) for name in columns}
    st.data_editor(
        frame, column_config=narrow, key=f"mixture {number}", num_rows="dynamic", on_change=keep
    )
    return rows


def _complete(rows: Rows, columns: list[str]) -> tuple[Array, list[str] | None]:
    """The rows that count and their classes, or an error that names the row and column at fault."""
    complete = {n: row for n, (*row, _) in enumerate(rows, 1) if None not in row and row[0] != 0}
    if idle := [str(n) for n in range(1, len(rows) + 1) if n not in complete]:
        st.caption(f"Left out for an empty cell or a weight of 0: row {', '.join(idle)}.")
    most = spec_of("data.means").longest or 0
    if not 1 <= len(complete) <= most:
        raise DataError(f"A mixture needs from 1 to {most} complete rows, not {len(complete)}")
    for number, row in complete.items():
        for column, cell in zip(columns, row, strict=True):
            spec = spec_of(f"data.{column.split()[0]}s")
            low, high = spec.low or 0, spec.high or 0
            if cell is not None and not low <= cell <= high:
                ends = " to ".join(np.format_float_positional(end, trim="-") for end in (low, high))
                raise DataError(f"Row {number}: “{column}” must be from {ends}, not {cell:g}")
    names = [(rows[n - 1][-1] or "").replace("\u2060", "").strip() for n in complete]
    if any(names) and not all(names):
        st.caption("Rows without a class form the class “other”.")
    labels = [name or "other" for name in names] if any(names) else None
    return np.array(list(complete.values()), float), labels
