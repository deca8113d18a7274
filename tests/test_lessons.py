import re

import pytest
from app_helpers import ROOT, assert_sound, click, figures, open_page, text

from diffusion_ui.lessons import all_lessons
from diffusion_ui.state import links

LESSONS, PROBLEMS = all_lessons()


def test_eight_lessons_load():
    assert (len(LESSONS), PROBLEMS) == (8, [])


@pytest.mark.parametrize("name", LESSONS)
def test_claims_hold(name):
    lesson = LESSONS[name]
    assert lesson.claims
    for claim in lesson.claims:
        assert lesson.holds(claim), claim
    assert not lesson.holds(
        lesson.claims[0].translate(str.maketrans("<>", "><")).replace("~", "> 2 *")
    )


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
    assert links.build(at.session_state["visitor"].values, linked.process)[0] == linked


def test_a_teacher_adds_a_lesson_as_the_doc_says(tmp_path, monkeypatch):
    example = re.search(
        r"```toml\n(.*?)```", (ROOT / "docs" / "teaching.md").read_text(encoding="utf-8"), re.S
    )[1]
    (tmp_path / "mine.toml").write_text(example, encoding="utf-8")
    (tmp_path / "faulty.toml").write_text(example.replace(".tv", ".tvv"), encoding="utf-8")
    monkeypatch.setenv("DENOISE_LAB_LESSONS", str(tmp_path))
    at = open_page("lessons", {"view.lesson": "mine", "view.revealed": "true"})
    assert "faulty.toml" in text(at) and "'tvv' is not one of" in text(at)
    assert figures(at)
    mine = all_lessons()[0]["mine"]
    assert all(map(mine.holds, mine.claims))
