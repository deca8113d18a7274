import numpy as np
import pytest
from app_helpers import assert_sound, click, figures, go, metrics, open_page, text

from diffusion_core.analysis import guided
from diffusion_core.experiment import Experiment
from diffusion_ui.controls.sharing import home_page
from diffusion_ui.export import experiment_json
from diffusion_ui.figures.views import outputs
from diffusion_ui.state import address, links
from diffusion_ui.state.value import State

SCALE, LABEL = "diffusion.guidance.scale", "diffusion.guidance.label"
RANGE = "diffusion.guidance.sigma_range"


def two_classes(labels=("a", "b"), **guidance):
    data = {"means": [-1, 1], "stds": [1, 1], "weights": [1, 1], "labels": list(labels)}
    guidance = {"kind": "class", "label": labels[1], "scale": 3} | guidance
    return Experiment.from_dict({"data": data, "model": {"kind": "exact"}, "guidance": guidance})


def test_the_tilted_density_has_its_reference_moments():
    assert guided.tilted_moments(two_classes()) == pytest.approx((1.440, 0.803), abs=1e-3)
    assert guided.tilted_moments(two_classes(scale=0)) == pytest.approx((0, 2**0.5), abs=1e-3)


def test_the_pulls_match_their_closed_forms():
    y, sigma = np.linspace(-3, 3, 13)[:, None], 0.7
    total = 1 + sigma**2
    without, within = (sigma**2 * (mean - y) / total for mean in (np.tanh(y / total), 1))
    expected = [without, within, without + 3 * (within - without)]
    np.testing.assert_allclose(guided.pulls(two_classes(), sigma, y), expected, atol=1e-4)
    outside = guided.pulls(two_classes(sigma_range=[2, 5]), sigma, y)
    np.testing.assert_allclose(outside, [without, within, within], atol=1e-4)


def test_purity_costs_spread_and_more_of_it_with_an_ode():
    e = two_classes()
    ode, ancestral = ({p.scale: p for p in guided.trade_off(e, kind)} for kind in ("ddim", "ddpm"))
    assert (np.diff([p.purity for p in ode.values()]) > 0).all()
    assert (ode[3].spread, ancestral[3].spread) == pytest.approx((0.65, 0.755), abs=0.06)
    assert guided.trade_off(two_classes(scale=7), "ddim") is guided.trade_off(e, "ddim")


def test_densities_side_by_side_share_their_scale():
    layout = outputs(two_classes(scale=1), two_classes(scale=20), titles=("1", "20"))["layout"]
    assert layout["yaxis"]["range"] == layout["yaxis2"]["range"]


@pytest.mark.parametrize("label", ["all", "auto", "1.0", "a, b: c", "**<b>"])
def test_any_label_survives_a_link_and_a_pin(label):
    e = two_classes(("other", label), sigma_range=[0.3, 2])
    values, notes = address.from_query(address.to_query(State().adopt(e, True).pin(e).values))
    assert not notes and home_page(e) == "guidance"
    assert links.build(values, "diffusion", guided=True)[0] == links.build(values, "pin1")[0] == e
    assert links.build(values, "diffusion")[0].guidance.kind == "none"


def test_only_tune_is_guided_and_only_when_asked():
    at = open_page("tune", {"data.kind": "overlap", "diffusion.model.kind": "exact"})
    plain, first = figures(at), figures(go(at, "ddpm"))
    go(at, "guidance").select_slider(SCALE).set_value(4.0).run()
    assert_sound(at)
    assert figures(go(at, "tune")) == plain and "Guided" not in text(at)
    click(go(at, "guidance"), "Tune with this guidance")
    assert "at scale 4" in text(at) and figures(at) != plain
    assert figures(go(at, "ddpm")) == first
    assert figures(click(go(at, "tune"), "Turn guidance off")) == plain


def test_a_missing_class_gives_way_and_returns():
    at = open_page("guidance", {"data.kind": "overlap", LABEL: "right"})
    at.selectbox("data.kind").set_value("moons").run()
    assert_sound(at)
    assert "right" in at.info[0].value and at.selectbox(LABEL).value == "lower"
    assert at.selectbox("data.kind").set_value("overlap").run().selectbox(LABEL).value == "right"


def test_the_sigma_range_saves_calls():
    at = open_page("guidance", {"data.kind": "overlap"})
    whole, calls = at.select_slider(RANGE).value, int(metrics(at)["Model calls"])
    at.select_slider(RANGE).set_range(0.3, 2.0).run()
    assert calls / 2 < int(metrics(at)["Model calls"]) < calls and "range holds" in text(at)
    assert int(metrics(at.select_slider(RANGE).set_range(*whole).run())["Model calls"]) == calls


def test_data_without_classes_gets_a_way_on():
    at = open_page("guidance", {"data.means": "0,1", "data.kind": "mixture"})
    assert "no classes" in text(at)
    assert figures(click(at, "Use data with classes"))


def test_autoguidance_waits_for_its_network():
    query = {"diffusion.guidance.guide": "weaker", "diffusion.model.iterations": "100"}
    at = open_page("guidance", query | {"diffusion.model.kind": "network"})
    assert figures(at) and not at.error
    assert_sound(click(at, "Train"))
    assert "weaker" in at.latex[0].value and not at.error


@pytest.mark.parametrize(
    "guidance",
    [
        {"kind": "class", "label": "upper", "scale": 4},
        {"kind": "observation", "matrix": [[1, 2]], "value": [0.5], "method": "pigdm"},
    ],
)
def test_a_guided_file_leads_to_a_page_that_shows_it(guidance):
    e = Experiment.from_dict({"data": {"kind": "moons"}, "guidance": guidance})
    at = open_page()
    at.session_state["files"] = True
    at.run().file_uploader("opened").upload("run.json", experiment_json(e).encode()).run()
    assert_sound(at)
    assert at.title[0].value == "Guidance" and figures(at)
    assert at.segmented_control("view.guidance_tab").value == guidance["kind"]
    assert links.build(at.session_state["visitor"].values, "diffusion", guided=True)[0] == e
