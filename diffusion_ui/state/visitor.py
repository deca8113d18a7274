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
from diffusion_ui.state import links
from diffusion_ui.state.view import View


@dataclass
class Visitor:
    values: links.Values
    notes: list[str]  # shown once
    train: set[str] = field(default_factory=set)  # scopes whose network should train now
    trained: dict[str, links.Values] = field(default_factory=dict)  # the last network's settings
    narrow: bool = False  # the window is as narrow as a phone
    destination: str | None = None  # a page to switch to

    def set(self, flat: str, value: Any) -> None:
        try:
            self.values[flat] = links.check_flat(flat, value)
        except SettingError as error:
            self.notes.append(links.explain(error))

    def forget(self, *prefixes: str) -> None:
        self.values = {k: v for k, v in self.values.items() if not k.startswith(prefixes)}

    def reset(self) -> None:
        """Back to the defaults, keeping the chosen data, the pinned runs and the view."""
        self.forget("seed", "data.n_train", *(f"{process}." for process in PROCESSES))

    def pin(self, e: Experiment, scope: str) -> None:
        values = links.flatten(e, scope, spelled_out=True)
        self.values |= {key: value for key, value in values.items() if key.startswith(scope)}

    def adopt(self, e: Experiment, spelled_out: bool = False) -> None:
        """Make `e` the experiment of its process. Its defaults stay free unless spelled out."""
        scope = e.process
        self.forget(f"{scope}.schedule.", f"{scope}.model.", f"{scope}.{e.sampler.kind}.")
        self.forget(*(f"data.{name}" for name in e.section("data")))
        self.values |= links.flatten(e, scope, spelled_out) | {"view.process": scope}
        self.train.add(scope)

    def adopt_data(self, e: Experiment) -> None:
        self.values |= {f"data.{k}": v for k, v in e.section("data").items() if k != "n_train"}


@dataclass
class Shown:
    """What this run has put on the page, for links and exports."""

    experiment: Experiment | None = None
    spelled_out: links.Values = field(default_factory=dict)
    toolbar: DeltaGenerator | None = None
    figures: list[Figure] = field(default_factory=list)


SHOWN: ContextVar[Shown] = ContextVar("shown")


def visitor() -> Visitor:
    """A new visitor starts from the address bar, and trains any network that it names."""
    if "visitor" not in st.session_state:
        values, notes = links.from_query(st.query_params.to_dict())
        named = {key.split(".")[0] for key, value in values.items() if value == "network"}
        st.session_state["visitor"] = Visitor(values, notes, train=named)
    found: Visitor = st.session_state["visitor"]
    return found


def toolbar() -> DeltaGenerator:
    """One row for the page's tabs and its model's status."""
    shown = SHOWN.get()
    shown.toolbar = shown.toolbar or st.container(horizontal=True, vertical_alignment="center")
    return shown.toolbar


def view(name: str) -> Any:
    return visitor().values.get(f"view.{name}", getattr(View, name))
