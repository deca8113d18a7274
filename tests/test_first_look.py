"""A large run shows a few samples first, and the first page is ready before its visitor."""

import gc
import subprocess
import sys

import pytest
from app_helpers import assert_sound, figures, open_page

from diffusion_core import clear_caches
from diffusion_core.errors import DivergenceError
from diffusion_core.sampling import runs
from diffusion_ui import display
from diffusion_ui.controls import first_look
from diffusion_ui.warm_up import warm_up

MANY = {"diffusion.ddpm.n_samples": "24000", "diffusion.schedule.T": "7"}
MANY |= {f"{process}.model.kind": "exact" for process in ("diffusion", "flow")}


@pytest.fixture
def mounted(monkeypatch):
    """The player's name and the legend's title of each figure that is sent."""
    sent, mount = [], display.mount

    def record(figure, name, *rest):
        sent.append((name, figure["layout"]["legend"].get("title", {}).get("text")))
        mount(figure, name, *rest)

    clear_caches()
    monkeypatch.setattr(display, "mount", record)
    return sent


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr("diffusion_ui.controls.verdict.remedy", lambda *_: None)  # it is slow
    monkeypatch.setattr(first_look, "_WORTH_IT", 1e-9)


@pytest.mark.parametrize(
    ("page", "query"),
    [
        ("ddpm", MANY),
        ("flow", {"flow.euler.n_samples": "24000", "flow.euler.steps": "3"}),
        ("samplers", {"diffusion.ddim.n_samples": "24000"}),
    ],
)
def test_a_labelled_first_look_gives_way_to_the_whole_run(mounted, impatient, page, query):
    at = open_page(page, MANY | query)
    assert_sound(at)
    last = max(number for number, (_, label) in enumerate(mounted) if label)
    (name, label), whole = mounted[last : last + 2]
    assert "First look: 4,000 of 24,000 samples" in label
    assert whole == (name, None)
    assert "First look" not in str(figures(at))
    mounted.clear()
    at.run()
    assert not any(label for _, label in mounted)  # a run in the cache needs none


def test_no_first_look_is_left_beside_an_error(mounted, impatient, monkeypatch):
    carry = runs.carry_particles

    def diverge_if_many(z, *rest):
        if len(z) > 4000:
            raise DivergenceError("sampler.placement", "makes the chain diverge")
        return carry(z, *rest)

    monkeypatch.setattr(runs, "carry_particles", diverge_if_many)
    at = open_page("ddpm", MANY)
    assert len(mounted) == 1 and at.error and not figures(at)


def test_warming_up_makes_the_first_pages_figure(mounted, monkeypatch):
    monkeypatch.setattr(gc, "freeze", lambda: None)
    warm_up()
    monkeypatch.setattr("diffusion_ui.figures.views.line.Line.sampling", None)
    assert_sound(open_page())
    assert [label for _, label in mounted] == [None]


def test_the_core_loads_without_the_slow_libraries():
    code = "import sys, diffusion_core; print({'scipy.optimize', 'pandas'} & set(sys.modules))"
    assert (
        subprocess.check_output(
            [sys.executable, "-c", code],
        ).strip()
        == b"set()"
    )
