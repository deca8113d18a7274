"""What belongs to one browser tab, and what belongs to one run of a page."""

from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from diffusion_core.errors import SettingError
from diffusion_core.experiment import Experiment
from diffusion_core.schedules import PROCESSES
from diffusion_ui.figures.style import Figure
from diffusion_ui.state import address, links
from diffusion_ui.state.value import State
from diffusion_ui.state.view import View

_UNDO_STEPS = 20


@dataclass
class Visitor:
    """The state, the steps that can be undone, and what only the next run needs to know."""

    state: State
    notes: list[str]  # shown once
    steps: list[tuple[str, State, State]] = field(default_factory=list)  # name, before, after
    train: set[str] = field(default_factory=set)  # scopes whose network should train now
    told: dict[str, dict[str, object]] = field(default_factory=dict)  # see `news`
    destination: str | None = None  # a page to switch to
    opening: bytes | None = None  # a saved experiment

    @property
    def values(self) -> links.Values:
        return self.state.values

    def change(self, state: State, undo: str | None = None) -> None:
        """A change that replaces work has a name, `undo`, which completes "Undo …"."""
        if undo and state != self.state:
            self.steps = [*self.steps, (undo, self.state, state)][-_UNDO_STEPS:]
        self.state = state

    def undo(self) -> None:
        if self.steps:
            self.state = self.state.reverted(*self.steps.pop()[1:])

    def keep(self, name: str, value: Any) -> None:
        """Store private work, which `kept` reads."""
        self.change(self.state.put({f"work.{name}": value}))

    def kept(self, name: str, default: Any = None) -> Any:
        return self.state.work.get(f"work.{name}", default)

    def accepts(self, flat: str, value: Any) -> bool:
        """Whether a setting may have this value. If not, the visitor is told why."""
        try:
            links.check_flat(flat, value)
        except SettingError as error:
            self.notes.append(links.explain(error))
            return False
        return True

    def set(self, flat: str, value: Any) -> None:
        if self.accepts(flat, value):
            self.change(self.state.put({flat: links.check_flat(flat, value)}))

    def news(self, topic: str, notices: list[str]) -> list[str]:
        """Those of a topic's standing notices that arose with the last change of a setting."""
        now, earlier = self.state.settings, self.told.get(topic, {})
        self.told[topic] = {notice: earlier.get(notice, now) for notice in notices}
        return [notice for notice, since in self.told[topic].items() if since == now]

    def adopt(self, e: Experiment, undo: str, spelled_out: bool = False) -> None:
        self.change(self.state.adopt(e, spelled_out), undo)
        self.train.add(e.process)


@dataclass
class Shown:
    """What this run has put on the page, for links and exports."""

    experiment: Experiment | None = None
    spelled_out: links.Values = field(default_factory=dict)
    toolbar: DeltaGenerator | None = None
    styled: bool = False  # the sliders' style sheet has been sent
    figures: list[Figure] = field(default_factory=list)


SHOWN: ContextVar[Shown] = ContextVar("shown")


def visitor() -> Visitor:
    """A new visitor starts from the address bar, and trains any network that it names."""
    if "visitor" not in st.session_state:
        values, notes = address.from_query(st.query_params.to_dict())
        named = {p for p in PROCESSES if f"{p}.model.kind" in values}
        st.session_state["visitor"] = Visitor(State(values), notes, train=named)
    found: Visitor = st.session_state["visitor"]
    return found


def toolbar() -> DeltaGenerator:
    """One row for the page's tabs and its model's status."""
    shown = SHOWN.get()
    shown.toolbar = shown.toolbar or st.container(horizontal=True, vertical_alignment="center")
    return shown.toolbar


def view(name: str) -> Any:
    return visitor().state.settings.get(f"view.{name}", getattr(View, name))
