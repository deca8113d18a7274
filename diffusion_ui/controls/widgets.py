"""Widgets made from a setting's declaration."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import streamlit as st

from diffusion_core.kinds import Spec
from diffusion_ui.state import links
from diffusion_ui.state.visitor import SHOWN, toolbar, view, visitor

_RUNGS = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8)
_SHORT = 28  # characters of labels that fit side by side in the sidebar


def ladder(low: float, high: float, whole: bool) -> list[float]:
    """Round values in even ratios, for a slider that spans several decades."""
    decades = range(math.floor(math.log10(low or high / 1000)), math.ceil(math.log10(high)) + 1)
    rungs = {float(f"{rung}e{decade}") for decade in decades for rung in _RUNGS} | {low, high}
    inside = sorted(value for value in rungs if low <= value <= high)
    return [int(value) for value in inside if value % 1 == 0] if whole else list(map(float, inside))


def number(value: float) -> str:
    return f"{value:,}" if isinstance(value, int) else f"{value:.5g}"


def widget(
    flat: str,
    spec: Spec,
    value: Any,
    changed: Callable[[Any], None],
    rungs: Sequence[float] | None = None,
    show: Callable[[float], str] = number,
) -> None:
    """Draw the control that suits `spec`, showing `value`."""
    typed = view("typed") and isinstance(value, int | float) and rungs is None
    key = f"{flat} typed" if typed else flat
    shown = value
    if spec.longest:
        shown = list(value) if spec.choices else links.as_text(value, ", ")
    if st.session_state.get(key, shown) != shown:  # writing it needlessly would interrupt a drag
        st.session_state[key] = shown
    common: dict[str, Any] = {
        "key": key,
        "value": shown,  # for when the widget is made afresh, as after a page switch
        "help": spec.help or None,
        "on_change": lambda: changed(st.session_state[key]),
    }
    if isinstance(value, bool):
        st.toggle(spec.label, **common)
    elif spec.choices:
        _choice(spec, {k: getattr(v, "label", v) for k, v in spec.choices.items()}, common)
    elif spec.longest or spec.low is None or spec.high is None:
        st.text_input(spec.label, **common)
    elif typed or flat.endswith("seed") or spec.low == spec.high:
        kind = type(value)
        form = "%d" if kind is int else "%.6g"
        common["step"] = 1 if kind is int else 10.0 ** (math.floor(math.log10(value or 1)) - 1)
        st.number_input(spec.label, kind(spec.low), kind(spec.high), format=form, **common)
    elif rungs is not None or spec.log:
        rungs = rungs or ladder(spec.low, spec.high, isinstance(value, int))
        labelled = {show(rung): rung for rung in (*rungs, value)}  # labels must be unique
        st.select_slider(spec.label, sorted(labelled.values()), format_func=show, **common)
    else:
        st.slider(spec.label, type(value)(spec.low), type(value)(spec.high), **common)


def _choice(spec: Spec, choices: Mapping[str, str], common: dict[str, Any]) -> None:
    value = common.pop("value")
    common |= {"options": list(choices), "format_func": lambda name: choices.get(name, name)}
    if spec.longest:
        st.pills(spec.label, selection_mode="multi", default=value, **common)
    elif spec.label == "View":
        common |= {"label_visibility": "collapsed"}
        toolbar().segmented_control("View", default=value, required=True, **common)
    elif sum(map(len, choices.values())) <= _SHORT:
        st.segmented_control(spec.label, default=value, required=True, width="stretch", **common)
    else:
        st.selectbox(spec.label, index=list(choices).index(value), **common)


def view_control(
    name: str,
    default: Any = None,
    rungs: Sequence[float] | None = None,
    show: Callable[[float], str] = number,
    **narrowed: Any,
) -> Any:
    """Draw a view setting, with its spec `narrowed` to what fits now, and return its value."""
    flat = f"view.{name}"
    spec = replace(links.flat_spec(flat), **narrowed)
    value = view(name) if default is None else visitor().values.get(flat, default)
    if spec.choices and not spec.longest and value not in spec.choices:
        value = default if default in spec.choices else next(iter(spec.choices))
    if isinstance(value, int | float) and spec.low is not None and spec.high is not None:
        value = type(value)(min(max(value, spec.low), spec.high))
    widget(flat, spec, value, lambda new: visitor().set(flat, new), rungs, show)
    SHOWN.get().spelled_out[flat] = value
    return value
