"""Default settings give good samples, and format 1 keeps its own."""

import json
from pathlib import Path
from urllib.parse import parse_qsl

import numpy as np
import pytest
from helpers import experiment

from diffusion_core import Experiment, run
from diffusion_core.samplers import SAMPLERS
from diffusion_ui.state import address, links

SAVED = Path(__file__).with_name("saved")


def awkward_mixture(seed, dim=1):
    """Of any size, sometimes off centre, with widths that differ by up to twenty times."""
    rng = np.random.default_rng(seed)
    count, size = rng.integers(2, 7), 10 ** rng.uniform(-1, 1)
    return {
        "weights": rng.uniform(0.1, 1, count),
        "means": size * (rng.uniform(-3, 3, (count, dim)) + rng.choice([0, 0, 4])),
        "stds": size * np.exp(rng.uniform(np.log(0.03), np.log(0.6), count)),
    }


@pytest.mark.parametrize("kind", SAMPLERS)
def test_every_default_is_near_the_floor(kind):
    for data in ("comb", awkward_mixture(501), awkward_mixture(502), awkward_mixture(503, 2)):
        result = run(experiment(data, None, "exact", {"kind": kind, "n_samples": 50_000}))
        assert result.metrics["tv"] < (1.3 if kind == "dpmpp_2m" else 2) * result.floors["tv"]


def test_a_network_draws_a_thin_figure_of_eight_in_25_steps():
    angle = np.linspace(0, 2 * np.pi, 200, endpoint=False)
    data = {"means": np.column_stack([2 * np.sin(angle), 1.5 * np.sin(2 * angle)]), "stds": [0.03]}
    sampler = {"kind": "dpmpp_2m", "steps": 25, "n_samples": 20_000}
    assert run(experiment(data, None, "network", sampler)).metrics["tv"] < 0.12


@pytest.mark.parametrize("placement", ["karras", "log_snr"])
def test_a_placements_ends_are_settings(placement):
    e = experiment(sampler={"kind": "heun", "placement": placement, "first_sigma": 7})
    assert (e.levels[0].sigma, e.levels[-2].sigma) == pytest.approx((7, 0.075 / 10))
    assert e.replace({"sampler.last_sigma": 0.3}).levels[-2].sigma == pytest.approx(0.3)
    with pytest.raises(ValueError, match=r"sampler\.last_sigma must be at most"):
        e.replace({"sampler.last_sigma": 8})


RECORDS = json.loads((SAVED / "format-1.records").read_text(encoding="utf-8"))


@pytest.mark.parametrize("record", RECORDS, ids=range(len(RECORDS)))
def test_format_1_runs_what_it_ran(record):
    """Each record holds what the first release saved, linked, visited and drew."""
    opened = [Experiment.from_dict(record[form]) for form in ("sparse", "saved")]
    if "link" in record:
        values, notes = address.from_query(dict(parse_qsl(record["link"])))
        assert not notes
        opened.append(links.build(values, opened[0].process)[0])
    for e in opened:
        assert [level.sigma for level in e.levels[:-1]] == pytest.approx(record["levels"], rel=1e-5)
        found = np.quantile(run(e).samples, [0.1, 0.3, 0.5, 0.7, 0.9])
        assert found == pytest.approx(record["quantiles"], rel=1e-3, abs=2e-3)
        assert Experiment.from_dict(e.to_dict()) == e
