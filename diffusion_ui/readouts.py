"""The numbers and remarks that stand beside the pictures."""

import math
from collections.abc import Callable, Mapping

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from diffusion_core.analysis import diagnostics
from diffusion_core.errors import DivergenceError, SettingError
from diffusion_core.experiment import Experiment
from diffusion_core.metrics import METRICS, Metrics
from diffusion_core.metrics.distances import distances_in_order
from diffusion_core.metrics.elbo import entropy
from diffusion_core.result import run
from diffusion_core.sampling.runs import particles
from diffusion_core.score import stability_limit
from diffusion_ui.display import literal, table
from diffusion_ui.state import links

_NOT_NOISE = 0.02  # nats of prior KL


def digits(value: float, count: int) -> str:
    return f"{value:#.{count}g}".removesuffix(".")


def number(name: str, value: float | None, beside: str) -> None:
    """A number that does not exist takes no room."""
    if value is not None:
        text = f"{value:.4f}" if name == "prior_kl" and value < 1e-4 else digits(value, 3)
        labelled(METRICS[name].label, text, beside, METRICS[name].help)


def labelled(label: str, value: str, beside: str, about: str) -> None:
    st.metric(
        label, value, beside, delta_color="off", delta_arrow="off", help=about, width="content"
    )


def equations(*formulas: str) -> None:
    """Side by side, or one below the other where the window is narrow."""
    with st.container(horizontal=True):
        for formula in formulas:
            st.latex(formula, width="content")


def beside_floors(
    e: Experiment, errors: Mapping[str, float | None], floors: Mapping[str, float]
) -> DeltaGenerator:
    """A row with each error beside its floor: what as many perfect samples would score."""
    row = st.container(horizontal=True, gap="medium")
    with row:
        for name in dict.fromkeys([*distances_in_order(e.dataset), *floors]):
            if name != "mode_error" or e.dataset.truth.modes.any():  # one mode cannot be wrong
                number(name, errors[name], f"floor {digits(floors[name], 2)}")
    return row


def scores(e: Experiment) -> None:
    metrics = Metrics(e)
    with beside_floors(e, metrics, run(e).floors):
        number("kl", metrics["kl"], "noise-free")
        if not e.dataset.space.binned:
            number("novelty", metrics["novelty"], "1 for unseen data")
        elif "sigma_rule" in e.sampler_kind.keys:
            number("neg_elbo", metrics["neg_elbo"], f"entropy {digits(entropy(e.dataset), 3)}")
            number("prior_kl", metrics["prior_kl"], "0 at best")
    if e.dataset.estimated and e.dataset.space.binned:
        memorisation(e)


def memorisation(e: Experiment) -> None:
    novelty = Metrics(e)["novelty"]
    if novelty is None:
        verdict = "cannot tell, as held-out points repeat training points too"
    else:
        copying = "**the model is copying its training points**" if novelty < 0.5 else "no copying"
        verdict = (
            f"samples lie {novelty:.2g}× as far from training points as unseen ones: {copying}"
        )
    st.caption(f"Memorisation check: {verdict}.")


def mode_weights(runs: dict[str, Experiment]) -> None:
    """Each mode's share in each run, beside the truth and the scatter of perfect samples. The
    modes are numbered as on the chart. A curve, or a set of points, has none to number."""
    first = next(iter(runs.values()))
    order = diagnostics.mode_order(first.dataset)
    if order is None or len(order) < 2:
        return
    truth, count = run(first).mode_masses[1][order], first.sampler.n_samples
    rows = [[name, *(f"{p:.3f}" for p in run(e).mode_masses[0][order])] for name, e in runs.items()]
    expected = [f"{p:.3f} ± {math.sqrt(max(p * (1 - p), 0) / count):.3f}" for p in truth]
    rows.append(["Truth", *expected])
    header = ["Share", *(f"Mode {number + 1}" for number in range(len(truth)))]
    if len(truth) > 8:
        header, *rows = map(list, zip(header, *rows, strict=True))
    table(header, rows)


def divergence(e: Experiment, work: Callable[[Experiment], object]) -> str | None:
    """Why `work` on this run diverges, if it does."""
    try:
        work(e)
    except DivergenceError as error:
        return links.explain(error)
    return None


def surviving(
    runs: dict[str, Experiment], work: Callable[[Experiment], object] = particles
) -> dict[str, Experiment]:
    """The runs that do not diverge. Each of the others is named in a warning."""
    reasons = {name: why for name, e in runs.items() if (why := divergence(e, work))}
    with st.container():
        for name, why in reasons.items():
            st.warning(literal(f"{name} is left out. {why}"))
    if len(reasons) == len(runs):
        raise SettingError("Every run", "diverges, so there is nothing to compare")
    return {name: e for name, e in runs.items() if name not in reasons}


def start_warning(e: Experiment) -> None:
    """Say so when the forward process does not end where sampling starts."""
    gap, first = Metrics(e)["prior_kl"], e.levels[0]
    if gap is None or (gap <= _NOT_NOISE and first.sigma >= e.dataset.radius):
        return
    if first.log_sigma < e.noise_schedule.log_sigmas[-1] - 1e-9:
        where = f"the first visited level, σ = {first.sigma:.3g}, $z$"
        advice = "Start from a larger σ"
    else:
        alpha, sigma = f"$\\alpha_T$ = {digits(first.signal**2, 3)}", f"σ = {first.sigma:.3g}"
        where = f"{alpha if e.process == 'diffusion' else sigma}, $z_T$"
        advice = "Add more noise or steps"
    st.warning(
        f"The start is not noise: at {where} still shows the data, but sampling starts from a "
        f"plain Gaussian. That costs {gap:.2g} nats (prior KL). {advice}."
    )


def step_stability(e: Experiment) -> None:
    """Whether Langevin's step is under its limit on the narrowest mode, in words."""
    sigmas, steps = diagnostics.langevin_steps(e)
    shares = steps / stability_limit(sigmas, e.dataset.finest)
    if shares.max() < 1:
        st.success(f"The step is stable: it reaches at most {shares.max():.1%} of its limit.")
    else:
        st.warning(
            f"The step is unstable on {(shares >= 1).sum()} of {len(shares)} levels: there each "
            "step overshoots the narrowest mode by more than it started from, so the chain swings "
            f"ever wider. Keep the step size below {e.sampler.step / shares.max():.3g}."
        )


def exact_model_hint(e: Experiment) -> None:
    if not e.model_kind.uses_points:
        st.markdown(
            "The exact model is its own reference. Choose another **Model** to see an error."
        )
