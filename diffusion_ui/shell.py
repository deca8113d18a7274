"""What surrounds every page: style, the shared sidebar, the address bar, progress and errors."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import streamlit as st

from diffusion_core.errors import DataError, SettingError
from diffusion_core.numerics.threads import single_threaded
from diffusion_core.presets import PRESETS
from diffusion_core.settings.catalog import spec_of
from diffusion_ui.controls import sharing
from diffusion_ui.controls.widgets import view_control, widget
from diffusion_ui.display import literal
from diffusion_ui.serving.progress_bar import working
from diffusion_ui.state import links, own_data, storage
from diffusion_ui.state.visitor import SHOWN, Shown, view, visitor

_STYLE = """
[data-testid=stMainBlockContainer] {padding: 3.4rem 1.8rem 3rem}
[data-testid=stMainBlockContainer] [data-testid=stVerticalBlock] {gap: 0.55rem}
[data-testid=stSidebarUserContent] [data-testid=stVerticalBlock] {gap: 0.6rem}
[data-testid=stSidebarHeader] {height: 2.2rem; margin-bottom: 0}
[data-testid=stSidebarUserContent] {padding-bottom: 1.5rem}
[data-testid=stMainBlockContainer] h1 {padding: 0.3rem 0 0.5rem}
[data-testid=stMarkdownContainer]:has(> table), .katex-display {overflow: auto hidden}
[data-testid=stSidebar] [data-testid=stButtonGroup] button {padding-inline: 0.35rem}
[data-testid=stLayoutWrapper]:has(> .st-key-unseen), [class*=st-key-storage-] {position: absolute}
[data-testid=stStatusWidget] button {display: none}  /* it would leave half a page */
[data-stale=true] {opacity: 1 !important}
[data-testid=stLayoutWrapper]:has(> .st-key-progress) {position: fixed; z-index: 99; right: 2rem;
    bottom: 1rem; width: min(24rem, 80vw)}
.st-key-progress:has([data-testid=stProgress]) {backdrop-filter: blur(20px); padding: 0.7rem;
    border: 1px solid #8886; border-radius: 0.5rem}
@media (max-width: 640px) {[data-testid=stMainBlockContainer] {padding-inline: 0.6rem}}
"""
_SCRIPT = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
_PROJECTOR_STYLE = "html {font-size: 19px !important}"


def prepare_tab() -> bool:
    """Set up the browser's side, and say whether the tab's work is back."""
    with st.container(key="unseen"):
        _mount_script()
        return storage.restored()


def show_page(run_page: Callable[[], None], uses_data: bool) -> None:
    me = visitor()
    SHOWN.set(Shown())
    st.html(f"<style>{_STYLE}{_PROJECTOR_STYLE * view('projector')}</style>")
    query = links.to_query(me.values)
    if query != st.query_params.to_dict():
        st.query_params.from_dict(query)
    with st.container():
        storage.save("start")  # a long run may never reach its end
        while me.notes:
            st.warning(literal(me.notes.pop(0)))
    with st.sidebar.container():
        if uses_data:
            _data_choice()
    try:
        with single_threaded(), working():
            run_page()
    except (SettingError, DataError) as error:
        st.error(literal(links.explain(error)))
    with st.sidebar:
        sharing.menus()
        view_control("projector")
        storage.save("end")


def _mount_script() -> None:
    st.components.v2.component("shell", js=_SCRIPT)(key="shell")


def _data_choice() -> None:
    me = visitor()
    kind = me.values.get("data.kind", "mixture" if "data.means" in me.values else "book")
    holder = own_data.holder(me.state)
    kind = holder if kind == "mixture" and holder else kind
    choices = {name: f"{p.label} ({p.mixture.dim}D)" for name, p in PRESETS.items()}
    for own in ("mixture", "drawing", "points"):
        if own in (kind, holder) or me.kept(own) or f"data.{own}" in me.values:
            choices[own] = f"Your {own}"
    spec = replace(spec_of("data.kind"), choices=choices)
    widget("data.kind", spec, kind, lambda new: me.change(own_data.chosen(me.state, new)))
