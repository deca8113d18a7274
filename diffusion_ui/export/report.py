"""Figures and a run's numbers, as one page that works offline."""

import json
from collections.abc import Sequence
from html import escape

from diffusion_core.experiment import Experiment
from diffusion_core.metrics import METRICS
from diffusion_core.metrics.distances import distances_in_order
from diffusion_core.result import Result
from diffusion_ui import player
from diffusion_ui.export.document import document
from diffusion_ui.export.tables import metric_rows
from diffusion_ui.figures.style import Figure

FLOORS = "A floor is what as many perfect samples would score."
OWN_POINTS = (
    "The figures are drawn from the author's own points. The truth is unknown: errors use "
    "held-out points, and densities an estimate."
)


def html_page(figures: Sequence[Figure], result: Result | None = None) -> str:
    """With a result, it is a report with metrics and settings."""
    charts = "".join(player.embed(figure, f"Figure {n}") for n, figure in enumerate(figures, 1))
    if not result:
        return document("Figures", charts)
    e = result.experiment
    rows = "".join(
        f"<tr><td>{escape(METRICS[name].label)}<td>{_number(value, 4)}<td>{_number(floor, 4)}"
        f'<td class="quiet">{escape(note or METRICS[name].help)}'
        for name, value, floor, note in metric_rows(result)
    )
    body = f"""<h1>{escape(run_title(e))}</h1>
<p class="quiet">{e.sampler.n_samples:,} samples. {FLOORS} {OWN_POINTS * bool(e.data.private)}</p>
{errors_beside_floors(result)}{charts}
<h2>Metrics</h2><table><tr><th>Metric<th>Value<th>Floor<th>Note{rows}</table>
<h2>Settings</h2><pre>{escape(settings_listing(e))}</pre>"""
    return document(run_title(e), body)


def run_title(e: Experiment) -> str:
    return f"{e.sampler_kind.label} with the {e.model.kind} model"


def errors_beside_floors(result: Result) -> str:
    floors = result.floors
    tiles = "".join(
        f'<div title="{escape(METRICS[name].help)}"><dt>{escape(METRICS[name].label)}</dt>'
        f"<dd>{_number(result.metrics[name], 3)}<small>floor {_number(floors[name], 2)}</small>"
        "</dd></div>"
        for name in distances_in_order(result.experiment.dataset)
    )
    return f'<dl class="errors">{tiles}</dl>'


def settings_listing(e: Experiment) -> str:
    """The saved file, without any points, pictures or their labels."""
    settings = e.to_dict()
    if e.data.private:
        del settings["data"][e.data.kind]
        settings["data"].pop("labels", None)
    return json.dumps(settings, indent=2, ensure_ascii=False)


def _number(value: float | None, digits: int) -> str:
    if isinstance(value, int):
        return f"{value:,}"
    return "–" if value is None else f"{value:#.{digits}g}".removesuffix(".")
