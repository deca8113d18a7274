"""The docs' code runs, and their tables name what exists."""

import functools
import importlib
import re

import pytest
from app_helpers import ROOT, assert_sound, figures, go, open_page

from diffusion_core.kinds import specs
from diffusion_core.metrics import METRICS
from diffusion_core.presets import PRESETS
from diffusion_core.samplers import SAMPLERS
from diffusion_core.schedules import SCHEDULES
from diffusion_core.settings.catalog import SECTIONS
from diffusion_ui.export import read_experiment
from diffusion_ui.lessons.vocabulary import FACTS, FIGURES
from diffusion_ui.state.view import View


def read(name):
    return (ROOT / name).read_text(encoding="utf-8")


def blocks(name, language="python"):
    found = re.findall(rf"```{language}\n(.*?)```", read(name), re.S)
    assert found
    return found


@pytest.mark.parametrize(
    "name",
    [
        "README.md",
        "docs/python.md",
        "docs/own-code.md",
        "docs/guidance.md",
        "docs/flow.md",
        "docs/notebooks.md",
    ],
)
def test_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks(name)), {"__name__": "__main__"})


def test_the_example_file_opens():
    assert (
        read_experiment(blocks("docs/settings.md", "json")[0].encode()).sampler.kind == "dpmpp_2m"
    )


def test_one_table_entry_is_enough_for_the_pages_to_offer_it():
    try:
        exec("\n".join(blocks("docs/architecture.md")), {})
        at = open_page("tune")
        at.selectbox("data.kind").set_value("triangle").run()
        at.selectbox("diffusion.schedule.kind").set_value("exponential").run()
        at.selectbox("diffusion.sampler").set_value("renoise").run()
        assert_sound(at)
        assert figures(at) and not at.error
        go(at, "samplers").pills("view.samplers").set_value(["renoise"]).run()
        assert "Renoise" in str(figures(at)[0]["layout"]["annotations"])
    finally:
        del PRESETS["triangle"], SCHEDULES["exponential"], SAMPLERS["renoise"]


def test_each_equations_function_exists():
    table = read("docs/mathematics.md").split("## Equations")[1].split("Here β̃")[0]
    names = re.findall(r"`(\w+)\.([\w.]+)`", table)
    assert len(names) > 15
    for module, path in names:
        found = importlib.import_module(f"diffusion_core.{module}")
        assert callable(functools.reduce(getattr, path.split("."), found))


def test_every_setting_and_name_is_documented():
    settings = read("docs/settings.md")
    for section, kinds in SECTIONS.values():
        assert all(f"`{kind}`" in settings for kind in kinds)
        for name, spec in specs(section).items():
            assert f"`{name}`" in settings
            if spec.low is not None:
                row = next(line for line in settings.splitlines() if line.startswith(f"| `{name}`"))
                assert f"{spec.low:,.10g} to {spec.high:,.10g}" in row
    assert all(f"`{name}`" in settings for name in specs(View))
    assert all(f"`{name}`" in read("docs/mathematics.md") for name in METRICS)
    assert all(
        f"`{name}`" in read("docs/teaching.md") for name in {*FACTS, *FIGURES} - set(METRICS)
    )


def test_links_between_the_docs_resolve():
    for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", path.read_text(encoding="utf-8")):
            assert (path.parent / target).exists(), (path.name, target)
