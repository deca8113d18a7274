import json
import re
from urllib.parse import parse_qsl, urlsplit

import plotly.graph_objects as go_objects
import pytest
from app_helpers import TABS, assert_sound, click, figures, go, metrics, open_page, text

from diffusion_core import BOOK_SETTINGS, Experiment, clear_caches, run
from diffusion_ui.figures.motion import still

QUICK_NETWORK = {"diffusion.model.kind": "network", "diffusion.model.iterations": "50"}


def query(at):
    return {
        key: value if isinstance(value, str) else value[0] for key, value in at.query_params.items()
    }


def shared_query(at):
    at.session_state["share"] = True
    return dict(parse_qsl(urlsplit(at.run().code[-1].value).query))


def paste(content):
    at = open_page("data", {"view.data_tab": "upload"})
    return at.text_area[0].set_value(content).run()


@pytest.mark.parametrize("data", ["book", "moons"])
@pytest.mark.parametrize("page", TABS)
def test_every_tab_draws_valid_figures(page, data):
    at = open_page(page, {"data.kind": data, "view.projector": str(data == "moons")})
    for tab in TABS[page]:
        if tab:
            at.segmented_control(f"view.{page}_tab").set_value(tab).run()
        assert_sound(at)
        assert not at.error
        assert figures(at) or page == "data"
        for figure in figures(at):
            assert len(json.dumps(figure)) < 900_000
            go_objects.Figure(still(figure))  # Plotly's own checks


def test_the_books_button_gives_the_books_numbers():
    at = click(open_page(query={"data.kind": "ring"}), "Book's settings")
    expected = run(Experiment.from_dict(BOOK_SETTINGS)).metrics["tv"]
    assert metrics(at)["Total variation"] == f"{expected:.3g}"


def test_the_last_value_stands_across_pages_and_a_reload():
    at = open_page()
    for T in (30, 40):
        at.select_slider("diffusion.schedule.T").set_value(T).run()
    before = metrics(at)
    assert go(at, "forward").select_slider("diffusion.schedule.T").value == 40
    assert metrics(go(go(at, "score"), "ddpm")) == before
    assert metrics(open_page(query=query(at))) == before


def test_reset_clears_what_a_lesson_leaves_behind():
    at = open_page(query={"data.n_train": "20", "diffusion.schedule.T": "7", "seed": "4"})
    assert "on 20 points" in text(at)
    at.session_state["more"] = True
    assert metrics(click(at.run(), "Reset all")) == metrics(open_page())


def test_the_page_says_where_the_model_came_from():
    clear_caches()
    at = open_page()
    assert "trained just now" in text(at)
    before = metrics(at)
    assert "from the cache" in text(at.select_slider("diffusion.ddpm.sigma_t").set_value(0.2).run())
    assert at.segmented_control("diffusion.ddpm.sigma_rule").value == "fixed"
    assert metrics(at) != before
    assert "trained just now" in text(click(at, "Retrain"))
    assert query(at)["diffusion.model.seed"] == "1"


def test_the_page_says_when_the_start_is_not_noise():
    assert "not noise" not in text(open_page())
    short = {"kind": "linear", "T": "50", "beta_start": "1e-4", "beta_end": "0.02"}
    at = open_page(query={f"diffusion.schedule.{key}": value for key, value in short.items()})
    assert "not noise: at $alpha_T$ = 0.603" in text(at)


def test_a_network_trains_on_demand_and_is_marked_when_out_of_date():
    clear_caches()
    at = open_page(query={"diffusion.model.iterations": "50", "diffusion.model.kind": "exact"})
    exact = metrics(at)
    at.get_by_key("diffusion.model.kind").set_value("network").run()
    assert "No network trained yet" in text(at) and metrics(at) == exact
    trained = metrics(click(at, "Train"))
    assert trained != exact
    go(at, "training").select_slider("diffusion.model.iterations").set_value(60).run()
    assert "Out of date" in text(go(at, "ddpm")) and metrics(at) == trained
    assert shared_query(at)["diffusion.model.iterations"] == "50"
    assert "from the cache" in text(open_page(query=QUICK_NETWORK))


@pytest.mark.parametrize(
    ("page", "settings", "named"),
    [
        ("score", {"score.langevin.step": "20"}, "“Step size”"),
        ("ddpm", QUICK_NETWORK | {"diffusion.model.learning_rate": "500"}, "“Learning rate”"),
        ("ddpm", {"diffusion.ddpm.n_samples": "9000000"}, "Lower the samples"),
        ("ddpm", QUICK_NETWORK | {"diffusion.model.iterations": "200000"}, "Lower the iterations"),
    ],
)
def test_trouble_is_named_and_the_settings_survive(page, settings, named):
    at = open_page(page, settings)
    assert not at.exception
    assert named in at.error[0].value.replace("\\", "")
    assert settings.items() <= query(at).items()


def test_a_bad_value_in_a_link_is_named_and_the_rest_applies():
    at = open_page(
        query={"diffusion.schedule.beta": "[x](y)", "diffusion.schedule.T": "30", "what": "1"}
    )
    assert "diffusion.schedule.beta must be a number from" in text(at)
    assert "what is not a setting" in text(at)
    assert "[x](y)" not in at.warning[0].value
    assert at.select_slider("diffusion.schedule.T").value == 30


def test_refused_combinations_are_not_offered():
    at = open_page(query={"data.kind": "ring", "diffusion.model.kind": "table"})
    assert "Table" not in at.get_by_key("diffusion.model.kind").options
    assert "one dimension only" in text(at)
    at.selectbox("data.kind").set_value("book").run()
    assert at.get_by_key("diffusion.model.kind").value == "table"


@pytest.mark.parametrize("page", ["ddpm", "score", "samplers", "tune"])
def test_a_shared_link_ignores_later_defaults(page, monkeypatch):
    at = open_page(page, {"data.kind": "comb"})
    link, before = shared_query(at), figures(at)
    monkeypatch.setattr("diffusion_core.settings.defaults.two_digits", lambda value: 0.3)
    monkeypatch.setattr("diffusion_core.settings.defaults.model_kind", lambda dataset: "ideal")
    monkeypatch.setattr("diffusion_core.settings.defaults.schedule_kind", lambda *_: "linear")
    monkeypatch.setattr("diffusion_ui.state.view.View.steps", 3)
    assert figures(open_page(page, link)) == before


def exported_sigmas(at):
    return json.loads(at.code[0].value.split("sigmas = ")[1].splitlines()[0])


def test_auto_tune_holds_the_ends_when_asked():
    link = {"diffusion.sampler": "ddim", "diffusion.ddim.levels": "7,6,5,0.2"}
    at = click(open_page("tune", link | {"diffusion.model.kind": "exact"}), "Auto-tune")
    assert exported_sigmas(at)[0] != 7
    assert not at.toggle("view.hold_ends").set_value(True).run().code  # it is out of date
    first, second, _, last, _ = exported_sigmas(click(at, "Auto-tune"))
    assert (first, last) == (7, 0.2) and second < 5


def test_auto_tune_applies_and_undoes():
    at = open_page("tune", {"diffusion.model.kind": "exact"})
    before = float(metrics(at)["Total variation"])
    click(click(at, "Auto-tune"), "Apply")
    assert float(metrics(at)["Total variation"]) < before / 3
    *sigmas, last = exported_sigmas(at)
    assert len(sigmas) <= 100 and last == 0
    assert "for that toy" in text(at)
    assert float(metrics(click(at, "Undo Apply"))["Total variation"]) == before


def test_a_sweep_applies_its_lowest_point():
    at = open_page(
        "tune",
        {"view.tune_tab": "sweep", "view.sweep_points": "3", "diffusion.model.kind": "exact"},
    )
    click(click(at, "Run sweep"), "Apply the lowest")
    assert_sound(at)
    assert query(at)["diffusion.ddpm.sigma_t"] == "0.1235"
    assert "Applied **β = " in text(at)
    assert "diffusion.ddpm.sigma_t" not in query(click(at, "Undo Apply"))
    at.get_by_key("diffusion.model.kind").set_value("ideal").run()
    assert "Apply the lowest" not in [button.label for button in at.button]  # they are out of date
    at.select_slider("view.sweep_points").set_value(40).run()
    assert "Lower the number of points" in text(click(at, "Run sweep"))


def test_pins_show_what_differs_and_survive_a_reload():
    at = click(open_page("tune", {"view.tune_tab": "compare"}), "Pin this run")
    at.selectbox("diffusion.schedule.kind").set_value("cosine").run()
    assert "| Schedule | Constant β | Cosine |" in text(at)
    assert figures(open_page("tune", query(at))) == figures(at)


POINTS = "=1+1;<b>x</b> [a](b)\n" + "".join(f"{1000 + i * i},5;{i % 7},25\n" for i in range(40))


def test_pasted_points_hold_on_every_page_and_stay_out_of_links():
    at = click(paste(POINTS), "Use these points")
    for page in TABS:
        assert_sound(go(at, page))
        assert not at.error
        measures = page not in ("data", "lessons", "guidance")  # these points have no classes
        assert ("truth of your points is unknown" in text(at)) == measures
        assert "<b>x" not in json.dumps(figures(at))
    assert "&lt;b&gt;x" in json.dumps(figures(go(at, "ddpm")))
    assert "Memorisation check" in text(at)
    link = shared_query(at)
    assert "1000" not in link.values() and "data.points" not in link and "data.columns" not in link
    assert "never enter a link" in text(open_page(query=link))


def test_a_bad_paste_leaves_the_data_in_use():
    at = click(paste(POINTS), "Use these points")
    at.text_area[0].set_value("1\ninf\n2").run()
    assert "infinity in row 2" in text(at)
    assert at.selectbox("data.kind").value == "points"


def test_an_ambiguous_paste_asks():
    at = paste("1,5\n2,25\n3,5")
    assert "decimal comma" in text(at) and not figures(at)
    assert "3 points" in text(at.radio[0].set_value(",").run())


def test_the_preview_shows_what_is_left_out_and_the_header_can_move():
    rows = "".join(f"R{i},{i % 7}.5,{i % 5}.25\n" for i in range(35))
    at = paste(f"Region,2019,2020\n{rows}All,122.5,78.75")
    assert at.multiselect("upload columns").value == ["2019", "2020"]
    assert "35 points" in text(at) and "Left out row 37" in text(at)
    assert at.dataframe[0].value.iloc[-1].tolist()[:3] == [False, "37 out of line", "All"]
    assert "33 points" in text(at.number_input("upload header").set_value(3).run())
    assert at.session_state["visitor"].kept("upload").header == 3
    assert "35 points" in text(click(at, "Undo my choices"))


def upload_experiment(at, content):
    at.session_state["files"] = True
    at.run()
    at.session_state["files"] = True
    return at.file_uploader("opened").set_value(("e.json", content, "application/json")).run()


def test_a_sparse_file_opens_as_it_runs_whatever_came_before():
    settings = {"data": {"means": [-1, 2]}, "sampler": {"kind": "langevin", "steps_per_level": 5}}
    at = open_page(query={"data.means": "0,1", "data.weights": "1,9", "data.stds": "2"})
    upload_experiment(at, json.dumps(settings).encode())
    expected = run(Experiment.from_dict(settings)).metrics["tv"]
    assert metrics(at)["Total variation"] == f"{expected:#.3g}"


def test_opening_a_file_goes_through_the_same_checks():
    at = open_page()
    for content, expected in [
        (b"{oops", "not a JSON experiment"),
        (json.dumps({"sampler": {"n_samples": 9_000_000}}).encode(), "Lower the samples"),
        (
            json.dumps({"sampler": {"kind": "langevin", "n_samples": 99}}).encode(),
            "The score points",
        ),
    ]:
        assert expected in text(upload_experiment(at, content))


def test_the_races_verdict_names_the_winner_and_its_fix_helps():
    def ratio():
        return float(re.search(r"comes closest, at \*\*([\d.]+)×", text(at))[1])

    at = open_page("samplers")
    before = ratio()
    click(at, "Fix: allow 30 model calls")
    assert ratio() < before / 2
