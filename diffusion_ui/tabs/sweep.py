"""Sweep one or two settings, and apply a point."""

import math
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from diffusion_core.analysis.sweeps import Row, sweep_points, sweep_rows
from diffusion_core.errors import SettingError
from diffusion_core.experiment import Experiment
from diffusion_core.metrics import Metrics
from diffusion_core.progress import Progress, also_watching
from diffusion_core.settings.catalog import spec_of
from diffusion_ui.controls.offered import metric_control
from diffusion_ui.controls.widgets import view_control
from diffusion_ui.display import chart, draw, literal
from diffusion_ui.export import table_csv
from diffusion_ui.figures.chart import Gesture
from diffusion_ui.figures.tuning import nearest_point, sweep_result
from diffusion_ui.publishing.grid import numeric_settings
from diffusion_ui.serving.limits import check_study, check_sweep_size
from diffusion_ui.serving.progress_bar import every, stoppable
from diffusion_ui.state import links
from diffusion_ui.state.visitor import visitor

_ESTIMATED = 4  # values along an axis


@dataclass(frozen=True)
class _Sweep:
    base: Experiment
    grid: dict[str, list[float]]
    metric: str
    rows: list[Row]  # a stopped sweep keeps those that it finished

    def point(self, number: int) -> Row:
        return {key: self.rows[number][key] for key in self.grid}

    def apply(self, number: int, e: Experiment) -> None:
        me, point = visitor(), self.point(number)
        if not self.rows[number]["error"]:
            me.change(me.state.apply(e, e.replace(point)).put({"work.applied": point}), "Apply")

    def describes(self, e: Experiment, grid: dict[str, list[float]], metric: str) -> bool:
        """Whether the results are those of the page's settings, apart from the swept ones."""
        if not self.rows or (grid, metric) != (self.grid, self.metric):
            return False
        worked = next((n for n, row in enumerate(self.rows) if not row["error"]), 0)
        first = {key: [value] for key, value in self.point(worked).items()}
        return e == self.base or sweep_points(e, first) == sweep_points(self.base, first)


def _numeric_settings(e: Experiment) -> dict[str, float]:
    """Those that can change the error of the output's law."""
    return {key: value for key, value in numeric_settings(e).items() if key != "sampler.n_samples"}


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
    me = visitor()
    owner, held = me.kept(name, (None, None))
    if owner not in (key, None):
        me.change(me.state.forget(f"view.{name}_range"))
    usual = tuple(held) if owner == key else usual
    me.keep(name, [key, usual])
    ends = view_control(f"{name}_range", usual)
    first, last = np.clip([min(ends), max(ends)], low, high)
    by_ratio = spec.log and first > 0
    values = np.geomspace(first, last, points) if by_ratio else np.linspace(first, last, points)
    tidy = (round(v) if isinstance(value, int) else float(f"{v:.4g}") for v in values)
    return {key: list(dict.fromkeys(tidy))}


def sweep_tab(e: Experiment, sidebar: DeltaGenerator) -> None:
    numeric = _numeric_settings(e)
    if not numeric:
        st.info("With typed levels, no setting is left to sweep. Choose another step placement.")
        return
    usual = ("schedule.beta", "schedule.sigma_min", "schedule.T", *numeric)
    first = next(key for key in usual if key in numeric)
    second = next((key for key in ("sampler.sigma_t", "sampler.step") if key in numeric), "none")
    with sidebar:
        metric = metric_control("sweep_metric", e.dataset)
        points = view_control("sweep_points")
    with st.container(horizontal=True):
        grid = _axis("sweep_x", numeric, first, points)
        others = {key: value for key, value in numeric.items() if key not in grid}
        grid |= _axis("sweep_y", others, second, points)

    row = st.container(horizontal=True, vertical_alignment="center")
    if row.button("Run sweep", type="primary"):
        if reason := Metrics(e).why_unavailable(metric):
            raise SettingError("This metric", f"is unavailable. {reason}")
        check_sweep_size(int(np.prod([len(values) for values in grid.values()])))
        _run(_Sweep(e, grid, metric, []), row)
    kept = visitor().kept("sweep")
    sweep = _Sweep(**kept) if kept else None
    if sweep and sweep.describes(e, grid, metric):
        _results(sweep, e, row)
    else:
        how = "without sampling noise" if e.dataset.space.gridded else "on the same noise"
        row.caption(f"Each point is computed {how}.", width="content")
        chart(sweep_result(grid, [], metric), "The sweep's grid, not yet run")


def _stand_ins(sweep: _Sweep) -> list[Experiment]:
    """For each point, a neighbour that costs about as much: an estimate rehearses every step, so
    it takes only a few values along each axis. Those that may need their own training all stay."""
    axes = {}
    for key, values in sweep.grid.items():
        few = len(values) if key.startswith(("data.", "model.")) else min(len(values), _ESTIMATED)
        places = np.linspace(0, len(values) - 1, few).round().astype(int)
        axes[key] = Counter(values[places[abs(places - n).argmin()]] for n in range(len(values)))
    return [
        e
        for changes, e in sweep_points(sweep.base, axes)
        if isinstance(e, Experiment)
        for _ in range(math.prod(axes[key][value] for key, value in changes.items()))
    ]


def _run(sweep: _Sweep, buttons: DeltaGenerator) -> None:
    me, slot, drawn = visitor(), st.empty(), 0
    me.change(me.state.forget("work.applied"))

    def show(_: Progress) -> None:
        nonlocal drawn
        if len(sweep.rows) > drawn:
            drawn = len(sweep.rows)
            with slot:
                draw(sweep_result(sweep.grid, sweep.rows, sweep.metric), "The sweep so far")

    with buttons, stoppable("sweep"), also_watching(every(0.8, show)):
        check_study(_stand_ins(sweep), steady=True)
        for finished in sweep_rows(sweep.base, sweep.grid, [sweep.metric]):
            sweep = replace(sweep, rows=[*sweep.rows, finished])
            me.keep("sweep", dict(vars(sweep)))
    slot.empty()


def _results(sweep: _Sweep, e: Experiment, buttons: DeltaGenerator) -> None:
    rows, metric = list(sweep.rows), sweep.metric
    scored = [number for number, row in enumerate(rows) if row[metric] is not None]
    applied, now = visitor().kept("applied", {}), _numeric_settings(e)
    with buttons:
        total = int(np.prod([len(values) for values in sweep.grid.values()]))
        stopped = f"Stopped after {len(rows)} of {total} points. " * (len(rows) < total)
        # Text takes the place of Stop, so that a late click on it applies nothing.
        st.caption(f"{stopped}Click a point to apply it.", width="content")
        if scored:
            best = min(scored, key=lambda number: rows[number][metric])
            st.button("Apply the lowest", on_click=sweep.apply, args=(best, e))
        text = table_csv(list(rows[0]), [list(row.values()) for row in rows])
        st.download_button("Download CSV", text, "sweep.csv", on_click="ignore")
        if applied and applied.items() <= now.items():
            values = (f"{spec_of(key).label} = {value:g}" for key, value in applied.items())
            st.markdown(f"Applied **{', '.join(values)}**.", width="content")

    figure = sweep_result(sweep.grid, rows, metric)

    def clicked(gesture: Gesture) -> None:
        if (number := nearest_point(sweep.grid, gesture.points[0])) < len(rows):
            sweep.apply(number, e)

    chart(figure, "The sweep's results", on_gesture=clicked)
    if failures := [row["error"] for row in rows if row["error"]]:
        first = links.explain(SettingError(*failures[0].split(" ", 1)))
        st.caption(literal(f"{len(failures)} of the points failed. The first: {first}"))
