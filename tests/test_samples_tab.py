import numpy as np
import pytest
from app_helpers import assert_sound, go, metrics, open_page, text

from diffusion_core import Experiment, evaluate
from diffusion_ui.state import storage


def truth(kind):
    e = Experiment.from_dict({"data": {"kind": kind}})
    return e, e.truth.sample(400).round(4)


def csv(header, rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)])


def uploaded(content, kind="book"):
    at = open_page("tune", {"view.tune_tab": "samples", "data.kind": kind})
    at.file_uploader("file.samples").set_value(("s.csv", content.encode(), "text/csv")).run()
    assert_sound(at)
    return at


def assert_scored(at, e, samples):
    expected = evaluate(e, samples).metrics["w1"]
    assert float(metrics(at)["Wasserstein-1"]) == pytest.approx(expected, rel=0.01)


def test_samples_are_scored_kept_and_apart_from_the_data_pages_file():
    e, x = truth("book")
    at = uploaded(csv("mine", x + 0.5))
    assert float(metrics(at)["Wasserstein-1"]) == pytest.approx(0.5, abs=0.1)
    me = at.session_state["visitor"]
    restored, dropped = storage.decode(*storage.encode(me.state))
    assert restored.work == me.state.work and not dropped and not me.kept("file")
    assert_scored(go(go(at, "data"), "tune"), e, x + 0.5)


def test_columns_are_matched_by_name():
    e, x = truth("moons")
    assert_scored(uploaded(csv("x2,x1", x[:, ::-1]), "moons"), e, x)


def test_the_wrong_dimension_is_named_and_can_be_mended():
    e, x = truth("book")
    at = uploaded(csv("x,y", np.hstack([x[::-1] * 2, x])))
    assert "have two columns, but the data in use has one" in text(at) and not at.metric
    assert_scored(at.multiselect("upload columns.samples").set_value(["y"]).run(), e, x)


def test_three_columns_are_not_guessed_among():
    at = uploaded(csv("a,b,c", np.random.default_rng(0).normal(size=(30, 3))), "moons")
    assert "Choose one or two columns" in text(at) and not at.metric


def test_an_ambiguous_comma_is_asked_about():
    at = uploaded("1,234\n2,345\n1,456\n3,111")
    assert at.radio("upload decimal.samples") and not at.metric
    assert at.radio("upload decimal.samples").set_value(",").run().metric
