import plotly.graph_objects as go
import pytest
from app_helpers import assert_sound, click, figures, open_page, text, values
from helpers import experiment

from diffusion_core.errors import SettingError
from diffusion_core.samplers import SAMPLERS
from diffusion_core.sampling.runs import why_no_density
from diffusion_ui.figures import curves, views
from diffusion_ui.figures.chart import Chart
from diffusion_ui.figures.panel import Axis
from diffusion_ui.figures.screens import for_projector
from diffusion_ui.figures.style import SAMPLES, fade, series

PLANE = {"kind": "mixture", "weights": [1], "means": [[-1, 0], [1, 1]], "stds": [0.3]}


def quick(kind, data="book"):
    return experiment(data, None, "exact", {"kind": kind, "steps": 5, "n_samples": 300})


def names(figure):
    go.Figure(figure["data"], figure["layout"])
    return {trace["name"] for trace in figure["data"]}


@pytest.mark.parametrize("kind", SAMPLERS)
def test_the_noise_free_curve_is_drawn_only_where_there_is_one(kind):
    e = quick(kind)
    for figure in views.sampling(e), views.outputs(e, titles=("",)):
        assert ("Model, noise-free" in names(figure)) == (why_no_density(e) is None)
    assert "Model: Pr" in names(views.step_back(e, 2, (0.0,)))


@pytest.mark.parametrize("data", ["book", PLANE])
def test_a_sampler_keeps_its_style_in_any_race(data):
    runs = [quick(kind, data) for kind in ("ddim", "heun")]
    both, alone = (curves.error_against_calls(*r, metric="w1")["data"] for r in (runs, runs[1:]))
    assert alone[1] in both and alone[1]["name"] == "Heun"
    assert "Samples" in names(views.side_by_side(runs[1]))


def test_every_sampler_has_a_colour_and_a_marker_of_its_own():
    styles = [series(number) for number in range(len(SAMPLERS))]
    assert len({style["line"]["color"] for style in styles}) == len(SAMPLERS)
    assert len({style["marker"]["symbol"] for style in styles}) == len(SAMPLERS)


def test_a_view_may_leave_a_figure_out():
    class OnlySampling(views.View):
        def sampling(self):
            return {}

    view = OnlySampling(quick("ddim"))
    assert view.draws("sampling") and not view.draws("step_back")
    with pytest.raises(SettingError, match="no such figure"):
        view.step_back(1, (0.0,))


@pytest.mark.parametrize("t", [1, 2, 20])
def test_the_kernel_stays_on_its_plot(t):
    figure = views.forward_process(experiment("book", "cosine", "exact"), t, (1.5,))
    assert values(figure["data"][-1]["y"]).max() < figure["layout"]["yaxis3"]["range"][1]


def test_modes_are_numbered_from_left_to_right():
    (numbers,) = [trace for trace in views.sampling(quick("ddim"))["data"] if "text" in trace]
    assert numbers["text"] == list("1234")
    assert values(numbers["x"]) == pytest.approx([-1.875, -0.216, 0.45, 1.5])


@pytest.mark.parametrize(("data", "drop"), [("book", "0.3,1"), ("ring", "0,1,1")])
def test_a_dropped_particle_and_the_difference_come_and_go(data, drop):
    at = open_page(query={"data.kind": data, "view.drop": drop, "view.difference": "true"})
    assert_sound(at)
    assert {"Your particle", "Its guess x̂", "Too much"} <= names(figures(at)[0])
    assert "Your particle" not in names(figures(click(at, "Remove it"))[0])
    assert "view.drop" not in at.query_params


def test_the_race_is_at_equal_calls_unless_steps_are_chosen():
    at = open_page("samplers")
    assert "| Heun | 9 |" in text(at)
    assert "| Heun | 19 |" in text(at.segmented_control("view.equal").set_value("steps").run())


@pytest.mark.parametrize("data", ["book", PLANE])
def test_no_two_shades_share_a_place_since_plotly_would_drop_one(data):
    images = views.sampling(quick("ddim", data), True)["layout"]["images"]
    assert len({(image["xref"], image["x"]) for image in images}) == len(images) >= 2


@pytest.mark.parametrize(("top", "step"), [(2, None), (100, "D2"), (1e5, 1), (1e20, 3)])
def test_a_log_axis_has_fewer_ticks_a_decade_the_more_it_holds(top, step):
    chart = Chart(400)
    chart.panel("", Axis(), Axis(log=True)).line(range(4), [0, 1, top, float("inf")], "red")
    assert chart.figure()["layout"]["yaxis"].get("dtick") == step


def test_four_samplers_race_in_one_row_in_2d():
    layout = views.side_by_side(*[quick("ddim", PLANE)] * 4)["layout"]
    assert layout["yaxis4"]["domain"] == layout["yaxis"]["domain"]


def test_a_projector_leaves_room_for_the_player_and_does_not_crush_a_tall_chart():
    e = quick("ddim")
    assert for_projector(views.sampling(e))["layout"]["height"] < 380
    tall = views.side_by_side(*[e] * 5)
    assert for_projector(tall)["layout"]["height"] == tall["layout"]["height"]


@pytest.mark.parametrize("data", ["book", PLANE])
def test_paths_have_the_colour_of_the_samples(data):
    marks = views.sampling(quick("ddim", data))["motion"]["marks"]
    (paths,) = [mark for mark in marks if mark["kind"] == "trails"]
    assert paths["colour"] in (SAMPLES, fade(SAMPLES, 0.9))


def test_a_log_axis_may_be_empty():
    chart = Chart(300)
    chart.panel("Nothing yet", Axis(log=True), Axis(log=True))
    assert chart.figure()["layout"]["xaxis"]["type"] == "log"
