"""An experiment's start and steps, handed to one of the two carriers."""

from functools import partial

import numpy as np

from diffusion_core.ddpm import marginal
from diffusion_core.errors import SettingError
from diffusion_core.experiment import Experiment
from diffusion_core.guidance import Observed
from diffusion_core.guidance_kinds import METHODS
from diffusion_core.mixture import Mixture
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.cache import cached
from diffusion_core.numerics.portable import portable
from diffusion_core.numerics.streams import Stream, generator, normals
from diffusion_core.numerics.threads import single_threaded
from diffusion_core.samplers.steps import Denoiser, Step
from diffusion_core.sampling.density import Density, carry_density
from diffusion_core.sampling.dry_run import DryRun, dry_run
from diffusion_core.sampling.loop_runs import loop_densities, loop_particles, rehearse_loop
from diffusion_core.sampling.model_trial import why_not_pointwise
from diffusion_core.sampling.particles import Particles, carry_particles
from diffusion_core.sampling.smc import carry_weighted
from diffusion_core.schedules import Level
from diffusion_core.settings.rules import NEEDS_GAUSSIAN_STEPS, no_score


def sampler_steps(e: Experiment, denoiser: Denoiser | None = None) -> list[Step]:
    assert e.sampler_kind.steps, "a loop has no steps"
    denoiser = denoiser or Denoiser(e.denoiser(), rehearsal(e).calls)
    return list(e.sampler_kind.steps(denoiser, e.levels, e.sampler))


@cached
def rehearsal(e: Experiment) -> DryRun:
    if e.sampler_kind.loop:
        run = rehearse_loop(e, e.sampler_kind.loop)
        if run.noisy and e.model.paired:
            problem = f"draws noise or mixes its samples, and so {no_score(e.model.coupling)}"
            raise SettingError("sampler", f"{e.sampler_kind.label} {problem}")
        return run
    assert e.sampler_kind.steps
    return dry_run(e.sampler_kind.steps, e.levels, e.sampler, e.dataset.dim, e.denoiser)


def model_calls(e: Experiment) -> int:
    """Evaluations of D for each sample, whether a step's move or its variance needs them."""
    return rehearsal(e).calls.total()


def frame_levels(e: Experiment) -> tuple[list[int], list[Level]]:
    """For each recorded frame, the steps taken so far and the level that it is on."""
    return record(e).frames, record(e).levels


def record(e: Experiment) -> DryRun:
    """What the run itself does. A loop may do otherwise than in its rehearsal."""
    return (particles(e).record if e.sampler_kind.loop else None) or rehearsal(e)


def start_gaussian(e: Experiment) -> Mixture:
    return Mixture.of(1, np.zeros((1, e.dataset.dim)), e.noise_schedule.start_std(e.levels[0]))


@portable
def draw_particles(e: Experiment, true_start: bool = False) -> Particles:
    """`true_start` begins at q(z_T) instead of the sampler's own start, on the same noise."""
    rng = generator(Stream.SAMPLING, e.seed, e.sampler.seed)
    other = generator(Stream.REFERENCE, e.seed, e.sampler.seed)
    count, first = e.sampler.n_samples, e.levels[0]
    z = normals(rng, (count, e.dataset.dim))
    if true_start:
        x = (e.source if resamples(e) else e.dataset).truth.sample(count, other)
        z = first.noise * z + first.signal * x
    elif e.sampler.start == "uniform":
        low, high = _uniform_box(e)
        z = other.uniform(low, high, z.shape)
    else:
        z *= e.noise_schedule.start_std(first)
    z = z.astype(np.float32, copy=False)
    with single_threaded():
        if resamples(e):
            guided = e.denoiser()
            if e.sampler_kind.loop or not isinstance(guided, Observed):
                raise SettingError("guidance.method", f"{e.guidance.method} {NEEDS_GAUSSIAN_STEPS}")
            steps = partial(sampler_steps, e)
            return carry_weighted(z, first, steps, guided, rng, divergence_bound(e))
        if e.sampler_kind.loop:
            if e.model.paired:
                rehearsal(e)  # which refuses a loop that needs the score
            return loop_particles(e, e.sampler_kind.loop, z, rng)
        return carry_particles(z, sampler_steps(e), rng, divergence_bound(e))


def resamples(e: Experiment) -> bool:
    return METHODS[e.guidance.method].resamples


def why_no_density(e: Experiment) -> str | None:
    """The reason that the output's noise-free density cannot be computed, if there is one."""
    if not e.dataset.space.gridded:
        return "The sampler's density is computed in 1D only."
    if resamples(e):
        return "Resampled particles depend on each other."
    if reason := why_not_pointwise(e):
        return reason
    if not rehearsal(e).traceable:
        return "The sampler draws its own noise, or its samples depend on each other."
    if e.sampler_kind.history and rehearsal(e).noisy:
        return "With both noise and history, the density at one level does not decide the next."
    return None


@portable
def trace_density(e: Experiment, true_start: bool = False) -> list[Density]:
    """The noise-free counterpart of `draw_particles`, for 1D data."""
    if reason := why_no_density(e):
        raise ValueError(reason)
    nodes, points = e.model_kind.grid
    if e.sampler.start == "uniform" and not true_start:
        low, high = _uniform_box(e)[:, 0]
        start = Density(np.linspace(low, high, points), np.full(points, 1 / points))
    else:
        law = marginal(e.dataset.truth, e.levels[0]) if true_start else start_gaussian(e)
        start = Density.of(law, points)
    with single_threaded():
        if e.sampler_kind.loop:
            return loop_densities(e, e.sampler_kind.loop, start)
        return carry_density(
            start, sampler_steps(e), nodes, e.dataset.box[:, 0], divergence_bound(e)
        )


def steady_output(e: Experiment, true_start: bool = False) -> Density | Array:
    """The output with the least sampling noise: its density, or else samples on shared noise."""
    if why_no_density(e):
        return draw_particles(e, true_start).final
    return trace_density(e, true_start)[-1]


particles = cached(draw_particles)
_densities = cached(trace_density)


def densities(e: Experiment) -> list[Density]:
    return _densities(e.unsampled())


def _uniform_box(e: Experiment) -> Array:
    first = e.levels[0]
    return first.noise / first.sigma * e.dataset.truth.box(3)


def divergence_bound(e: Experiment) -> float:
    """Far beyond anywhere that a stable chain goes."""
    reach = np.abs(e.source.truth.box(6)).max() + e.noise_schedule.start_std(e.levels[0])
    kept_y = 10 * e.levels[0].sigma * bool(e.sampler_kind.ladder)  # as the signal a grows
    return 1000 * (1 + float(reach)) + kept_y
