"""Samples and metrics, for spreadsheets and programs."""

import csv
import io
from collections.abc import Iterable, Sequence
from typing import Any

from diffusion_core.result import Result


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


def metric_rows(result: Result) -> list[list[Any]]:
    metrics, floors = result.metrics, result.floors
    return [
        [name, metrics[name], floors.get(name), metrics.why_unavailable(name)] for name in metrics
    ]


def metrics_csv(result: Result) -> str:
    return table_csv(["metric", "value", "floor", "note"], metric_rows(result))
