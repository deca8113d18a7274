"""Digits, a user's pictures, and mixtures with long means, as data."""

import io
import zipfile

import numpy as np
import pytest
from app_helpers import click, open_page, text

from diffusion_core import Experiment
from diffusion_core.data.dataset import training_set
from diffusion_core.data.digits import digits
from diffusion_core.data.pictures import read_pictures
from diffusion_ui.export import experiment_json, read_experiment
from diffusion_ui.export.experiments import too_large_to_save
from diffusion_ui.state import address, links, storage
from diffusion_ui.state.value import State
from diffusion_ui.state.work import File

RNG = np.random.default_rng(0)
SIDES = RNG.integers(0, 2, 400)
BARS = RNG.integers(0, 20, (400, 6, 5)) + 200 * (np.arange(5) == 4 * SIDES[:, None, None])
NAMES = np.array(["secret left", "secret right"])[SIDES]
LONG = {"means": RNG.normal(size=(3, 700)), "labels": ["a", "b", "a"]}


def of(**data):
    return Experiment.from_dict({"data": data})


def npz(**arrays):
    np.savez_compressed(file := io.BytesIO(), **arrays)
    return file.getvalue()


def test_digits_are_a_valid_mixture_with_ten_distinct_classes():
    e, mixture = of(kind="digits"), digits()
    assert (e.dataset.shape, e.dataset.classes) == ((16, 16), tuple("0123456789"))
    assert np.allclose(mixture.axes @ mixture.axes.mT, np.eye(8))
    x = mixture.sample(500, np.random.default_rng(1))
    nearest = ((x[:, None] - mixture.means) ** 2).sum(2).argmin(1)
    drawn = mixture.components(500, np.random.default_rng(1))
    assert (mixture.labels[nearest] == mixture.labels[drawn]).mean() > 0.98


@pytest.mark.parametrize("x", [BARS, BARS / 7 - 1000, BARS[:, None] * 1e-9, BARS[..., None] > 99])
def test_the_estimate_has_each_class_in_the_pictures_own_range(x):
    data, flat = of(pictures=x, labels=NAMES).dataset, x.reshape(400, -1).astype(float)
    assert (data.shape, len(data.pool), len(data.held_out)) == ((6, 5), 320, 80)
    for side, name in enumerate(data.classes):
        mean = data.to_units(data.of_class(name).truth.mean)
        assert mean == pytest.approx(flat[side == SIDES].mean(0), abs=0.01 * np.ptp(flat))


def test_held_out_pictures_are_never_trained_on_and_a_wild_pixel_sets_no_scale():
    x = BARS.astype(float)
    x[0, 0, 0] = 1e9
    data = of(pictures=x).dataset
    assert not set(map(bytes, data.held_out)) & set(map(bytes, training_set(data, 999, 0)))
    assert (data.scale[0], data.moved) == (pytest.approx(110, abs=1), 1)


def test_pictures_in_other_working_units_keep_their_law():
    e = of(pictures=BARS)
    plain = e.dataset.in_units(np.zeros(30), np.ones(30))
    assert plain.truth.log_density(plain.pool) == pytest.approx(e.truth.log_density(plain.pool))


@pytest.mark.parametrize("count", [2, 3, 90])
def test_a_few_pictures_give_an_estimate(count):
    assert np.isfinite(of(pictures=BARS[:count, :2, :2]).truth.sample(5)).all()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"pictures": np.zeros((9, 32, 32, 3))}, r"greyscale.*axis=3"),
        ({"pictures": np.zeros((9, 3, 8, 8))}, r"greyscale.*axis=1"),
        ({"pictures": np.zeros((9, 64, 64))}, r"::2"),
        ({"pictures": np.zeros((60_001, 2, 2))}, "not 60,001"),
        ({"pictures": np.zeros((9, 784))}, "reshape"),
        ({"pictures": np.ones((9, 4, 4))}, "must vary"),
        ({"pictures": np.where(np.arange(400)[:, None, None] == 2, np.nan, BARS)}, "picture 3 "),
        ({"pictures": BARS, "labels": [1, 2]}, "each of the 400 pictures"),
        ({"means": np.zeros((2, 4097))}, "at most 4,096"),
        ({"means": [[0, 0, 0], [0, np.nan, 0]]}, "nan in place 2"),
        ({"means": [[0, 0, 0], [0, 0]]}, "as many numbers"),
        ({"means": [[0, 0, 0]], "stds": [[1, 1]]}, "3 each"),
    ],
)
def test_bad_data_is_refused_with_its_cause(data, message):
    with pytest.raises(ValueError, match=message):
        of(**data)


def test_a_file_is_judged_by_its_headers_and_never_unpickled():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive, archive.open("x.npy", "w") as entry:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**9, 32, 32)}
        np.lib.format.write_array_header_1_0(entry, header)
    for content, message in [
        (file.getvalue(), "not 1,000,000,000"),
        (npz(x=BARS.astype(object)), "real numbers"),
        (npz(x=BARS, y=NAMES.astype(object)), "astype"),
        (npz(train=BARS, test=BARS), "holds train"),
        (npz(x=BARS)[:-40], "whole .npy"),
    ]:
        with pytest.raises(ValueError, match=message):
            read_pictures(content)


@pytest.mark.parametrize(
    ("data", "note"),
    [
        ({"pictures": BARS, "labels": NAMES}, "uploaded pictures"),
        ({"pictures": np.asfortranarray(BARS / 3)}, "uploaded pictures"),
        (LONG, "too long for a link"),
    ],
)
def test_large_data_is_saved_and_stored_but_stays_out_of_links(data, note):
    e = of(**data)
    assert read_experiment(experiment_json(e).encode()) == e and not too_large_to_save(e)
    state = State().adopt(e, spelled_out=True).pin(e).put({"work.mixture": e})
    stored, files = storage.encode(state)
    back, lost = storage.decode(stored, files)
    assert not lost and back.values == state.values and len(stored) < 30_000
    assert links.build(back.values, "diffusion")[0].dataset.key == e.dataset.key
    assert "data.kind" not in storage.decode(stored, {})[0].values
    query = address.to_query(state.values | {"diffusion.guidance.label": NAMES[0]})
    assert len(str(query)) < 2000 and "secret" not in str(query) and address.left_out(state.values)
    values, notes = address.from_query(query)
    assert "data.kind" not in values and len(notes) == 1 and note in notes[0]


def test_a_chosen_digit_and_short_means_enter_a_link():
    values = {"data.kind": "digits", "diffusion.guidance.label": "7"}
    values |= {"data.means": of(means=np.eye(3)).data.means}
    assert address.from_query(address.to_query(values)) == (values, [])


def test_pictures_that_no_experiment_file_holds_say_so():
    x = np.zeros((12_500, 32, 32), np.float32)
    x[::2] = 0.5
    assert "holds 12,196" in too_large_to_save(of(pictures=x))


def test_uploaded_pictures_are_previewed_and_used():
    at = open_page("data", {"view.data_tab": "upload"})
    me = at.session_state["visitor"]
    me.state = me.state.put({"work.file": File.of("bars.npz", npz(x=BARS, y=NAMES))})
    assert "400 pictures of 6 × 5, from 0 to 219, in 2 classes" in text(at.run())
    assert click(at, "Use these pictures").selectbox("data.kind").value == "pictures"
    me.state = me.state.put({"view.data_tab": "mixture"})
    assert "has 30 dimensions" in text(at.run()) and not at.exception
