"""The table of models, and the way from an experiment to its model."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from diffusion_core.arrays import Array
from diffusion_core.cache import NETWORKS
from diffusion_core.dataset import training_set
from diffusion_core.models.base import Model, SmoothModel
from diffusion_core.models.ideal import ideal_model
from diffusion_core.models.network import TARGET_WEIGHTS, Network, train_network
from diffusion_core.models.table import Table
from diffusion_core.noise import Stream, generator
from diffusion_core.settings import Kind

if TYPE_CHECKING:
    from diffusion_core.experiment import Experiment


@dataclass(frozen=True)
class ModelKind(Kind):
    build: Callable[["Experiment"], Model]
    targets: tuple[str, ...] = ()


def model_key(e: "Experiment") -> Hashable:
    """Just the settings that the model depends on."""
    schedule = e.schedule.key if e.model.target == "previous" else None
    return (e.dataset.key, e.data.n_train, e.seed, e.model.key, schedule)


def training_points(e: "Experiment") -> Array:
    return training_set(e.dataset, e.data.n_train, e.seed)


def trained_network(e: "Experiment") -> Network:
    def train() -> Network:
        rng = generator(Stream.TRAINING, e.seed, e.model.seed)
        return train_network(training_points(e), e.model, rng)

    return NETWORKS.get(model_key(e), train)


def needs_training(e: "Experiment") -> bool:
    return e.model.kind == "network" and model_key(e) not in NETWORKS


def exact_model(e: "Experiment") -> Model:
    return SmoothModel(e.dataset.truth.denoise, e.dataset.box, e.dataset.finest)


def _ideal(e: "Experiment") -> Model:
    return ideal_model((e.dataset.key, e.data.n_train, e.seed), training_points(e), e.dataset.box)


def _table(e: "Experiment") -> Model:
    return Table(model_key(e), training_points(e), e.model, e.seed, e.noise_schedule)


def _network(e: "Experiment") -> Model:
    return SmoothModel(trained_network(e).denoise, e.dataset.box, e.dataset.finest)


MODELS = {
    "exact": ModelKind("Exact", ("seed",), exact_model),
    "ideal": ModelKind("Ideal", ("seed",), _ideal),
    "table": ModelKind(
        "Table", ("target", "bin_width", "seed"), _table, ("x", "noise", "previous")
    ),
    "network": ModelKind(
        "Network",
        ("target", "weighting", "iterations", "width", "depth", "batch", "learning_rate", "seed"),
        _network,
        tuple(TARGET_WEIGHTS),
    ),
}


def make_model(e: "Experiment") -> Model:
    return MODELS[e.model.kind].build(e)
