"""Running an experiment, and scoring samples from elsewhere."""

from dataclasses import dataclass

from numpy.typing import ArrayLike

from diffusion_core.data.dataset import training_set
from diffusion_core.data.truth import checked_rows
from diffusion_core.experiment import Experiment
from diffusion_core.metrics import Metrics, distances, summary
from diffusion_core.metrics.elbo import Elbo, negative_elbo
from diffusion_core.metrics.likelihood import first_answers
from diffusion_core.metrics.novelty import novelty
from diffusion_core.models.own import Denoise
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.lazy import cached_property
from diffusion_core.own_code import Loop
from diffusion_core.progress import shown
from diffusion_core.sampling.particles import Particles
from diffusion_core.sampling.runs import particles


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    experiment: Experiment
    _particles: Particles

    def __repr__(self) -> str:
        floors = self.floors
        errors = {name: self.metrics[name] for name in (*floors, "model_calls")}
        return "\n".join([repr(self.experiment), summary(errors, floors), *self.notes])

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
        """What as many perfect samples would score."""
        return dict(distances.floors(self.experiment.dataset, len(self._particles.final)))

    @property
    def mode_masses(self) -> tuple[Array, Array]:
        """The share of each mode in the samples, and in the truth."""
        dataset, samples = self.experiment.dataset.judged(self._particles.final)
        found = distances.mode_masses(dataset.truth, samples)
        return found, distances.reference(dataset).modes.copy()

    @property
    def elbo(self) -> Elbo | None:
        """−ELBO by term, where `metrics["neg_elbo"]` exists."""
        return None if self.metrics.why_unavailable("neg_elbo") else negative_elbo(self.experiment)


@shown()
def run(
    experiment: Experiment, *, model: Denoise | None = None, sampler: Loop | None = None
) -> Result:
    """Train if need be, and sample, with a user's `model` or `sampler` in place of the
    experiment's. Built-in stages are cached by the settings that they depend on."""
    if not isinstance(experiment, Experiment):
        raise TypeError("run takes an Experiment: use Experiment.from_dict(settings)")
    e = experiment.using(model, sampler)
    result = Result(e, particles(e))
    if e.own:  # the code may have changed by the time that these are asked for
        _ = result.metrics["tv_noise_free"], result.metrics["neg_elbo"]
    if e.model_kind.own and not e.guidance_kind.keys:
        first_answers(e)  # "ode_kl" is dear, so it waits, and is withheld if these change
    return result


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    experiment: Experiment
    samples: Array  # (n, d), in the data's own units
    metrics: dict[str, float | None]
    floors: dict[str, float]

    def __repr__(self) -> str:
        return f"{len(self.samples):,} samples\n{summary(self.metrics, self.floors)}"


def evaluate(experiment: Experiment, samples: ArrayLike) -> Evaluation:
    """Score any samples, an array or a tensor, against the experiment's data."""
    data = experiment.dataset.judge or experiment.dataset
    x = checked_rows(samples, data.dim, "samples", data.shape)
    z = data.working(x)
    metrics: dict[str, float | None] = {
        name: measure(data, z) for name, measure in distances.sample_metrics(data).items()
    }
    if data.pool is not None:
        source = experiment.source.judge or experiment.source
        training = training_set(source, experiment.data.n_train, experiment.seed)
        metrics["novelty"] = novelty(data, training, z)
    return Evaluation(experiment, x, metrics, dict(distances.floors(data, len(x))))
