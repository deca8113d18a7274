"""check_sampler passes right samplers, and names the fault in wrong ones."""

import numpy as np
import pytest
from helpers import quickly
from sampler_loops import RIGHT, WRONG, ddim, euler

from diffusion_core import check_sampler
from diffusion_core.errors import OwnCodeError


@pytest.mark.parametrize("name", quickly(RIGHT, *list(RIGHT)[::3]))
def test_a_right_sampler_passes_with_its_order(name):
    loop, order = RIGHT[name]
    check = check_sampler(loop)
    assert check
    assert order is None or check.order == pytest.approx(order, abs=0.3)


@pytest.mark.parametrize("name", quickly(WRONG, *list(WRONG)[::3]))
def test_a_fault_is_named(name):
    loop, fault = WRONG[name]
    check = check_sampler(loop)
    assert not check and not check.passed and check.order is None
    assert fault in check.faults and fault in repr(check).splitlines()[0]
    assert len(repr(check)) < 600


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_other_seeds_raise_no_false_alarm(seed):
    assert check_sampler(ddim, eta=0.7, seed=seed)


def test_a_failed_assertion_explains_itself():
    with pytest.raises(AssertionError, match=r"(?s)ddim failed: too narrow.*% too narrow"):
        assert check_sampler(ddim, noise=0.85)


def test_errors_fall_to_the_floor():
    check = check_sampler(euler)
    assert len(repr(check)) < 200
    for errors in check.errors.values():
        assert len(errors) == len(check.steps) and errors[0] > 10 * check.floor
        assert errors[-1] < 2 * check.floor


def test_a_loop_with_its_own_seed_counts_as_stochastic():
    assert check_sampler(lambda d, y, sigmas, rng: ddim(d, y, sigmas, np.random.default_rng(0)))


def test_broken_code_is_told_what_was_expected():
    with pytest.raises(OwnCodeError, match="shape"):
        check_sampler(lambda denoise, y, sigmas, rng: y[:5])
    with pytest.raises(OwnCodeError, match="denoise, y, sigmas, rng"):
        check_sampler(lambda y: y)
    with pytest.raises(TypeError, match="function"):
        check_sampler("ddim")
