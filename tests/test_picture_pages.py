"""The sampling pages, with pictures and with a mixture of many dimensions."""

import base64
import io

import numpy as np
import pytest
from app_helpers import TABS, assert_sound, figures, open_page
from PIL import Image

from diffusion_core import Experiment, run
from diffusion_ui.figures import views
from diffusion_ui.player import as_json
from diffusion_ui.state import links

DATA = {
    "digits": {"kind": "digits", "n_train": 100},
    "mixture": {
        "kind": "mixture",
        "weights": (0.5, 0.5),
        "means": ((1, 0, -1, 0, 1), (-1, 1, 0, 0, -1)),
        "stds": (0.3, 0.2),
        "n_train": 100,
    },
}
LEFT_OUT = {"score": {"score"}, "flow": {"straight", "back"}, "tune": {"samples"}}
QUICK = {
    "diffusion.schedule.T": "20",
    "score.schedule.T": "4",
    "view.samplers": "ddim",
    **{
        links.flat_key("sampler.n_samples", *owner): "64"
        for owner in [("diffusion", "ddpm"), ("score", "langevin"), ("flow", "euler_maruyama")]
    },
    links.flat_key("sampler.steps", "flow", "euler_maruyama"): "8",
}


def digits(**sections):
    sampler = {"kind": "ddim", "steps": 10, "n_samples": 64}
    return Experiment.from_dict({"data": DATA["digits"], "sampler": sampler} | sections)


@pytest.mark.parametrize("page", ["ddpm", "score", "flow", "samplers", "tune"])
@pytest.mark.parametrize("data", DATA)
def test_every_tab_that_is_offered_draws(data, page):
    query = {f"data.{key}": links.as_text(value) for key, value in DATA[data].items()}
    at = open_page(page, query | QUICK)
    offered = [tab for tab in TABS[page] if tab not in LEFT_OUT.get(page, ())]
    for tab in offered:
        if tab:
            control = at.segmented_control(key=f"view.{page}_tab")
            assert len(control.options) == len(offered)
            control.set_value(tab).run()
        assert_sound(at)
        assert not at.error and not at.info, tab
        assert "Model − truth" not in [toggle.label for toggle in at.toggle]
        assert figures(at) and all(len(as_json(figure)) < 1e6 for figure in figures(at))


def test_a_tab_that_is_left_out_gives_way_and_returns_with_other_data():
    at = open_page("score", QUICK | {"data.kind": "digits", "view.score_tab": "score"})
    assert at.segmented_control(key="view.score_tab").value == "annealing"
    me = at.session_state["visitor"]
    me.change(me.state.put({"data.kind": "moons"}))
    assert at.run().segmented_control(key="view.score_tab").value == "score"


def test_each_sample_ends_beside_a_guess_that_began_as_the_mean():
    e = digits()

    def shown(mark):
        sheet = Image.open(io.BytesIO(base64.b64decode(mark["sheet"].partition(",")[2])))
        grid = np.array(sheet).reshape(-1, 8, 17, 6, 17)[:, :, :16, :, :16].swapaxes(2, 3)
        return (grid.reshape(-1, 48, 16, 16) - 1) / 15.5 - 1

    noisy, guesses = map(shown, views.sampling(e)["motion"]["marks"])
    samples = e.dataset.from_units(run(e).samples)[:48].reshape(48, 16, 16).clip(-1, 1)
    assert np.abs([noisy[-1], guesses[-1]] - samples).max() < 0.05
    assert noisy[0].std(0).mean() > 0.5
    assert np.abs(guesses[0] - e.dataset.truth.mean.reshape(16, 16)).mean() < 0.1


def test_a_long_noisy_run_stays_under_a_megabyte():
    sampler = {"kind": "ddpm", "sigma_rule": "fixed", "sigma_t": 0.5, "n_samples": 64}
    assert len(as_json(views.sampling(digits(sampler=sampler)))) < 1e6
