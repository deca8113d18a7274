"""A user's model, sampler and samples."""

import dataclasses
import pickle
from itertools import pairwise

import numpy as np
import pytest
from helpers import experiment
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

from diffusion_core import as_denoiser, error_budget, evaluate, run, sweep, tune
from diffusion_core.analysis.budget import largest_cause
from diffusion_core.progress import watching
from diffusion_core.samplers import EVERY_SAMPLER, SAMPLERS, SamplerKind
from diffusion_core.samplers.steps import Step

FEW = {"kind": "euler", "steps": 30, "n_samples": 4000}
E = experiment("book", "cosine", "exact", FEW)


def euler(denoise, y, sigmas, rng, eta=0.0):
    for sigma, to in pairwise(sigmas):
        up = eta * to * np.sqrt(1 - (to / sigma) ** 2)
        x = denoise(y, sigma)
        y = x + np.sqrt(max(to**2 - up**2, 0)) * (y - x) / sigma + up * rng.standard_normal(y.shape)
    return y


def ancestral(denoise, y, sigmas, rng):
    return euler(denoise, y, sigmas, rng, eta=1.0)


@pytest.mark.parametrize("data", ["book", "ring"])
@pytest.mark.parametrize(("loop", "kind"), [(euler, "euler"), (ancestral, "euler_ancestral")])
def test_a_loop_gives_the_built_in_samples_paths_and_calls(data, loop, kind):
    e = experiment(data, "cosine", "exact", FEW | {"kind": kind})
    own, built_in = run(e, sampler=loop), run(e)
    assert np.median(np.abs(own.samples - built_in.samples)) < 1e-4
    assert np.median(np.abs(own.paths - built_in.paths)) < 1e-4
    assert own.metrics["model_calls"] == 30


def test_the_elbo_is_that_of_the_users_model():
    e = experiment("book", "cosine", "exact", {"n_samples": 100})
    linear = e.replace({"model.kind": "gaussian"})
    own = run(e, model=linear.denoiser()).metrics["neg_elbo"]
    assert own == pytest.approx(run(linear).metrics["neg_elbo"], rel=1e-3)
    assert own > run(e).metrics["neg_elbo"] + 0.1


def test_noise_free_metrics_are_given_only_where_they_are_right():
    assert run(E, sampler=euler).metrics["kl"] == pytest.approx(run(E).metrics["kl"], rel=0.01)

    def unseeded(denoise, y, sigmas, rng):
        return ancestral(denoise, y, sigmas, np.random.default_rng())

    def seeded(denoise, y, sigmas, rng):
        return ancestral(denoise, y, sigmas, np.random.default_rng(0))

    row = sweep(E, {"seed": [0]}, sampler=seeded)[0]
    assert row["tv"] == run(E, sampler=seeded).metrics["tv"]

    def normalising(denoise, y, sigmas, rng):
        return euler(denoise, y / y.std() * sigmas[0], sigmas, rng)

    for loop in (ancestral, unseeded, seeded, normalising):
        metrics = run(E, sampler=loop).metrics
        assert metrics["kl"] is metrics["tv_noise_free"] is metrics["neg_elbo"] is None
        assert "its own noise" in metrics.why_unavailable("kl")
    rng = np.random.default_rng(0)
    dropout = run(E, model=lambda y, s: E.truth.denoise(y, s) + 0.01 * rng.normal(size=y.shape))
    assert dropout.metrics["kl"] is None


@pytest.mark.parametrize(
    "slip",
    [
        lambda x, s: 1 - x.mean(),
        lambda x, s: (s > 1) * x.std(),
        lambda x, s: 0.01 * np.random.default_rng(0).normal(size=x.shape),
    ],
)
def test_a_model_that_depends_on_its_batch_is_judged_by_samples(slip):
    def model(y, sigma):
        x = E.truth.denoise(y, sigma)
        return x + slip(x, sigma)

    e = E.replace({"sampler.kind": "ddpm", "sampler.steps": 8})
    metrics = run(e, model=model).metrics
    for name in ("tv_noise_free", "kl", "ode_kl", "neg_elbo"):
        assert metrics[name] is None and "batch" in metrics.why_unavailable(name)
    assert sweep(e, {"seed": [0]}, model=model)[0]["tv"] == metrics["tv"]


def test_rounding_that_follows_the_batch_costs_no_density():
    def model(y, sigma):
        return E.truth.denoise(y, sigma) + 1e-6 * y * (len(y) % 5)

    assert run(E, model=model).metrics["kl"] == pytest.approx(run(E).metrics["kl"], rel=0.02)


def test_a_table_entry_that_draws_its_own_noise_has_no_density(monkeypatch):
    def steps(denoise, levels, settings):
        rng = np.random.default_rng(0)
        for level, to in pairwise(levels):
            yield Step(
                to, lambda z, a=level, b=to: denoise(z, a) + b.noise * rng.normal(0, 1, z.shape)
            )

    monkeypatch.setitem(SAMPLERS, "own", SamplerKind("Own", EVERY_SAMPLER, steps))
    assert run(E.replace({"sampler.kind": "own"})).metrics["kl"] is None


def test_changed_code_is_never_served_from_the_cache_and_old_results_stand():
    bias = [0.3]

    def model(y, sigma):
        return E.truth.denoise(y, sigma) + bias[0] * sigma / (1 + sigma)

    before, expected = run(E, model=model), run(E, model=model).metrics["kl"]
    bias[0] = 0.0
    assert run(E, model=model).metrics["tv"] < 0.7 * before.metrics["tv"]
    assert run(before.experiment).metrics["tv"] < 0.7 * before.metrics["tv"]
    assert before.metrics["kl"] == expected


def test_keyword_arguments_are_swept():
    rows = sweep(E, {"sampler.eta": [0, 1], "sampler.steps": [30]}, sampler=euler)
    assert rows[0]["tv"] == pytest.approx(run(E).metrics["tv_noise_free"], rel=0.01)
    assert rows[1]["tv"] == run(E, sampler=ancestral).metrics["tv"]
    with pytest.raises(ValueError, match="does not apply to euler, which reads eta"):
        sweep(E, {"sampler.sigma_t": [0.1]}, sampler=euler)
    sent = pickle.loads(pickle.dumps(E.using(sampler=euler).replace({"sampler.eta": 1})))
    assert run(sent).metrics["tv"] == rows[1]["tv"]


def test_tuning_keeps_the_code_and_its_calls(monkeypatch):
    monkeypatch.setattr("diffusion_core.analysis.search._trial_budget", lambda e: 40)
    e, code = E.replace({"sampler.steps": 6}), {"model": E.truth.denoise, "sampler": euler}
    after = run(tune(e, "w1", **code))
    assert after.metrics["w1"] < 0.8 * run(e, **code).metrics["w1"]
    assert after.metrics["model_calls"] == 6 and "euler" in repr(after)


def test_the_budget_blames_a_users_model_and_says_what_to_do():
    def model(y, sigma):
        return 0.8 * E.truth.denoise(y, sigma)

    causes = error_budget(E, model=model)
    assert sum(c.error for c in causes) == pytest.approx(run(E, model=model).metrics["tv"])
    assert "check_model" in largest_cause(causes).advice
    assert "Finite training set" not in [cause.name for cause in causes]
    assert "check_sampler" in error_budget(E, sampler=ancestral)[0].advice


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ({"model": lambda y, s: y[:2]}, r"model returned the shape \(2, 1\).*denoise\(y, sigma\)"),
        ({"model": lambda y, s: y - y[:, 0]}, r"model returned the shape \(3, 3\)"),
        ({"model": lambda y: y}, r"model raised TypeError.*denoise\(y, sigma\)"),
        ({"model": lambda y, s: y * np.nan, "sampler": euler}, "^model returned NaN"),
        ({"sampler": lambda d, y, s, r: None}, "sampler returned None.*returns the samples"),
        ({"sampler": lambda d, y, s, r: 1 / 0}, "sampler raised ZeroDivisionError"),
        ({"sampler": lambda d, y, s, r: d(y[:, 0], s[0])}, "gave denoise the shape"),
        ({"sampler": lambda d, y, s, r: d(y, s)}, "must give denoise one σ"),
        ({"sampler": lambda d, y, s, r: d(y * 1e20, s[0])}, "diverged"),
    ],
)
def test_a_fault_in_the_code_says_what_was_expected(code, message):
    with pytest.raises(ValueError, match=message):
        run(E, **code)


def test_a_listener_stops_a_loop_with_its_own_exception():
    def stop(progress):
        raise TimeoutError

    with watching(stop), pytest.raises(TimeoutError):
        run(E, sampler=euler)


@given(st.integers(1, 100))
@pytest.mark.parametrize("predicts", ["x", "noise", "v", "score", "velocity"])
@pytest.mark.parametrize("schedule", ["cosine", "geometric", "flow"])
def test_as_denoiser_undoes_each_target(schedule, predicts, t):
    e = experiment("gaussian", {"kind": schedule, "T": 100})  # N(0.5, 0.6²)

    def net(z, index):
        a, s = (getattr(e.noise_schedule.levels[index + 1], part) for part in ("signal", "noise"))
        score = (a * 0.5 - z) / (a**2 * 0.36 + s**2)
        noise, x = -s * score, 0.5 - a * 0.36 * score
        found = {"x": x, "noise": noise, "score": score, "v": a * noise - s * x}
        return found.get(predicts, noise - x)

    y, sigma = np.array([[-1.0], [2.0]]), e.noise_schedule.levels[t].sigma
    expected = 0.5 + 0.36 / (0.36 + sigma**2) * (y - 0.5)
    assert as_denoiser(net, e, predicts, "index")(y, sigma) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(("schedule", "time"), [("cosine", 100), ("karras", 29), ("flow", 0.9999)])
def test_the_usual_time_follows_the_process(schedule, time):
    e, seen = experiment("book", schedule), []
    sigma = e.noise_schedule.levels[-1].sigma
    as_denoiser(lambda z, t: seen.append(t) or z, e)(np.zeros((1, 1)), sigma)
    assert seen == [pytest.approx(sigma if schedule == "karras" else time)]


def test_a_network_that_fails_is_told_its_t():
    table = as_denoiser(lambda z, t: z * np.ones(200)[t], E)
    with pytest.raises(ValueError, match=r"t was \d+\.\d+, as this level lies between"):
        run(E, model=table)


@pytest.mark.parametrize(("mean", "std"), [([1e6], [2e4]), ([50, -3], [4, 1])])
def test_a_model_works_in_the_points_own_units(mean, std):
    mean, std = np.array(mean), np.array(std)
    e = experiment({"points": np.random.default_rng(0).normal(mean, std, (3000, len(std)))})
    for model in (lambda y, s: mean + std**2 / (std**2 + s**2) * (y - mean), e.truth.denoise):
        result = run(e.replace({"sampler.n_samples": 4000}), model=model)
        assert (result.samples.mean(0) - mean) / std == pytest.approx(0, abs=0.08)
        assert result.samples.std(0) == pytest.approx(std, rel=0.06)


NORMAL = np.random.default_rng(0).normal(size=(600, 2))
CLASSES = {"labels": np.where(NORMAL[:, 0] > 0, "a", "b").tolist()}


@pytest.mark.parametrize("adapted", [False, True])
@pytest.mark.parametrize(
    ("data", "guidance"),
    [
        ({"points": NORMAL * [21, 0.01] + 2000}, {}),
        ({"points": np.exp(NORMAL[:, 0]), "scales": ["log"]}, {}),
        ({"points": NORMAL @ [[1, 1], [0, 0.01]], "decorrelate": True}, {}),
        ({"points": NORMAL * [21, 1]}, {"kind": "observation"}),
        ({"points": NORMAL * [21, 1], **CLASSES}, {"kind": "class"}),
        ({"pictures": NORMAL.reshape(-1, 4, 4) * 30 + 100}, {}),
    ],
    ids=["uneven", "log", "decorrelated", "observed", "class", "pictures"],
)
def test_samples_score_the_same_in_run_and_evaluate(data, guidance, adapted):
    e = experiment(data, sampler=FEW | {"steps": 4, "n_samples": 300}, guidance=guidance)
    model = as_denoiser(lambda z, t: np.tanh(z), e, "x") if adapted else lambda y, s, label=0: y
    if adapted and e.guidance_kind.labelled:
        return  # as_denoiser passes no label
    result = run(e, model=model)
    for scored in (evaluate(e, result.samples), evaluate(result.experiment, result.samples)):
        assert scored.metrics == {name: result.metrics[name] for name in scored.metrics}
        assert scored.floors == result.floors


@pytest.mark.parametrize("sampler", ["ddpm", "euler"])
def test_defaults_follow_a_narrow_column_for_a_users_model(sampler):
    points = NORMAL * [21, 0.01]
    e = experiment({"points": points}, sampler={"kind": sampler, "n_samples": 500})
    spread = points.std(0)
    result = run(e, model=lambda y, s: spread**2 / (spread**2 + s**2) * y)
    assert result.samples.std(0) == pytest.approx(spread, rel=0.1)


def test_a_given_schedule_stands_and_so_does_an_adapted_networks():
    e = experiment({"points": NORMAL * [21, 0.01]})
    assert e.using(as_denoiser(lambda z, t: z, e)).schedule == e.schedule
    assert e.replace({"schedule.T": 70}).using(e.truth.denoise).schedule.T == 70


def test_a_density_is_scored_on_the_points_usual_scale():
    e = experiment({"points": np.exp(NORMAL[:, 0] / 4), "scales": ["log"]}, sampler=FEW)
    metrics = run(e, model=e.replace({"data.scales": ["linear"]}).truth.denoise).metrics
    assert metrics["tv_noise_free"] == pytest.approx(metrics["tv"], abs=0.03)
    assert metrics["w1_noise_free"] == pytest.approx(metrics["w1"], abs=0.01)


def test_the_truth_is_in_the_datas_units():
    truth, y = experiment("gaussian").truth, np.array([-1.0, 2.0])
    assert truth.log_density(y, 0.8) == pytest.approx(stats.norm.logpdf(y, 0.5, 1))
    assert truth.score(y, 0.8) == pytest.approx(0.5 - y)
    assert truth.denoise(y, 0.8) == pytest.approx(0.5 + 0.36 * (y - 0.5))
    assert not np.array_equal(truth.sample(5), truth.sample(5, seed=1))
    skewed = experiment({"points": np.random.default_rng(0).lognormal(3, 2, 2000)}).truth
    x = np.geomspace(1e-4, 1e7, 4000)
    assert integrate.trapezoid(np.exp(skewed.log_density(x)), x) == pytest.approx(1, abs=1e-3)
    assert skewed.log_density([-1.0])[0] == -np.inf
    with pytest.raises(ValueError, match=r"data\.scales"):
        skewed.denoise(y, 1)


def test_a_weaker_guide_is_refused_for_a_users_model():
    e = experiment(
        {"means": [-1, 1], "labels": ["a", "b"]}, model="network", guidance={"kind": "class"}
    )
    weaker = {"guidance.guide": "weaker"}
    with pytest.raises(ValueError, match=r"guidance\.guide cannot be"):
        run(e.replace(weaker), model=e.truth.denoise)
    with pytest.raises(ValueError, match=r"guidance\.guide cannot be"):
        e.using(e.truth.denoise).replace(weaker)
    assert e.replace(weaker).using(sampler=euler).guidance.guide == "weaker"


def test_evaluate_scores_any_samples():
    assert evaluate(E, run(E).samples[:, 0]).metrics["w1"] == run(E).metrics["w1"]
    perfect, shifted = (evaluate(E, E.truth.sample(20_000) + shift) for shift in (0, 0.5))
    assert perfect.metrics["tv"] == pytest.approx(perfect.floors["tv"], rel=0.3)
    assert shifted.metrics["w1"] == pytest.approx(0.5, abs=0.02)
    for samples, message in [
        (np.zeros((5, 2)), r"\(n, 1\)"),
        ([0, np.nan], "row 2"),
        (["a"], "numb"),
    ]:
        with pytest.raises(ValueError, match=message):
            evaluate(E, samples)


def test_summaries_are_short_and_show_values():
    result = run(E, sampler=euler)
    assert len(repr(result)) < 450 and "euler" in repr(result)
    for shown in (result, result.metrics, evaluate(E, result.samples)):
        assert f"{result.metrics['tv']:.4g}  (floor" in repr(shown)


@pytest.mark.parametrize("code", [{"model": E.truth.denoise}, {"sampler": euler}])
def test_dataclasses_replace_does_not_drop_a_users_code_in_silence(code):
    with pytest.raises(TypeError, match=r"e\.replace"):
        dataclasses.replace(E.using(**code), seed=1)
