"""A quick picture from a few samples, on show while a large run is under way."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from diffusion_core.analysis.cost import sampling_seconds
from diffusion_core.errors import DivergenceError
from diffusion_core.experiment import Experiment
from diffusion_core.numerics.cache import is_cached
from diffusion_core.sampling.particles import kept_paths
from diffusion_core.sampling.runs import particles
from diffusion_ui.display import stand_in
from diffusion_ui.figures.style import Figure

_WORTH_IT = 0.2  # seconds of sampling; a shorter wait is better than two pictures
_LEAST_RATIO = 6  # of all the samples to the few


def fewer_samples(runs: Sequence[Experiment]) -> list[Experiment]:
    """The runs with only the samples whose paths are drawn, or none if that saves little."""
    data, count = runs[0].dataset, runs[0].sampler.n_samples
    few = kept_paths(data.dim)
    if not data.space.binned or count < _LEAST_RATIO * few:
        return []
    if sum(sampling_seconds(e) for e in runs if not is_cached(particles, e)) < _WORTH_IT:
        return []
    return [e.replace({"sampler.n_samples": few}) for e in runs]


@contextmanager
def first_look(
    runs: Sequence[Experiment], figure_of: Callable[..., Figure], description: str
) -> Iterator[DeltaGenerator]:
    """The place for the chart of this description. Until the block draws it there, the place
    holds `figure_of(*runs)` with fewer samples, which says so."""
    with st.container(gap=None):
        place, slot = st.container(), st.empty()
    if few := runs and fewer_samples(runs):
        with slot, suppress(DivergenceError):  # the whole run will tell
            stand_in(_labelled(figure_of(*few), few[0], runs[0]), description)
    try:
        yield place
    finally:
        slot.empty()


def _labelled(figure: Figure, few: Experiment, whole: Experiment) -> Figure:
    words = f"First look: {few.sampler.n_samples:,} of {whole.sampler.n_samples:,} samples"
    legend = figure["layout"]["legend"] | {"title": {"text": f"<b>{words}</b>"}}
    return figure | {"layout": figure["layout"] | {"legend": legend, "showlegend": True}}
