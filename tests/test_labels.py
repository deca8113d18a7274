"""Classes in presets, mixtures, points and files, and their way through links and storage."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from diffusion_core import Experiment, read_points, run
from diffusion_core.data.dataset import training_classes, training_set
from diffusion_core.presets import PRESETS
from diffusion_ui.export.experiments import experiment_json, read_experiment, script
from diffusion_ui.export.report import settings_listing
from diffusion_ui.figures.views import data_picture
from diffusion_ui.state import address, links, storage
from diffusion_ui.state.value import State
from diffusion_ui.tabs.draw import stroke_mixture


def with_data(**data):
    return Experiment.from_dict({"data": data})


def two_clouds(count=3000):
    rng = np.random.default_rng(0)
    right = rng.random(count) < 0.25
    points = rng.normal(size=(count, 2)) + np.outer(right, [10, 0])
    return with_data(points=points, labels=np.where(right, "secret right", "secret left"))


@pytest.mark.parametrize("name", PRESETS)
def test_training_rows_of_a_class_have_its_mean(name):
    data = with_data(kind=name).dataset
    x, classes = training_set(data, 20_000, 1), training_classes(data, 20_000, 1)
    assert data.classes
    for place, label in enumerate(data.classes):
        own, truth = x[classes == place], data.of_class(label).truth
        assert (abs(own.mean(0) - truth.mean) < 4.5 * np.sqrt(truth.variance / len(own))).all()


def test_points_are_estimated_class_by_class():
    data = two_clouds().dataset
    right = data.of_class("secret right")
    assert data.to_units(right.truth.mean[None])[0] == pytest.approx([10, 0], abs=0.15)
    assert data.truth.weights[data.truth.labels == "secret right"].sum() == pytest.approx(0.25, 0.1)
    assert data.to_units(right.held_out)[:, 0].min() > 5 < data.to_units(right.pool)[:, 0].min()
    assert (len(data.pool), len(data.held_out)) == (2400, 600)


@pytest.mark.parametrize("place", range(10))
def test_a_class_of_one_point_is_trained_on(place):
    labels = ["many"] * 10
    labels[place] = "one"
    e = with_data(points=np.arange(10.0), labels=labels)
    one = e.dataset.of_class("one")
    assert one.held_out is None
    assert one.to_units(one.truth.means).item() == pytest.approx(place, abs=1e-4)
    assert "in: one." in e.dataset.notes(e.columns)[-1]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"means": [0, 1], "labels": ["a"]}, "each of the 2 means"),
        ({"means": [0, 1], "labels": "ab"}, "a list"),
        ({"means": [0, 1], "labels": ["a", None]}, "whole numbers"),
        ({"means": [0, 1], "labels": {"names": ["a"], "codes": [0, 10**12]}}, "places"),
        ({"points": [0, 1], "labels": [1, 2]}, "class of its own"),
        ({"points": np.arange(99), "labels": np.arange(99)}, "50 classes"),
    ],
)
def test_bad_labels_are_named(data, message):
    with pytest.raises(ValueError, match=message):
        with_data(**data)


TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1, max_size=8)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(TEXT | st.sampled_from(["auto", "all", 'a,"b"\r\n', " "]), min_size=1, max_size=3))
def test_any_text_survives_a_link(labels):
    e = with_data(means=list(range(len(labels))), labels=labels)
    values, notes = address.from_query(address.to_query(State().adopt(e).values))
    assert (links.build(values, "diffusion")[0].data.labels.tolist(), notes) == (labels, [])


@pytest.mark.parametrize("count", [50, 3000])
def test_labels_of_points_are_kept_but_private(count):
    e, mixture = two_clouds(count), with_data(means=[0, 1], labels=["a", "b"])
    for state in (State().adopt(mixture).adopt_data(e), State().adopt(e).pin(e)):
        assert "secret" not in str(address.to_query(state.values)) + settings_listing(e)
        back, lost = storage.decode(*storage.encode(state))
        assert not lost
        for scope in ("diffusion", *state.pins):
            assert links.build(back.values, scope)[0].data == e.data
    state = State().adopt(mixture).adopt_data(e).put({"data.kind": "mixture"})
    assert links.build(state.values, "diffusion")[0].data == mixture.data
    assert read_experiment(experiment_json(e).encode()) == e
    exec(script(e).partition("result =")[0], names := {})
    assert Experiment.from_dict(names["settings"]) == e


def test_labelled_points_run():
    e = two_clouds(500).replace({"model.kind": "exact", "sampler.n_samples": 1000})
    assert (run(e).samples[:, 0] > 5).mean() == pytest.approx(0.25, abs=0.07)


def test_a_label_column_is_the_class_or_selects_rows(tmp_path):
    path = tmp_path / "shapes.csv"
    path.write_text(
        "shape,x,y,group\ndino,1.5,2.1,1\nstar,3.5,1.2,2.0\n,2.5,3.3,1\ndino,2.2,1.4,2\n", "utf-8"
    )
    assert read_points(path, ["x"], where={"Shape": "dino"}).ravel().tolist() == [1.5, 2.2]
    points, labels = read_points(path, labels="group")
    assert (points.shape, labels) == ((4, 2), ["1", "2", "1", "2"])
    assert read_points(path, where={"group": 2}, labels="shape")[1] == ["star", "dino"]
    with pytest.warns(UserWarning, match="row 4, without a label"):
        assert read_points(path, ["x"], labels="shape")[1] == ["dino", "star", "dino"]
    with pytest.raises(ValueError, match="No row has 'cat'"):
        read_points(path, where={"shape": "cat"})
    with pytest.raises(ValueError, match="No label column 'x'"):
        read_points(path, labels="x")


def test_strokes_give_their_class_to_their_components():
    strokes = [[[0.1, 0.1], [0.1, 0.9]], [[0.9, 0.1], [0.9, 0.5]]]
    data = with_data(**stroke_mixture(strokes, ["B", "A"])).dataset
    assert data.of_class("B").truth.means[:, 0].max() < 0 < data.of_class("A").truth.mean[0]
    assert not with_data(**stroke_mixture(strokes, ["A", "A"])).dataset.classes


@pytest.mark.parametrize("means", [[0, 1], [(0, 0), (1, 1)]])
def test_a_legend_shows_labels_as_text(means):
    figure = json.dumps(data_picture(with_data(means=means, labels=["<b>a</b>", "b"])))
    assert "&lt;b&gt;a" in figure
    assert "<b>a" not in figure


def test_each_class_is_shaded_in_a_place_of_its_own():
    images = data_picture(with_data(kind="smiley"))["layout"]["images"]
    assert len({image["x"] for image in images}) == 3


def test_a_chosen_class_enters_a_link_unless_it_is_of_points():
    guided = {"guidance.kind": "class", "guidance.label": "secret left"}
    e = two_clouds(50).replace(guided)
    state = State().adopt(e).pin(e)
    for values in (state.values, state.put({"data.kind": "ring"}).values):
        assert "secret" not in str(address.to_query(values))
    mixture = with_data(means=[0, 1], labels=["secret left", "b"]).replace(guided)
    values, _ = address.from_query(address.to_query(State().adopt(mixture).values))
    assert links.build(values, "diffusion", guided=True)[0] == mixture


def test_a_result_prints_when_an_observation_rules_out_a_class():
    points = np.random.default_rng(0).normal(np.repeat([0, 30], 300))
    data = {"points": points, "labels": ["near"] * 300 + ["far"] * 300}
    seen = {"kind": "observation", "value": [0], "noise": 0.2}
    e = Experiment.from_dict({"data": data, "guidance": seen, "sampler": {"n_samples": 100}})
    assert e.dataset.classes == ("near",)
    assert "w1" in repr(run(e))
