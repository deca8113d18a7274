"""The Samplers page's controls, and the experiments that it races."""

import streamlit as st

from diffusion_core.experiment import Experiment
from diffusion_core.samplers import SAMPLERS
from diffusion_ui import links
from diffusion_ui.bench import Bench
from diffusion_ui.limits import check_study
from diffusion_ui.visitor import SHOWN
from diffusion_ui.widgets import view_control

_SHARED = ("placement", "steps", "levels", "n_samples", "seed")  # the same for every sampler
_SAMPLES = (50_000, 4000)


def racers(with_metric: bool) -> tuple[list[Experiment], str]:
    """One experiment for each chosen sampler, with the same schedule, model, levels and noise."""
    with st.sidebar:
        process = view_control("process")
    bench = Bench(process, "ddim", samples=_SAMPLES, model="exact")
    with st.sidebar:
        kinds = view_control("samplers")
        shared = _levels(bench.experiment)
        bench.control("model.kind")
        metric = view_control("metric") if with_metric else ""
        others = [Bench(process, kind, model="exact", quiet=True) for kind in kinds if kind != "ddim"]
        if folder := bench.more("sampler.placement", "sampler.steps", "sampler.levels"):
            for other in others:
                own = [key for key in other.experiment.section("sampler") if key not in ("kind", *_SHARED)]
                if own:
                    with folder:
                        st.caption(SAMPLERS[other.experiment.sampler.kind].label)
                        other.control(*(f"sampler.{key}" for key in own))
    base = bench.ready()
    shared |= {f"model.{key}": value for key, value in base.section("model").items()}
    shared |= {f"schedule.{key}": value for key, value in base.section("schedule").items()}
    samplers = {e.sampler.kind: e for e in (base, *(other.experiment for other in others))}
    runs, shown = [], SHOWN.get()
    for kind in dict.fromkeys(kinds):
        own = {f"sampler.{k}": v for k, v in samplers[kind].section("sampler").items() if k not in _SHARED}
        shown.spelled_out |= {links.flat_key(k, process, kind): v for k, v in own.items() if k != "sampler.kind"}
        runs.append(base.replace(own | shared | {"sampler.n_samples": base.sampler.n_samples}))
    check_study(runs * (1 + with_metric))
    shown.experiment = runs[0]
    return runs, metric


def _levels(e: Experiment) -> dict[str, object]:
    placement = view_control("placement")
    if placement == "list":
        return {"sampler.placement": placement, "sampler.levels": view_control("levels")}
    steps, T = view_control("steps"), e.noise_schedule.T
    if placement == "even" and steps > T:
        st.caption(f"Steps that are even in t are capped at T = {T}.")
        steps = T
    return {"sampler.placement": placement, "sampler.steps": steps}
