"""Denoise Lab's navigation. Start it with `streamlit run app.py`."""

import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import streamlit as st

from diffusion_ui.launch import announce
from diffusion_ui.player_mount import SCRIPT_ROUTE, mount
from diffusion_ui.serving.memory import keep_lean
from diffusion_ui.state.storage_files import ROUTE
from diffusion_ui.warm_up import warm_up

# The header has room for about five entries in projector mode, so new pages go into a group.
GROUPS = {
    "": {"ddpm": "DDPM", "lessons": "Lessons", "data": "Data"},
    "How it works": {
        "forward": "Forward process",
        "training": "Training",
        "score": "Score and Langevin",
        "flow": "Flow matching",
    },
    "Better samples": {"samplers": "Samplers", "guidance": "Guidance", "tune": "Tune"},
}
PAGES = {name: title for group in GROUPS.values() for name, title in group.items()}


def main() -> None:
    st.set_page_config(layout="wide", initial_sidebar_state=310, page_icon="🌫️")
    blank = st.empty()
    if "visitor" not in st.session_state:  # the browser loads Plotly while it waits for Python
        with blank:
            mount(None, "", "preload")
    from diffusion_ui.shell import prepare_tab, show_page
    from diffusion_ui.state.visitor import visitor

    folder = Path(__file__).parent / "pages"
    pages = {
        name: st.Page(folder / f"{name}.py", title=title, url_path=name)
        for name, title in PAGES.items()
    }
    # Streamlit serves the first page at the root only, so /ddpm needs a page that leads there.
    pages["ddpm"] = st.Page(folder / "ddpm.py", title=PAGES["ddpm"], url_path="home", default=True)
    alias = st.Page(lambda: None, title="DDPM", url_path="ddpm", visibility="hidden")
    menu = {title: [pages[name] for name in group] for title, group in GROUPS.items()}
    menu[""].append(alias)
    page = st.navigation(menu, position="top")
    if not prepare_tab(["", *PAGES]):
        return
    blank.empty()
    me = visitor()
    if destination := "ddpm" if page is alias else me.destination:
        me.destination = None
        st.switch_page(pages[destination])
    st.set_page_config(page_title=f"{page.title} · Denoise Lab")
    group = next((n for n, names in enumerate(GROUPS.values()) if page.url_path in names), 0)
    show_page(page.run, uses_data=page.url_path != "lessons", group=group)


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    keep_lean()
    async with announce(app):
        threading.Thread(target=warm_up, daemon=True).start()
        yield


app = st.App(main, lifespan=lifespan, routes=[ROUTE, SCRIPT_ROUTE])
