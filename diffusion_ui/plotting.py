"""The pages' figures as Plotly figures, for notebooks and scripts."""

import base64
import reprlib
from typing import Any

import numpy as np
import plotly.graph_objects as go

from diffusion_core.analysis.budget import Cause
from diffusion_core.analysis.checks import ModelCheck, SamplerCheck
from diffusion_core.experiment import Experiment
from diffusion_core.progress import shown
from diffusion_core.result import Evaluation, Result
from diffusion_ui.figures import checks, views
from diffusion_ui.figures.config import PLOT_CONFIG
from diffusion_ui.figures.motion import still
from diffusion_ui.figures.rows import metric_over_rows
from diffusion_ui.figures.style import Figure
from diffusion_ui.figures.tuning import causes_alone


class LocalFigure(go.Figure):  # type: ignore[misc]
    """A Plotly figure without the button that uploads it, however it is shown or saved."""

    def show(self, *args: Any, **options: Any) -> Any:
        return super().show(*args, **_configured(options))

    def to_html(self, *args: Any, **options: Any) -> Any:
        return super().to_html(*args, **_configured(options))

    def write_html(self, *args: Any, **options: Any) -> Any:
        return super().write_html(*args, **_configured(options))

    def _repr_mimebundle_(self, *args: Any, **options: Any) -> Any:
        return super()._repr_mimebundle_(*args, **_configured(options))

    def _ipython_display_(self) -> None:
        self.show()


def _configured(options: dict[str, Any]) -> dict[str, Any]:
    config = PLOT_CONFIG | (options.get("config") or {})
    return options | {"config": config}


@shown()
def plot(subject: object, metric: str | None = None, *, x: str | None = None) -> go.Figure:
    """A figure of an experiment's data, a result, an evaluation, a check, a budget or a sweep.

    For a sweep's rows, `metric` and `x` name the keys on the two axes.
    """
    if isinstance(subject, list | tuple) and subject and all(isinstance(r, dict) for r in subject):
        figure = metric_over_rows(subject, metric, x)
    elif metric or x:
        raise TypeError("metric and x apply to the rows of a sweep only")
    else:
        figure = _figure_of(subject)
    return LocalFigure(_unpacked(still(figure))).update_layout(template="plotly_white")


def _figure_of(subject: Any) -> Figure:
    match subject:
        case Experiment():
            return views.data_picture(subject)
        case Result():
            return views.sampling(subject.experiment)
        case Evaluation():
            return views.given_samples(subject.experiment, subject.samples)
        case SamplerCheck():
            return checks.sampler_errors(subject)
        case ModelCheck():
            return checks.model_errors(subject)
        case [Cause(), *_]:
            return causes_alone(subject)
    raise TypeError(
        "plot takes an experiment, a result, an evaluation, a check, a budget or a sweep's rows, "
        f"not {reprlib.repr(subject)}. "
        "For an array of samples, use plot(evaluate(e, samples))."
    )


def _unpacked(value: Any) -> Any:
    """A copy with arrays in place of packed bytes, so that `figure.data[0].x` holds numbers."""
    if isinstance(value, list):
        return [_unpacked(entry) for entry in value]
    if not isinstance(value, dict):
        return value
    if "bdata" in value:
        return np.frombuffer(base64.b64decode(value["bdata"]), value["dtype"])
    return {key: _unpacked(entry) for key, entry in value.items()}
