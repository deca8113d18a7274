"""A tab's state, kept in its own browser, so that it outlives the session on the server.

Every run hands storage.js the state as text. A new session asks for that text before it shows a
page. Large data travels once, as files (storage_files.py), and the text only names them.
"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import streamlit as st
from pydantic import TypeAdapter

from diffusion_core.data.labels import MOST_LISTED, Labels
from diffusion_core.data.pictures import Pictures
from diffusion_core.data.points import Points
from diffusion_core.experiment import Experiment
from diffusion_core.kinds import LongRows
from diffusion_core.schedules import PROCESSES
from diffusion_core.settings.catalog import SECTIONS, check_setting
from diffusion_ui.state import address, links
from diffusion_ui.state.storage_files import Files, Shelf
from diffusion_ui.state.value import State
from diffusion_ui.state.visitor import visitor
from diffusion_ui.state.work import SHAPES, File

_SCRIPT = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
_FAULTS = (ValueError, TypeError, LookupError, AttributeError, RecursionError, OverflowError)


def encode(state: State) -> tuple[str, Files]:
    """Each entry is a text of its own, so that a damaged one costs no other."""
    files: Files = {}

    def filed(value: Any) -> Any:
        """JSON would write long rows out, as it does any tuple."""
        if not isinstance(value, LongRows):
            return value
        files[value.key] = value.array.data.cast("B")
        return {"$rows": value.key, "dim": value.array.shape[1]}

    def plain(value: Any) -> Any:
        if isinstance(value, Points):
            files[name := value.key[-64:]] = value.values.data.cast("B")
            return {"$points": name, "dim": value.values.shape[1]}
        if isinstance(value, Pictures):
            x = value.values
            files[value.key] = x.data.cast("B")
            return {"$pictures": value.key, "shape": x.shape, "bytes": x.itemsize}
        if isinstance(value, Labels):
            if len(value.codes) <= MOST_LISTED:
                return value.tolist()
            files[value.key] = value.codes.data
            return {"$labels": value.key, "names": value.names}
        if isinstance(value, File):
            files[value.key] = value.content
            return {"$file": value.key, "name": value.name}
        if isinstance(value, Experiment):
            kinds = {name: {"kind": getattr(value, name).kind} for name in SECTIONS}
            given = {name: kind | dict(value.given.get(name, {})) for name, kind in kinds.items()}
            given["data"] = {key: filed(entry) for key, entry in given["data"].items()}
            return {"$experiment": given | {"seed": value.seed}}
        return value.tolist() if isinstance(value, np.generic | np.ndarray) else asdict(value)

    entries = {key: json.dumps(filed(value), default=plain) for key, value in state.values.items()}
    return json.dumps(entries), files


def decode(text: str, files: Files) -> tuple[State, list[str]]:
    """What passes the usual checks, and the keys of what does not."""

    def revived(value: dict[str, Any]) -> Any:
        if "$points" in value:
            return Points.of(np.frombuffer(files[value["$points"]]).reshape(-1, value["dim"]))
        if "$pictures" in value:
            pixels = np.frombuffer(files[value["$pictures"]], {1: "u1", 4: "f4"}[value["bytes"]])
            return Pictures.of(pixels.reshape(value["shape"]))
        if "$rows" in value:
            return np.frombuffer(files[value["$rows"]]).reshape(-1, value["dim"]).tolist()
        if "$labels" in value:
            return Labels.coded(value["names"], np.frombuffer(files[value["$labels"]], np.uint8))
        if "$file" in value:
            return File.of(value["name"], bytes(files[value["$file"]]))
        return Experiment.from_dict(value["$experiment"]) if "$experiment" in value else value

    values, lost = {}, []
    try:
        entries = json.loads(text).items()
    except _FAULTS:
        return State(), ["everything"]
    for key, entry in entries:
        try:
            values[key] = _checked(key, json.loads(entry, object_hook=revived))
        except _FAULTS:
            lost.append(key[:60].removeprefix("work."))
    for key, kind in [(k, v) for k, v in values.items() if k.endswith("data.kind")]:
        scope = key.removesuffix("kind")
        no_upload = kind in links.UPLOADS and scope + kind not in values
        if no_upload or (kind == "mixture" and f"{scope}means" in lost):
            values = links.without_data(values, key)
    return State().put(values), lost


def _checked(key: str, value: Any) -> Any:
    if key.startswith("work.origin."):
        stored = {flat: _checked(flat, v) for flat, v in value["stored"].items()}
        shown = value["shown"]
        return {"shown": tuple(shown) if isinstance(shown, list) else shown, "stored": stored}
    if key.startswith("work."):
        return TypeAdapter(SHAPES[key.split(".")[1]]).validate_python(value)
    if links.is_private(key):
        return check_setting(links.experiment_key(key), value)
    return links.check_flat(key, value)


def _mount(place: str, shelf: Shelf, **data: Any) -> Any:
    component = st.components.v2.component("storage", js=_SCRIPT)
    data["address"] = f"kept/{shelf.secret}/"
    key = f"storage-{place}-{shelf.secret[:8]}"  # a former session's reply is not this one's
    # In a list, as Streamlit imports pandas to search a dict for data frames.
    return component(key=key, data=[data], on_reply_change=lambda: None).get("reply")


def restored() -> bool:
    """Whether the tab has handed back its work. The reply starts another run."""
    if not st.context.url:  # no browser, as in a test
        return True
    shelf = st.session_state.setdefault("shelf", Shelf())
    if shelf.room and (reply := _mount("ask", shelf)):
        if reply.get("text"):
            _resume(*decode(reply["text"], shelf.files), bool(reply.get("reconnected")))
        shelf.room = 0
    return not shelf.room


def _resume(kept: State, lost: list[str], reconnected: bool) -> None:
    """An address other than the one that the tab left is a link, opened on purpose."""
    me, query = visitor(), st.query_params.to_dict()
    linked, me.state = me.state, kept
    if query and not reconnected and query != address.to_query(kept.values):
        me.change(State(linked.settings, kept.forget("work.origin.").work), "opening the link")
    else:
        me.notes, me.train = [], {p for p in PROCESSES if f"{p}.model.kind" in kept.settings}
    if lost:
        me.notes.append(f"This browser could not give back some work: {', '.join(lost[:8])}.")


def save(place: str) -> None:
    """`place` tells apart the calls in one run."""
    if shelf := st.session_state.get("shelf"):
        text, shelf.files = encode(visitor().state)
        if _mount(place, shelf, text=text, files=list(shelf.files)) and place == "start":
            st.warning(
                "This browser's storage is full or switched off, so a reload may lose your work. "
                "Save the experiment to keep it."
            )
