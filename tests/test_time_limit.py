import sys
import threading
import time
from urllib.parse import parse_qsl

import pytest
from app_helpers import ROOT, open_page
from helpers import experiment

from diffusion_core import sweep
from diffusion_core.numerics import allowance
from diffusion_core.numerics.threads import Helper
from diffusion_core.progress import Progress, report
from diffusion_ui.serving import limits
from diffusion_ui.tabs import sweep as sweep_tab


@pytest.fixture
def brief(monkeypatch):
    monkeypatch.setattr(limits, "_PROCESSOR", 0.05)
    monkeypatch.setattr(limits, "_REPEAT", 0)


def burn(seconds, reporting=True):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        if reporting:
            report(Progress("Burning", 0))


def test_the_limit_counts_processor_time_and_follows_the_scale(brief, monkeypatch):
    with limits.metered():
        time.sleep(0.1)
        burn(0.01)
    with pytest.raises(limits.OverrunError, match="--limit-scale"):
        limits.limited(lambda: burn(0.1))()
    monkeypatch.setenv(limits.SCALE_VARIABLE, "10")
    limits.limited(lambda: burn(0.1))()


def test_work_that_the_estimate_allowed_gets_its_time(brief):
    e = experiment(model={"kind": "network"})
    limits.check_cost(e)
    with limits.metered():
        limits.check_cost(e)
        burn(0.1)


def test_a_sweep_does_not_pass_it_off_as_a_failed_point(brief):
    with pytest.raises(limits.OverrunError), limits.metered():
        sweep(experiment(), {"seed": range(500, 900)})


def test_helper_threads_count(brief):
    with pytest.raises(limits.OverrunError), limits.metered(), Helper(1) as helper:
        helper.submit(burn, 0.1).result()
        report(Progress("Back", 1))


@pytest.mark.skipif(sys.platform != "linux", reason="it reads another thread's clock")
def test_work_that_never_reports_is_interrupted(brief, monkeypatch):
    monkeypatch.setattr(allowance, "_GRACE", 0)
    with pytest.raises(limits.OverrunError), limits.metered():
        burn(20, reporting=False)
    assert threading.get_ident() not in allowance._watched


def test_the_core_and_the_pages_start_no_uncounted_threads():
    for folder in ("diffusion_core", "pages", "diffusion_ui/tabs", "diffusion_ui/controls"):
        for path in (ROOT / folder).rglob("*.py"):
            text = path.read_text(encoding="utf-8")
            if path.name not in ("threads.py", "allowance.py"):
                assert "PoolExecutor" not in text and "Thread(" not in text, f"{path}: use Helper"
            assert "st.fragment" not in text or "working(" in text, f"{path}: use working"


def opened(page, query):
    return open_page(page, dict(parse_qsl(query)))


RACE = (
    "data.kind=ring&view.samplers_tab=calls&view.samplers=langevin&view.steps=1"
    "&diffusion.langevin.steps_per_level=10000&diffusion.ddim.n_samples=45000"
)
WIDE = (
    "data.kind=mixture&data.means=-50:-50,50:50&data.stds=0.1&score.model.kind=ideal"
    "&score.langevin.steps_per_level=2900"
)


@pytest.mark.parametrize("version", ["", "&format=2"])
@pytest.mark.parametrize(
    ("page", "query"),
    [("samplers", f"{RACE}&view.equal=steps"), ("score", WIDE)],
    ids=["race", "wide"],
)
def test_the_estimate_sees_a_curves_runs_and_a_search_for_neighbours(page, query, version):
    assert "times the work that this server allows" in opened(page, query + version).error[0].value


def test_a_page_that_ran_out_keeps_its_settings_and_is_not_tried_again(monkeypatch):
    granted, usual = [], limits.allowing
    monkeypatch.setattr(limits, "allowing", lambda seconds: granted.append(seconds) or usual(0))
    monkeypatch.setattr(limits, "_SLACK", 0)
    app = opened("ddpm", "seed=137&format=2")
    assert "more processor time" in app.error[0].value and not app.exception
    assert "more processor time" in app.run().error[0].value
    me = app.session_state["visitor"]
    assert me.values["seed"] == 137
    me.set("seed", 136)
    app.run()
    assert granted == [60, 2, 60]


def test_a_large_sweep_is_estimated_from_a_few_of_its_points():
    e = experiment(schedule={"kind": "constant"}, sampler={"sigma_rule": "fixed"})
    grid = {
        "schedule.T": list(range(10, 310, 10)),
        "sampler.sigma_t": [n / 99 for n in range(1, 31)],
    }
    points = sweep_tab._stand_ins(sweep_tab._Sweep(e, grid, "w1", []))
    assert (len(points), len(set(points))) == (900, 16)
    assert sum(p.schedule.T for p in points) == pytest.approx(30 * sum(grid["schedule.T"]), 0.05)
