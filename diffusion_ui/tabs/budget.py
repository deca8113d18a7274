"""The error budget, and auto-tuning."""

import math

import streamlit as st

from diffusion_core.analysis.budget import error_budget, largest_cause
from diffusion_core.analysis.compare import SEEDS, intervals
from diffusion_core.analysis.tuning import tune
from diffusion_core.errors import DivergenceError
from diffusion_core.experiment import Experiment
from diffusion_core.metrics import METRICS
from diffusion_core.numerics.cache import cached
from diffusion_ui import readouts
from diffusion_ui.display import chart, literal
from diffusion_ui.figures.tuning import budget
from diffusion_ui.serving.limits import check_cost, check_study
from diffusion_ui.serving.progress_bar import stoppable
from diffusion_ui.state.visitor import toolbar, visitor
from diffusion_ui.tabs.compare import comparison


def budget_tab(e: Experiment, metric: str) -> None:
    with st.container():
        _auto_tune(e, metric)
    chart(budget(e, metric), "A waterfall of the error's causes, beside the samples")
    cause = largest_cause(error_budget(e, metric))
    st.markdown(
        f"The largest cause is **{literal(cause.name[0].lower() + cause.name[1:])}** "
        f"({cause.error:+.2g}): {cause.advice} (`{cause.key}`). Causes are switched on from left "
        "to right, and a pale bar offsets the others."
    )
    readouts.scores(e)


def _auto_tune(e: Experiment, metric: str) -> None:
    about = "Keeps the data, the model and the kind of sampler, and takes no more model calls."
    if toolbar().button("Auto-tune", type="primary", help=about):
        check_study([e] * 20)
        with stoppable("tuning"):
            st.session_state["tuned"] = e, cached(tune)(e, metric)
    before, after = st.session_state.get("tuned", (None, None))
    if e not in (before, after):
        return
    if before == after:
        st.info("The search found nothing that beats these settings by more than the noise.")
        return
    check_cost(after)
    label, other = ("Apply", after) if e == before else ("Undo", before)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(label, type="primary", on_click=visitor().adopt, args=(other, "Apply"))
        st.markdown(_outcome(before, after, metric))
    comparison({"Before": before, "After": after})
    st.caption("The tuned levels σ, largest first, to use elsewhere:")
    sigmas = [float(f"{level.sigma:.5g}") for level in after.levels[:-1]]
    st.code(str(sigmas), wrap_lines=True)


def _outcome(before: Experiment, after: Experiment, metric: str) -> str:
    label, seeds = METRICS[metric].label, f"on {SEEDS} fresh sampling seeds"
    try:
        old = intervals(before)[metric]
    except DivergenceError:
        return f"The run no longer diverges. {label} is **{intervals(after)[metric]}**, {seeds}."
    new = intervals(after)[metric]
    if old.mean - new.mean < math.hypot(old.margin, new.margin):
        return f"The gain is too small to show in this many samples: {old} against {new}."
    return f"{label} goes from **{old}** to **{new}**, {seeds}."
