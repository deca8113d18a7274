"""The visitor's state: reversible controls, Undo, pins and links."""

from unittest.mock import patch

import pytest
from app_helpers import click, go, metrics, open_page, text
from helpers import experiment
from hypothesis import given, settings
from hypothesis import strategies as some

from diffusion_core import BOOK_SETTINGS, Experiment, clear_caches
from diffusion_core.settings.catalog import spec_of
from diffusion_ui.controls import experiment as controls
from diffusion_ui.controls.widgets import ladder
from diffusion_ui.state import address, links
from diffusion_ui.state.value import State
from diffusion_ui.state.visitor import Visitor

BOOK = Experiment.from_dict(BOOK_SETTINGS)
PAGES = [
    {"scope": "diffusion", "sampler": "ddpm"},
    {"scope": "score", "sampler": "langevin"},
    *({"scope": scope} for scope in ("diffusion", "score", "flow")),
    *({"scope": scope, "sampler": "ddim", "model": "exact"} for scope in ("diffusion", "flow")),
]
STARTS = [
    State(),
    State().adopt(BOOK),
    State().adopt(Experiment.from_dict({"data": {"n_train": 20}}), spelled_out=True),
    State({"data.kind": "ring", "diffusion.model.kind": "table"}),
]


def page(options):
    return controls.ExperimentControls(**options, quiet=True)


def some_move(draw):
    """A page, one of its controls, the value shown and another that the control offers."""
    options = draw(some.sampled_from(PAGES))
    shown = page(options)
    keys = [key for key in shown._in_effect if key not in shown.drawn]
    keys += ["sampler.sigma_t"] * ("sampler.sigma_rule" in keys)
    key = draw(some.sampled_from(keys))
    spec, old = spec_of(key), controls._shown(shown.experiment, key)
    choices = controls.SECTIONS[key[:-5]][1] if key.endswith(".kind") else spec.choices
    if choices:
        values = [choice for choice in choices if shown._offers(key, choice)]
    elif isinstance(old, bool | tuple):
        values = [not old] if isinstance(old, bool) else [(5.0, 0.5)]
    else:
        values = ladder(spec.low, spec.high, isinstance(old, int))
    return options, key, old, draw(some.sampled_from(values))


@settings(max_examples=300, deadline=None, derandomize=True)
@given(some.sampled_from(STARTS), some.integers(0, 5), some.data())
def test_a_change_and_its_reverse_restore_every_page(start, earlier_moves, data):
    me = Visitor(start, [])
    with patch.object(controls, "visitor", lambda: me):
        for _ in range(earlier_moves):
            options, key, old, new = some_move(data.draw)
            if new != old:
                page(options)._move(key, new)
        before = [page(options).experiment for options in PAGES]
        options, key, old, new = some_move(data.draw)
        for value in (new, old):
            if controls._shown(page(options).experiment, key) != value:
                page(options)._move(key, value)
        assert [page(options).experiment for options in PAGES] == before


def test_undo_takes_back_its_step_and_keeps_later_work():
    me = Visitor(start := State({"diffusion.schedule.T": 7, "data.kind": "ring"}), [])
    me.adopt(BOOK, "Book's settings")
    me.change(me.state.reset(), "Reset")
    me.set("score.schedule.T", 5)
    me.undo()
    assert links.build(me.values, "diffusion")[0] == BOOK
    me.undo()
    assert me.state == start.put({"score.schedule.T": 5})


def test_adopted_training_points_stay_with_their_data():
    state = State().adopt(Experiment.from_dict({"data": {"n_train": 20}}))
    for kind, count in (("book", 20), ("ring", 100_000)):
        query = address.to_query(state.put({"data.kind": kind}).values)
        assert links.build(address.from_query(query)[0], "diffusion")[0].data.n_train == count


def test_a_pin_is_whole_and_its_points_stay_out_of_links():
    own = Experiment.from_dict({"data": {"points": [n**0.5 for n in range(60)]}, "seed": 3})
    state = State().pin(BOOK, own).put({"data.kind": "ring", "data.n_train": 9, "seed": 8})
    assert [links.build(state.values, pin)[0] for pin in state.pins] == [BOOK, own]
    values, notes = address.from_query(address.to_query(state.values))
    assert State(values).pins == ["pin1"] and "never enter a link" in notes[0]
    assert links.build(values, "pin1") == (BOOK, [])


def test_a_format_1_link_gives_its_pins_the_data_that_they_shared():
    query = {"format": "1", "data.kind": "comb", "data.n_train": "50", "seed": "2"}
    query |= {"pin1.sampler": "heun", "pin1.schedule.kind": "cosine", "view.typed": "true"}
    values, notes = address.from_query(query)
    e, _ = links.build(values, "pin1")
    assert (e.data.kind, e.data.n_train, e.seed, e.sampler.kind) == ("comb", 50, 2, "heun")
    assert not notes


@pytest.mark.parametrize(
    ("tab", "buttons"),
    [("compare", ["Pin this run"]), ("sweep", ["Run sweep", "Apply the lowest"])],
)
def test_an_untrained_network_keeps_its_settings(tab, buttons):
    clear_caches()
    query = {"view.tune_tab": tab, "view.sweep_points": "2", "diffusion.model.width": "17"}
    at = open_page("tune", query | {"diffusion.model.kind": "exact"})
    at.get_by_key("diffusion.model.kind").set_value("network").run()
    for label in buttons:
        click(at, label)
    e, _ = links.build(at.session_state["visitor"].values, "diffusion")
    assert (e.model.kind, e.model.width) == ("network", 17)
    assert "No network trained yet" in text(at)


def test_a_sweep_claims_only_what_it_applied():
    at = open_page("tune", {"view.tune_tab": "sweep", "view.sweep_points": "2"})
    go(click(at, "Run sweep"), "ddpm").select_slider("diffusion.schedule.beta").set_value(
        0.02
    ).run()
    assert "Click a point" in text(go(at, "tune")) and "Applied" not in text(at)


def test_auto_tune_repairs_a_diverging_step():
    query = {"view.process": "score", "score.langevin.step": "20", "score.model.kind": "exact"}
    at = open_page("tune", query | {"score.langevin.steps_per_level": "8", "score.schedule.T": "5"})
    assert "“Step size”" in at.error[0].value
    assert not click(at, "Auto-tune").error
    assert not click(at, "Apply").error and not at.warning and metrics(at)


@pytest.mark.parametrize("typed", ["abc", "0,02", "nan", "5"])
def test_a_bad_typed_value_is_refused_by_its_label(typed):
    field = "typed diffusion.schedule.beta"
    at = open_page().text_input(field).set_value(typed).run()
    assert "“β” must be a number from 1e-06 to 0.999" in text(at)
    assert at.text_input(field).value == "0.01511"


def test_a_class_can_be_chosen_before_any_is_stored():
    at = open_page("guidance", {"data.kind": "grid"})
    at.selectbox("diffusion.guidance.label").set_value("column 4").run()
    assert not at.exception and at.get_by_key("diffusion.guidance.label").value == "column 4"


def test_a_link_without_data_shows_the_book_whatever_the_tab_keeps():
    kept = State().adopt_data(experiment({"kind": "points", "points": [1.0, 2.0, 4.0, 8.0]})).work
    assert links.build(State({"view.projector": True}, kept).values, "diffusion")[0] == experiment()


@pytest.mark.parametrize("means", ["1:2,3:4", "[[1,2],[3,4]]", "[ [1, 2], [3, 4] ]", "[1,2],[3,4]"])
def test_rows_in_a_link_stay_rows(means):
    assert address.from_query({"data.means": means}) == ({"data.means": ((1, 2), (3, 4))}, [])
