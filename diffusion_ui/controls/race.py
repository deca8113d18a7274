"""The Samplers page's controls, and the experiments that it races, with their scores."""

from collections.abc import Mapping

import streamlit as st

from diffusion_core.analysis.race import curve_runs, within_calls
from diffusion_core.experiment import Experiment
from diffusion_core.metrics import METRICS, Metrics
from diffusion_core.metrics.distances import distances_in_order
from diffusion_core.result import run
from diffusion_core.samplers import EVERY_SAMPLER, SAMPLERS
from diffusion_core.settings.rules import needs_score
from diffusion_ui.controls.experiment import ExperimentControls
from diffusion_ui.controls.offered import metric_control
from diffusion_ui.controls.widgets import view_control
from diffusion_ui.display import table
from diffusion_ui.serving.limits import check_study
from diffusion_ui.state import links
from diffusion_ui.state.visitor import SHOWN, visitor

_SHARED = tuple(f"sampler.{k}" for k in EVERY_SAMPLER)
_SAMPLES = (50_000, 4000)


def racers(with_metric: bool) -> tuple[list[Experiment], str, bool]:
    """An experiment for each chosen sampler, alike in all else, the metric to race on, and
    whether their model calls are equal, not their steps."""
    with st.sidebar:
        process = view_control("process")
        e = links.build(visitor().values, process, "ddim")[0]
        shared, calls = _levels(e)
        kinds = _chosen_samplers(e)
    controls = ExperimentControls(process, "ddim", samples=_SAMPLES, model="exact", fixed=shared)
    with st.sidebar:
        controls.control("model.kind")
        metric = metric_control("metric", controls.experiment.dataset) if with_metric else ""
        outside = st.container()
        folder = controls.more("sampler.steps", "sampler.eta")
        with folder or outside:
            own = {kind: _own_settings(process, kind, folder is not None, calls) for kind in kinds}
    base = controls.ready()
    for section in ("schedule", "model"):  # their defaults must not follow the sampler
        shared |= {f"{section}.{name}": value for name, value in base.section(section).items()}
    shared["sampler.n_samples"] = base.sampler.n_samples
    runs = [base.replace({"sampler.kind": kind, **own[kind], **shared}) for kind in own]
    runs = [within_calls(e, calls) for e in runs] if calls else runs
    check_study(runs + [point for e in runs if with_metric for point in curve_runs(e)])
    SHOWN.get().experiment = runs[0]
    return runs, metric, bool(calls)


def score_table(what: str, runs: dict[str, Experiment], *further: str) -> None:
    """Each run's `further` metrics and its distances, over their floors."""
    first = next(iter(runs.values()))
    names = [*further, *distances_in_order(first.dataset)]

    def cells(values: Mapping[str, float | None]) -> list[str]:
        found = (values.get(name) for name in names)
        return ["" if v is None else f"{v:,}" if isinstance(v, int) else f"{v:#.3g}" for v in found]

    rows = [[name, *cells(Metrics(e))] for name, e in runs.items()]
    rows.append(["Floor", *cells(run(first).floors)])
    table([what, *(METRICS[name].label for name in names)], rows)


def _chosen_samplers(e: Experiment) -> list[str]:
    """A model that gives no score races the ODE solvers alone."""
    chosen = view_control("samplers")
    if not e.model.paired:
        return list(chosen)
    if left_out := [SAMPLERS[kind].label for kind in chosen if needs_score(SAMPLERS[kind])]:
        st.caption(f"Left out, as this coupling gives no score: {', '.join(left_out)}.")
    return [kind for kind in chosen if not needs_score(SAMPLERS[kind])] or [e.sampler.kind]


def _own_settings(process: str, kind: str, show_all: bool, calls: int) -> links.Values:
    """The settings that only this sampler reads, with controls for all or for the changed."""
    controls = ExperimentControls(process, kind, model="exact", quiet=True)
    section = {f"sampler.{k}": v for k, v in controls.experiment.section("sampler").items()}
    own = {key: value for key, value in section.items() if key not in (*_SHARED, "sampler.kind")}
    if calls and SAMPLERS[kind].ladder:  # it follows from the calls
        own.pop("sampler.steps_per_level", None)
    SHOWN.get().spelled_out |= {links.flat_key(key, process, kind): v for key, v in own.items()}
    if keys := list(own) if show_all else controls.changed(*own):
        st.caption(SAMPLERS[kind].label)
        controls.control(*keys)
    return own


def _levels(e: Experiment) -> tuple[dict[str, object], int]:
    """The settings that all runs share, and the model calls that each may make, or 0."""
    placement = view_control("placement")
    if placement == "list":
        return {"sampler.placement": placement, "sampler.levels": view_control("levels")}, 0
    if view_control("equal") == "calls":
        about = "Each sampler takes as many steps as these pay for."
        steps = calls = view_control("steps", label="Model calls", help=about)
    else:
        steps, calls = view_control("steps"), 0
    if placement == "even" and steps > (T := e.noise_schedule.T):
        st.caption(f"Steps that are even in t are capped at T = {T}.")
        steps = T
    return {"sampler.placement": placement, "sampler.steps": steps}, calls
