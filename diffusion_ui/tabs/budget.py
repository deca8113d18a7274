"""The error budget, and auto-tuning."""

import math

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from diffusion_core.analysis.budget import error_budget, largest_cause
from diffusion_core.analysis.compare import SEEDS, intervals
from diffusion_core.analysis.search import same_ends
from diffusion_core.analysis.tuning import tune
from diffusion_core.analysis.verdict import standing
from diffusion_core.diffusers_bridge.export import diffusers_snippet
from diffusion_core.experiment import Experiment
from diffusion_core.metrics import METRICS
from diffusion_core.numerics.cache import cached
from diffusion_core.settings.catalog import spec_of
from diffusion_ui import readouts
from diffusion_ui.controls.offered import metric_control
from diffusion_ui.controls.verdict import verdict_above
from diffusion_ui.controls.widgets import view_control
from diffusion_ui.display import chart, literal
from diffusion_ui.figures.tuning import budget
from diffusion_ui.serving.limits import check_cost, check_study
from diffusion_ui.serving.progress_bar import stoppable
from diffusion_ui.state.visitor import toolbar, visitor
from diffusion_ui.tabs.compare import comparison


def budget_tab(e: Experiment, sidebar: DeltaGenerator) -> None:
    with sidebar:
        metric, hold_ends = metric_control("metric", e.dataset), view_control("hold_ends")
    with st.container():
        if _auto_tune(e, metric, hold_ends):
            return
    with verdict_above(e, metric):
        chart(budget(e, metric), "A waterfall of the error's causes, beside the samples")
        st.markdown(
            f"{_advice(e, metric)} Causes are switched on from left to right, and a pale bar "
            "offsets the others."
        )
        readouts.scores(e)


def _advice(e: Experiment, metric: str) -> str:
    if standing(e, metric).ratio <= 1:
        return "The error is at its floor, so there is nothing to fix."
    cause = largest_cause(error_budget(e, metric))
    name, label = cause.name[0].lower() + cause.name[1:], spec_of(cause.key).label
    where = "" if label.lower() in cause.advice.lower() else f" (**{literal(label)}**)"
    return f"The largest cause is **{literal(name)}** ({cause.error:+.2g}): {cause.advice}{where}."


def _auto_tune(e: Experiment, metric: str, hold_ends: bool) -> bool:
    """Whether it offers the repair of a run that diverges, and so has no budget to show."""
    me = visitor()
    about = "Keeps the data, the model and the kind of sampler, and takes no more model calls."
    pressed = toolbar().button("Auto-tune", type="primary", help=about)
    if pressed:
        check_study([e] * 20)
        with stoppable("tuning"):
            me.keep("tuned", [e, _tuned(e, metric, hold_ends)])
    before, after = me.kept("tuned", (None, None))
    if e not in (before, after) or (hold_ends and not same_ends(before, after)):
        return False
    if before == after:
        st.info("The search found nothing that beats these settings by more than the noise.")
        _export(e)
        return False
    check_cost(after)
    repaired = readouts.divergence(before, intervals) is not None
    st.markdown(_outcome(None if repaired else before, after, metric))
    # Below the text, so that it is not under a pointer that was on its way to Stop.
    st.button(
        "Apply" if e == before else "Applied",
        type="primary",
        on_click=lambda: me.change(me.state.apply(e, after), "Apply"),
        disabled=e == after,
    )
    comparison({"After": after} if repaired else {"Before": before, "After": after})
    _export(after)
    return repaired and e == before


@cached
def _tuned(e: Experiment, metric: str, hold_ends: bool) -> Experiment:
    return tune(e, metric, hold_ends=hold_ends)


def _export(e: Experiment) -> None:
    with st.expander("These levels in diffusers"):
        st.markdown(
            "**Levels tuned on a toy are for that toy.** On a real image model they did worse "
            "than plain, evenly spaced steps."
        )
        st.code(diffusers_snippet(e), wrap_lines=True)


def _outcome(before: Experiment | None, after: Experiment, metric: str) -> str:
    label, seeds = METRICS[metric].label, f"on {SEEDS} fresh sampling seeds"
    new = intervals(after)[metric]
    if before is None:
        return f"The tuned settings stop the divergence. {label} is **{new}**, {seeds}."
    old = intervals(before)[metric]
    if old.mean - new.mean < math.hypot(old.margin, new.margin):
        return f"The gain is too small to show in this many samples: {old} against {new}."
    return f"{label} goes from **{old}** to **{new}**, {seeds}."
