"""A kind's facts are on its table entry: nothing hangs on its name."""

import dataclasses

import numpy as np
import pytest
from helpers import experiment

from diffusion_core import error_budget, run, tune
from diffusion_core.analysis import search
from diffusion_core.analysis.cost import sampling_seconds, training_seconds
from diffusion_core.samplers import SAMPLERS
from diffusion_core.settings.catalog import SECTIONS

OWN = {
    "points": {"points": np.random.default_rng(0).lognormal(0, 2, 200)},
    "pictures": {"pictures": np.random.default_rng(0).random((50, 3, 3))},
    "network": {"iterations": 20},
    "langevin": {"steps_per_level": 2},
}


def outcome(e, section):
    settings = e.to_dict()
    del settings[section]["kind"]
    found = [settings, run(e).samples.tolist(), dict(run(e).metrics)]
    found += [sampling_seconds(e), training_seconds(e)]
    if section in ("model", "sampler"):
        few = e.replace({"sampler.steps": 4})
        found += [error_budget(few), [level.sigma for level in tune(few).levels]]
    return found


@pytest.mark.parametrize(
    ("section", "kind"), [(name, kind) for name, (_, kinds) in SECTIONS.items() for kind in kinds]
)
def test_a_kind_under_another_name_gives_the_same_results(section, kind, monkeypatch):
    table = SECTIONS[section][1]
    monkeypatch.setitem(table, "twin", dataclasses.replace(table[kind]))
    monkeypatch.setattr(search, "_trial_budget", lambda e: 6)

    def named(name):
        sections = {"model": {"kind": "exact"}, "sampler": {"n_samples": 200}}
        sections[section] = sections.get(section, {}) | OWN.get(kind, {}) | {"kind": name}
        if kind == "picture":
            sections["data"] = {"kind": "digits"}
        return experiment(**sections)

    assert outcome(named("twin"), section) == outcome(named(kind), section)


def test_a_replaced_entry_never_gets_the_old_ones_results(monkeypatch):
    e = experiment(model="exact", sampler={"kind": "euler", "steps": 5, "n_samples": 500})
    before = run(e).metrics["tv"]
    monkeypatch.setitem(SAMPLERS, "euler", SAMPLERS["heun"])
    assert run(e).metrics["tv"] != before
    assert run(e).metrics["model_calls"] == 9
