"""What a browser keeps comes back whole, and only through the usual checks."""

import json

import numpy as np
import pytest
from app_helpers import assert_sound, open_page, text

from diffusion_core import Experiment
from diffusion_ui.state.storage import decode, encode
from diffusion_ui.state.value import State
from diffusion_ui.state.work import File, Upload


def with_points(count):
    points = np.random.default_rng(0).normal(size=(count, 2))
    e = Experiment.from_dict({"data": {"kind": "points", "points": points}})
    return State().adopt(e).pin(e)


def test_a_state_comes_back_whole(book):
    work = {
        "work.file": File.of("a.csv", b"1\n2"),
        "work.upload": Upload("a", drop=(3,), columns=("x",)),
        "work.mixture": book,
        "work.trained.flow": {"model.kind": "network", "seed": 3},
    }
    state = with_points(50).adopt(book).put(work).moved("seed", 4, lambda _: 2)
    back, lost = decode(*encode(state))
    assert (back, lost) == (state, [])
    assert back.work["work.mixture"].given == book.given
    assert back.work["work.file"].content == b"1\n2"


def test_points_travel_once_and_beside_the_text():
    text, files = encode(with_points(100_000))
    assert len(text) < 3000 and [len(file) for file in files.values()] == [1_600_000]


@pytest.mark.parametrize(
    ("key", "entry"),
    [
        ("diffusion.schedule.beta", "5"),
        ("diffusion.schedule.beta", "{"),
        ("nonsense", "1"),
        ("work.nonsense", "1"),
        ("work.strokes", "[[[0, NaN]]]"),
        ("work.rows 1D", "[[1, 2]]"),
        ("work.file", '{"$file": "absent", "name": "a"}'),
        ("work.mixture", '{"$experiment": {"seed": -1}}'),
        ("work.origin.seed", '{"shown": 0, "stored": {"seed": -1}}'),
        ("data.points", '{"$points": "nan", "dim": 1}'),
    ],
)
def test_a_damaged_entry_is_named_and_costs_no_other(key, entry):
    files = {"nan": np.array([1, np.nan]).tobytes()}
    state, lost = decode(json.dumps({"seed": "3", key: entry}), files)
    assert (state, lost) == (State({"seed": 3}), [key.removeprefix("work.")])


def test_settings_for_lost_points_go_with_them():
    state, lost = decode(encode(with_points(50))[0], {})
    assert "data.points" in lost and "data.kind" not in state.settings and not state.pins


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([(1, 0, 1, "a"), (1, 2, -1, "b")], "Row 2: “std” must be from 0.001 to 1000, not -1"),
        ([(1, 0, 1, None), (1, None, 1, None)], "weight of 0: row 2"),
        ([], "from 1 to 400 complete rows"),
    ],
)
def test_the_mixture_editor_names_the_row(rows, message):
    at = open_page("data", {"view.data_tab": "mixture"})
    at.session_state["visitor"].keep("rows 1D", rows)
    assert message in text(at.run())
    assert_sound(at)
