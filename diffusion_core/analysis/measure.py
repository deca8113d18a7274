"""An experiment's error, with as little sampling noise as its dimension allows."""

from diffusion_core.experiment import Experiment
from diffusion_core.metrics import METRICS
from diffusion_core.metrics.distances import every_distance, kl_divergence
from diffusion_core.numerics.cache import cached
from diffusion_core.numerics.portable import portable
from diffusion_core.sampling.density import Density
from diffusion_core.sampling.runs import steady_output


@cached
@portable
def steady_errors(e: Experiment, true_start: bool = False) -> dict[str, float]:
    """Each distance and, where it exists, kl: from the output's density if it has one.

    Only these numbers are cached, so a long study does not push results out of the cache.
    """
    output = steady_output(e, true_start)
    errors = every_distance(e.dataset, output)
    if isinstance(output, Density) and not METRICS["kl"].unavailable(e):
        errors["kl"] = kl_divergence(e.dataset.truth, output)
    return errors
