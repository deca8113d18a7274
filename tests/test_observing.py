import numpy as np
import pytest
from app_helpers import assert_sound, click, figures, open_page, text
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import norm

from diffusion_core import Experiment
from diffusion_core.analysis import observing
from diffusion_core.analysis.observing import Modes, Reading
from diffusion_core.mixture import Mixture
from diffusion_ui.state import address, links

TAB = {"view.guidance_tab": "observation"}


def observed(data, reading=None):
    plain = Experiment.from_dict(
        {"data": data, "model": {"kind": "exact"}, "sampler": {"n_samples": 3000}}
    )
    reading = reading or observing.telling_reading(plain.source)
    return plain.replace({"guidance.kind": "observation", **reading.settings(plain.source)})


@settings(derandomize=True, max_examples=40)
@given(st.floats(-2, 2), st.floats(-2, 2), st.floats(0, 6.28))
def test_a_dragged_line_passes_through_its_ends(x, y, turn):
    start = np.array([x, y])
    end = start + np.array([np.cos(turn), np.sin(turn)])
    line = Reading.through(start, end, 0.1)
    assert abs(line.angle) <= 90 and line.normal @ line.along == pytest.approx(0)
    assert [line.normal @ start, line.normal @ end] == pytest.approx([line.value] * 2, abs=0.005)


@pytest.mark.parametrize("angle", [None, -90, -30, 0, 90])
def test_a_reading_means_the_same_in_the_datas_own_units(angle):
    points = np.random.default_rng(0).normal([500, -3], [40, 0.01], (300, 2))
    reading = Reading(0.4, 0.2, angle)
    e = observed({"points": points[:, : len(reading.normal)]}, reading)
    assert Reading.of(e) == reading
    on_it = e.source.to_units(reading.value * reading.normal)
    assert np.array(e.guidance.matrix) @ on_it == pytest.approx(e.guidance.value)


def test_modes_are_bumps_and_not_components():
    modes = Modes.of(Mixture.of([0.3, 0.3, 0.399, 0.001], [-3, -2.8, 2, 9], 0.2))
    assert modes.shares == pytest.approx([0.6, 0.4])
    assert modes.peaks == pytest.approx([-2.9, 2], abs=0.02)
    assert modes.shares_of(np.array([-9, -2, 1, 2, 30])) == pytest.approx([0.4, 0.6])


def test_the_true_shares_follow_bayes_rule():
    e = observed({"kind": "pair"}, Reading(-1, 2))
    odds = np.array([0.2, 0.8]) * norm.pdf(-1, [-5, 5], np.hypot(1, 2))
    assert observing.posterior_modes(e).shares == pytest.approx(odds / odds.sum(), abs=1e-3)


@pytest.mark.parametrize("kind", ["book", "pair", "ring", "moons"])
def test_the_default_observation_shows_wrong_odds_and_smc_near_the_truth(kind):
    runs, _ = observing.method_runs(observed({"kind": kind}))
    true = observing.posterior_modes(runs["exact"]).shares
    wrong = {name: abs(observing.mode_shares(e) - true).sum() / 2 for name, e in runs.items()}
    assert wrong["smc"] < 0.04 and min(wrong["dps"], wrong["pigdm"]) > 0.1
    assert wrong["replace"] > 0.05  # in 1D it leaves the rare mode nothing


def test_a_moved_line_goes_into_the_link_and_can_be_reset():
    at = open_page("guidance", TAB | {"data.kind": "ring"})
    first, me = text(at), at.session_state["visitor"]
    at.text_input("typed reading.angle").set_value("30").run()
    assert_sound(at)
    assert me.values["diffusion.guidance.matrix"][0] == pytest.approx((0.75**0.5, 0.5))
    assert text(open_page("guidance", address.to_query(me.values))) == text(at) != first
    assert text(click(at, "Reset the observation")) == first


def test_the_default_observation_reaches_the_tune_page():
    at = click(open_page("guidance", TAB), "Tune with this guidance")
    e, _ = links.build(at.session_state["visitor"].values, "diffusion", guided=True)
    assert e.guidance == observed({"kind": "book"}).guidance


def test_a_method_that_does_not_apply_is_named_and_the_others_stay():
    at = open_page("guidance", TAB | {"diffusion.sampler": "heun"})
    assert_sound(at)
    assert "SMC is left out" in text(at) and "| DPS |" in text(at) and figures(at)


def test_a_reading_far_from_the_data_is_refused_and_the_last_one_stays():
    at = open_page("guidance", TAB | {"data.kind": "ring", "diffusion.guidance.noise": "0.01"})
    at.text_input("typed reading.value").set_value("2.9").run()
    assert "standard deviations from all of the data" in text(at)
    assert "diffusion.guidance.value" not in at.session_state["visitor"].values and figures(at)
