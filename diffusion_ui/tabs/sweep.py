"""Sweep one or two settings, and apply a point."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import streamlit as st

from diffusion_core.analysis.sweeps import Row, sweep_points, sweep_rows
from diffusion_core.errors import SettingError
from diffusion_core.experiment import Experiment, spec_of
from diffusion_core.metrics import Metrics
from diffusion_ui.display import chart, literal
from diffusion_ui.export import table_csv
from diffusion_ui.figures.tuning import sweep_result
from diffusion_ui.limits import check_study, check_sweep_size
from diffusion_ui.visitor import visitor
from diffusion_ui.widgets import view_control
from diffusion_ui.working import stoppable


@dataclass
class _Sweep:
    base: Experiment
    grid: dict[str, list[float]]
    metric: str
    rows: list[Row] = field(default_factory=list)  # a stopped sweep keeps those that it finished

    def apply(self, number: int) -> None:
        row = self.rows[number]
        if not row["error"]:
            visitor().adopt(self.base.replace({key: row[key] for key in self.grid}))


def _numeric_settings(e: Experiment) -> dict[str, float]:
    found = {}
    for section in ("schedule", "sampler", "model", "data"):
        for name, value in e.section(section).items():
            value = e.noise_schedule.T if name == "steps" and value is None else value
            idle = name == "steps" and e.sampler.placement == "list"
            if type(value) in (int, float) and name not in ("seed", "n_samples") and not idle:
                found[f"{section}.{name}"] = value
    return found


def _axis(
    name: str, numeric: dict[str, float], default: str, points: int
) -> dict[str, list[float]]:
    choices = {key: spec_of(key).label for key in numeric}
    key = view_control(
        name, default, choices=choices | ({"none": "Nothing"} if name == "sweep_y" else {})
    )
    if key == "none":
        return {}
    spec, value = spec_of(key), numeric[key]
    low, high = spec.low or 0, spec.high or 0
    usual = (max(low, float(f"{value / 5:.2g}")), min(high, float(f"{value * 5:.2g}") or high))
    # A range belongs to the setting that it was typed for, and holds still when a point is applied.
    owner, usual = st.session_state.setdefault(f"{name} range", (key, usual))
    if owner != key:
        del st.session_state[f"{name} range"]
        visitor().forget(f"view.{name}_range")
        st.rerun()
    ends = view_control(f"{name}_range", usual)
    first, last = np.clip([min(ends), max(ends)], low, high)
    values = (np.geomspace if spec.log and first > 0 else np.linspace)(first, last, points)
    tidy = (round(v) if isinstance(value, int) else float(f"{v:.4g}") for v in values)
    return {key: list(dict.fromkeys(tidy))}


def sweep_tab(e: Experiment) -> None:
    numeric = _numeric_settings(e)
    first = next(
        (key for key in ("schedule.beta", "schedule.sigma_min") if key in numeric), "schedule.T"
    )
    second = next((key for key in ("sampler.sigma_t", "sampler.step") if key in numeric), "none")
    across, up, rest = st.columns(3)
    with rest:
        metric = view_control("sweep_metric")
        points = view_control("sweep_points")
    with across:
        grid = _axis("sweep_x", numeric, first, points)
    with up:
        grid |= _axis(
            "sweep_y", {k: v for k, v in numeric.items() if k not in grid}, second, points
        )

    row = st.container(horizontal=True, vertical_alignment="center")
    if row.button("Run sweep", type="primary"):
        if reason := Metrics(e).why_unavailable(metric):
            raise SettingError("This metric", f"is unavailable. {reason}")
        check_sweep_size(int(np.prod([len(values) for values in grid.values()])))
        check_study([p for _, p in sweep_points(e, grid) if isinstance(p, Experiment)], steady=True)
        st.session_state["sweep"] = started = _Sweep(e, grid, metric)
        with row, stoppable("sweep"):
            for finished in sweep_rows(e, grid, [metric]):
                started.rows.append(finished)
    sweep: _Sweep | None = st.session_state.get("sweep")
    if sweep and sweep.rows and sweep.base.data == e.data:
        _results(sweep, row)
    else:
        row.caption("In 1D each point is computed without sampling noise.", width="content")
        chart(sweep_result(grid, [], metric), "The sweep's grid, not yet run")


def _results(sweep: _Sweep, buttons: Any) -> None:
    rows, metric = list(sweep.rows), sweep.metric
    scored = [number for number, row in enumerate(rows) if row[metric] is not None]
    with buttons:
        if scored:
            best = min(scored, key=lambda number: rows[number][metric])
            st.button("Apply the lowest", on_click=sweep.apply, args=(best,))
        text = table_csv(list(rows[0]), [list(row.values()) for row in rows])
        st.download_button("Download CSV", text, "sweep.csv", on_click="ignore")
        total = int(np.prod([len(values) for values in sweep.grid.values()]))
        stopped = f"Stopped after {len(rows)} of {total} points. " * (len(rows) < total)
        st.caption(f"{stopped}Click a point to apply it.", width="content")

    def clicked() -> None:
        for point in st.session_state["sweep chart"].selection.points[:1]:
            if isinstance(number := point.get("customdata"), int):
                sweep.apply(number)

    figure = sweep_result(sweep.grid, rows, metric)
    chart(
        figure, "The sweep's results", key="sweep chart", on_select=clicked, selection_mode="points"
    )
    if failures := [row["error"] for row in rows if row["error"]]:
        st.caption(literal(f"{len(failures)} point(s) failed. The first: {failures[0]}."))
