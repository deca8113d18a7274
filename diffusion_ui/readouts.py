"""The numbers and remarks that stand beside the pictures."""

import math
from collections.abc import Callable, Mapping

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from diffusion_core.errors import DivergenceError, SettingError
from diffusion_core.experiment import Experiment
from diffusion_core.metrics import METRICS, Metrics
from diffusion_core.metrics.distances import distances_in_order
from diffusion_core.metrics.elbo import entropy
from diffusion_core.result import run
from diffusion_core.sampling.runs import particles
from diffusion_ui.display import literal, table
from diffusion_ui.state import links

_NOT_NOISE = 0.02  # nats of prior KL


def digits(value: float, count: int) -> str:
    return f"{value:#.{count}g}".removesuffix(".")


def metric(e: Experiment, name: str, beside: str | None = None) -> None:
    metrics = Metrics(e)
    _number(name, metrics[name], beside, metrics.why_unavailable(name))


def _number(name: str, value: float | None, beside: str | None, reason: str | None = None) -> None:
    about = METRICS[name]
    st.metric(
        about.label,
        "–" if value is None else digits(value, 3),
        "unavailable" if value is None else beside,
        delta_color="off",
        delta_arrow="off",
        help=f"{about.help} {reason or ''}",
        width="content",
    )


def beside_floors(
    e: Experiment, errors: Mapping[str, float | None], floors: Mapping[str, float]
) -> DeltaGenerator:
    """A row with each error beside its floor: what as many perfect samples would score."""
    row = st.container(horizontal=True, gap="medium")
    with row:
        for name in dict.fromkeys([*distances_in_order(e.dataset), *floors]):
            _number(name, errors[name], f"floor {digits(floors[name], 2)}")
    return row


def scores(e: Experiment) -> None:
    with beside_floors(e, Metrics(e), run(e).floors):
        if Metrics(e).why_unavailable("kl") is None:
            metric(e, "kl", "noise-free")
        if "sigma_rule" in e.sampler_kind.keys:
            metric(e, "neg_elbo", f"entropy {digits(entropy(e.dataset), 3)}")
            metric(e, "prior_kl", "0 at best")
    if e.dataset.estimated:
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
    """Each mode's share in each run, beside the truth and the scatter of perfect samples."""
    masses = {name: run(e).mode_masses for name, e in runs.items()}
    first = next(iter(runs.values()))
    truth, count = next(iter(masses.values()))[1], first.sampler.n_samples
    rows = [[name, *(f"{share:.3f}" for share in found)] for name, (found, _) in masses.items()]
    expected = [f"{p:.3f} ± {math.sqrt(max(p * (1 - p), 0) / count):.3f}" for p in truth]
    rows.append(["Held out" if first.dataset.estimated else "Truth", *expected])
    part = "Region" if first.dataset.estimated else "Mode"
    header = ["Share", *(f"{part} {number + 1}" for number in range(len(truth)))]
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


def exact_model_hint(e: Experiment) -> None:
    if not e.model_kind.uses_points:
        st.caption("The exact model is its own reference. Choose another model to see an error.")
