"""Pinned runs, side by side on shared noise."""

import streamlit as st

from diffusion_core.analysis.compare import SEEDS, differences, intervals
from diffusion_core.experiment import Experiment
from diffusion_core.metrics import METRICS
from diffusion_core.metrics.distances import distances_in_order
from diffusion_core.sampling.runs import model_calls, particles
from diffusion_core.settings.catalog import SECTIONS, spec_of
from diffusion_ui import readouts
from diffusion_ui.display import chart, literal, table
from diffusion_ui.figures.views import outputs
from diffusion_ui.serving.limits import check_study
from diffusion_ui.state import links
from diffusion_ui.state.visitor import SHOWN, visitor


def comparison(runs: dict[str, Experiment]) -> None:
    check_study([*runs.values()] * SEEDS)
    runs = readouts.surviving(runs, lambda e: (particles(e), intervals(e)))
    experiments = list(runs.values())
    chart(outputs(*experiments, titles=tuple(runs)), "Each run's samples over the truth")
    rows: list[list[object]] = [
        [f"{METRICS[name].label} (95%)", *(intervals(e)[name] for e in experiments)]
        for name in distances_in_order(experiments[0].dataset)
    ]
    rows.append(["Model calls", *map(model_calls, experiments)])
    for key, values in differences(experiments).items():
        if not links.is_private(key):
            rows.append([spec_of(key).label, *(_text(key, value) for value in values)])
    table(["", *runs], rows)


def _text(key: str, value: object) -> str:
    """A value as its control shows it."""
    if isinstance(value, bool):
        return "on" if value else "off"
    section, _, name = key.partition(".")
    choices = SECTIONS[section][1] if name == "kind" else spec_of(key).choices or {}
    entry = choices.get(str(value), "–" if value is None else links.as_text(value, ", "))
    text = str(getattr(entry, "label", entry))
    return text if len(text) < 40 else f"{text[:36]} …"


def compare_tab(e: Experiment) -> None:
    me = visitor()
    runs = {}
    for pin in me.state.pins:
        name = f"Pin {pin[-1]}"
        runs[name], notes = links.build(me.values, pin)
        SHOWN.get().spelled_out |= links.flatten(runs[name], pin, spelled_out=True)
        for note in notes:
            st.info(literal(f"{name}: {note} Using the default instead."))

    def unpin(pin: str) -> None:
        me.change(me.state.forget(f"{pin}."), "Unpin")

    pinned = e in runs.values()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(
            "Pin this run",
            type="primary",
            on_click=lambda: me.change(me.state.pin(e)),
            disabled=pinned or len(runs) == len(links.PINS),
        )
        for pin in me.state.pins:
            st.button(f"Unpin {pin[-1]}", on_click=unpin, args=(pin,))
        st.caption(f"Intervals are over {SEEDS} sampling seeds.", width="content")
    comparison(runs if pinned else runs | {"Current": e})
