"""Whether samples copy the training set, as that set grows."""

from dataclasses import dataclass

from diffusion_core.experiment import Experiment
from diffusion_core.metrics.novelty import nearest, novelty
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.cache import cached
from diffusion_core.progress import part_of
from diffusion_core.sampling.runs import particles

SAMPLES = 64
FLOOR = 1  # the novelty of unseen data, by its definition
_SIZES = (10, 30, 100, 300, 1000, 3000, 10_000)


@dataclass(frozen=True, eq=False)
class Likeness:
    size: int  # of the training set
    samples: Array  # (n, d)
    nearest: Array  # (n, d): the training point nearest to each
    novelty: float | None


@cached
def likeness(e: Experiment) -> Likeness:
    training, samples = e.training.points, particles(e).final
    shown, own = samples[:SAMPLES], novelty(e.dataset, training, samples)
    return Likeness(len(training), shown, training[nearest(training, shown)[1]], own)


def growing(e: Experiment) -> list[Likeness]:
    """A few samples from the same noise, for training sets up to the experiment's own. A model
    that has to be trained is shown at its own size alone."""
    whole = len(e.training.points)
    smaller = [] if e.model_kind.targets else [size for size in _SIZES if 1.5 * size <= whole]
    sizes, stages = [*smaller, e.data.n_train], []
    for number, size in enumerate(sizes):
        with part_of("Growing the training set", number, len(sizes)):
            stages.append(likeness(e.replace({"data.n_train": size, "sampler.n_samples": SAMPLES})))
    return stages
