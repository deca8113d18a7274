"""The table of models, and what each is built from."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass

from diffusion_core.data.dataset import Dataset, training_set
from diffusion_core.kinds import Kind
from diffusion_core.models.base import Model, SmoothModel
from diffusion_core.models.ideal import ideal_model
from diffusion_core.models.network import TARGET_WEIGHTS, Network, train_network
from diffusion_core.models.settings import ModelSettings
from diffusion_core.models.table import Table
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.cache import NETWORKS
from diffusion_core.numerics.streams import Stream, generator
from diffusion_core.schedules import Schedule


@dataclass(frozen=True, eq=False)
class Training:
    """All that a model may depend on."""

    dataset: Dataset
    n_train: int
    seed: int
    settings: ModelSettings
    schedule: Schedule  # read by the target `previous` alone

    @property
    def points_key(self) -> Hashable:
        return (self.dataset.key, self.n_train, self.seed)

    @property
    def key(self) -> Hashable:
        steps = self.schedule.log_sigmas.tobytes() if self.settings.target == "previous" else None
        return (self.points_key, self.settings.key, steps)

    @property
    def points(self) -> Array:
        return training_set(self.dataset, self.n_train, self.seed)


@dataclass(frozen=True)
class ModelKind(Kind):
    build: Callable[[Training], Model]
    targets: tuple[str, ...] = ()  # what it can be trained on; none if it is not fitted
    uses_points: bool = True  # it learns from the training points, not from the truth
    trains: bool = False  # it takes seconds, so it is trained on demand and kept apart
    rough: bool = False  # it follows single points, and maps whole intervals onto them


def make_model(training: Training) -> Model:
    return MODELS[training.settings.kind].build(training)


def trained_network(training: Training) -> Network:
    def train() -> Network:
        rng = generator(Stream.TRAINING, training.seed, training.settings.seed)
        return train_network(training.points, training.settings, rng)

    return NETWORKS.get(training.key, train)


def needs_training(training: Training) -> bool:
    return MODELS[training.settings.kind].trains and training.key not in NETWORKS


def exact_model(dataset: Dataset) -> Model:
    return SmoothModel(dataset.truth.denoise, dataset.box, dataset.finest)


def _ideal(t: Training) -> Model:
    return ideal_model(t.points_key, t.points, t.dataset.box)


def _table(t: Training) -> Model:
    return Table(t.key, t.points, t.settings, t.seed, t.schedule)


def _network(t: Training) -> Model:
    return SmoothModel(trained_network(t).denoise, t.dataset.box, t.dataset.finest)


MODELS = {
    "exact": ModelKind("Exact", ("seed",), lambda t: exact_model(t.dataset), uses_points=False),
    "ideal": ModelKind("Ideal", ("seed",), _ideal, rough=True),
    "table": ModelKind(
        "Table", ("target", "bin_width", "seed"), _table, ("x", "noise", "previous"), rough=True
    ),
    "network": ModelKind(
        "Network",
        ("target", "weighting", "iterations", "width", "depth", "batch", "learning_rate", "seed"),
        _network,
        tuple(TARGET_WEIGHTS),
        trains=True,
    ),
}
