"""Guidance by an observation: every method beside the exact posterior."""

from dataclasses import replace

import numpy as np
import streamlit as st

from diffusion_core.analysis import observing
from diffusion_core.analysis.observing import Reading
from diffusion_core.errors import SettingError
from diffusion_core.experiment import Experiment
from diffusion_core.guidance_kinds import METHODS
from diffusion_core.kinds import Spec
from diffusion_core.metrics import METRICS, Metrics
from diffusion_core.result import run
from diffusion_ui import readouts
from diffusion_ui.controls.experiment import ExperimentControls
from diffusion_ui.controls.guidance import set_guidance, tune_button
from diffusion_ui.controls.widgets import Scale, ladder, widget
from diffusion_ui.display import chart, table
from diffusion_ui.figures import observation
from diffusion_ui.figures.chart import Gesture
from diffusion_ui.state import links, own_data
from diffusion_ui.state.visitor import view, visitor
from diffusion_ui.tabs.methods import effective_size, method_runs
from diffusion_ui.tabs.restoration import restoration_tab

_SAMPLES = (10_000, 3000)
_KEYS = ("guidance.matrix", "guidance.value", "guidance.noise")
_ERRORS = ("w1", "mismatch")


def observation_tab() -> None:
    process = view("process")
    plain = links.build(visitor().values, process)[0]
    if plain.source.shape:
        restoration_tab(process)
    elif plain.source.space.binned:
        _reading_tab(process, plain)
    else:
        _nothing_to_draw_on(plain.source.dim)


def _nothing_to_draw_on(dim: int) -> None:
    st.info(
        f"This tab draws its observation on the data, which takes one or two dimensions, or "
        f"pictures. This mixture has {dim:,}. From Python, `guidance.matrix` can observe it."
    )
    if st.button("Use the digits", type="primary"):
        visitor().change(own_data.chosen(visitor().state, "digits"), "new data")
        st.rerun()


def _reading_tab(process: str, plain: Experiment) -> None:
    usual = observing.telling_reading(plain.source)
    fixed = usual.settings(plain.source)
    plain.replace({"guidance.kind": "observation", **fixed})  # some data cannot be observed
    own = _has_own(plain)
    fixed = {"guidance.kind": "observation", **({} if own else fixed)}
    controls = ExperimentControls(process, samples=_SAMPLES, model="exact", fixed=fixed)
    with st.sidebar:
        if reading := Reading.of(controls.experiment):
            _sliders(controls.experiment, reading, usual)
        else:
            controls.control(*_KEYS)
        if own:
            st.button("Reset the observation", on_click=_reset, args=(process,), width="stretch")
        controls.control("guidance.method", "sampler.kind", "model.kind")
        controls.more(*_KEYS)
    e = controls.ready()

    def drawn(gesture: Gesture) -> None:
        _observe(e, _dragged(reading or usual, gesture))

    runs = method_runs(e)
    shown = runs.get(e.guidance.method) or next(iter(runs.values()))
    figure = observation.methods(shown, *(own for name, own in runs.items() if name != "exact"))
    chart(figure, "The observation, and each method's samples over the posterior", None, drawn)
    hint = "Click the data to move the reading" if e.source.dim == 1 else "Drag a line on the data"
    st.caption(
        f"**{hint}.** The small panels give each mode's share of the :green[samples], over its "
        f":blue[true] share. Perfect samples score W1 {run(shown).floors['w1']:#.2g}, the floor."
    )
    _numbers(list(runs.values()))
    effective_size(runs)
    tune_button(e)


def _has_own(plain: Experiment) -> bool:
    """Whether the visitor has set an observation that suits this data. Any other waits."""
    values = visitor().values
    own = {key: values[flat] for key in _KEYS if (flat := f"{plain.process}.{key}") in values}
    try:
        plain.replace({"guidance.kind": "observation", **own})
    except SettingError:
        return False
    return bool(own)


def _sliders(e: Experiment, reading: Reading, usual: Reading) -> None:
    """They hold working units. In 1D they show the data's own."""
    data, line = e.source, reading.angle is not None
    shift, unit = (0.0, 1.0) if line else (float(data.centre[0]), float(data.scale[0]))

    def slider(name: str, spec: Spec, scale: Scale) -> None:
        def moved(new: float) -> None:
            _observe(e, replace(reading, **{name: new}))

        value = float(getattr(reading, name))
        widget(f"reading.{name}", spec, value, moved, getattr(usual, name), scale)

    if line:
        about = "The line's turn from upright, in degrees. You can also drag it on the data."
        slider("angle", Spec("Angle", about, -90, 90), Scale(np.arange(-90.0, 91, 5).tolist()))
    reach = max(float(np.linalg.norm(abs(data.box).max(0))), abs(reading.value))
    step = 10 ** np.floor(np.log10(reach / 25))
    stops = (step * np.arange(-int(reach / step), int(reach / step) + 1)).round(9).tolist()
    about = "How far the line passes from the origin." if line else "The observed value of x."
    scale = Scale(stops, lambda v: f"{shift + unit * v:.6g}", lambda x: (x - shift) / unit)
    slider("value", Spec("Position" if line else "Reading", about, -reach, reach), scale)
    low, high = min(data.radius / 500, reading.noise), max(2 * data.radius, reading.noise)
    stops = ladder(low, high, whole=False)[1:-1]
    scale = Scale(stops, lambda v: f"{unit * v:.3g}", lambda x: x / unit)
    slider("noise", Spec("Noise", "The std of the observation's error.", low, high), scale)


def _dragged(reading: Reading, gesture: Gesture) -> Reading:
    """A click moves the line without turning it."""
    start, end = gesture.points[0], gesture.points[-1]
    if reading.angle is not None and (start != end).any():
        reading = Reading.through(start, end, reading.noise)
    else:
        reading = replace(reading, value=float(reading.normal @ end[: len(reading.normal)]))
    return replace(reading, value=round(reading.value, 2))


def _observe(e: Experiment, reading: Reading) -> None:
    set_guidance(e, reading.settings(e.source))


def _reset(process: str) -> None:
    me = visitor()
    me.change(me.state.forget(*(f"{process}.{key}" for key in _KEYS)), "resetting the observation")


def _numbers(runs: list[Experiment]) -> None:
    def percentages(shares: np.ndarray) -> str:
        return " : ".join(f"{100 * share:.1f}" for share in shares)

    rows = []
    for e in runs:
        metrics = Metrics(e)
        errors = [readouts.digits(metrics[name] or 0, 2) for name in _ERRORS]
        name, shares = METHODS[e.guidance.method].label, percentages(observing.mode_shares(e))
        rows.append([name, shares, *errors, f"{metrics['model_calls']:,}"])
    floors = [readouts.digits(run(runs[0]).floors[name], 2) for name in _ERRORS]
    rows.append(
        ["Truth, floor", percentages(observing.posterior_modes(runs[0]).shares), *floors, ""]
    )
    table(["Method", "Modes, %", *(METRICS[n].label for n in _ERRORS), "Model calls"], rows)
    st.caption(
        "Errors are against the posterior. Exact guidance needs the true density, which "
        "real data lacks: its error is the sampler's and the model's own. Model calls are "
        "for each sample, and a gradient counts as one more."
    )
    readouts.start_warning(runs[0])
