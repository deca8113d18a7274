"""What surrounds every page: style, the shared sidebar, the address bar, progress and errors."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import streamlit as st

from diffusion_core.data.kinds import PICTURE_PRESETS
from diffusion_core.errors import DataError, SettingError
from diffusion_core.numerics.cache import sparing
from diffusion_core.numerics.threads import single_threaded
from diffusion_core.presets import PRESETS
from diffusion_core.settings.catalog import spec_of
from diffusion_ui.controls import sharing
from diffusion_ui.controls.widgets import view_control, widget
from diffusion_ui.display import literal
from diffusion_ui.serving.crowd import CROWD
from diffusion_ui.serving.limits import OverrunError
from diffusion_ui.serving.progress_bar import working
from diffusion_ui.state import address, links, own_data, storage
from diffusion_ui.state.visitor import SHOWN, Shown, toolbar, view, visitor

_LOGO = Path(__file__).with_name("logo.svg").read_text(encoding="utf-8")
_STYLE = Path(__file__).with_suffix(".css").read_text(encoding="utf-8")
_SCRIPT = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
_PROJECTOR_STYLE = "html {font-size: 19px !important}"
_MENU = "[data-testid=stTopNavSection]"
_GROUP_STYLE = (
    f".rc-overflow-item:nth-child(%d of :has({_MENU})) {_MENU} "
    "{background: #8494ad33; font-weight: 600}"
)
_DRAWING = 0.1  # seconds that a browser needs for a chart


def prepare_tab(paths: list[str]) -> bool:
    """Set up the browser's side for pages at `paths`, and say whether the tab's work is back."""
    with st.container(key="unseen"):
        script = st.components.v2.component("shell", js=_SCRIPT)
        script(key="shell", data=[paths, view("lesson")])
        return storage.restored()


def show_page(run_page: Callable[[], None], uses_data: bool, group: int) -> None:
    """`group` counts the header's menus from 1, and is 0 for a page that is in none."""
    me = visitor()
    SHOWN.set(Shown())
    st.html(f"<style>{_STYLE}{_PROJECTOR_STYLE * view('projector')}{_GROUP_STYLE % group}</style>")
    st.logo(_LOGO, size="large")
    query = address.to_query(me.values)
    if query != st.query_params.to_dict():
        st.query_params.from_dict(query)
    menus = st.container(key="menus", horizontal=True, width="content")
    with st.container(key="notes"):
        storage.save("start")  # a long run may never reach its end
        while me.notes:
            st.warning(literal(me.notes.pop(0)))
    with st.sidebar.container():
        if uses_data:
            _data_choice()
    data = {key: value for key, value in me.state.work.items() if key.startswith("data.")}
    request = st.context.url, me.state.settings, data
    try:
        with single_threaded(), working(about=request), _considerate():
            sharing.open_chosen_file()
            run_page()
    except (SettingError, DataError) as error:
        if isinstance(error, OverrunError):
            me.train, me.opening = set(), None
        st.error(literal(links.explain(error)))
    with menus:
        sharing.menus()
    with st.sidebar:
        view_control("projector")
        storage.save("end")


@contextmanager
def _considerate() -> Iterator[None]:
    """Run a page. Its search for a cause and a fix waits until the browser has drawn the chart,
    as they may share the cores, and in a crowd until it is asked for."""
    asked, skipped, paused = st.session_state.get("explain"), False, False

    def skip() -> bool:
        nonlocal skipped, paused
        skipped = skipped or (not asked and CROWD.is_dense())
        if not (skipped or paused) and st.context.url:
            paused = True
            time.sleep(_DRAWING)
        return skipped

    with CROWD.joined(id(visitor())), sparing(skip):
        yield
    if skipped:
        about = "The server is busy, so the error's cause and a fix are sought only if you ask."
        toolbar().button("Explain the error", "explain", about, icon=":material/search:")


def _data_choice() -> None:
    me = visitor()
    kind = me.values.get("data.kind", "mixture" if "data.means" in me.values else "book")
    holder = own_data.holder(me.state)
    kind = holder if kind == "mixture" and holder else kind
    choices = {name: f"{p.label} ({p.mixture.dim}D)" for name, p in PRESETS.items()}
    choices |= {name: f"{p.label} (pictures)" for name, p in PICTURE_PRESETS.items()}
    for own in ("mixture", "drawing", *links.UPLOADS):
        if own in (kind, holder) or me.kept(own) or f"data.{own}" in me.values:
            choices[own] = f"Your {own}"
    spec = replace(spec_of("data.kind"), choices=choices)
    widget("data.kind", spec, kind, lambda new: me.change(own_data.chosen(me.state, new)))
