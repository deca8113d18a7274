"""The header's Share and Save menus. Both describe the model that is shown."""

from collections.abc import Callable
from urllib.parse import urlencode

import streamlit as st

from diffusion_core.experiment import Experiment
from diffusion_core.result import run
from diffusion_ui import export
from diffusion_ui.controls.publishing import publish_section
from diffusion_ui.export.experiments import too_large_to_save
from diffusion_ui.serving.limits import limited
from diffusion_ui.state import address, links
from diffusion_ui.state.visitor import SHOWN, Shown, toolbar, visitor


def link(page_url: str, values: links.Values) -> str:
    return f"{page_url}?{urlencode(address.to_query(values), safe=',:')}"


def home_page(e: Experiment) -> str:
    """The page that shows this experiment as it is."""
    if e.guidance.kind != "none":
        return "guidance"
    if e.process == "flow":  # its page offers every sampler
        return "flow"
    pages = {"diffusion": "ddpm", "score": "score"}
    usual = e.sampler.kind == links.USUAL_SAMPLER[e.process]
    return pages[e.process] if usual else "tune"


def menus() -> None:
    shown, me = SHOWN.get(), visitor()
    if me.steps:
        toolbar().button(
            f"Undo {me.steps[-1][0]}", "undo", on_click=me.undo, icon=":material/undo:"
        )
    share = st.popover("Share", key="share", on_change="rerun")
    files = st.popover("Save or open", key="files", on_change="rerun")
    if share.open:
        with share:
            _share(shown)
    if files.open:
        with files:
            _downloads(shown)
            st.file_uploader("Open a saved experiment", "json", key="opened", on_change=_chosen)


def _share(shown: Shown) -> None:
    own = visitor().values
    values = own | {links.stored_key(key, own): v for key, v in shown.spelled_out.items()}
    if reason := address.left_out(values):
        st.warning(f"{reason} To pass the data on, save the experiment.")
    else:
        st.markdown("This link spells out every setting of what is shown.")
    st.code(link(st.context.url or "", values), language=None, width=420)
    if shown.experiment:
        folder = st.expander(
            "Publish a page with sliders", key="publish", on_change="rerun", width=420
        )
        if folder.open:
            with folder:
                publish_section(shown.experiment)


def _downloads(shown: Shown) -> None:
    files: list[tuple[str, str, Callable[[], str]]] = []
    if e := shown.experiment:
        st.caption(f"The run: {e.sampler_kind.label} with the {e.model.kind} model.")
        files += [
            ("Experiment (JSON)", "experiment.json", lambda: export.experiment_json(e)),
            ("Samples (CSV)", "samples.csv", lambda: export.samples_csv(run(e))),
            ("Metrics (CSV)", "metrics.csv", lambda: export.metrics_csv(run(e))),
            ("Python script", "reproduce.py", lambda: export.script(e)),
        ]
        if reason := too_large_to_save(e):
            st.warning(reason)
            files = [file for file in files if file[1].endswith(".csv")]
    if e and e.data.private:
        st.caption(f"The experiment and the script hold your {e.data.kind}, and figures show them.")
    if shown.figures:
        files.append(("Figures (HTML)", "figures.html", lambda: export.html_page(shown.figures)))
    for label, name, content in files:
        st.download_button(label, limited(content), name, on_click="ignore", width="stretch")


def _chosen() -> None:
    if file := st.session_state["opened"]:
        visitor().opening = file.getvalue()
        st.session_state["files"] = False


def open_chosen_file() -> None:
    """Part of a page's run and not a callback, so that it takes its turn and can be stopped."""
    me = visitor()
    if me.opening is None:
        return
    try:
        _adopt(export.read_experiment(me.opening))
    except ValueError as error:
        me.notes.append(f"Could not open the experiment. {error}.")
    me.opening = None
    st.rerun()


def _adopt(e: Experiment) -> None:
    me = visitor()
    me.adopt(e, "opening the file", spelled_out=True)
    me.set("view.tune_tab", "budget")
    if e.guidance.kind != "none":
        me.set("view.guidance_tab", e.guidance.kind)
    me.destination = home_page(e)
    if me.destination == "flow":
        me.set("view.flow_tab", "paths")
