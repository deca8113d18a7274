"""Guidance by a masked or blurred picture: every method beside exact posterior draws."""

from dataclasses import replace
from typing import Any

import streamlit as st

from diffusion_core import damage
from diffusion_core.analysis import restoring
from diffusion_core.experiment import Experiment
from diffusion_core.guidance_kinds import METHODS
from diffusion_core.metrics import METRICS, Metrics
from diffusion_core.result import run
from diffusion_core.settings.catalog import spec_of
from diffusion_ui import readouts
from diffusion_ui.controls.experiment import ExperimentControls
from diffusion_ui.controls.guidance import set_guidance, tune_button
from diffusion_ui.controls.widgets import Scale, widget
from diffusion_ui.display import chart, table
from diffusion_ui.figures.chart import Gesture
from diffusion_ui.figures.restoration import restorations, shape_of, stroke_of
from diffusion_ui.tabs.methods import effective_size, method_runs

_ERRORS = ("w1", "frechet")
_BLURS = Scale([0.0, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0, 6.0, 8.0])


def restoration_tab(process: str) -> None:
    controls = ExperimentControls(process, model="exact", fixed={"guidance.kind": "picture"})
    with st.sidebar:
        controls.control("guidance.picture")
        _damage_controls(controls.experiment)
        controls.control("guidance.pixel_noise", "sampler.kind", "model.kind")
        controls.more("guidance.mask", "guidance.blur")
    e = controls.ready()

    def brushed(gesture: Gesture) -> None:
        hidden = damage.hidden_pixels(e.guidance.mask, shape_of(e))
        mask = damage.mask_text(damage.painted(hidden, stroke_of(e, gesture)))
        set_guidance(e, {"guidance.mask": mask})

    runs = method_runs(e)
    about = "An observed picture, its class odds, and each method's fillings beside exact draws"
    chart(restorations(*runs.values()), about, None, brushed)
    st.caption(
        "Set the blur to 0 to paint a mask instead."
        if e.guidance.blur
        else "**Paint on the observed picture** to hide more, or start on the hidden part to "
        "uncover it."
    )
    _numbers(list(runs.values()))
    effective_size(runs)
    tune_button(e)


def _damage_controls(e: Experiment) -> None:
    def control(key: str, value: Any, scale: Scale | None = None, **narrowed: Any) -> None:
        flat, spec = f"{e.process}.{key}", replace(spec_of(key), **narrowed)
        widget(flat, spec, value, lambda new: set_guidance(e, {key: new}), None, scale)

    own = e.guidance
    if not own.blur:
        masks = {name: label for name, (label, _) in damage.MASKS.items()}
        control(
            "guidance.mask", own.mask, choices=masks | {own.mask: masks.get(own.mask, "Painted")}
        )
    control("guidance.blur", own.blur, _BLURS)


def _numbers(runs: list[Experiment]) -> None:
    first, names = runs[0], [METHODS[e.guidance.method].label for e in runs]
    columns = {"Method": [*names, "Exact draws, floor"]}
    if first.source.classes:
        errors = [*map(restoring.odds_error, runs), restoring.odds_floor(first)]
        columns["In the wrong class"] = [f"{error:.1%}" for error in errors]
    for name in _ERRORS:
        errors = [*(Metrics(e)[name] or 0 for e in runs), run(first).floors[name]]
        columns[METRICS[name].label] = [readouts.digits(error, 2) for error in errors]
    columns["Model calls"] = [*(f"{Metrics(e)['model_calls']:,}" for e in runs), ""]
    table(list(columns), [list(row) for row in zip(*columns.values(), strict=True)])
    truth = "the mixture fitted to your pictures" if first.source.estimated else "the data"
    st.caption(
        f"Errors are of {first.sampler.n_samples:,} samples, against the exact posterior of "
        f"{truth}. Exact guidance needs that density: its error is the sampler's and the model's "
        "own. Model calls are for each sample, and a gradient counts as one more."
    )
    readouts.start_warning(first)
