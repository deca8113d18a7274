"""The table of models, and what each is built from."""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from diffusion_core.data.dataset import Dataset, training_classes, training_set
from diffusion_core.errors import SettingError
from diffusion_core.kinds import Fix, Kind, Values, two_digits
from diffusion_core.models.base import Model, SmoothModel
from diffusion_core.models.couplings import (
    REFLOW_STEPS,
    Pairs,
    pair_count,
    reflow_pairs,
    transport_pairs,
)
from diffusion_core.models.gaussian import Gaussian, fit_gaussian
from diffusion_core.models.ideal import ideal_model
from diffusion_core.models.network import TARGET_WEIGHTS, Network, train_network
from diffusion_core.models.principal import PrincipalNetwork
from diffusion_core.models.settings import ModelSettings
from diffusion_core.models.table import Table
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.cache import NETWORKS, cached
from diffusion_core.numerics.streams import Stream, generator
from diffusion_core.schedules import Schedule

_NOT_LEARNED = ("model.kind", "nothing to do, as this model is not learned")


@dataclass(frozen=True, eq=False)
class Training:
    """All that a model may depend on."""

    dataset: Dataset
    n_train: int
    seed: int
    kind: "ModelKind"
    settings: ModelSettings
    schedule: Schedule  # read by the target `previous` alone

    labelled: bool = False  # it will be asked about classes
    label: str | None = None  # the one that it is asked about

    @property
    def points_key(self) -> Hashable:
        return (self.dataset.key, self.n_train, self.seed, self.label)

    @property
    def key(self) -> Hashable:
        steps = self.schedule.key if self.settings.target == "previous" else None
        labelled = self.labelled and self.kind.trains  # one network learns all classes
        return (self.points_key, self.kind, self.settings.key, steps, labelled)

    @property
    def points(self) -> Array:
        if self.label is not None:
            return _of_class(self)
        return training_set(self.dataset, self.n_train, self.seed)

    @property
    def size(self) -> int:
        """The number of training points of all classes, without drawing them."""
        pool = self.dataset.pool
        return self.n_train if pool is None else min(self.n_train, len(pool))

    @property
    def classes(self) -> Array:
        return training_classes(self.dataset, self.n_train, self.seed)

    def weaker(self) -> "Training":
        """A network of half the width, after an eighth of the iterations."""
        usual = _network_defaults(self.dataset, "diffusion", ode=False)
        s = self.settings if self.kind.trains else ModelSettings("network", **usual)
        s = replace(s, width=max(s.width // 2, 2), iterations=max(s.iterations // 8, 1))
        return replace(self, kind=MODELS[s.kind], settings=s)


@cached
def _of_class(t: Training) -> Array:
    points = replace(t, label=None).points[t.classes == t.dataset.classes.index(str(t.label))]
    if not len(points):
        raise SettingError(
            "data.n_train", f"is too small: no training point is of class {t.label!r}"
        )
    return points


@dataclass(frozen=True, eq=False)
class ModelKind(Kind):
    build: Callable[[Training], Model]
    targets: tuple[str, ...] = ()  # what it can be trained on; none if it is not fitted
    uses_points: bool = True  # it learns from the training points, not from the truth
    own: bool = False  # a user's code, so nothing is known of its training
    rough: bool = False  # it follows single points, and maps whole intervals onto them
    most_dims: float = math.inf
    grid: tuple[int, int] = (640, 3072)  # nodes and points that resolve it in a density
    effort: Callable[[ModelSettings], float] = lambda s: 1  # to prepare a level; exact is 1
    training_work: Callable[[ModelSettings], float] | None = None  # in multiplications
    # Beyond 2D, where nothing is tabulated: the multiplications to fit it, and to denoise a point.
    fitting_work: Callable[[Training], float] = lambda training: 0
    call_work: Callable[[Training], float] = lambda training: _exact_work(training)
    # Defaults from the data, the process, and whether the sampler solves an ODE.
    adapt: Callable[[Dataset, str, bool], Values] = lambda dataset, process, ode: {}
    # What lowers the error that learning adds; the flag says whether the samples are poor.
    advice: Callable[[Training, bool], Fix] = lambda training, poor: _NOT_LEARNED

    @property
    def trains(self) -> bool:
        """Whether it takes seconds, and so is trained on demand and cached apart."""
        return self.training_work is not None


def make_model(training: Training, label: str | None = None) -> Model:
    """With a label, the model of that class."""
    return training.kind.build(replace(training, label=label))


def network_design(dataset: Dataset) -> type[Network]:
    return PrincipalNetwork if dataset.dim > 2 else Network


def trained_network(training: Training) -> Network:
    def train() -> Network:
        rng = generator(Stream.TRAINING, training.seed, training.settings.seed)
        if training.settings.paired:
            points, noises = _pairs(training, rng)
            return train_network(points, training.settings, rng, noises=noises)
        classes = training.classes if training.labelled else None
        count, design = len(training.dataset.classes), network_design(training.dataset)
        return train_network(training.points, training.settings, rng, classes, count, design=design)

    return NETWORKS.get(training.key, train)


def _pairs(t: Training, rng: np.random.Generator) -> Pairs:
    if t.settings.coupling == "ot":
        return transport_pairs(t.points, pair_count(t.settings), rng)
    teacher = trained_network(replace(t, settings=replace(t.settings, coupling="independent")))
    return reflow_pairs(teacher, pair_count(t.settings), rng)


def needs_training(training: Training) -> bool:
    return training.kind.trains and training.key not in NETWORKS


def exact_model(dataset: Dataset) -> Model:
    return SmoothModel(dataset.truth.denoise, dataset.box, dataset.finest)


def _exact(t: Training) -> Model:
    return exact_model(t.dataset if t.label is None else t.dataset.of_class(t.label))


def _exact_work(t: Training) -> float:
    truth = t.dataset.truth
    rows = 2 if truth.axes is None else truth.axes.shape[1] + 1
    return 2 * len(truth.weights) * rows * (truth.dim + 64)


def _ideal(t: Training) -> Model:
    return ideal_model(t.points_key, t.points, t.dataset.box)


@cached
def _fitted_gaussian(t: Training) -> Gaussian:
    return fit_gaussian(t.points)


def _gaussian(t: Training) -> Model:
    return SmoothModel(_fitted_gaussian(t).denoise, t.dataset.box, t.dataset.finest)


def _linear_work(t: Training) -> float:
    return 2 * min(t.size, t.dataset.dim) * t.dataset.dim


def _principal_work(t: Training) -> float:
    """Of finding the principal axes, in float64."""
    short, long = sorted((t.size, t.dataset.dim))
    return (8 if t.size < t.dataset.dim else 1) * long * short**2 + 5 * short**3


def _table(t: Training) -> Model:
    return Table(t.key, t.points, t.settings, t.seed, t.schedule)


def _table_defaults(dataset: Dataset, process: str, ode: bool) -> Values:
    width = 0.03 if ode else 0.01  # in an ODE solver, no noise smooths over a table's jitter
    return {"bin_width": two_digits(max(min(width, dataset.finest / 2), 0.001))}


def _network(t: Training) -> Model:
    label = None if t.label is None else t.dataset.classes.index(t.label)
    denoise = partial(trained_network(replace(t, label=None)).denoise, label=label)
    return SmoothModel(denoise, t.dataset.box, t.dataset.finest)


def _network_defaults(dataset: Dataset, process: str, ode: bool) -> Values:
    target = {"diffusion": "v", "score": "score", "flow": "velocity"}[process]
    wide = {"width": 256, "batch": 256, "iterations": 3500, "learning_rate": 0.002}
    return {"target": target, **(wide if dataset.dim > 2 else {})}


def _weights(s: ModelSettings) -> int:
    return s.width * (64 + s.width * (s.depth - 1))


def _network_work(s: ModelSettings) -> float:
    """The floors stand for the overhead of an iteration."""
    example = max(_weights(s), 8000)
    fit = s.iterations * max(s.batch, 128) * example
    pairing = {
        "independent": 0,
        "ot": pair_count(s) * 500_000,
        "reflow": fit + pair_count(s) * REFLOW_STEPS * example / 2,  # a call has no way back
    }
    return fit + pairing[s.coupling]


def _network_advice(training: Training, poor: bool) -> Fix:
    # Gaussian data needs nothing from the units, so they may fall silent and do no harm.
    if poor and trained_network(training).ruined:
        return "model.learning_rate", "lower the learning rate, which has ruined the network"
    if training.settings.learning_rate < ModelSettings.learning_rate / 10:
        return "model.learning_rate", "raise the learning rate, or train for far longer"
    if training.settings.coupling == "reflow":
        return "model.iterations", "train for more iterations, as reflow adds two networks' errors"
    return "model.iterations", "train for more iterations"


_EFFORT = ("iterations", "width", "depth", "batch")

MODELS = {
    "exact": ModelKind("Exact", ("seed",), _exact, uses_points=False),
    "ideal": ModelKind(
        "Ideal",
        ("seed",),
        _ideal,
        rough=True,
        grid=(1024, 8192),
        effort=lambda s: 8,
        call_work=lambda t: 1.25 * t.size * (t.dataset.dim + 64),
    ),
    "gaussian": ModelKind(
        "Gaussian",
        ("seed",),
        _gaussian,
        fitting_work=_principal_work,
        call_work=_linear_work,
        advice=lambda training, poor: ("model.kind", "choose a model that is not linear"),
    ),
    "table": ModelKind(
        "Table",
        ("target", "bin_width", "seed"),
        _table,
        ("x", "noise", "previous"),
        rough=True,
        most_dims=1,
        grid=(3072, 32_768),
        effort=lambda s: 8,
        adapt=_table_defaults,
        advice=lambda training, poor: ("model.bin_width", "change the bin width"),
    ),
    "network": ModelKind(
        "Network",
        ("target", "weighting", "coupling", *_EFFORT, "learning_rate", "seed"),
        _network,
        tuple(TARGET_WEIGHTS),
        effort=lambda s: 6 * max(1, _weights(s) / 12_288),
        training_work=_network_work,
        fitting_work=_principal_work,
        call_work=lambda t: _linear_work(t) + _weights(t.settings),
        adapt=_network_defaults,
        advice=_network_advice,
    ),
}
