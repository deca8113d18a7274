"""The part of Share that builds a page with sliders, for a class with no server."""

import streamlit as st

from diffusion_core.errors import SettingError
from diffusion_core.experiment import Experiment
from diffusion_core.numerics.threads import single_threaded
from diffusion_core.settings.catalog import spec_of
from diffusion_ui.display import literal
from diffusion_ui.publishing.grid import USUAL_STOPS, Grid, numeric_settings, spread
from diffusion_ui.publishing.sliders import slider_page
from diffusion_ui.serving.limits import check_study
from diffusion_ui.serving.progress_bar import stoppable, working
from diffusion_ui.state.links import explain

_POINTS = (
    "The page will show your own data, or figures from which they can be read, and their "
    "columns' names. Anyone who gets it can see them."
)


def publish_section(e: Experiment) -> None:
    numeric = numeric_settings(e)
    st.caption("One HTML file whose sliders move through real runs. It needs no server.")
    first = next((key for key in ("schedule.beta", "sampler.steps") if key in numeric), None)
    keys = st.multiselect(
        "Sliders (one or two)",
        list(numeric),
        first,
        format_func=lambda key: spec_of(key).label,
        max_selections=2,
        key=f"publish sliders {list(numeric)}",
        persist_state="session",
    )
    ranges = {key: _ends(e, key, numeric[key]) for key in keys}
    count = st.slider(
        "Stops on each", 3, 11, USUAL_STOPS, key="publish stops", persist_state="session"
    )
    allowed = True
    if e.data.private:
        st.warning(_POINTS)
        allowed = st.checkbox(
            f"Include my {e.data.kind}", key=f"publish points {e.data.private.key}"
        )
    slot = st.empty()
    ready = bool(keys and allowed)
    if not (slot.button("Build the page", disabled=not ready, width="stretch") and ready):
        return
    try:
        grid = Grid.of(e, {key: spread(key, *ends, count) for key, ends in ranges.items()})
        page = _build(grid)
    except SettingError as error:
        st.error(literal(explain(error)))
        return
    label = f"Download the page ({len(grid.runs)} runs, {len(page) / 1e6:.0f} MB)"
    slot.download_button(
        label, page, "denoise-lab.html", on_click="ignore", type="primary", width="stretch"
    )


def _build(grid: Grid) -> bytes:
    with single_threaded(), working("publishing progress"), stoppable("publishing"):
        check_study(grid.runs)
        return slider_page(grid).encode()


def _ends(e: Experiment, key: str, value: float) -> tuple[float, float]:
    """By default from a quarter to four times the present value."""
    spec, number = spec_of(key), type(value)
    low, high = spec.low or 0, spec.high or 0
    if key == "sampler.steps" and e.sampler.placement == "even":
        high = e.noise_schedule.T
    usual = max(low, float(f"{value / 4:.2g}")), min(high, float(f"{value * 4:.2g}") or high)
    first, last = (
        column.number_input(
            label,
            value=number(end),
            format="%d" if number is int else "%g",
            key=f"publish {key} {value} {label}",
            persist_state="session",
        )
        for column, label, end in zip(
            st.columns(2), (f"{spec.label}: from", "to"), usual, strict=True
        )
    )
    return first, last
