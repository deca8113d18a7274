"""A metric over any rows of settings, as `sweep` returns them or as a user has joined them."""

import html
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from diffusion_core.metrics import METRICS
from diffusion_ui.figures.chart import Chart
from diffusion_ui.figures.panel import Axis
from diffusion_ui.figures.style import HEAT, SERIES, Figure, series

Rows = Sequence[Mapping[str, Any]]


def metric_over_rows(rows: Rows, metric: str | None = None, x: str | None = None) -> Figure:
    """A curve over `x` for each value of the other settings. Too many curves make a heatmap."""
    keys = list(dict.fromkeys(key for row in rows for key in row))
    metric = _chosen_metric(rows, keys, metric)
    settings = [key for key in keys if key not in (*METRICS, "error", metric)]
    rows = [row for row in rows if not (x in METRICS and row.get("error"))]
    x = _chosen_x(rows, settings, x)
    others = [key for key in settings if key != x and _variety(rows, key) > 1]
    if x in METRICS and (along := _main_setting(rows, others)) and _numeric(rows, along):
        others.remove(along)  # it moves along each curve, as steps do against model calls
    curves: dict[str, list[Mapping[str, Any]]] = {}
    for row in rows:
        name = ", ".join(_entry(key, row[key]) for key in others if key in row)
        curves.setdefault(name, []).append(row)

    chart, label = Chart(420), _label(metric)
    if len(curves) > 6 and len(others) == 1 and _numeric(rows, x) and _numeric(rows, others[0]):
        _heatmap(chart, rows, x, others[0], metric)
        return chart.figure()
    across = _axis(rows, x)
    panel = chart.panel(html.escape(label), across, _axis(rows, metric))
    for number, (name, own) in enumerate(curves.items()):
        own = own if across.named else sorted(own, key=lambda row: row[x])
        at = [_text(row[x]) if across.named else row[x] for row in own]
        trace = series(number) | {"x": at, "y": [row.get(metric) for row in own]}
        panel.add(trace | ({"mode": "markers"} if across.named else {}), name)
    if failed := [row[x] for row in rows if row.get(metric) is None]:
        top = max(row[metric] for row in rows if row.get(metric) is not None)
        at = [_text(value) if across.named else value for value in failed]
        look = {"mode": "markers", "marker": {"color": SERIES[2], "symbol": "x", "size": 10}}
        panel.add(look | {"x": at, "y": [top] * len(at), "hoverinfo": "x"}, "No value")
    chart.layout["margin"]["t"] += 20 * (sum(len(name) + 7 for name in curves) // 90)
    return chart.figure()


def _chosen_metric(rows: Rows, keys: list[str], metric: str | None) -> str:
    scored = [key for key in keys if any(_is_number(row.get(key)) for row in rows)]
    known = [key for key in scored if key in METRICS]
    if metric is None and known:
        return next((key for key in known if key != "model_calls"), known[0])
    if metric is not None and metric in scored:
        return metric
    if not known and (error := next((row["error"] for row in rows if row.get("error")), None)):
        raise ValueError(f"Every point failed. The first: {error}")
    raise ValueError(f"metric must be one of {', '.join(known or scored)}, not {metric!r}")


def _chosen_x(rows: Rows, settings: list[str], x: str | None) -> str:
    shared = [key for key in rows[0] if key != "error" and all(key in row for row in rows)]
    x = x or _main_setting(rows, [key for key in settings if key in shared])
    if x is None or x not in shared:
        raise ValueError(f"x must be a key of every row ({', '.join(shared)}), not {x!r}")
    return x


def _main_setting(rows: Rows, keys: list[str]) -> str | None:
    """One that varies, numbers before names, and then the one with the most values."""

    def rank(key: str) -> tuple[bool, bool, int]:
        return _variety(rows, key) > 1, _numeric(rows, key), _variety(rows, key)

    return max(keys, key=rank, default=None)


def _heatmap(chart: Chart, rows: Rows, x: str, y: str, metric: str) -> None:
    panel = chart.panel(html.escape(_label(metric)), _axis(rows, x), _axis(rows, y))
    across, up = (sorted({row[key] for row in rows}) for key in (x, y))
    cells = {(row[x], row[y]): row.get(metric) for row in rows}
    z = [[cells.get((a, b)) for a in across] for b in up]
    panel.add({"type": "heatmap", "x": across, "y": up, "z": z, "hoverinfo": "x+y+z", **HEAT})
    chart.layout["margin"]["r"] = 70


def _axis(rows: Rows, key: str) -> Axis:
    """Logarithmic where the values span a factor of eight or more."""
    values = [row[key] for row in rows if row.get(key) is not None]
    if not all(map(_is_number, values)) or (key not in METRICS and len(values) < len(rows)):
        return Axis(_label(key), named=True)
    return Axis(_label(key), log=bool(0 < 8 * np.min(values) <= np.max(values)))


def _label(key: str) -> str:
    return METRICS[key].label if key in METRICS else key


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _numeric(rows: Rows, key: str) -> bool:
    return all(_is_number(row.get(key)) for row in rows)


def _variety(rows: Rows, key: str) -> int:
    return len({repr(row.get(key)) for row in rows})


def _text(value: object) -> str:
    text = f"{value:.6g}" if isinstance(value, float) else getattr(value, "__name__", str(value))
    return html.escape(text, quote=False)


def _entry(key: str, value: object) -> str:
    return _text(value) if isinstance(value, str) else f"{_text(key)} = {_text(value)}"
