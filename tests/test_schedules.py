import math

import numpy as np
import pytest
from helpers import experiment
from hypothesis import given
from hypothesis import strategies as st

from diffusion_core import export_schedule, run
from diffusion_core.analysis.measure import steady_errors
from diffusion_core.ddpm import forward_step
from diffusion_core.samplers import SAMPLERS


def alphas(**schedule):
    return np.array(
        [level.signal**2 for level in experiment(schedule=schedule).noise_schedule.levels]
    )


def test_a_short_linear_schedule_does_not_reach_noise():
    e = experiment(
        "pair", {"kind": "linear", "T": 50, "beta_start": 1e-4, "beta_end": 0.02}, "exact"
    )
    assert e.levels[0].signal ** 2 == pytest.approx(0.603, abs=5e-4)
    assert run(e).metrics["prior_kl"] > 1


@pytest.mark.parametrize("kind", ["linear", "quadratic", "sigmoid"])
def test_ramps_run_from_the_first_beta_to_the_last(kind):
    a = alphas(kind=kind, T=21, beta_start=0.01, beta_end=0.09)
    middle = 0.04 if kind == "quadratic" else 0.05
    assert (1 - a[1:] / a[:-1])[[0, 10, 20]] == pytest.approx([0.01, middle, 0.09], abs=3e-4)


def test_cosine_with_three_steps():
    e = experiment(schedule={"kind": "cosine", "T": 3})
    f = [math.cos((t / 3 + 0.008) / 1.008 * math.pi / 2) ** 2 for t in range(4)]
    levels = e.noise_schedule.levels
    betas = [forward_step(levels[t], levels[t - 1])[1] for t in (1, 2, 3)]
    assert betas == pytest.approx([1 - f[1] / f[0], 1 - f[2] / f[1], 0.999])
    assert np.isfinite(run(e).samples).all()


@pytest.mark.parametrize(
    ("schedule", "expected"),
    [
        ({"kind": "geometric"}, [9, 3, 1]),
        ({"kind": "sigma_linear"}, [9, 5, 1]),
        ({"kind": "karras", "rho": 2}, [9, 4, 1]),
    ],
)
def test_sigma_ladders(schedule, expected):
    e = experiment(schedule=schedule | {"T": 3, "sigma_max": 9, "sigma_min": 1})
    assert [level.sigma for level in e.levels[:-1]] == pytest.approx(expected)


@pytest.mark.parametrize(
    "model", ["exact", "ideal", "table", {"target": "previous"}, {"target": "noise"}]
)
def test_an_underflowing_signal_changes_nothing(model):
    """With β = 0.9, z is noise after 20 steps, so 980 more must give the same law."""
    long, short = (
        run(experiment("book", {"beta": 0.9, "T": T}, model, {"n_samples": 20_000}))
        for T in (1000, 20)
    )
    assert long.samples.mean() == pytest.approx(short.samples.mean(), abs=0.02)
    assert long.samples.std() == pytest.approx(short.samples.std(), abs=0.02)
    assert np.isfinite(long.elbo.losses).all()


@pytest.mark.parametrize("sampler", SAMPLERS)
@pytest.mark.parametrize("schedule", [{"beta": 0.9, "T": 1000}, {"T": 1}, {"kind": "flow", "T": 2}])
def test_extreme_schedules_stay_finite(sampler, schedule):
    result = run(experiment("book", schedule, "exact", {"kind": sampler, "n_samples": 500}))
    assert np.abs(result.samples).max() < 1e5
    assert 0 <= steady_errors(result.experiment)["tv"] <= 1 + 1e-9


@pytest.mark.parametrize(
    ("steps", "times"),
    [
        (5, [1000, 800, 600, 400, 200, 0]),
        (13, [1000, 923, 846, 769, 692, 615, 538, 462, 385, 308, 231, 154, 77, 0]),
        (1000, list(range(1000, -1, -1))),
    ],
)
def test_even_steps_start_at_T_and_end_at_x(steps, times):
    e = experiment("book", {"kind": "linear", "T": 1000}, "exact", {"steps": steps})
    assert [level.t for level in e.levels] == times
    assert (e.levels[-1].signal, e.levels[-1].noise) == (1, 0)


def test_4000_steps_as_in_improved_ddpm():
    result = run(experiment("book", {"kind": "cosine", "T": 4000}, "exact", {"n_samples": 5000}))
    assert result.metrics["tv"] < 1.3 * result.floors["tv"]


def test_a_list_of_levels_may_end_in_zero():
    assert experiment(sampler={"levels": [5, 1, 0.0]}) == experiment(sampler={"levels": [5, 1]})
    assert experiment(schedule={"sigmas": np.array([5, 1, 0])}).noise_schedule.T == 2


def test_levels_that_coincide_count_once():
    e = experiment(schedule={"kind": "geometric", "sigma_min": 0.0008276, "sigma_max": 0.0008276})
    assert len(e.levels) == 2


def test_more_steps_than_T_are_refused():
    with pytest.raises(ValueError, match=r"sampler\.steps.*T = 10"):
        experiment("book", {"T": 10}, "exact", {"steps": 11})


def test_a_shift_moves_a_flows_times():
    plain, shifted = (
        np.array([level.noise for level in experiment(schedule=flow).noise_schedule.levels])
        for flow in ("flow", {"kind": "flow", "shift": 3})
    )
    assert plain == pytest.approx(np.linspace(0, 0.9999, 101))
    assert shifted == pytest.approx(3 * plain / (1 + 2 * plain))


@given(st.integers(1, 60), st.integers(1, 60), st.sampled_from(["karras", "log_snr"]))
def test_exported_timesteps_are_whole_distinct_and_as_many_as_the_steps(T, steps, placement):
    sampler = {"steps": steps, "placement": placement, "first_sigma": 500, "last_sigma": 0.002}
    exported = export_schedule(experiment("book", {"kind": "cosine", "T": T}, "exact", sampler))
    assert len(exported["sigmas"]) == steps + 1 and exported["sigmas"][-1] == 0
    times = exported["timesteps"]
    if steps > T:
        assert times is None
    else:
        assert times == sorted(set(times) & set(range(T)), reverse=True) and len(times) == steps


def test_other_placements():
    def sigmas(**sampler):
        e = experiment("book", "cosine", "exact", {"kind": "ddim", **sampler})
        return np.array([level.sigma for level in e.levels[:-1]])

    assert np.ptp(np.diff(np.log(sigmas(placement="log_snr")))) < 1e-9
    assert np.ptp(np.diff(sigmas(placement="karras") ** (1 / 7))) < 1e-9
    assert sigmas(levels=[0.1, 5, 1]) == pytest.approx([5, 1, 0.1])
