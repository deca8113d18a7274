import re

import pytest
from app_helpers import ROOT, assert_sound, click, figures, open_page, text

from diffusion_ui.lessons import all_lessons
from diffusion_ui.state import links

LESSONS, PROBLEMS = all_lessons()


def test_every_lesson_loads_in_the_order_that_the_doc_lists():
    doc = (ROOT / "docs" / "teaching.md").read_text(encoding="utf-8")
    listed = re.findall(r"^\| `(.+?)` \|", doc.partition("## Adding")[0], re.M)
    assert (list(LESSONS), PROBLEMS) == (listed, [])


def test_lessons_sort_by_their_number(add_lesson):
    for name in ("a", "10-b", "2-c"):
        add_lesson(name)
    assert list(all_lessons()[0])[-3:] == ["c", "b", "a"]


@pytest.mark.parametrize("name", LESSONS)
def test_claims_hold(name):
    lesson = LESSONS[name]
    assert lesson.claims
    for claim in lesson.claims:
        assert lesson.holds(claim), claim
    assert not lesson.holds(
        lesson.claims[0].translate(str.maketrans("<>", "><")).replace("~", "> 2 *")
    )


def test_only_a_right_prediction_is_green_and_the_next_lesson_asks_again():
    (name, lesson), (_, following) = list(LESSONS.items())[1:3]
    at = open_page("lessons", {"view.lesson": name})
    at.radio(f"guess {name}").set_value(lesson.choices[lesson.answer - 2]).run()
    assert "Not quite" in click(at, "Reveal").warning[0].value and not at.success
    assert click(at, "Next lesson").title[0].value == following.title
    assert "The answer" not in text(at)


@pytest.mark.parametrize("name", LESSONS)
def test_predict_reveal_and_open(name):
    lesson, at = LESSONS[name], open_page("lessons", {"view.lesson": name})
    assert "The answer" not in text(at)
    at.radio(f"guess {name}").set_value(lesson.choices[lesson.answer - 1]).run()
    assert "You predicted it" in text(click(at, "Reveal"))
    assert not re.search(r"\{\w+\.\w+", text(at))
    assert_sound(at)
    click(at, "Open these settings in the full page")
    assert at.title[0].value != lesson.title and figures(at)
    linked = lesson.runs[lesson.link.run]
    values = at.session_state["visitor"].values
    assert links.build(values, linked.process, guided=True)[0] == linked


@pytest.fixture
def add_lesson(tmp_path, monkeypatch):
    """Saves the doc's example as a teacher's file, with one piece of text replaced."""
    doc = (ROOT / "docs" / "teaching.md").read_text(encoding="utf-8")
    example = re.search(r"```toml\n(.*?)```", doc, re.S)[1]
    monkeypatch.setenv("DENOISE_LAB_LESSONS", str(tmp_path))
    return lambda name, old="", new="": (tmp_path / f"{name}.toml").write_text(
        example.replace(old, new), encoding="utf-8"
    )


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("9-book", "", "", "already a lesson called 'book'"),
        ("mine", "{few.tv:.2f}", "{few.tv:2f}", "{few.tv:2f} must be like"),
        ("mine", "{few.tv:.2f}", "{ few.TV }", "{ few.TV } must be like"),
        ("mine", "{few.tv:.2f}", "{few steps.tv}", "{few steps.tv} must be like"),
        ("mine", "{few.tv:.2f}", "{few-steps.tv}", "'few-steps' is not one of"),
        ("mine", "[[parts]]", "[[part]]", "it has no [[parts]]. Add at least one"),
        ("mine", "text =", "words =", "it has no parts.1.text"),
        ("mine", "It hardly changes.", "{few.tv}", "in the question or a part"),
        ("mine", '"tune"', '"ddpm"', "the ddpm page cannot show 'few'"),
        ("mine", '"tune"', '"score"', "the score page cannot show 'few'"),
        ("mine", '"tune"', '"tune", view = { process = "flow" }', "must be diffusion"),
    ],
)
def test_a_faulty_lesson_is_named_and_replaces_none(add_lesson, name, old, new, message):
    add_lesson(name, old, new)
    lessons, [problem] = all_lessons()
    assert problem.startswith(f"{name}.toml") and message in problem
    assert lessons == LESSONS


def test_a_run_may_have_a_hyphen_in_its_name(add_lesson):
    add_lesson("mine", "few", "few-steps")
    mine = all_lessons()[0]["mine"]
    assert f"is {mine.fact('few-steps', 'tv'):.2f}," in mine.quote(mine.parts[0].text)
    assert mine.holds(mine.claims[0])


def test_the_samplers_page_races_the_linked_run(add_lesson):
    add_lesson("mine", '"tune"', '"samplers"')
    at = open_page("lessons", {"view.lesson": "mine", "view.revealed": "true"})
    assert "| DDIM | 5 |" in text(click(at, "Open these settings in the full page"))


def test_a_teacher_adds_a_lesson_as_the_doc_says(add_lesson):
    add_lesson("mine")
    add_lesson("faulty", ".tv", ".tvv")
    at = open_page("lessons", {"view.lesson": "mine", "view.revealed": "true"})
    assert "faulty.toml" in text(at) and "'tvv' is not one of" in text(at)
    assert figures(at)
    mine = all_lessons()[0]["mine"]
    assert all(map(mine.holds, mine.claims))


@pytest.mark.parametrize("pins", [1, 4])
def test_opening_a_lesson_deletes_no_pins_and_can_be_undone(book, pins):
    at = open_page("lessons", {"view.lesson": "one-model", "view.revealed": "true"})
    me = at.session_state["visitor"]
    mine = [book.replace({"seed": seed}) for seed in range(pins)]
    me.state = before = me.state.pin(*mine)
    click(at, "Open these settings in the full page")
    pinned = [links.build(me.values, pin)[0] for pin in me.state.pins]
    assert pinned[:pins] == mine and len(pinned) == min(pins + 2, 4)
    assert ("is not pinned" in text(at)) == (pins == 4)
    click(at, "Undo the lesson's settings")
    assert me.state.settings == before.settings


def test_a_lessons_training_points_reach_no_other_data():
    at = open_page("lessons", {"view.lesson": "memorising", "view.revealed": "true"})
    click(at, "Open these settings in the full page").selectbox("data.kind").set_value("pair").run()
    e, _ = links.build(at.session_state["visitor"].values, "diffusion")
    assert (e.data.kind, e.data.n_train) == ("pair", 100_000)
