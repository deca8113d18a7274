"""How is the data destroyed, and why is a small reverse step nearly Gaussian?"""

from functools import partial

import numpy as np
import streamlit as st

from diffusion_core.ddpm import forward_step
from diffusion_core.experiment import Experiment
from diffusion_ui import readouts
from diffusion_ui.controls.experiment import ExperimentControls
from diffusion_ui.controls.offered import Tabs, data_view
from diffusion_ui.controls.widgets import Scale, view_control
from diffusion_ui.display import chart, heading
from diffusion_ui.figures import curves, views
from diffusion_ui.figures.axes import axis_value, view_box
from diffusion_ui.figures.drowning import drowning
from diffusion_ui.notation import tex


def working_value(e: Experiment, axis: int, value: float) -> float:
    """The inverse of `axis_value`."""
    units = e.dataset.units
    log = units.axis_log(axis)
    on_scale = log.forward(np.array([value]))[0] if log else value
    return float((on_scale - units.centre[axis]) / units.scale[axis])


def choose_point(name: str, e: Experiment) -> tuple[float, ...]:
    """A slider for each axis, which shows the data's own units."""
    point = []
    for axis, (low, high) in enumerate(view_box(e).T.tolist()):
        stops = np.linspace(low, high, 121).round(6).tolist()
        scale = Scale(stops, partial(axis_value, e, axis), partial(working_value, e, axis))
        point.append(view_control(f"{name}{axis + 1}", scale=scale, low=low, high=high))
    return tuple(point)


heading(
    "Forward process",
    "Each step shrinks the data a little and adds a little noise"
    + (
        "; while the steps are small, the true step back is nearly Gaussian."
        if data_view().draws("step_back")
        else ", until nothing of it is left."
    ),
)
controls = ExperimentControls("diffusion", "ddpm")
pictures = bool(controls.experiment.dataset.shape)
needs = {"back": "step_back"} | ({} if pictures else {"noise": "forward_process"})
tab = Tabs("forward_tab", needs).control()
plays = pictures and tab == "noise"  # there the player sets the time
with st.sidebar:
    controls.schedule()
    t = 1 if plays else view_control("t", high=controls.experiment.noise_schedule.T)
    point = (
        ()
        if plays or tab == "schedule"
        else choose_point("x" if tab == "noise" else "z", controls.experiment)
    )
    if tab == "back":
        controls.control("model.kind")
    controls.more(*() if tab == "back" else ("model.", "sampler.", "data."))
e = controls.ready(status=tab == "back")

previous, level = e.noise_schedule.levels[t - 1 : t + 1]
keep, beta = forward_step(level, previous)
if plays:
    chart(drowning(e), "Pictures drowning in noise, and their spectrum against it")
    readouts.equations(
        r"z_t = \sqrt{\alpha_t}\,x + \sqrt{1 - \alpha_t}\,\epsilon",
        r"\text{variance } P \text{ drowns once } \alpha_t P < 1 - \alpha_t",
    )
    st.caption(
        "A picture is a sum of waves, and noise adds the same variance to each. The weakest drown "
        "first, and in most pictures those are the finest. Sampling runs the other way, so coarse "
        "shapes come first. The second grid keeps only the frequencies that are above the noise, "
        "and takes the rest from the mean picture."
    )
elif tab == "noise":
    chart(views.forward_process(e, t, point), "Forward paths, marginals and the diffusion kernel")
    readouts.equations(
        rf"q(z_{{{t}}} \mid x) = \mathcal N(\sqrt{{\alpha_t}}\,x,\ 1 - \alpha_t) = "
        rf"\mathcal N({tex(level.signal)}\,x,\ {tex(level.noise**2)})"
    )
elif tab == "back":
    chart(views.step_back(e, t, point), "The true reverse step beside the model's Gaussian")
    readouts.equations(
        r"q(z_{t-1} \mid z_t) \propto q(z_t \mid z_{t-1})\,q(z_{t-1})",
        r"\text{against} \quad Pr(z_{t-1} \mid z_t) = \mathcal N(f_t[z_t],\ \sigma_t^2)",
        rf"\beta_{{{t}}} = {tex(beta)}",
    )
    st.caption("With large steps, a small t and zₜ between two modes, the true step splits in two.")
else:
    chart(curves.schedule_curves(e, t), "β, α and the log signal-to-noise ratio over time")
    readouts.equations(
        rf"q(z_{{{t}}} \mid z_{{{t - 1}}}) = \mathcal N({tex(keep)}\,z_{{{t - 1}}},\ {tex(beta)})",
        rf"\alpha_{{{t}}} = \textstyle\prod_{{i \le {t}}} (1 - \beta_i) "
        rf"= {tex(level.signal**2)}",
    )
readouts.start_warning(e)
