"""The driver: it sets up an experiment's start and steps, and hands them to a carrier."""

import numpy as np

from diffusion_core.ddpm import marginal
from diffusion_core.experiment import Experiment
from diffusion_core.mixture import Mixture
from diffusion_core.models import make_model
from diffusion_core.models.base import Model
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.cache import cached
from diffusion_core.numerics.lattice import Field
from diffusion_core.numerics.streams import Stream, generator, normals
from diffusion_core.numerics.threads import single_threaded
from diffusion_core.samplers import SAMPLERS
from diffusion_core.samplers.steps import Denoiser, Step, frame_numbers
from diffusion_core.sampling.density import Density, carry_density
from diffusion_core.sampling.particles import Particles, carry_particles
from diffusion_core.schedules import Level


def sampler_steps(e: Experiment, denoiser: Denoiser) -> list[Step]:
    return list(SAMPLERS[e.sampler.kind].steps(denoiser, e.levels, e.sampler))


def start_gaussian(e: Experiment) -> Mixture:
    return Mixture.of(1, np.zeros((1, e.dataset.dim)), e.noise_schedule.start_std(e.levels[0]))


def draw_particles(e: Experiment, true_start: bool = False) -> Particles:
    """`true_start` begins at q(z_T) instead of the sampler's own start, on the same noise."""
    rng = generator(Stream.SAMPLING, e.seed, e.sampler.seed)
    other = generator(Stream.REFERENCE, e.seed, e.sampler.seed)
    count, first = e.sampler.n_samples, e.levels[0]
    z = normals(rng, (count, e.dataset.dim))
    if true_start:
        z = first.noise * z + first.signal * e.dataset.truth.sample(count, other)
    elif e.sampler.start == "uniform":
        low, high = _uniform_box(e)
        z = other.uniform(low, high, z.shape)
    else:
        z *= e.noise_schedule.start_std(first)
    with single_threaded():
        return carry_particles(z.astype(np.float32, copy=False), _steps(e), rng, _bound(e))


def why_no_density(e: Experiment) -> str | None:
    """The reason that the output's noise-free density cannot be computed, if there is one."""
    return "The sampler's density is computed in 1D only." if e.dataset.dim > 1 else None


def trace_density(e: Experiment, true_start: bool = False) -> list[Density]:
    """The noise-free counterpart of `draw_particles`, for 1D data."""
    # A table wiggles from bin to bin, and the ideal model between training points.
    nodes, points = {"table": (3072, 32_768), "ideal": (1024, 8192)}.get(e.model.kind, (640, 3072))
    steps = _steps(e)
    if e.sampler.start == "uniform" and not true_start:
        low, high = _uniform_box(e)[:, 0]
        start = Density(np.linspace(low, high, points), np.full(points, 1 / points))
    else:
        law = marginal(e.dataset.truth, e.levels[0]) if true_start else start_gaussian(e)
        start = Density.of(law, points)
    with single_threaded():
        return carry_density(start, steps, nodes, e.dataset.box[:, 0], _bound(e))


particles = cached(draw_particles)
densities = cached(trace_density)


class _Counter(Model):
    """Stands in for the model in a dry run. However a sampler reaches it, each row counts."""

    rows = 0

    def at(self, sigma: float, queries: int) -> Field:
        def count(y: Array) -> Array:
            self.rows += len(y)
            return np.zeros_like(y)

        return count


@cached
def model_calls(e: Experiment) -> int:
    """Evaluations of D for each sample, whether a step's move or its variance needs them."""
    counter, z, total = _Counter(), np.zeros((1, e.dataset.dim)), 0
    for step in sampler_steps(e, Denoiser(counter)):
        counter.rows = 0
        step.variance_at(z)
        step.move(z)
        total += counter.rows * step.repeats
    return total


def frame_levels(e: Experiment) -> tuple[list[int], list[Level]]:
    """For each recorded frame, the steps taken so far and the level that it is on."""
    steps = sampler_steps(e, Denoiser(_Counter()))
    numbers = frame_numbers(steps)
    landed = np.searchsorted(np.cumsum([step.repeats for step in steps]), numbers[1:])
    return numbers, [e.levels[0], *(steps[index].level for index in landed)]


def _steps(e: Experiment) -> list[Step]:
    chained = "steps_per_level" in SAMPLERS[e.sampler.kind].keys
    reuse = e.sampler.steps_per_level * (len(e.levels) if e.sampler.plain else 1) if chained else 1
    return sampler_steps(e, Denoiser(make_model(e.training), reuse))


def _uniform_box(e: Experiment) -> Array:
    first = e.levels[0]
    return first.noise / first.sigma * e.dataset.truth.box(3)


def _bound(e: Experiment) -> float:
    """Far beyond anywhere that a stable chain goes."""
    reach = np.abs(e.dataset.truth.box(6)).max() + e.noise_schedule.start_std(e.levels[0])
    kept_y = 10 * e.levels[0].sigma * (e.sampler.kind == "langevin")  # as the signal a grows
    return 1000 * (1 + float(reach)) + kept_y
