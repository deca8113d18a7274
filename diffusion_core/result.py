"""Running an experiment."""

from dataclasses import dataclass
from functools import cached_property

from diffusion_core.experiment import Experiment
from diffusion_core.metrics import Metrics, distances
from diffusion_core.metrics.elbo import Elbo, negative_elbo
from diffusion_core.numerics.arrays import Array
from diffusion_core.sampling.particles import Particles
from diffusion_core.sampling.runs import particles


@dataclass(frozen=True, eq=False)
class Result:
    experiment: Experiment
    _particles: Particles

    @cached_property
    def samples(self) -> Array:
        """(n_samples, d), in the data's own units."""
        return self.experiment.dataset.to_units(self._particles.final)

    @cached_property
    def paths(self) -> Array:
        """(recorded steps + 1, kept paths, d): noise first, samples last."""
        return self.experiment.dataset.to_units(self._particles.paths)

    @property
    def notes(self) -> list[str]:
        """How the points were treated: their scales, and outliers moved in or off the chart."""
        return self.experiment.dataset.notes(self.experiment.columns)

    @property
    def metrics(self) -> Metrics:
        return Metrics(self.experiment)

    @property
    def floors(self) -> dict[str, float]:
        """The tv, w1 and mode_error that as many perfect samples would score."""
        return dict(distances.floors(self.experiment.dataset, len(self._particles.final)))

    @property
    def mode_masses(self) -> tuple[Array, Array]:
        """The share of each mode in the samples, and in the truth."""
        dataset = self.experiment.dataset
        found = distances.mode_masses(dataset.truth, self._particles.final)
        return found, distances.reference(dataset).modes.copy()

    @property
    def elbo(self) -> Elbo | None:
        """−ELBO by term, where `metrics["neg_elbo"]` exists."""
        return None if self.metrics.why_unavailable("neg_elbo") else negative_elbo(self.experiment)


def run(experiment: Experiment) -> Result:
    """Train if need be, and sample. Every stage is cached by the settings that it depends on."""
    if not isinstance(experiment, Experiment):
        raise TypeError("run takes an Experiment: use Experiment.from_dict(settings)")
    return Result(experiment, particles(experiment))
