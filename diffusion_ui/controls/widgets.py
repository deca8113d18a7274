"""Widgets made from a setting's declaration."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import streamlit as st

from diffusion_core.kinds import Spec
from diffusion_ui.state import links
from diffusion_ui.state.value import State
from diffusion_ui.state.view import View
from diffusion_ui.state.visitor import SHOWN, toolbar, visitor

_STYLE = Path(__file__).with_suffix(".css")
_OWN_STOPS = 6  # how many of the visitor's values a slider keeps beside its round ones
_RUNGS = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8)
_SHORT = 28  # characters of labels that fit side by side in the sidebar


def ladder(low: float, high: float, whole: bool) -> list[float]:
    """Round values in even ratios, for a slider that spans several decades."""
    decades = range(math.floor(math.log10(low or high / 1000)), math.ceil(math.log10(high)) + 1)
    rungs = {float(f"{rung}e{decade}") for decade in decades for rung in _RUNGS} | {low, high}
    inside = sorted(value for value in rungs if low <= value <= high)
    return [int(value) for value in inside if value % 1 == 0] if whole else list(map(float, inside))


@dataclass(frozen=True)
class Scale:
    """A slider's stops, and how it writes and reads a value."""

    stops: Sequence[float] = ()
    write: Callable[[float], str] = lambda v: f"{v:,}" if isinstance(v, int) else f"{v:.6g}"
    read: Callable[[float], float] = float


def widget(
    flat: str,
    spec: Spec,
    value: Any,
    changed: Callable[[Any], None],
    default: Any = None,
    scale: Scale | None = None,
) -> None:
    """Draw the control that suits `spec`, showing `value`."""
    if isinstance(value, bool):
        st.toggle(spec.label, help=spec.help or None, **_bound(flat, value, changed))
    elif spec.choices:
        common = _bound(flat, list(value) if spec.longest else value, changed)
        labels = {name: getattr(entry, "label", entry) for name, entry in spec.choices.items()}
        _choice(spec, labels, common | {"help": spec.help or None}, flat.endswith(".label"))
    elif spec.longest or spec.low is None or spec.high is None:
        text = links.as_text(value, ", ")
        st.text_input(spec.label, help=spec.help, **_bound(flat, text, changed))
    elif flat.endswith("seed") or spec.low == spec.high:
        ends = type(value)(spec.low), type(value)(spec.high)
        st.number_input(spec.label, *ends, help=spec.help, **_bound(flat, value, changed))
    else:
        _slider(flat, spec, value, changed, default, scale or Scale())


def _bound(key: str, value: Any, changed: Callable[[Any], None]) -> dict[str, Any]:
    """The arguments that make a widget show `value`, whatever it showed before."""
    # Writing it needlessly would interrupt a drag. The browser may still hold one that is missing.
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    return {"key": key, "value": value, "on_change": lambda: changed(st.session_state[key])}


def _slider(
    flat: str, spec: Spec, value: Any, changed: Callable[[Any], None], default: Any, scale: Scale
) -> None:
    """With a field for typing. The default, and values typed or moved away from, are stops."""
    me, whole = visitor(), isinstance(value, int)
    low, high = type(value)(spec.low), type(value)(spec.high)
    even = range(low, high + 1) if whole else (low + (high - low) * n / 100 for n in range(101))
    rungs = scale.stops or (ladder(low, high, whole) if spec.log else [round(v, 9) for v in even])
    kept = me.kept(f"stops.{flat}", [])

    def moved(new: float) -> None:
        if own := [stop for stop in dict.fromkeys([value, new, *kept]) if stop not in rungs]:
            me.keep(f"stops.{flat}", own[:_OWN_STOPS])
        changed(new)

    def typed(text: str) -> None:
        grouped = re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+", text.strip())
        try:
            new = scale.read(float((text.replace(",", "") if grouped else text).replace("−", "-")))
        except ValueError:
            new = math.nan
        if low <= new <= high and not (whole and new % 1):
            moved(type(value)(new))
        else:
            span = f"{'whole ' * whole}number from {scale.write(low)} to {scale.write(high)}"
            me.notes.append(f"“{spec.label}” must be a {span}, not “{text:.40}”.")

    stops = [s for s in (*rungs, default, *kept) if s is not None and low <= s <= high]
    labelled = {scale.write(stop): stop for stop in (*stops, value)}  # labels must be unique
    if not SHOWN.get().styled:
        SHOWN.get().styled = True
        st.html(_STYLE)
    with st.container(key=f"slider {flat}", gap=None):
        look: dict[str, Any] = {"format_func": scale.write, "help": spec.help or None}
        st.select_slider(
            spec.label, sorted(labelled.values()), **look, **_bound(flat, value, moved)
        )
        field = _bound(f"typed {flat}", scale.write(value), typed)
        st.text_input(f"Type {spec.label}", label_visibility="collapsed", **field)


def range_slider(
    flat: str,
    spec: Spec,
    value: tuple[float, ...],
    within: tuple[float, float],
    changed: Callable[[Any], None],
) -> None:
    """Two handles on round values `within` a span, and on the setting's bounds, which mean all."""
    whole = float(spec.low or 0), float(spec.high or 0)
    rungs = [float(f"{rung:.1g}") for rung in ladder(*within, whole=False)]
    names = dict(zip(whole, ("0", "∞"), strict=True))
    stops = {names.get(stop, f"{stop:.6g}"): stop for stop in (*rungs, *whole, *value)}
    st.select_slider(
        spec.label,
        sorted(stops.values()),
        format_func=lambda stop: names.get(stop, f"{stop:.6g}"),
        help=spec.help,
        **_bound(flat, tuple(sorted(value)), changed),
    )


def _choice(spec: Spec, choices: Mapping[str, str], common: dict[str, Any], plain: bool) -> None:
    """A visitor's own words must stay `plain`, and only a select box reads no Markdown."""
    value = common.pop("value")
    common |= {"options": list(choices), "format_func": lambda name: choices.get(name, name)}
    if spec.longest:
        st.pills(spec.label, selection_mode="multi", default=value, **common)
    elif spec.label == "View":
        common |= {"label_visibility": "collapsed"}
        toolbar().segmented_control("View", default=value, required=True, **common)
    elif spec.label == "Model" or (sum(map(len, choices.values())) <= _SHORT and not plain):
        st.segmented_control(spec.label, default=value, required=True, width="stretch", **common)
    else:
        st.selectbox(spec.label, index=list(choices).index(value), **common)


def view_control(
    name: str, default: Any = None, scale: Scale | None = None, **narrowed: Any
) -> Any:
    """Draw a view setting, with its spec `narrowed` to what fits now, and return its value."""
    flat, me = f"view.{name}", visitor()
    spec = replace(links.flat_spec(flat), **narrowed)
    default = getattr(View, name) if default is None else default

    def showing(state: State) -> Any:
        value = state.settings.get(flat, default)
        if spec.choices and not spec.longest and value not in spec.choices:
            return default if default in spec.choices else next(iter(spec.choices))
        if isinstance(value, int | float) and spec.low is not None and spec.high is not None:
            return type(value)(min(max(value, spec.low), spec.high))
        return value

    def moved(new: Any) -> None:
        if me.accepts(flat, new):
            me.change(me.state.moved(flat, links.check_flat(flat, new), showing))

    value = SHOWN.get().spelled_out[flat] = showing(me.state)
    widget(flat, spec, value, moved, default, scale)
    return value
