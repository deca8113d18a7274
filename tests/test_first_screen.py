"""What a newcomer sees, and the remarks beside the pictures."""

import pytest
from app_helpers import click, metrics, open_page, text


def test_it_names_the_product_and_the_book_and_shows_only_numbers_that_exist():
    at = open_page()
    assert "Denoise Lab" in text(at)
    assert "Understanding Deep Learning" in text(at)
    assert "KL" not in metrics(at) and "–" not in metrics(at).values()


def test_the_ways_in():
    at = click(open_page(query={"view.lesson": "annealing", "view.revealed": "true"}), "2D example")
    assert at.selectbox("data.kind").value == "moons"
    assert "Mode 1" not in text(at)  # the moons are curves
    assert click(at, "Undo new data").selectbox("data.kind").value == "book"
    assert click(at, "First lesson").radio("lesson").value == "book"
    assert "The answer" not in text(at)


def test_share_offers_to_publish_the_run():
    at = open_page()
    at.session_state["share"] = at.session_state["publish"] = True
    assert "Build the page" in [button.label for button in at.run().button]


def test_the_table_has_the_modes_from_left_to_right():
    row = text(open_page()).split("| Truth |")[1].split("|")[:4]
    assert [float(cell.split()[0]) for cell in row] == [0.15, 0.3, 0.35, 0.2]


def test_the_spacing_of_the_levels_is_a_main_control():
    assert open_page("score").selectbox("score.schedule.kind").label == "σ spacing"


@pytest.mark.parametrize(("step", "words"), [("3.9", "is stable"), ("4.5", "is unstable")])
def test_the_step_size_tab_says_whether_the_step_is_stable(step, words):
    # h = step·σ² passes 4(c² + σ²) on the highest level once the step passes about 4.
    assert words in text(
        open_page("score", {"view.score_tab": "steps", "score.langevin.step": step})
    )
