"""Files to take away. The page and the command line both write them here."""

from diffusion_ui.export.experiments import (
    check_experiment_size,
    experiment_json,
    read_experiment,
    script,
)
from diffusion_ui.export.report import html_page
from diffusion_ui.export.tables import metric_values, metrics_csv, samples_csv, table_csv

__all__ = [
    "check_experiment_size",
    "experiment_json",
    "html_page",
    "metric_values",
    "metrics_csv",
    "read_experiment",
    "samples_csv",
    "script",
    "table_csv",
]
