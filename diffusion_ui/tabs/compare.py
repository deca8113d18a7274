"""Pinned runs, side by side on the same data and noise."""

import streamlit as st

from diffusion_core.analysis.compare import SEEDS, differences, intervals
from diffusion_core.experiment import Experiment
from diffusion_core.metrics import METRICS
from diffusion_core.metrics.distances import distances_in_order
from diffusion_core.sampling.runs import model_calls
from diffusion_core.settings.catalog import spec_of
from diffusion_ui.display import chart, literal, table
from diffusion_ui.figures.views import outputs
from diffusion_ui.serving.limits import check_study
from diffusion_ui.state import links
from diffusion_ui.state.visitor import SHOWN, visitor


def comparison(runs: dict[str, Experiment]) -> None:
    experiments = list(runs.values())
    check_study(experiments * SEEDS)
    chart(outputs(*experiments, titles=tuple(runs)), "Each run's samples over the truth")
    rows: list[list[object]] = [
        [f"{METRICS[name].label} (95%)", *(intervals(e)[name] for e in experiments)]
        for name in distances_in_order(experiments[0].dataset)
    ]
    rows.append(["Model calls", *map(model_calls, experiments)])
    for key, values in differences(experiments).items():
        texts = ["–" if value is None else links.as_text(value, ", ") for value in values]
        rows.append(
            [
                f"{spec_of(key).label} ({key})",
                *(text if len(text) < 40 else f"{text[:36]} …" for text in texts),
            ]
        )
    table(["", *runs], rows)


def compare_tab(e: Experiment) -> None:
    me = visitor()
    pinned = [pin for pin in links.PINS if f"{pin}.sampler" in me.values]
    free = [pin for pin in links.PINS if pin not in pinned]

    def pin() -> None:
        me.change(me.state.pin(e))

    built = {name: links.build(me.values, name) for name in pinned}
    runs = {f"Pin {name[-1]}": run for name, (run, _) in built.items()}
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(
            "Pin this run", type="primary", on_click=pin, disabled=not free or e in runs.values()
        )
        for name in pinned:
            st.button(
                f"Unpin {name[-1]}", on_click=me.change, args=(me.state.forget(f"{name}."), "Unpin")
            )
        st.caption(
            f"Intervals are over {SEEDS} sampling seeds.",
            width="content",
        )
    for name, (run, notes) in built.items():
        SHOWN.get().spelled_out |= links.flatten(run, name, spelled_out=True)
        for note in notes:
            st.info(literal(f"Pin {name[-1]}: {note}"))
    comparison(runs if e in runs.values() else runs | {"Current": e})
