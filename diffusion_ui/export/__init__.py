"""Files to take away. The page and the command line both write them here."""

import csv
import html
import io
import json
import pprint
from collections.abc import Iterable, Sequence
from typing import Any

from diffusion_core.errors import SettingError
from diffusion_core.experiment import Experiment
from diffusion_core.metrics import METRICS
from diffusion_core.result import Result
from diffusion_ui import player
from diffusion_ui.figures.style import Figure

MAX_EXPERIMENT_BYTES = 64 * 2**20  # a million 2D points, written out


def experiment_json(e: Experiment) -> str:
    settings = e.to_dict()
    if e.data.points:
        return json.dumps(settings, separators=(",", ":"))
    return json.dumps(settings, indent=2) + "\n"


def check_experiment_size(size: int) -> None:
    if size > MAX_EXPERIMENT_BYTES:
        raise SettingError("The file", "is larger than 64 MB, the limit for an experiment")


def read_experiment(content: bytes) -> Experiment:
    check_experiment_size(len(content))
    try:
        settings = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise SettingError("The file", f"is not a JSON experiment: {error}") from None
    return Experiment.from_dict(settings)


def _inert(cell: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    risky = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if risky else cell


def table_csv(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_inert, row) for row in (header, *rows))
    return text.getvalue()


def samples_csv(result: Result) -> str:
    """Each number is written with the digits that read back exactly."""
    columns = (map(repr, column) for column in result.samples.T.tolist())
    lines = map(",".join, zip(*columns, strict=True))
    return table_csv(result.experiment.columns, []) + "\n".join(lines) + "\n"


def metric_values(result: Result) -> dict[str, Any]:
    found, true = result.mode_masses
    modes = {"mode_masses": found.tolist(), "true_mode_masses": true.tolist()}
    return {**result.metrics, "floors": result.floors, **modes}


def _metric_rows(result: Result) -> list[list[Any]]:
    metrics, floors = result.metrics, result.floors
    return [
        [name, metrics[name], floors.get(name), metrics.why_unavailable(name)] for name in metrics
    ]


def metrics_csv(result: Result) -> str:
    return table_csv(["metric", "value", "floor", "note"], _metric_rows(result))


def script(e: Experiment) -> str:
    """Python that reproduces the run. Text enters it only through repr."""
    settings = e.to_dict()
    points = settings["data"].pop("points", None)
    lines = ["import json"] * bool(points) + ["from diffusion_core import Experiment, run", ""]
    lines.append(f"settings = {pprint.pformat(settings, sort_dicts=False, width=88, compact=True)}")
    if points:
        lines.append(f'settings["data"]["points"] = json.loads({json.dumps(points)!r})')
    lines += [
        "",
        "result = run(Experiment.from_dict(settings))",
        "samples = result.samples",
        'print(len(samples), "samples, total variation", result.metrics["tv"])',
    ]
    return "\n".join(lines) + "\n"


def html_page(figures: Sequence[Figure], result: Result | None = None) -> str:
    """A page that works offline. With a result, it is a report with metrics and settings."""
    parts = [player.embed(figure, "A figure") for figure in figures]
    if result:
        rows = "".join(
            f"<tr><td>{html.escape(METRICS[name].label)}<td>{_figure(value)}<td>{_figure(floor)}"
            f"<td>{html.escape(note or METRICS[name].help)}"
            for name, value, floor, note in _metric_rows(result)
        )
        settings = result.experiment.to_dict()
        if settings["data"].pop("points", None):
            parts.append(
                "<p>The truth is unknown: errors use held-out points, and densities an estimate."
            )
        listing = html.escape(json.dumps(settings, indent=2, ensure_ascii=False))
        parts.append(
            f"<h2>Metrics</h2><table><tr><th>Metric<th>Value<th>Floor<th>Note{rows}</table>"
        )
        parts.append(f"<h2>Settings</h2><pre>{listing}</pre>")
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8"><title>Denoise Lab</title>'
        "<style>body{font-family:sans-serif;max-width:70em;margin:2em auto}"
        "td,th{padding:.3em 1em;text-align:left}</style>"
        f"<script>{player.script()}</script><h1>Denoise Lab</h1>{''.join(parts)}</html>"
    )


def _figure(value: float | None) -> str:
    return "–" if value is None else f"{value:.4g}"
