"""A page's experiment: its controls, and the way from the visitor's settings to a model."""

import math
from dataclasses import replace
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from diffusion_core.ddpm import conditional_distribution, forward_step
from diffusion_core.errors import SettingError
from diffusion_core.experiment import BOOK_SETTINGS, Experiment
from diffusion_core.schedules import SCHEDULES
from diffusion_core.settings.catalog import SECTIONS, spec_of
from diffusion_ui.controls.model_status import shown_model
from diffusion_ui.controls.widgets import view_control, widget
from diffusion_ui.display import literal
from diffusion_ui.serving.limits import check_cost
from diffusion_ui.state import links
from diffusion_ui.state.visitor import SHOWN, view, visitor

_CHAIN_SAMPLES = (20_000, 5000)  # Langevin takes ten times the steps of the other samplers


class Bench:
    def __init__(
        self,
        scope: str,
        sampler: str | None = None,
        *,
        samples: tuple[int, int] | None = None,
        model: str | None = None,
        quiet: bool = False,
    ) -> None:
        """`samples` (in 1D, in 2D) and `model` are this page's own defaults."""
        self.scope = scope
        self.drawn = {"data.kind", "data.weights", "data.means", "data.stds", *links.PRIVATE}
        own = {f"{scope}.model.kind": model} if model else {}
        e, notes = links.build(own | visitor().values, scope, sampler)
        samples = samples or (_CHAIN_SAMPLES if e.sampler.kind == "langevin" else None)
        if samples and "n_samples" not in e.given["sampler"]:
            e = e.replace({"sampler.n_samples": samples[e.dataset.dim - 1]})
        self.experiment = e
        if sampler:
            self.drawn.add("sampler.kind")
        if not quiet:
            with st.container():
                for note in notes:
                    st.info(literal(note))

    def control(self, *keys: str) -> None:
        """Draw those of `keys` that are in effect."""
        for key in keys:
            section, _, name = key.partition(".")
            if key == "seed":
                self._draw(key, self.experiment.seed)
            elif key == "data.n_train" and self.experiment.model.kind == "exact":
                continue
            elif name in (values := self.experiment.in_effect(section)):
                self._draw(key, self._automatic(name) if values[name] is None else values[name])

    def _automatic(self, name: str) -> float:
        """The number that a sampler's null stands for."""
        e = self.experiment
        ends = {"first_sigma": e.levels[0].sigma, "last_sigma": e.levels[-2].sigma}
        return float(f"{ends[name]:.4g}") if name in ends else e.noise_schedule.T

    def schedule(self) -> None:
        self.control(*(f"schedule.{name}" for name in self.experiment.section("schedule")))

    def reverse_noise(self) -> None:
        """The σ_t rule, and a slider that shows the rule's σ_t halfway and can take over."""
        e = self.experiment
        middle = (len(e.levels) - 2) // 2
        level, to = e.levels[middle : middle + 2]
        by_rule = {"beta": forward_step(level, to)[1], "fixed": e.sampler.sigma_t**2}
        variance = by_rule.get(e.sampler.sigma_rule, conditional_distribution(level, to).variance)
        self.control("sampler.sigma_rule")
        shown = (
            e.sampler.sigma_t
            if e.sampler.sigma_rule == "fixed"
            else float(f"{math.sqrt(variance):.3g}")
        )
        self._draw("sampler.sigma_t", min(shown, 2.0))

    def book_button(self) -> None:
        book = Experiment.from_dict(BOOK_SETTINGS)
        about = "The exact settings of the book's notebook, with its data."
        st.button(
            "Book's settings",
            on_click=visitor().adopt,
            args=(book, "Book's settings"),
            help=about,
            width="stretch",
        )

    def more(self, *hidden: str) -> DeltaGenerator | None:
        """Fold away every setting that has not been drawn. While open, it has room for more."""
        if view("projector"):
            return None
        folder = st.expander("More settings", key="more", on_change="rerun")
        if not folder.open:
            return None
        with folder:
            for section in ("schedule", "model", "sampler", "data"):
                keys = (f"{section}.{name}" for name in self.experiment.section(section))
                self.control(*(key for key in keys if key not in (*self.drawn, *hidden)))
            room = st.container()
            self.control("seed")
            view_control("typed")
            about = "Return every page's settings to their defaults. The data stays."
            st.button(
                "Reset all",
                on_click=lambda: visitor().change(visitor().state.reset(), "Reset"),
                help=about,
            )
        return room

    def ready(self, status: bool = True) -> Experiment:
        """The experiment to show: within the limits, and with a model that is ready."""
        check_cost(self.experiment)
        e = shown_model(self.scope, self.experiment, self._set, status)
        shown = SHOWN.get()
        shown.experiment = e
        shown.spelled_out |= links.flatten(e, self.scope, spelled_out=True)
        return e

    def _flat(self, key: str) -> str:
        return links.stored_key(
            links.flat_key(key, self.scope, self.experiment.sampler.kind), visitor().values
        )

    def _draw(self, key: str, value: Any) -> None:
        self.drawn.add(key)
        spec = spec_of(key)
        section, _, name = key.partition(".")
        choices = SECTIONS[section][1] if name == "kind" else spec.choices
        if key == "schedule.T" and self.experiment.process == "score":
            spec = replace(spec, label="Noise levels")
        if choices:
            spec = replace(
                spec,
                choices={k: v for k, v in choices.items() if k == value or self._offers(key, k)},
            )
        if not spec.choices or len(spec.choices) > 1:
            widget(self._flat(key), spec, value, lambda new: self._set(key, new))

    def _offers(self, key: str, choice: str) -> bool:
        if key == "schedule.kind":
            return SCHEDULES[choice].process == self.experiment.process
        try:
            self.experiment.replace({key: choice})
        except SettingError as error:
            return error.key != key
        return True

    def _set(self, key: str, value: Any) -> None:
        me = visitor()
        me.set(self._flat(key), value)
