"""The table of data kinds, and the way from data settings to a data set."""

import hashlib
from collections import ChainMap
from collections.abc import Callable, MutableMapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from diffusion_core.data.dataset import Dataset, space_of
from diffusion_core.data.digits import SHAPE, digits
from diffusion_core.data.own_pictures import pictures_dataset
from diffusion_core.data.own_points import points_dataset, unit_defaults
from diffusion_core.data.settings import DataSettings
from diffusion_core.data.units import Units
from diffusion_core.errors import SettingError
from diffusion_core.kinds import Kind, Values, two_digits
from diffusion_core.mixture import Mixture
from diffusion_core.numerics.cache import RESULTS, Cache, cached
from diffusion_core.presets import PRESETS, Preset

_MAX_MODES = 32
_MANY_DIMENSIONS = {"n_train": 10_000}
_TRAINING_VALUES = 10_000_000  # the most numbers in a default training set
_PICTURE_SETS = Cache(300_000_000)  # apart, as the largest would push out every result


@dataclass(frozen=True, eq=False)
class DataKind(Kind):
    """Data that is built when it is first used."""

    load: Callable[[DataSettings], Dataset]
    adapt: Callable[[Values], Values] = lambda given: {}  # defaults that follow the given settings
    cache: Cache = RESULTS


def _known_dataset(
    truth: Mixture, span: tuple[float, float] | None = None, schedule: str | None = None
) -> Dataset:
    box = np.array(span)[:, None] if span else truth.box(4.5)
    edges = tuple(np.linspace(low, high, space_of(truth.dim).bins + 1) for low, high in box.T)
    content = (truth.weights, truth.means, truth.stds, truth.modes, box)
    key = hashlib.sha256(b"".join(part.tobytes() for part in content)).hexdigest()
    if truth.labels is not None:
        key += hashlib.sha256(ascii(truth.labels.tolist()).encode()).hexdigest()
    return Dataset(key, truth, edges, Units.identity(truth.dim), schedule=schedule)


def _mixture_dataset(data: DataSettings) -> Dataset:
    count = len(data.means)
    for name, values in (("weights", data.weights), ("stds", data.stds)):
        if len(values) not in (1, count):
            problem = f"must have one value, or one for each of the {count} means"
            raise SettingError(f"data.{name}", f"{problem}, not {len(values)}")
    if (given := np.size(data.stds[0])) not in (1, dim := np.size(data.means[0])):
        wanted = (
            "as the means are" if dim == 1 else f"or {dim:,} each like the means, not {given:,}"
        )
        raise SettingError("data.stds", f"must be single numbers, {wanted}")
    # A drawn curve has many components: neighbours in the list then share a mode.
    modes = None if count <= _MAX_MODES else np.arange(count) * 8 // count
    if data.labels:
        data.labels.check_count(count, "means")
    labels = data.labels.tolist() if data.labels else None
    return _known_dataset(Mixture.of(data.weights, data.means, data.stds, modes, labels))


def _mixture_defaults(given: Values) -> Values:
    if (dim := np.size(given.get("means", [0])[0])) <= 2:
        return {}
    return {"n_train": min(_MANY_DIMENSIONS["n_train"], int(two_digits(_TRAINING_VALUES / dim)))}


def _digits_dataset(data: DataSettings) -> Dataset:
    return replace(_known_dataset(digits()), shape=SHAPE)


PICTURE_PRESETS = {
    "digits": DataKind("Digits", ("n_train",), _digits_dataset, defaults=_MANY_DIMENSIONS)
}
_OWN_KINDS = {
    "mixture": DataKind(
        "Your mixture",
        ("weights", "means", "stds", "labels", "n_train"),
        _mixture_dataset,
        _mixture_defaults,
    ),
    "points": DataKind(
        "Your points",
        ("points", "labels", "columns", "scales", "decorrelate", "n_train"),
        points_dataset,
        unit_defaults,
    ),
    "pictures": DataKind(
        "Your pictures",
        ("pictures", "labels", "n_train"),
        pictures_dataset,
        cache=_PICTURE_SETS,
        defaults=_MANY_DIMENSIONS,
    ),
}
DATA_KINDS: MutableMapping[str, DataKind | Preset] = ChainMap[str, Any](
    _OWN_KINDS, PRESETS, PICTURE_PRESETS
)


def load_dataset(data: DataSettings) -> Dataset:
    scales = data.scales[:1] if len(set(data.scales)) == 1 else data.scales  # one stands for all
    return _load(DATA_KINDS[data.kind], replace(data, n_train=0, columns=(), scales=scales))


@cached
def _load(kind: DataKind | Preset, data: DataSettings) -> Dataset:
    if isinstance(kind, Preset):
        return _known_dataset(kind.mixture, kind.span, kind.schedule)
    return kind.load(data)
