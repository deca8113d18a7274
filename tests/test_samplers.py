import itertools

import numpy as np
import pytest
from helpers import experiment, quickly, transport
from scipy.optimize import brentq
from scipy.special import ndtri

from diffusion_core import error_budget, run, sweep
from diffusion_core.metrics.distances import histogram
from diffusion_core.mixture import Mixture
from diffusion_core.models import MODELS
from diffusion_core.samplers import SAMPLERS
from diffusion_core.samplers.steps import Step
from diffusion_core.sampling.density import Density, carry_density
from diffusion_core.sampling.runs import draw_particles, model_calls, sampler_steps, trace_density


@pytest.mark.parametrize("kind", [name for name, sampler in SAMPLERS.items() if sampler.order])
def test_order_against_the_quantile_map(kind):
    truth = experiment().dataset.truth

    def quantiles(sigma):
        cdf = truth.noised(1, sigma).cdf
        shares = np.linspace(0.02, 0.98, 41)
        return np.array([brentq(lambda y, p=p: cdf(np.array([y]))[0] - p, -99, 99) for p in shares])

    errors = []
    for steps in (128, 256):
        schedule = {"kind": "geometric", "T": steps + 1, "sigma_max": 10, "sigma_min": 0.02}
        e = experiment(
            "book", schedule, "exact", {"kind": kind, "placement": "even", "steps": None}
        )
        errors.append(np.abs(transport(e, quantiles(10), skip_last=True) - quantiles(0.02)).mean())
    assert np.log2(errors[0] / errors[1]) == pytest.approx(SAMPLERS[kind].order, abs=0.15)


def test_flow_matching_euler_is_ddim():
    e = experiment(
        "book", {"kind": "flow", "T": 12}, "exact", {"kind": "ddim", "placement": "even"}
    )
    z = start = np.linspace(-2, 2, 9)[:, None]
    for u, to in itertools.pairwise(np.linspace(0.9999, 0, 13)):
        x = e.dataset.truth.denoise(z / (1 - u), u / (1 - u))
        z = z + (to - u) * ((z - (1 - u) * x) / u - x)
    assert transport(e, start) == pytest.approx(z[:, 0], abs=1e-9)


def test_ddim_with_full_noise_is_ddpm():
    ddim = experiment("book", "cosine", "exact", {"kind": "ddim", "eta": 1, "placement": "even"})
    ddpm = experiment("book", "cosine", "exact", {"sigma_rule": "posterior"})
    assert np.quantile(np.abs(run(ddim).samples - run(ddpm).samples), 0.999) < 1e-3


def test_heun_needs_a_nearer_start_than_the_cosine_schedules_end():
    ends = {"placement": "karras", "first_sigma": 10.9, "last_sigma": 0.025}
    e = experiment("book", "cosine", "exact", {"kind": "heun", "steps": 10, **ends})
    assert run(e).metrics["tv"] == pytest.approx(0.044, abs=0.01)
    assert run(e.replace({"sampler.placement": "even"})).metrics["tv"] == pytest.approx(
        0.65, abs=0.03
    )


@pytest.mark.parametrize(
    ("sampler", "calls"),
    [
        ({"kind": "ddpm", "steps": 7}, 7),
        ({"kind": "heun", "steps": 7}, 13),
        ({"kind": "dpmpp_2m", "steps": 7}, 7),
        ({"kind": "pc", "steps": 7, "steps_per_level": 2}, 19),
        ({"kind": "langevin", "steps": 10, "steps_per_level": 5}, 51),
        ({"sigma_rule": "optimal"}, 300),
        ({"sigma_rule": "optimal", "final_noise": False}, 298),
    ],
)
def test_model_calls(sampler, calls):
    assert run(experiment(sampler=sampler | {"n_samples": 10})).metrics["model_calls"] == calls


@pytest.mark.parametrize("kind", SAMPLERS)
def test_model_calls_are_what_the_model_is_really_asked(kind, monkeypatch):
    rows, denoise = [], Mixture.denoise
    monkeypatch.setattr(Mixture, "denoise", lambda m, y, s: rows.append(len(y)) or denoise(m, y, s))
    own = {"ddpm": {"sigma_rule": "optimal"}, "langevin": {"steps_per_level": 3}}.get(kind, {})
    e = experiment("ring", None, "exact", {"kind": kind, "n_samples": 7, **own})
    draw_particles(e)
    assert sum(rows) == 7 * model_calls(e)
    assert kind != "ddpm" or model_calls(e) == 500


@pytest.mark.parametrize("kind", SAMPLERS)
def test_a_sampler_says_whether_it_has_history(kind):
    e = experiment(model="exact", sampler=kind)
    assert any(step.history for step in sampler_steps(e)) == SAMPLERS[kind].history


def test_noise_with_history_has_no_density_and_says_why():
    e = experiment("book", None, "exact", {"kind": "dpmpp_2m_sde", "steps": 8, "n_samples": 5000})
    metrics = run(e).metrics
    assert metrics["kl"] is metrics["tv_noise_free"] is None
    assert "history" in metrics.why_unavailable("kl")
    assert sum(cause.error for cause in error_budget(e)) == pytest.approx(metrics["tv"])
    assert sweep(e, {"sampler.steps": [8]})[0]["tv"] == metrics["tv"]


def test_euler_ancestral_is_ddpm_with_the_posterior_variance():
    levels = {"placement": "karras", "steps": 20, "n_samples": 2000}
    samplers = [{"kind": "euler_ancestral"}, {"kind": "ddpm", "sigma_rule": "posterior"}]
    first, second = (run(experiment("book", "cosine", "exact", s | levels)) for s in samplers)
    assert np.quantile(np.abs(first.samples - second.samples), 0.99) < 1e-3


def test_samplers_share_their_starting_noise():
    starts = [
        run(experiment("book", "cosine", "exact", {"kind": kind, "n_samples": 50})).paths[0]
        for kind in SAMPLERS
    ]
    assert all(np.array_equal(start, starts[0]) for start in starts)


@pytest.mark.parametrize("model", [name for name in MODELS if name != "gaussian"])  # one mode
@pytest.mark.parametrize("schedule", quickly(["cosine", "geometric", "flow"], "cosine"))
@pytest.mark.parametrize("data", ["book", "ring"])
def test_every_combination_gives_good_samples(data, schedule, model):
    for kind in SAMPLERS:
        sampler = {"kind": kind, "n_samples": 20_000 if data == "book" else 3000}
        if (data, model) == ("ring", "table"):
            with pytest.raises(ValueError, match=r"model\.kind table"):
                experiment(data, schedule, model, sampler)
            continue
        result = run(experiment(data, schedule, model, sampler))
        assert result.metrics["tv"] < result.floors["tv"] + 0.05, kind
        assert result.metrics["mode_error"] < 0.05, kind


@pytest.mark.parametrize("sampler", ["ddpm", "heun", "langevin"])
@pytest.mark.parametrize("scale", [0.02, 100])
def test_defaults_follow_a_mixtures_scale(scale, sampler):
    data = {"weights": [1, 4], "means": [-3 * scale, 5 * scale], "stds": [0.5 * scale]}
    assert run(experiment(data, sampler=sampler)).metrics["tv"] < 0.09


SPIKES = {"kind": "mixture", "means": [-1, 0.02, 1.3], "stds": [0.01, 0.3, 0.02]}


@pytest.mark.parametrize(
    ("data", "model", "sampler"),
    [
        *(
            (SPIKES, "exact", {"kind": kind, "steps": 12})
            for kind in SAMPLERS
            if kind not in ("langevin", "dpmpp_2m_sde")
        ),
        (SPIKES, "exact", {"kind": "langevin", "steps_per_level": 15}),
        (
            "pair",
            "exact",
            {"kind": "langevin", "steps_per_level": 9, "plain": True, "start": "uniform"},
        ),
        (SPIKES, "exact", {"sigma_rule": "optimal", "steps": 20}),
        ("book", "exact", {"kind": "ddim", "eta": 0.01, "steps": 20}),
        ("book", "exact", {"sigma_t": 0.002, "steps": 20}),
        ("comb", "table", {"kind": "dpmpp_2m", "steps": 20}),
        ("comb", "table", {"steps": 20}),
        ({"kind": "book", "n_train": 30}, "ideal", {"steps": 30}),
    ],
)
def test_the_grid_density_agrees_with_a_million_samples(data, model, sampler):
    e = experiment(data, None, model, sampler | {"n_samples": 1_000_000})
    sampled = histogram(draw_particles(e).final, e.dataset.edges)
    carried = trace_density(e)[-1].bin_masses(e.dataset.edges[0])
    assert np.abs(sampled - carried).sum() / 2 < 0.006  # sampling noise alone gives 0.003


@pytest.mark.parametrize(
    ("schedule", "levels"),
    [
        ({"kind": "geometric", "sigma_max": 10_000, "T": 10}, {}),
        ("cosine", {"placement": "even", "steps": 2}),  # from σ = 2029: wide, but not diverging
    ],
)
def test_the_grid_density_follows_a_chain_from_a_very_wide_start(schedule, levels):
    e = experiment("book", schedule, "exact", {"kind": "langevin", **levels})
    assert run(e).metrics["tv_noise_free"] == pytest.approx(run(e).metrics["tv"], abs=0.005)


@pytest.mark.parametrize("nodes", [200, 1000, 5000])  # the finest grid is blurred by FFT
def test_the_grid_density_of_a_linear_chain_is_its_gaussian(nodes):
    step = Step(experiment().levels[-1], lambda z: 0.9 * z, variance=0.5, repeats=20)
    start = Density.of(Mixture.of(1, [[3.0]], 0.5), 2000)
    output = carry_density(start, [step], nodes, np.array([-8, 8]), 1e6)[-1]
    variance = 0.81**20 * 0.25 + 0.5 * (1 - 0.81**20) / (1 - 0.81)
    shares = np.array([1e-4, 0.1, 0.5, 0.9, 1 - 1e-4])
    expected = 0.9**20 * 3 + np.sqrt(variance) * ndtri(shares)
    assert output.quantiles(shares) == pytest.approx(expected, abs=0.005)
    assert output.weights.min() >= 0
