"""An experiment's error, with as little sampling noise as its dimension allows."""

from diffusion_core.experiment import Experiment
from diffusion_core.metrics import METRICS
from diffusion_core.metrics.distances import DISTANCES, kl_divergence
from diffusion_core.numerics.cache import cached
from diffusion_core.sampling.runs import draw_particles, trace_density


@cached
def steady_errors(e: Experiment, true_start: bool = False) -> dict[str, float]:
    """Each distance and, where it exists, kl: noise-free in 1D, on shared noise in 2D.

    Only these numbers are cached, so a long study does not push results out of the cache.
    """
    if e.dataset.dim > 1:
        samples = draw_particles(e, true_start).final
        return {name: distance(e.dataset, samples) for name, distance in DISTANCES.items()}
    output = trace_density(e, true_start)[-1]
    errors = {name: distance(e.dataset, output) for name, distance in DISTANCES.items()}
    if not METRICS["kl"].unavailable(e):
        errors["kl"] = kl_divergence(e.dataset.truth, output)
    return errors
