"""Lessons are TOML files of text and experiments. docs/teaching.md gives the format."""

import html
import math
import os
import re
import tomllib
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from diffusion_core.experiment import Experiment
from diffusion_core.numerics.lazy import cached_property
from diffusion_ui.figures.style import Figure
from diffusion_ui.figures.views import data_picture
from diffusion_ui.lessons.vocabulary import FACTS, FIGURES, Where
from diffusion_ui.state import links
from diffusion_ui.state.view import View

_FACT = r"([\w-]+)\.([a-z]\w*)"
_QUOTE = re.compile(rf"\{{{_FACT}(?::(,?\.\d[efg%]))?\}}")
_SIDE = rf"(?:([\d.]+) \* )?(?:{_FACT}|([\d.]+))"
_CLAIM = re.compile(rf"{_SIDE} ([<>~]) {_SIDE}")
_ONLY = dict.fromkeys(("ddpm", "forward", "training"), ("diffusion", "ddpm")) | {
    "score": ("score", "langevin")
}  # pages that show one process and sampler
_MISSING = {
    "parts": "[[parts]]. Add at least one, with the text that explains the answer",
    "runs": "[runs]. Add that table, with a line such as `mine = {}` for each run",
}


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, ignored_types=(cached_property,))


class Part(_Strict):
    text: str
    figure: str | None = None
    runs: list[str] = []


class Link(_Strict):
    page: Literal["ddpm", "forward", "training", "score", "flow", "samplers", "guidance", "tune"]
    run: str
    pins: list[str] = Field([], max_length=len(links.PINS))  # runs to compare on the Tune page
    view: dict[str, Any] = {}


class Lesson(_Strict):
    title: str
    question: str
    choices: list[str] = Field(min_length=2)
    answer: int = Field(ge=1)  # counted from 1
    claims: list[str] = []
    where: Where = Where()
    base: dict[str, Any] = {}  # an experiment
    changes: dict[str, dict[str, Any]] = Field(alias="runs", min_length=1)  # to it, for each run
    parts: list[Part]
    link: Link

    @cached_property
    def runs(self) -> dict[str, Experiment]:
        base = Experiment.from_dict(self.base)
        return {name: base.replace(_dotted(changes)) for name, changes in self.changes.items()}

    @property
    def has_own_points(self) -> bool:
        return any(e.data.private for e in self.runs.values())

    @model_validator(mode="after")
    def _check_names(self) -> "Lesson":
        if self.answer > len(self.choices):
            raise ValueError(f"answer must be from 1 to {len(self.choices)}")
        for claim in self.claims:
            if not _CLAIM.fullmatch(claim):
                raise ValueError(f"the claim {claim!r} must be like 'a.tv > 2 * b.tv'")
        text = "\n".join([self.question, *(part.text for part in self.parts)])
        left = "\n".join([self.title, *self.choices, _QUOTE.sub("", text)])
        names = "|".join(map(re.escape, self.changes))
        if raw := re.search(
            rf"\{{\s*(({names})\.[^{{}}\n]*|[\w -]+\.({'|'.join(FACTS)})\b.*?)\}}", left
        ):
            raise ValueError(f"{raw[0]} must be like {{run.tv:.2f}}, in the question or a part")
        quoted = [match[:2] for match in _QUOTE.findall(text)]
        quoted += [match for claim in self.claims for match in re.findall(_FACT, claim)]
        runs = [
            self.link.run,
            *(run for run, _ in quoted),
            *(r for p in self.parts for r in p.runs),
        ]
        runs += self.link.pins
        figures = [part.figure for part in self.parts if part.figure]
        facts = [fact for _, fact in quoted]
        for used, known in ((runs, self.runs), (figures, FIGURES), (facts, FACTS)):
            if unknown := [name for name in used if name not in known]:
                raise ValueError(f"{unknown[0]!r} is not one of {', '.join(known)}")
        return self

    @model_validator(mode="after")
    def _check_link(self) -> "Lesson":
        e, page = self.runs[self.link.run], self.link.page
        own = e.process, e.sampler.kind
        if self.view_values()["view.process"] != e.process:
            raise ValueError(f"link.view.process must be {e.process}, as in {self.link.run!r}")
        guided = e.guidance.kind != "none"
        if page != "tune" and guided != (page == "guidance"):
            raise ValueError(
                f"the {page} page cannot show {self.link.run!r}, which is {'not ' * (not guided)}"
                "guided. The tune page shows any run"
            )
        fits = {"samplers": bool(self._race()), "flow": e.process == "flow"}
        if not fits.get(page, _ONLY.get(page, own) == own):
            raise ValueError(
                f"the {page} page cannot show {self.link.run!r}, which runs {e.sampler.kind} on "
                f"a {e.process} schedule. The tune page shows any run"
            )
        return self

    def _race(self) -> dict[str, Any]:
        """The view in which the Samplers page races the linked run, if it can."""
        e = self.runs[self.link.run]
        if "placement" not in e.section("sampler"):
            return {}
        rivals = tuple(dict.fromkeys((e.sampler.kind, *View.samplers)))
        race = {"samplers": rivals, "equal": "steps", "steps": len(e.levels) - 1}
        return race | {"placement": e.sampler.placement, "levels": e.sampler.levels}

    def view_values(self) -> links.Values:
        view = self._race() if self.link.page == "samplers" else {}
        if (
            self.link.page == "guidance"
            and (own := self.runs[self.link.run].guidance.kind) != "none"
        ):
            view = {"guidance_tab": own}
        if self.link.page == "flow":
            view = {"flow_tab": "paths"}
        view |= {"process": self.runs[self.link.run].process} | self.link.view
        return {f"view.{k}": links.check_flat(f"view.{k}", v) for k, v in view.items()}

    def fact(self, run: str, name: str) -> float:
        value = FACTS[name](self.runs[run], self.where)
        return math.nan if value is None else value

    def quote(self, text: str) -> str:
        """`text`, with each {run.fact} replaced by its live value."""
        return _QUOTE.sub(lambda m: format(self.fact(m[1], m[2]), m[3] or ".3g"), text)

    def holds(self, claim: str) -> bool:
        """Whether a claim is true. `~` means equal to within 2%."""
        groups = _CLAIM.findall(claim)[0]
        left, right = (
            float(factor or 1) * (self.fact(run, name) if run else float(number))
            for factor, run, name, number in (groups[:4], groups[5:])
        )
        close = math.isclose(left, right, rel_tol=0.02)
        return {"<": left < right, ">": left > right, "~": close}[groups[4]]

    def opening_figure(self) -> Figure:
        e = next(iter(self.runs.values()))
        return data_picture(e, classes=e.guidance.kind == "class")

    def figure(self, part: Part) -> Figure:
        runs = {
            html.escape(name.replace("_", " "), quote=False): self.runs[name]  # a title reads tags
            for name in part.runs or self.runs
        }
        return FIGURES[str(part.figure)](runs, self.where)


def _dotted(changes: dict[str, Any]) -> dict[str, Any]:
    flat = {key: value for key, value in changes.items() if not isinstance(value, dict)}
    for section in changes.keys() - flat.keys():
        flat |= {f"{section}.{key}": value for key, value in changes[section].items()}
    return flat


@lru_cache(maxsize=256)
def _load(path: Path, modified: float) -> Lesson:
    return Lesson.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))


def _number_first(path: Path) -> tuple[float, str]:
    number = re.match(r"(\d+)-", path.stem)
    return int(number[1]) if number else math.inf, path.stem


def _plainly(error: ValidationError) -> str:
    """The first fault, in a file's own terms. Parts are counted from 1."""
    first = error.errors()[0]
    place = ".".join(str(key + 1 if isinstance(key, int) else key) for key in first["loc"])
    if first["type"] == "missing":
        return f"it has no {_MISSING.get(place, place)}"
    if first["type"] == "extra_forbidden":
        return f"{place} is not a key of a lesson"
    return f"{place} {first['msg'].removeprefix('Value error, ')}".strip()


def all_lessons(own: Path | None = None) -> tuple[dict[str, Lesson], list[str]]:
    """The lessons by file name without its number, and a note on each file that is faulty."""
    extra = own or os.environ.get("DENOISE_LAB_LESSONS")
    lessons: dict[str, Lesson] = {}
    problems = []
    for folder in [Path(__file__).parent, *([Path(extra)] if extra else [])]:
        for path in sorted(folder.glob("*.toml"), key=_number_first):
            name = re.sub(r"^\d+-", "", path.stem)
            try:
                if name in lessons:
                    raise ValueError(f"there is already a lesson called {name!r}. Rename the file")
                lessons[name] = _load(path, path.stat().st_mtime)
            except ValidationError as error:
                problems.append(f"{path.name}: {_plainly(error)}")
            except (ValueError, OSError) as error:
                problems.append(f"{path.name}: {error}")
    return lessons, problems
