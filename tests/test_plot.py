import copy
import subprocess
import sys

import numpy as np
import plotly.graph_objects as go
import plotly.io as pio
import pytest
from app_helpers import ROOT

from diffusion_core import Experiment, error_budget, evaluate, run, sweep
from diffusion_core.analysis.checks import ModelCheck, SamplerCheck
from diffusion_ui import plot


def small(data="book"):
    sampler = {"kind": "ddim", "steps": 8, "n_samples": 500}
    return Experiment.from_dict(
        {"data": {"kind": data}, "model": {"kind": "exact"}, "sampler": sampler}
    )


def named(figure):
    return {trace.name: trace for trace in figure.data if trace.name}


def test_plot_needs_no_streamlit_and_the_command_no_numpy():
    code = (
        "import sys, diffusion_ui.cli; assert 'numpy' not in sys.modules;"
        "from diffusion_ui import plot; assert 'streamlit' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True, cwd=ROOT)


def test_the_datas_figure_holds_its_density():
    curve = plot(small()).data[-1]
    assert np.trapezoid(curve.y, curve.x) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("data", ["book", "moons"])
def test_a_results_figure_is_the_users_to_change(data):
    result = run(small(data))
    figure = plot(result)
    assert isinstance(figure, go.Figure) and "Samples" in named(figure)
    assert np.isfinite(np.array(named(figure)["Samples"].y, float)).sum() > 50
    figure.update_traces(name="changed")
    assert "Samples" in named(plot(result))


def test_an_evaluations_dots_are_a_fair_share_of_sorted_samples():
    e = small("pair_2d")
    samples = e.truth.sample(20_000)
    dots = named(plot(evaluate(e, samples[samples[:, 0].argsort()])))["Samples"]
    assert np.mean(dots.x > 0) == pytest.approx(0.8, abs=0.05)


def test_a_checks_figure_holds_its_errors_and_verdict():
    errors = np.array([0.5, 0.25])
    sampler = plot(SamplerCheck("<f>", ("too narrow",), (), (8, 16), {"Pair": errors}, 0.01, None))
    model = plot(ModelCheck("net", (), (), np.array([0.1, 1]), errors, 0.6))
    assert list(named(sampler)["Pair"].y) == list(named(model)["Model"].y) == [0.5, 0.25]
    assert "&lt;f&gt; failed: too narrow" in sampler.layout.annotations[0].text


def test_a_budgets_bars_end_in_the_observed_error():
    assert plot(error_budget(small())).data[-1].y[-1] == pytest.approx(run(small()).metrics["tv"])


def test_no_way_of_showing_offers_an_upload(tmp_path, monkeypatch):
    figure = copy.deepcopy(plot(small()).update_layout(height=300))
    figure.write_html(tmp_path / "a.html", include_plotlyjs=False, config={"scrollZoom": True})
    for page in figure.to_html(include_plotlyjs=False), (tmp_path / "a.html").read_text("utf-8"):
        assert '"showSendToCloud": false' in page
    monkeypatch.setattr(pio.renderers, "default", "plotly_mimetype")
    (shown,) = figure._repr_mimebundle_().values()
    assert shown["config"]["showSendToCloud"] is False


def test_a_sweep_has_a_curve_for_each_name():
    grid = {"sampler.kind": ["ddim", "heun"], "sampler.steps": [8, 4]}
    rows = sweep(small(), grid, metrics=["w1", "model_calls"])
    heun = named(plot(rows))["heun"]
    assert heun.x == (4, 8) and heun.y == (rows[3]["w1"], rows[2]["w1"])
    by_calls = named(plot(rows, "w1", x="model_calls"))
    assert by_calls["heun"].x == (rows[3]["model_calls"], rows[2]["model_calls"])


@pytest.mark.parametrize("values", [[0, 0.1], ["a", "<b>"], [True, False], [[1], [2]], [None, 1]])
def test_rows_may_hold_any_values_and_failures(values):
    rows = [{"sampler.gamma": v, "tv": tv} for v, tv in zip(values, [0.2, None], strict=True)]
    figure = plot(rows)
    assert figure.layout.xaxis.title.text == "sampler.gamma" and figure.data[1].y == (0.2, None)
    assert len(named(figure)["No value"].x) == 1 and "<b>" not in figure.data[1].x


def test_a_fine_grid_is_a_heatmap():
    rows = [{"a": a, "b": b, "tv": 10 * a + b} for a in range(8) for b in range(7)]
    assert plot(rows).data[-1].z[2][5] == 52


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([np.zeros(5)], "evaluate"),
        ([[]], "plot takes"),
        ([[{"a": 1, "tv": 0.1}], "w1"], "one of tv, not 'w1'"),
        ([[{"a": 1, "tv": None, "error": "it diverged"}]], "it diverged"),
    ],
)
def test_what_cannot_be_drawn_is_explained(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        plot(*arguments)
