"""The equations on the pages, and the numbers in them."""

import math

import pytest
from app_helpers import open_page
from hypothesis import given
from hypothesis import strategies as st

from diffusion_core.models import MODELS
from diffusion_core.models.settings import ModelSettings
from diffusion_ui import losses
from diffusion_ui.lessons.vocabulary import FACTS, Where
from diffusion_ui.notation import tex
from diffusion_ui.state import address, links


def equations(page, query):
    at = open_page(page, query)
    assert not at.exception and not at.error
    return " ".join(equation.value for equation in at.latex)


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        (0.99995, "0.99995"),
        (1.00002, "1.00002"),
        (1 - 3e-10, r"(1 - 3 \times 10^{-10})"),
        (1 - 1e-16, "1"),
        (4.0358e-5, r"4.036 \times 10^{-5}"),
        (-0.123456, "-0.1235"),
        (-0.0, "0"),
        (12345.6, "12346"),
        (2.5e8, r"2.5 \times 10^{8}"),
    ],
)
def test_notation(value, shown):
    assert tex(value) == shown


@given(st.floats(-13, -0.01), st.sampled_from([-1, 1]))
def test_a_number_keeps_its_distance_from_zero_and_from_one(power, sign):
    def read(shown):
        plain = shown.replace(r" \times 10^{", "e").strip("()}")
        return sum(map(float, plain.replace("- ", "-").replace("+ ", "+").split()))

    small = sign * 10**power
    assert read(tex(small)) == pytest.approx(small, rel=5e-4, abs=0)
    assert read(tex(1 + small)) - 1 == pytest.approx(small, rel=0.06, abs=0)


LINEAR = {
    "diffusion.model.kind": "exact",
    "diffusion.schedule.kind": "linear",
    "diffusion.schedule.T": "1000",
    "diffusion.schedule.beta_start": "0.0001",
    "diffusion.schedule.beta_end": "0.02",
}


def test_the_first_kernel_of_a_long_schedule_is_not_the_identity():
    assert r"N(0.99995\,x,\ 0.0001)" in equations("forward", LINEAR | {"view.t": "1"})


def test_alpha_T_is_the_schedules_wherever_sampling_starts():
    query = LINEAR | {"diffusion.ddpm.placement": "karras", "diffusion.ddpm.steps": "20"}
    alpha = math.prod(1 - (0.0001 + 0.0199 * t / 999) for t in range(1000))
    e, _ = links.build(address.from_query(query)[0], "diffusion")
    assert e.levels[0].signal ** 2 > 2 * alpha
    assert FACTS["alpha_end"](e, Where()) == pytest.approx(alpha)
    assert rf"\alpha_T = {tex(alpha)}" in equations("ddpm", query)


@pytest.mark.parametrize(
    ("model", "loss"),
    [
        ({"kind": "exact"}, r"\text{loss} = E\,\lVert x - \hat x "),
        ({"kind": "table", "target": "previous"}, r"loss} = E\,\lVert z_{t-1} - f_t[z_t] "),
        ({"kind": "network", "iterations": "20"}, r"loss} = E\,\lVert v - \hat v "),
    ],
    ids=["exact", "table", "network"],
)
def test_the_training_page_shows_the_models_own_loss(model, loss):
    shown = equations("training", {f"diffusion.model.{key}": model[key] for key in model})
    assert loss in shown and shown.count("loss") == 1


def test_every_model_and_target_has_its_own_loss():
    assert len({losses.method(kind) for kind in MODELS.values()}) == len(MODELS)
    for name, kind in MODELS.items():
        shown = {losses.training_loss(ModelSettings(name, target=t)) for t in kind.targets}
        assert len(shown) == len(kind.targets)
    for weighting, weight in (("sigma2", r"\sigma^2"), ("none", "")):
        model = ModelSettings("network", target="score", weighting=weighting)
        assert rf"E\,{weight}\lVert" in losses.training_loss(model)
