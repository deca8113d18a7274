"""A page's experiment: its controls, and the way from the visitor's settings to a model."""

import math
from dataclasses import replace
from itertools import pairwise
from operator import attrgetter
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from diffusion_core.errors import SettingError
from diffusion_core.experiment import BOOK_SETTINGS, Experiment
from diffusion_core.numerics.lazy import cached_property
from diffusion_core.samplers.one_step import step_variance
from diffusion_core.schedules import SCHEDULES
from diffusion_core.settings.catalog import SECTIONS, spec_of
from diffusion_core.settings.rules import NOISE_SETTINGS
from diffusion_ui.controls.model_status import shown_model
from diffusion_ui.controls.widgets import Scale, range_slider, widget
from diffusion_ui.display import literal
from diffusion_ui.serving.limits import check_cost
from diffusion_ui.state import links
from diffusion_ui.state.value import State
from diffusion_ui.state.visitor import SHOWN, view, visitor

_CHAIN_SAMPLES = (20_000, 5000)  # a chain takes ten times the steps of the other samplers
_DATA_PAGE = ("data.kind", "data.weights", "data.means", "data.stds", *links.PRIVATE)
_SCALES = {
    "sampler.diffusion": Scale(
        [0.0, 0.1, 0.25, 0.5, 0.75, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0, 8.0, 10.0]
    ),
    "guidance.scale": Scale([*(n / 4 for n in range(17)), 5.0, 6.0, 8.0, 10.0, 15.0, 20.0]),
}
_ON_A_LADDER: dict[str, dict[str, Any]] = {  # the score process has levels, and no time
    "schedule.T": {"label": "Noise levels"},
    "schedule.kind": {"label": "σ spacing", "help": "How the levels lie between σ max and σ min."},
}


class ExperimentControls:
    def __init__(
        self,
        scope: str,
        sampler: str | None = None,
        *,
        samples: tuple[int, int] | None = None,
        model: str | None = None,
        fixed: links.Values | None = None,
        usual: links.Values | None = None,
        guided: bool = False,
        quiet: bool = False,
    ) -> None:
        """`samples` (in 1D, in 2D) and `model` are this page's own defaults, and so are the
        `usual` settings of its `sampler`. The page decides
        `sampler` and the `fixed` settings itself, so they get no control. It is unguided, unless
        it fixes "guidance.kind", or is `guided` and so leaves that to the visitor."""
        self.scope, self._sampler, self._samples = scope, sampler, samples
        self._fixed = dict(fixed or {})
        self._defaults: links.Values = {f"{scope}.model.kind": model} if model else {}
        for key, value in (usual or {}).items():
            self._defaults[links.flat_key(key, scope, str(sampler))] = value
        kind = self._fixed.pop("guidance.kind", None if guided else "none")
        self._guidance = {f"{scope}.guidance.kind": kind} if kind else {}
        self.drawn = {*_DATA_PAGE, *self._fixed, *(["sampler.kind"] if sampler else [])}
        self.drawn |= {"guidance.kind"} if kind else set()
        self.experiment, notes = self._build(visitor().state)
        if not quiet:
            with st.container():
                for note in visitor().news(scope, notes):
                    st.info(literal(f"{note} Using the default instead."))

    def control(self, *keys: str) -> None:
        """Draw those of `keys` that are in effect."""
        for key in keys:
            if key in self._in_effect:
                self._draw(key)

    def schedule(self, *without: str) -> None:
        e = self.experiment
        if e.sampler.placement == "list":
            st.caption(
                "The sampler visits the **Visited levels σ** below, so the schedule leaves the "
                "samples as they are. Choose another **Step placement** to use it again."
            )
        self.control(*(f"schedule.{name}" for name in e.section("schedule") if name not in without))

    def reverse_noise(self) -> None:
        """The σ_t rule, and a slider that shows the rule's σ_t halfway and can take over."""
        self._draw("sampler.sigma_rule")
        self._draw("sampler.sigma_t")

    def book_button(self) -> None:
        book = Experiment.from_dict(BOOK_SETTINGS), "Book's settings"
        about = "The exact settings of the notebook for the book's chapter 18, with its data."
        with st.container(key="book"):
            st.button(book[1], on_click=visitor().adopt, args=book, help=about, width="stretch")
            st.caption("From Prince, *Understanding Deep Learning*", text_alignment="center")

    def changed(self, *keys: str) -> list[str]:
        """Those of `keys` that are in effect and not at their defaults. The control that moved
        last is among them in any case, so that it does not vanish under the visitor's hand."""
        e, me = self.experiment, visitor()

        def is_changed(key: str) -> bool:
            flat = links.stored_key(self._flat(key, e), me.values)
            is_set = flat in me.state.settings or bool(spec_of(key).choices)  # or it was selected
            differs = _value(e, key) != _value(self._untouched(key), key)
            return flat == me.kept("moved") or (is_set and differs)

        return [key for key in keys if key in self._in_effect and is_changed(key)]

    def more(self, *elsewhere: str) -> DeltaGenerator | None:
        """The settings that have not been drawn. Those at their defaults fold away, and while the
        folder is open it has room for more. `elsewhere` has keys, or sections as "schedule.",
        that the page does not use or draws in its own way."""
        sections = tuple(key for key in elsewhere if key.endswith("."))
        left_out = {*self.drawn, *elsewhere}
        rest = [k for k in self._in_effect if k not in left_out and not k.startswith(sections)]
        outside = st.container()
        folder = None
        if not view("projector"):
            folder = st.expander("More settings", key="more", on_change="rerun")
        if folder is None or not folder.open:
            with outside:
                self.control(*self.changed(*rest))
            return None
        me = visitor()
        with folder:
            self.control(*rest)
            room = st.container()
            about = "Return every page's settings to their defaults. The data stays."
            st.button("Reset all", None, about, lambda: me.change(me.state.reset(), "Reset"))
        return room

    def ready(self, status: bool = True) -> Experiment:
        """The experiment to show: within the limits, and with a model that is ready."""
        check_cost(self.experiment)
        e = shown_model(self.scope, self.experiment, self._move, status)
        shown = SHOWN.get()
        shown.experiment = e
        values = links.flatten(e, self.scope, spelled_out=True)
        # A link to this page must not switch the guidance of another on or off.
        shown.spelled_out |= {key: v for key, v in values.items() if key not in self._guidance}
        return e

    def _build(self, state: State) -> tuple[Experiment, list[str]]:
        values = self._defaults | state.values | self._guidance
        e, notes = links.build(values, self.scope, self._sampler, guided=True)
        chain = "steps_per_level" in e.sampler_kind.keys
        samples, changes = self._samples or (_CHAIN_SAMPLES if chain else None), dict(self._fixed)
        if self._flat("sampler.n_samples", e) not in state.settings:
            if e.dataset.space.binned:
                changes |= {"sampler.n_samples": samples[e.dataset.dim - 1]} if samples else {}
            elif chain or e.guidance.kind == "picture":  # dear runs; 64 fill any grid
                changes["sampler.n_samples"] = max(64, e.sampler.n_samples // 3)
        return e.replace(changes) if changes else e, notes

    @cached_property
    def _in_effect(self) -> list[str]:
        e, sections = self.experiment, sorted(SECTIONS, key=lambda name: name == "data")
        keys = [f"{section}.{name}" for section in sections for name in e.in_effect(section)]
        if e.model.paired:
            keys = [key for key in keys if key.removeprefix("sampler.") not in NOISE_SETTINGS]
        return [k for k in (*keys, "seed") if k != "data.n_train" or e.model_kind.uses_points]

    @cached_property
    def _bare(self) -> tuple[Experiment, Experiment]:
        """The experiment with nothing set but the data, and with the chosen kinds too."""
        state, e = visitor().state, self.experiment
        kinds = {self._flat(f"{name}.kind", e): getattr(e, name).kind for name in SECTIONS}
        return self._build(state.reset())[0], self._build(state.reset().put(kinds))[0]

    def _untouched(self, key: str) -> Experiment:
        return self._bare[not key.endswith(".kind")]

    def _flat(self, key: str, e: Experiment) -> str:
        return links.flat_key(key, self.scope, e.sampler.kind)

    def _draw(self, key: str) -> None:
        self.drawn.add(key)
        e, spec = self.experiment, spec_of(key)
        section, _, name = key.partition(".")
        value, choices = _shown(e, key), SECTIONS[section][1] if name == "kind" else spec.choices
        if e.process == "score":
            spec = replace(spec, **_ON_A_LADDER.get(key, {}))
        if key == "sampler.sigma_t" and not _one_sigma_t(e):
            spec = replace(spec, label=f"{spec.label} halfway")
        if key == "guidance.label":
            spec = replace(spec, choices={label: label for label in e.source.classes})
        elif choices:
            offered = {k: v for k, v in choices.items() if k == value or self._offers(key, k)}
            spec = replace(spec, choices=offered)
        if key == "guidance.sigma_range":
            self._draw_sigma_range()
        elif not spec.choices or len(spec.choices) > 1:
            flat, default = self._flat(key, e), _shown(self._untouched(key), key)
            if key == "guidance.noise":  # it is in the data's units, so its bounds are vast
                spec = replace(spec, low=min(value, default / 100), high=max(value, default * 100))
            widget(flat, spec, value, lambda new: self._move(key, new), default, _SCALES.get(key))

    def _draw_sigma_range(self) -> None:
        e, key = self.experiment, "guidance.sigma_range"
        spec, visited = spec_of(key), (e.levels[-2].sigma, e.levels[0].sigma)
        flat, value = self._flat(key, e), e.guidance.sigma_range
        range_slider(flat, spec, value, visited, lambda new: self._move(key, new))

    def _offers(self, key: str, choice: str) -> bool:
        if key == "schedule.kind":
            return SCHEDULES[choice].process == self.experiment.process
        try:
            self.experiment.replace({key: choice})
        except SettingError as error:
            return error.key not in (key, self._sampler and "sampler.kind")
        return True

    def _move(self, key: str, value: Any) -> None:
        """A value that does not fit the other settings is refused, and changes nothing."""
        me = visitor()
        flat = links.stored_key(self._flat(key, self.experiment), me.values)
        if not me.accepts(flat, value):
            return
        value = links.check_flat(flat, value)
        state = me.state.moved(flat, value, lambda s: _shown(self._build(s)[0], key))
        e, notes = self._build(state)
        if notes and value is not None and _shown(e, key) != value:
            me.notes += notes
        else:
            me.change(state.put({"work.moved": flat}))


def _one_sigma_t(e: Experiment) -> bool:
    """Whether all steps have the same."""
    if e.sampler.sigma_rule == "optimal":
        return False
    variances = (step_variance(*pair, e.sampler) for pair in pairwise(e.levels))
    first = next(variances)
    return all(math.isclose(first, other) for other in variances)


def _value(e: Experiment, key: str) -> Any:
    return attrgetter(key)(e)


def _shown(e: Experiment, key: str) -> Any:
    """What a setting's control shows: its value, or the number that a rule stands for."""
    section, _, name = key.partition(".")
    value = _value(e, key)
    if key == "sampler.sigma_t" and e.sampler.sigma_rule != "fixed":
        level, to = e.levels[(len(e.levels) - 2) // 2 :][:2]
        return min(float(f"{math.sqrt(step_variance(level, to, e.sampler)):.3g}"), 2.0)
    if value is not None or section != "sampler":
        return value
    ends = {"first_sigma": e.levels[0].sigma, "last_sigma": e.levels[-2].sigma}
    return float(f"{ends[name]:.4g}") if name in ends else e.noise_schedule.T
