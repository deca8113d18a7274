"""An observed picture, and what each method restores from it, beside exact posterior draws."""

import html

import numpy as np

from diffusion_core.analysis import restoring
from diffusion_core.damage import as_picture, hidden_pixels, original
from diffusion_core.experiment import Experiment
from diffusion_core.guidance_kinds import METHODS, seen_picture
from diffusion_core.metrics import Metrics
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.cache import cached
from diffusion_core.sampling.runs import particles
from diffusion_ui.figures.chart import Chart, Gesture
from diffusion_ui.figures.panel import Axis, Panel
from diffusion_ui.figures.style import SERIES, TRUTH, Figure, fade

_COLUMNS, _SHOWN = 5, 10
_MOST_CLASSES = 12
_HIDDEN = SERIES[0]
_MARKS = dict(zip(METHODS, (3, 1, 2, 4, 6), strict=True))  # each method's colour


def shape_of(e: Experiment) -> tuple[int, int]:
    assert e.source.shape, "the data is pictures"
    return e.source.shape


def stroke_of(e: Experiment, gesture: Gesture) -> Array:
    """(k, 2): down and across, in pixels from the observed picture's top left."""
    across, up = gesture.points.T
    return np.column_stack([shape_of(e)[0] + 1 - up, across])


@cached
def restorations(*runs: Experiment) -> Figure:
    e, shape = runs[0], shape_of(runs[0])
    grids = {"Exact posterior draws": restoring.exact_draws(e.dataset, _SHOWN)}
    grids |= {_title(run): particles(run).final[:_SHOWN] for run in runs}
    heights = (168, *[96] * -(-len(grids) // 3))
    chart = Chart(sum(heights) + 76 * len(heights) + 20, heights)
    _draw_observed(chart, e)
    unseen = "Held out" if e.source.held_out is not None else "Original"
    panel = chart.picture_panel(unseen, 1, shape, 1, (1, 4))
    panel.pictures(original(e.source, e.guidance.picture).reshape(1, *shape), 1)
    if e.source.classes:
        _draw_odds(chart, runs)
    for number, (title, x) in enumerate(grids.items()):
        row, column = divmod(number, 3)
        panel = chart.picture_panel(title, _SHOWN, shape, _COLUMNS, (column, 3), 1 + row)
        panel.pictures(x.reshape(-1, *shape), _COLUMNS)
    return chart.figure()


def _title(e: Experiment) -> str:
    """Only the method's name is bold."""
    metrics, name = Metrics(e), METHODS[e.guidance.method].label
    ess = "" if metrics["ess"] is None else f" · ESS {metrics['ess']:.0%}"
    return f"{name + ' guidance' * (name == 'Exact')}</b>  {metrics['model_calls']:,} calls{ess}<b>"


def _draw_observed(chart: Chart, e: Experiment) -> None:
    own, shape = e.guidance, shape_of(e)
    panel = chart.picture_panel(
        "Blurred" if own.blur else "Observed</b>  paint here<b>", 1, shape, 1, (0, 4)
    )
    panel.pictures(as_picture(seen_picture(e.source, own)).reshape(1, *shape), 1)
    if not own.blur:
        _cover(panel, hidden_pixels(own.mask, shape))
        panel.listen("brush")


def _cover(panel: Panel, hidden: Array) -> None:
    """A rectangle over each run of hidden pixels in a row."""
    rows, ends = np.nonzero(np.diff(np.pad(hidden, ((0, 0), (1, 1)))))
    left, right, top = ends[::2], ends[1::2], len(hidden) + 1 - rows[::2]
    gap = np.full(len(top), np.nan)
    x = np.column_stack([left, right, right, left, left, gap]).ravel()
    y = np.column_stack([top, top, top - 1, top - 1, top, gap]).ravel()
    look = {"mode": "lines", "line": {"width": 0}, "fill": "toself", "hoverinfo": "skip"}
    panel.add(panel.xy(x, y) | look | {"fillcolor": fade(_HIDDEN, 0.6)}, "Hidden")


def _draw_odds(chart: Chart, runs: tuple[Experiment, ...]) -> None:
    """Of many classes, those that the truth or a method favours most."""
    true, found = restoring.true_odds(runs[0]), [restoring.sample_odds(run) for run in runs]
    kept = np.sort(np.argsort(-np.max([true, *found], axis=0))[:_MOST_CLASSES])
    top = 0.25 * np.ceil(4 * np.max([true, *found]))
    at, up = np.arange(len(kept)), Axis("%", (0, 1.05 * top), scale=100)
    panel = chart.panel("Class odds", Axis("", (-0.6, len(kept) - 0.4)), up, (1, 2))
    names = [html.escape(runs[0].source.classes[place][:12]) for place in kept]
    chart.layout[f"xaxis{panel.suffix}"] |= {"tickvals": at.tolist(), "ticktext": names}
    bars = {
        "type": "bar",
        "marker": {"color": fade(TRUTH, 0.25), "line": {"color": TRUTH, "width": 1}},
        "hoverinfo": "y",
    }
    panel.add(panel.xy(at, true[kept]) | bars | {"width": 0.92}, "Exact posterior")
    chart.layout["barmode"], width = "overlay", 0.8 / max(len(runs), 3)
    for number, (run, odds) in enumerate(zip(runs, found, strict=True)):
        method, aside = run.guidance.method, width * (number - (len(runs) - 1) / 2)
        look = {"marker": {"color": SERIES[_MARKS[method]], "line": {"width": 0}}, "width": width}
        own = panel.xy(at + aside, odds[kept]) | bars | look | {"hoverinfo": "y+name"}
        panel.add(own, METHODS[method].label)
