"""check_model passes good denoisers, and names the misreading in others."""

import math
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest

from diffusion_core import Experiment, as_denoiser, check_model
from diffusion_core.errors import OwnCodeError
from diffusion_core.models import make_model

TARGETS = ("x", "noise", "v", "score", "velocity")
DEFAULT = Experiment.from_dict({})


def on(schedule, data="book"):
    return Experiment.from_dict({"data": {"kind": data}, "schedule": {"kind": schedule}})


def perfect(e, target, sign=1, backwards=False):
    """net(z, t) for t = 1 … T, with a ripple for a trained network's error."""

    def net(z, t):
        level = e.noise_schedule.levels[e.noise_schedule.T + 1 - t if backwards else t]
        a, s = level.signal, level.noise
        x = e.truth.denoise(z / a, s / a)
        eps = (z - a * x) / s
        out = {"x": x, "noise": eps, "v": a * eps - s * x, "score": -eps / s, "velocity": eps - x}
        return sign * out[target] * (1 + 0.02 * np.sin(5 * z))

    return net


def test_the_exact_denoiser_has_no_error():
    check = check_model(DEFAULT, DEFAULT.truth.denoise)
    assert check and check.errors.max() < 1e-9 and len(repr(check)) < 200
    assert len(check.sigmas) == len(check.errors) > 8


def test_the_error_is_as_defined():
    e = on("cosine", "gaussian")  # of width 0.6
    check = check_model(e, lambda y, sigma: e.truth.denoise(y, sigma) + 0.1)
    assert check.errors == pytest.approx(0.1 / np.hypot(check.sigmas, 0.3), rel=0.05)


@pytest.mark.parametrize(("real", "declared"), list(permutations(TARGETS, 2)))
def test_a_wrong_target_is_named(real, declared):
    check = check_model(DEFAULT, as_denoiser(perfect(DEFAULT, real), DEFAULT, declared))
    assert check.faults == ("wrong target",) and f'predicts="{real}"' in repr(check)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("e", [DEFAULT, on("cosine", "ring")], ids=["1D", "2D"])
def test_sign_and_time(e, target):
    def faults(**fault):
        return check_model(e, as_denoiser(perfect(e, target, **fault), e, target)).faults

    assert faults() == ()
    assert faults(sign=-1) == ("flipped sign",)
    assert faults(backwards=True) == ("time runs backwards",)


def test_a_flow_from_noise_at_0_to_data_at_1():
    e = on("flow")

    def net(z, time):
        u = min(max(1 - time, 1e-4), 1 - 1e-5)
        return (e.truth.denoise(z / (1 - u), u / (1 - u)) - z) / u

    check = check_model(e, as_denoiser(net, e, "velocity"))
    assert check.faults == ("flipped sign", "time runs backwards")


@pytest.mark.parametrize(
    ("denoise", "fault"),
    [
        (lambda y, s: -DEFAULT.truth.denoise(y, s), "flipped sign"),
        (lambda y, s: y - s**2 * DEFAULT.truth.score(y, s), "flipped sign"),
        (lambda y, s: (y - DEFAULT.truth.denoise(y, s)) / s, "wrong target"),
        (DEFAULT.truth.score, "wrong target"),
        (lambda y, s: y, "inaccurate"),
        (lambda y, s: 0 * y, "inaccurate"),
        (lambda y, s: y / (1 + s**2), "inaccurate"),
    ],
)
def test_plain_functions(denoise, fault):
    assert check_model(DEFAULT, denoise).faults == (fault,)


@pytest.mark.parametrize(("iterations", "passes"), [(1000, True), (10, False)])
def test_a_small_network_passes_once_it_is_trained(iterations, passes):
    e = DEFAULT.replace({"model.kind": "network", "model.iterations": iterations})
    assert check_model(e, make_model(e.training)).passed == passes


def test_points_are_checked_in_their_own_units():
    points = np.random.default_rng(0).normal(500, 40, 2000)
    e = Experiment.from_dict({"data": {"kind": "points", "points": points.tolist()}})
    check = check_model(e, lambda y, s: 500 + (y - 500) * 40**2 / (40**2 + s**2))
    assert check and check.sigmas[-1] > 40 and "estimate" in repr(check)


def test_under_guidance_each_call_is_compared_with_its_own_truth():
    whole = Experiment.from_dict({"data": {"means": [-1, 1], "stds": [0.5], "labels": ["a", "b"]}})
    e = whole.replace({"guidance.kind": "class", "guidance.label": "b"})

    def check(plain, labelled):
        return check_model(
            e, lambda y, s, label=None: (labelled if label else plain).truth.denoise(y, s)
        )

    assert check(whole, e).errors.max() < 1e-9
    for wrong, call in ((whole, "With the label 'b'"), (e, "Without a label")):
        found = check(wrong, wrong)
        assert not found and found.findings[0].startswith(call) and len(found.findings) == 2
    observed = whole.replace({"guidance.kind": "observation"})
    assert check_model(observed, whole.truth.denoise).errors.max() < 1e-9
    assert not check_model(observed, observed.truth.denoise)


def test_bad_input_is_named():
    with pytest.raises(OwnCodeError, match="NaN"):
        check_model(DEFAULT, lambda y, sigma: y * math.nan)
    with pytest.raises(TypeError, match="an experiment, then"):
        check_model(DEFAULT.truth.denoise, DEFAULT)
    with pytest.raises(ValueError, match="tolerance"):
        check_model(DEFAULT, DEFAULT.truth.denoise, tolerance=0)


def test_the_manuals_example_runs():
    text = (Path(__file__).parents[1] / "docs/checks.md").read_text(encoding="utf-8")
    exec(text.split("```python")[1].split("```")[0], {})
