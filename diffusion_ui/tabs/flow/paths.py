"""Straight conditional paths, and the marginal flow that is their mean."""

import numpy as np
import streamlit as st

from diffusion_core.analysis import flow_paths
from diffusion_core.experiment import Experiment
from diffusion_core.numerics.arrays import Array
from diffusion_ui import readouts
from diffusion_ui.controls.experiment import ExperimentControls
from diffusion_ui.controls.first_look import first_look
from diffusion_ui.controls.stage import sampling_stage
from diffusion_ui.controls.verdict import verdict_above
from diffusion_ui.controls.widgets import view_control
from diffusion_ui.display import chart
from diffusion_ui.figures.chart import Gesture
from diffusion_ui.figures.flow.paths import FAN, field_figure, paths_figure
from diffusion_ui.figures.views import view_of
from diffusion_ui.notation import tex
from diffusion_ui.state.visitor import view, visitor

_SAMPLES = (20_000, 3000)
_EULER = r"\text{Euler's step to } u' \text{: } z \leftarrow z - (u - u')\,\hat v"
_POINT = (-0.7, -0.9)  # until a click chooses one


def flow_paths_tab() -> None:
    controls = ExperimentControls("flow", samples=_SAMPLES)
    with_paths = view_of(controls.experiment).draws("flow_paths")
    with st.sidebar:
        u = view_control("u") if with_paths else 0
        controls.control("sampler.kind", "sampler.steps", "model.kind")
        controls.more()
    e = controls.ready()
    if with_paths:
        _paths_and_field(e, u)
    else:
        _samples_alone(e)


def _samples_alone(e: Experiment) -> None:
    with verdict_above(e):
        sampling_stage(e, autoplay=True)
        readouts.scores(e)
        readouts.equations(r"z = (1 - u)\,x + u\,\epsilon", r"\hat v = (z - \hat x) / u", _EULER)


def _paths_and_field(e: Experiment, u: float) -> None:
    dim = e.dataset.dim
    point = view("through") if len(view("through")) == dim else _POINT[:dim]

    with verdict_above(e):
        about = "Straight conditional paths, the marginal flow, and the samples over the truth"
        with first_look([e], lambda few: paths_figure(few, u, point), about) as place, place:
            chart(paths_figure(e, u, point), about, on_gesture=lambda click: _choose(click, dim))
        st.caption(
            f"Click a point among the paths. {FAN} straight paths lead on from it to the data, and "
            "the flow there takes their mean velocity. No two of its particles meet."
        )
        _velocity_equations(e, u, np.array([point]))
        readouts.scores(e)
    st.subheader("What the model learns", anchor=False)
    chart(field_figure(e), "The exact and learned velocity, their difference, and the loss")
    _loss_equation(e)


def _choose(click: Gesture, dim: int) -> None:
    """In 1D the click gives the time. In 2D the player does, unless it is at an end."""
    me, point = visitor(), click.points[0].round(3).tolist()
    u = point.pop(0) if dim == 1 else float(flow_paths.PATH_TIMES[click.frame])
    if dim == 1 or 0 < u < 1:
        me.set("view.u", min(max(round(u, 2), 0.01), 0.99))
    me.set("view.through", tuple(point))


def _velocity_equations(e: Experiment, u: float, z: Array) -> None:
    exact, learned = flow_paths.velocities(e.training, z, u)
    readouts.equations(
        rf"z = {tex(1 - u)}\,x + {tex(u)}\,\epsilon = {_vector(z)}",
        rf"E[x \mid z] = {_vector(z - u * exact)}",
        rf"v = E[\epsilon - x \mid z] = (z - E[x \mid z]) / u = {_vector(exact)}",
        rf"\text{{learned }} \hat v = {_vector(learned)}",
        _EULER,
    )
    if e.dataset.estimated:
        st.caption("Velocities, losses and the equations' numbers are in standard units.")


def _vector(row: Array) -> str:
    text = r",\ ".join(tex(value, 3) for value in row[0].tolist())
    return f"({text})" if row.size > 1 else text


def _loss_equation(e: Experiment) -> None:
    own, floor = flow_paths.losses(e.training)
    readouts.equations(
        rf"E\,\big(\hat v(z, u) - (\epsilon - x)\big)^2 = {tex(own.mean())}, "
        rf"\quad \text{{floor }} {tex(floor.mean())}"
    )
    st.caption(
        "No model gets below the floor: paths that cross at a point ask for different velocities "
        "there. All that lies above it is the squared difference from the exact field."
    )
    if e.section("model").get("coupling", "independent") != "independent":
        st.caption(
            "The exact field and the loss are those of independent pairs. This network learned "
            "from other pairs, so its field is meant to differ."
        )
    readouts.exact_model_hint(e)
