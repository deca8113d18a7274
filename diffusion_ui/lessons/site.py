"""The lessons as a static site: a list, a page for each, and one script that they share."""

from collections.abc import Mapping
from html import escape
from pathlib import Path
from urllib.parse import quote

from diffusion_core.errors import SettingError
from diffusion_core.progress import part_of
from diffusion_ui import player
from diffusion_ui.export.document import document
from diffusion_ui.export.report import OWN_POINTS, settings_listing
from diffusion_ui.lessons import Lesson
from diffusion_ui.publishing.prose import paragraphs, phrase

_PLAYER = "denoise-lab.js"
_SCRIPT = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
_STYLE = f"<style>{Path(__file__).with_suffix('.css').read_text(encoding='utf-8')}</style>"


def page_name(lesson: str) -> str:
    return f"lesson-{lesson}.html"


def file_names(lessons: Mapping[str, Lesson]) -> list[str]:
    return ["index.html", _PLAYER, *map(page_name, lessons)]


def site(lessons: Mapping[str, Lesson]) -> dict[str, str]:
    """The text of each file, by its name."""
    files, cards = {_PLAYER: player.script() + "\n"}, []
    for number, (name, lesson) in enumerate(lessons.items()):
        try:
            with part_of("Computing each lesson", number, len(lessons)):
                body = _question(lesson) + _answer(lesson, _pager(lessons, number))
        except SettingError as error:
            raise ValueError(f"the lesson {name!r} cannot run: {error}") from None
        place = f'<small class="place">Lesson {number + 1} of {len(lessons)}</small>'
        title = lesson.title.replace("$", "")  # a tab shows no formulas
        scripts, nav = f'<script src="{_PLAYER}"></script>', '<a href="index.html">All lessons</a>'
        files[page_name(name)] = document(title, _STYLE + place + body, scripts, nav)
        cards.append(
            f'<li><h2><a href="{quote(page_name(name))}">{phrase(lesson.title)}</a></h2>'
            f"{paragraphs(lesson.quote(lesson.question))}</li>"
        )
    index = f"""{_STYLE}<h1>Lessons on diffusion models</h1>
<p class="quiet">Predict what happens, reveal the answer, and play the experiment behind it.</p>
<ol class="lessons">{"".join(cards)}</ol>"""
    return files | {"index.html": document("Lessons", index, scripts="")}


def _question(lesson: Lesson) -> str:
    choices = "".join(
        f'<label><input type="radio" name="guess" value="{number}"><span>{phrase(choice)}</span>'
        "</label>"
        for number, choice in enumerate(lesson.choices, 1)
    )
    return f"""<h1>{phrase(lesson.title)}</h1>{paragraphs(lesson.quote(lesson.question))}
<form id="predict" data-answer="{lesson.answer}" autocomplete="off">
<fieldset><legend>Your prediction</legend>{choices}</fieldset><button>Reveal</button></form>
<div id="opening">{player.embed(lesson.opening_figure(), "The lesson's data")}</div>"""


def _answer(lesson: Lesson, pager: str) -> str:
    """It waits in a template, so that nothing is drawn or found before Reveal."""
    parts = [
        f'<p class="notice">The result does not bear out the claim {escape(claim)}.</p>'
        for claim in lesson.claims
        if not lesson.holds(claim)
    ]
    for part in lesson.parts:
        description = f"The lesson's {part.figure} figure"
        chart = player.embed(lesson.figure(part), description) if part.figure else ""
        parts.append(f"<section>{chart}{paragraphs(lesson.quote(part.text))}</section>")
    settings = escape(settings_listing(lesson.runs[lesson.link.run]))
    return f"""<template id="answer">
<p id="verdict" class="notice" tabindex="-1"><b></b>
The answer: {phrase(lesson.choices[lesson.answer - 1])}</p>{"".join(parts)}
<p class="quiet">{OWN_POINTS * lesson.has_own_points}</p>
<details><summary>This lesson's settings</summary><pre>{settings}</pre></details>
</template>{pager}<script>{_SCRIPT}</script>"""


def _pager(lessons: Mapping[str, Lesson], number: int) -> str:
    links = "".join(
        f'<a rel="{rel}" href="{quote(page_name(name))}"><small>{word}</small>'
        f"{phrase(lesson.title)}</a>"
        for place, (name, lesson) in enumerate(lessons.items())
        for step, rel, word in ((-1, "prev", "Previous"), (1, "next", "Next"))
        if place == number + step
    )
    return f'<nav class="pager">{links}</nav>'
