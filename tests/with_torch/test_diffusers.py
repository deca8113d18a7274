"""Our samplers, schedules and exports against the library itself."""

import re
import subprocess
import sys
import warnings
from pathlib import Path

import diffusers
import numpy as np
import pytest
import torch
from helpers import experiment

from diffusion_core import export_schedule, from_diffusers, run
from diffusion_core.diffusers_bridge.export import diffusers_snippet
from diffusion_core.sampling.runs import sampler_steps

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")  # its own use of NumPy

DDPM, DDIM = diffusers.DDPMScheduler, diffusers.DDIMScheduler
Euler, Ancestral = diffusers.EulerDiscreteScheduler, diffusers.EulerAncestralDiscreteScheduler
Heun, Flow = diffusers.HeunDiscreteScheduler, diffusers.FlowMatchEulerDiscreteScheduler
Solver, UniPC = diffusers.DPMSolverMultistepScheduler, diffusers.UniPCMultistepScheduler

LINEAR = {"kind": "linear", "T": 1000, "beta_start": 1e-4, "beta_end": 0.02}
COSINE = {"kind": "cosine", "T": 1000}
Z = np.linspace(-2.5, 2.5, 64)[:, None]


def ten_steps(schedule=LINEAR, **sampler):
    return experiment("book", schedule, "exact", {"steps": 10, "placement": "even", **sampler})


def theirs(e, loop, z=Z, seed=0, **options):
    sigmas, rng = np.array([level.sigma for level in e.levels]), np.random.default_rng(seed)
    return loop(e.dataset.truth.denoise, e.levels[0].scaled(z), sigmas, rng, **options)


def ours(e, dtype=torch.float64):
    """On the noise that the scheduler draws in `theirs`."""
    generator = torch.Generator().manual_seed(int(np.random.default_rng(0).integers(2**63)))
    z, history = Z, ()
    for step in sampler_steps(e):
        z, history = step.advance(z, history)
        z = z + step.variance**0.5 * torch.randn(Z.shape, generator=generator, dtype=dtype).numpy()
    return z


PAIRS = {
    "ddpm": ({"kind": "ddpm", "sigma_rule": "posterior"}, DDPM, {"clip_sample": False}),
    "ddim": ({"kind": "ddim"}, DDIM, {"clip_sample": False}),
    "ddim_eta": ({"kind": "ddim", "eta": 0.6}, DDIM, {"clip_sample": False}),
    "euler": ({"kind": "euler"}, Euler, {}),
    "euler_ancestral": ({"kind": "euler_ancestral"}, Ancestral, {}),
    "heun": ({"kind": "heun"}, Heun, {"beta_start": 1e-4, "beta_end": 0.02}),
    "dpmpp_2m": ({"kind": "dpmpp_2m"}, Solver, {}),
    "dpmpp_2m_sde": ({"kind": "dpmpp_2m_sde"}, Solver, {"algorithm_type": "sde-dpmsolver++"}),
    "unipc": ({"kind": "unipc"}, UniPC, {}),
}


@pytest.mark.parametrize(
    ("name", "prediction"),
    [
        (name, prediction)
        for name in PAIRS
        for prediction in ("epsilon", "v_prediction", "sample")
        if (name, prediction) != ("euler_ancestral", "sample")  # which the library lacks
    ],
)
def test_our_sampler_lands_where_the_librarys_does(name, prediction):
    sampler, kind, config = PAIRS[name]
    e = ten_steps(**sampler)
    loop = from_diffusers(kind(timestep_spacing="trailing", prediction_type=prediction, **config))
    found = theirs(e, loop, **{key: sampler[key] for key in sampler.keys() & {"eta"}})
    dtype = torch.float32 if kind is Solver else torch.float64
    assert found == pytest.approx(ours(e, dtype), abs=2e-4)


@pytest.mark.parametrize(
    ("schedule", "config"),
    [
        (LINEAR, {}),
        (COSINE, {"beta_schedule": "squaredcos_cap_v2"}),
        (LINEAR | {"kind": "sigmoid"}, {"beta_schedule": "sigmoid"}),
        (
            "stable_diffusion",
            {"beta_schedule": "scaled_linear", "beta_start": 0.00085, "beta_end": 0.012},
        ),
    ],
)
def test_alphas(schedule, config):
    alphas = [level.signal**2 for level in ten_steps(schedule).noise_schedule.levels[1:]]
    assert alphas == pytest.approx(DDPM(**config).alphas_cumprod.numpy(), rel=1e-4)


def test_a_flows_shift():
    plain, shifted = (export_schedule(ten_steps({"kind": "flow", "shift": k})) for k in (1, 3))
    scheduler = Flow(shift=3)
    scheduler.set_timesteps(sigmas=plain["sigmas"][:-1])
    assert scheduler.sigmas.tolist() == pytest.approx(shifted["sigmas"], abs=1e-6)
    assert scheduler.timesteps.tolist() == pytest.approx(shifted["timesteps"], abs=1e-3)


@pytest.mark.parametrize("schedule", ["constant", "geometric", "flow"])
@pytest.mark.parametrize(
    "scheduler",
    [
        DDPM(clip_sample=False),
        DDIM(
            clip_sample=False,
            rescale_betas_zero_snr=True,
            timestep_spacing="trailing",
            prediction_type="v_prediction",
        ),
        Euler(use_karras_sigmas=True),
        Solver(use_karras_sigmas=True, beta_schedule="squaredcos_cap_v2"),
        UniPC(use_flow_sigmas=True, prediction_type="flow_prediction"),
        Flow(shift=3),
    ],
    ids=lambda scheduler: type(scheduler).__name__,
)
def test_a_scheduler_on_its_own_levels_finds_the_data(scheduler, schedule):
    e = ten_steps(schedule, steps=100)
    z = np.random.default_rng(1).normal(0, e.noise_schedule.start_std(e.levels[0]), (4000, 1))
    found = np.sort(theirs(e, from_diffusers(scheduler), z)[:, 0])
    assert np.abs(e.dataset.truth.cdf(found) - np.linspace(0, 1, len(z))).max() < 0.04


def test_noise_comes_from_rng_and_the_scheduler_is_left_alone():
    e, scheduler, state = ten_steps(), Ancestral(), torch.get_rng_state()
    loop = from_diffusers(scheduler)
    assert np.array_equal(theirs(e, loop), theirs(e, loop))
    assert not np.allclose(theirs(e, loop), theirs(e, loop, seed=1))
    assert len(scheduler.timesteps) == 1000 and scheduler.step_index is None
    assert torch.equal(state, torch.get_rng_state())


def test_clipping_is_named_when_it_bites():
    with pytest.warns(UserWarning, match="clip_sample=False"):
        assert np.abs(theirs(ten_steps(), from_diffusers(DDIM()))).max() <= 1
    with warnings.catch_warnings(action="error", category=UserWarning):
        theirs(ten_steps(), from_diffusers(DDIM(clip_sample_range=10)))


@pytest.mark.parametrize(
    ("scheduler", "cause"),
    [
        (DDIM, "not the class DDIMScheduler"),
        (diffusers.PNDMScheduler(), "not PNDMScheduler"),
        (DDPM(variance_type="learned_range"), "predicts a variance"),
        (DDIM(prediction_type="noise"), "prediction_type must be"),
    ],
)
def test_what_cannot_run_is_refused_by_name(scheduler, cause):
    with pytest.raises(ValueError, match=cause):
        from_diffusers(scheduler)


def test_exported_sigmas_give_our_samples():
    e = ten_steps(kind="euler", placement="karras")
    loop = from_diffusers(Euler(), sigmas=export_schedule(e)["sigmas"])
    assert theirs(e, loop) == pytest.approx(ours(e), abs=2e-4)
    e = ten_steps({"kind": "flow", "shift": 3}, kind="euler", placement="karras")
    loop = from_diffusers(Flow(), sigmas=export_schedule(e)["sigmas"][:-1])
    assert theirs(e, loop) == pytest.approx(ours(e), abs=2e-4)


@pytest.mark.parametrize("name", ["ddpm", "heun", "dpmpp_2m"])
def test_exported_timesteps_give_our_samples(name):
    sampler, kind, config = PAIRS[name]
    e = ten_steps(**sampler, steps=13)
    loop = from_diffusers(kind(**config), timesteps=export_schedule(e)["timesteps"])
    assert theirs(e, loop) == pytest.approx(ours(e), abs=2e-4)


@pytest.mark.parametrize(
    "schedule", [LINEAR, COSINE, "stable_diffusion", "constant", "sigmoid", "karras", "flow"]
)
def test_the_snippet_sets_every_step_once(schedule):
    e, made = ten_steps(schedule, placement="karras", steps=40), {}
    exec(diffusers_snippet(e), made)
    exported, euler = export_schedule(e), made["euler"]
    assert euler.sigmas.tolist() == pytest.approx(exported["sigmas"], rel=1e-6)
    assert len(euler.timesteps) == 40
    if e.process == "diffusion":
        times = made["solver"].timesteps.tolist()
        assert times == exported["timesteps"] and len(set(times)) == 40
        sigmas = np.exp(e.noise_schedule.log_sigmas[times])
        assert made["solver"].sigmas.tolist() == pytest.approx([*sigmas, 0], rel=2e-3)
    else:
        assert euler.timesteps.tolist() == pytest.approx(exported["timesteps"], abs=1e-3)


def test_the_core_imports_neither_library():
    code = "import sys, diffusion_core; assert not {'torch', 'diffusers'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_docs_examples_run():
    page = (Path(__file__).parents[2] / "docs/diffusers.md").read_text(encoding="utf-8")
    made = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.S)), made)
    assert len({row["w1"] for row in made["rows"]}) == 3


@pytest.mark.parametrize("name", ["ddim", "unipc"])
def test_run_scores_a_scheduler_as_it_does_our_sampler(name):
    sampler, kind, config = PAIRS[name]
    e = ten_steps(**sampler, n_samples=5000)
    result = run(e, sampler=from_diffusers(kind(timestep_spacing="trailing", **config)))
    assert result.metrics["model_calls"] == 10
    assert result.metrics["w1"] == pytest.approx(run(e).metrics["w1"], abs=1e-3)
