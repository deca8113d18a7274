"""The line above a sampling figure: how good the samples are, why, and a button that helps."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from diffusion_core.analysis import budget
from diffusion_core.analysis.verdict import Remedy, blame, remedy, standing
from diffusion_core.experiment import Experiment
from diffusion_core.metrics import METRICS
from diffusion_ui.display import literal
from diffusion_ui.state import links
from diffusion_ui.state.visitor import view, visitor

_CAUSES = {
    budget.STEPS: "the steps and their noise",
    budget.START: "a start that is not noise",
    budget.GUIDANCE: "the guidance",
    budget.TRAINING_SET: "the finite training set",
    budget.MODEL: "the learned model",
    budget.ESTIMATE: "the mixture fitted to your points",
}
_ICONS = {True: ":green[:material/check_circle:]", False: ":orange[:material/error:]"}


def verdict_line() -> DeltaGenerator:
    return st.container(key="verdict", horizontal=True, vertical_alignment="center")


@contextmanager
def verdict_above(e: Experiment, metric: str | None = None) -> Iterator[None]:
    """Keep a line free, and fill it once the block has sent its picture and numbers."""
    line = verdict_line()
    yield
    now = standing(e, metric)
    error = f"**{_times(now.ratio)} its floor**"
    about = (
        f"{METRICS[now.metric].label} is {now.error:.3g}. The floor, {now.floor:.2g}, is what as "
        "many perfect samples would score. The Tune page has the whole error budget."
    )
    words = f"{_ICONS[now.near_floor]} The error is {error}"
    if now.near_floor:
        words += ", about what perfect samples score"
    elif found := blame(e, now.metric):
        words += f", {'mostly' if found.mostly else 'partly'} from {_CAUSES[found.cause]}"
    line.markdown(f"{words}.", help=about, width="content")
    if fix := remedy(e, now.metric):
        line.button(
            f"Fix: {fix.label[0].lower()}{fix.label[1:]}",
            key="fix",
            help=f"Tried already: the error falls to {_times(fix.after.ratio)} its floor.",
            on_click=_apply,
            args=(e, fix, dict(visitor().state.settings)),
            type="primary",
        )


def race_verdict(line: DeltaGenerator, runs: list[Experiment]) -> None:
    """A race's winner, and a button for more steps if they help that one."""
    best = min(runs, key=lambda e: standing(e).ratio)
    now, name = standing(best), literal(best.sampler_kind.label)
    words = f"{_ICONS[now.near_floor]} {name} comes closest, at **{_times(now.ratio)} the floor**"
    line.markdown(
        f"{words}{', about what perfect samples score' * now.near_floor}.", width="content"
    )
    more = min(3 * view("steps"), 300)
    if now.near_floor or best.sampler.placement == "list" or more <= view("steps"):
        return
    if (found := blame(best, now.metric)) and found.cause == budget.STEPS:
        me = visitor()
        line.button(
            f"Fix: allow {more} {'model calls' if view('equal') == 'calls' else 'steps'}",
            on_click=lambda: me.change(me.state.put({"view.steps": more}), "the fix"),
            type="primary",
        )


def _times(ratio: float) -> str:
    return f"{ratio:.1f}×" if ratio < 9.95 else f"{ratio:,.0f}×"


def _apply(e: Experiment, fix: Remedy, tried_on: links.Values) -> None:
    """Store the fix's own settings alone, so that the defaults which follow them stay free."""
    me = visitor()
    if me.state.settings != tried_on:  # the button outlived the settings that it was tried on
        return
    changes = {
        links.stored_key(links.flat_key(key, e.process, e.sampler.kind), me.values): value
        for key, value in fix.changes.items()
    }
    me.change(me.state.forget(*(f"work.origin.{key}" for key in changes)).put(changes), "the fix")
