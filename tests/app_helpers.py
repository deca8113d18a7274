import base64
import json
from pathlib import Path

import numpy as np
from streamlit.testing.v1 import AppTest

from diffusion_ui.figures.motion import still

ROOT = Path(__file__).parents[1]
TABS = {
    "ddpm": [None],
    "forward": ["noise", "back", "schedule"],
    "training": ["step", "loss"],
    "score": ["annealing", "plain", "score", "loss", "steps"],
    "flow": ["paths", "sde", "straight", "back"],
    "samplers": ["paths", "calls", "models"],
    "guidance": ["class", "observation"],
    "tune": ["budget", "sweep", "compare", "samples"],
    "data": ["presets", "mixture", "draw", "upload"],
    "lessons": [None],
}


def go(at, page):
    return at.switch_page(str(ROOT / "pages" / f"{page}.py")).run()


def open_page(page="ddpm", query=None):
    at = AppTest.from_file(str(ROOT / "tests" / "entry.py"), default_timeout=120)
    at.query_params.update(query or {})
    at.run()
    return at if page == "ddpm" else go(at, page)


def click(at, label):
    return next(button for button in at.button if button.label == label).click().run()


def text(at):
    kinds = (at.markdown, at.caption, at.info, at.warning, at.error, at.success)
    return " ".join(element.value for kind in kinds for element in kind).replace("\\", "")


def metrics(at):
    return {metric.label: metric.value for metric in at.metric}


def figures(at):
    mounted = [element.proto for element in at.get("bidi_component")]
    sent = [json.loads(own.bytes)["figure"] for own in mounted if own.component_name == "chart"]
    return [figure for figure in sent if figure]


def values(packed):
    if isinstance(packed, dict):
        return np.frombuffer(base64.b64decode(packed["bdata"]), packed["dtype"]).astype(float)
    return np.array([v for v in packed if not isinstance(v, str)], float)


def assert_sound(at):
    """No traceback, no NaN on show, and something to see in every chart."""
    assert not at.exception, at.exception[0].stack_trace
    shown = " ".join([text(at), *metrics(at).values(), *(e.value for e in at.latex)])
    assert not {"nan", "inf", "-inf"} & set(
        shown.replace("|", " ").replace("{", " ").replace("}", " ").split()
    ), shown
    for figure in map(still, figures(at)):
        drawn = len(figure["layout"]["images"])
        for trace in figure["data"]:
            x, y = values(trace["x"]), values(trace["y"])
            assert not np.isinf(x).any() and not np.isinf(y).any(), trace["name"]
            if len(x) == len(y) and "Click to apply" not in str(figure["data"]):
                assert np.array_equal(np.isnan(x), np.isnan(y)), trace["name"]  # only gaps in lines
            drawn += np.isfinite(y).sum()
        assert drawn
        for name, axis in figure["layout"].items():
            if "axis" in name and "range" in axis:
                assert None not in axis["range"] and axis["range"][0] != axis["range"][1], (
                    name,
                    axis,
                )
