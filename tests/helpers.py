import numpy as np
import pytest
from hypothesis import strategies as st

from diffusion_core import Experiment
from diffusion_core.mixture import Mixture
from diffusion_core.sampling.runs import sampler_steps


def experiment(data="book", schedule=None, model=None, sampler=None, **rest):
    """A section may be just its kind."""
    sections = {"data": data, "schedule": schedule, "model": model, "sampler": sampler}
    given = {k: {"kind": v} if isinstance(v, str) else v for k, v in sections.items() if v}
    return Experiment.from_dict(given | rest)


def quickly(values, *kept):
    """A test's parameters. `make test` runs those that are kept, and `test-thorough` the rest."""
    return [pytest.param(v, marks=() if v in kept else pytest.mark.thorough) for v in values]


def transport(e, z, skip_last=False):
    """Where a deterministic sampler takes the starting points z."""
    z = np.array(z, float).reshape(len(z), -1)
    steps, history = sampler_steps(e), ()
    for step in steps[:-1] if skip_last else steps:
        z, history = step.advance(z, history)
    return z[:, 0]


def random_mixture(rng, dim=1):
    count = rng.integers(2, 6)
    return {
        "kind": "mixture",
        "weights": rng.uniform(0.2, 1, count),
        "means": rng.uniform(-2, 2, (count, dim)),
        "stds": rng.uniform(0.05, 0.5, count),
    }


@st.composite
def mixtures(draw, dim=1):
    data = random_mixture(np.random.default_rng(draw(st.integers(0, 10_000))), dim)
    return Mixture.of(data["weights"], data["means"], data["stds"])
