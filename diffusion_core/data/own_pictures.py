"""From a user's pictures to a data set: working units, a held-out share, and an estimate."""

from dataclasses import replace

import numpy as np

from diffusion_core.data.dataset import FARTHEST, Dataset
from diffusion_core.data.digits import GRAIN
from diffusion_core.data.own_points import shuffled, split_with_every_class
from diffusion_core.data.settings import DataSettings
from diffusion_core.data.units import Units
from diffusion_core.errors import SettingError
from diffusion_core.mixture import Mixture
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.threads import single_threaded

MAX_HELD_OUT = 5000
_MOST_FITTED = 12_000
_COMPONENTS = 60  # shared among the classes
_MEMBERS = 40  # the fewest pictures for each component, on average
_RANK = 16
_MODES = 8  # of pictures without labels


def pictures_dataset(data: DataSettings) -> Dataset:
    if data.pictures is None:
        raise SettingError(
            "data.pictures", f"is missing, and data of the kind {data.kind} needs it"
        )
    count, height, width = data.pictures.values.shape
    values, labels, dim = data.pictures.values.reshape(count, -1), data.labels, height * width
    order, kept = shuffled(np.arange(count)), int(np.clip(count // 5, 1, MAX_HELD_OUT))
    trained, unseen = order[kept:], order[:kept]
    if labels:
        labels.check_count(count, "pictures")
        trained, unseen = (
            order[rows] for rows in split_with_every_class(labels.codes[order], labels, kept)
        )
    low, high = _value_range(values, order[:2000])
    centre, scale = (high + low) / 2, (high - low) / 2

    def working(rows: Array) -> Array:
        z = values[rows].astype(np.float32, copy=False)
        z -= centre
        z /= scale
        return z.clip(-FARTHEST, FARTHEST, out=z)

    pool, held_out = working(trained), working(unseen)
    with single_threaded():
        truth = _estimate(pool, labels.codes[trained] if labels else None)
    return Dataset(
        f"{data.pictures.key} {labels and labels.key}",
        replace(truth, labels=np.array(labels.names)[truth.modes]) if labels else truth,
        tuple(truth.box(4.5).T),
        Units(np.full(dim, centre), np.full(dim, scale), (None,) * dim),
        pool,
        held_out,
        moved=sum(
            int((np.maximum(z.max(1), -z.min(1)) == FARTHEST).sum()) for z in (pool, held_out)
        ),
        estimated=True,
        pool_classes=labels.codes[trained] if labels else None,
        held_out_classes=labels.codes[unseen] if labels else None,
        shape=(height, width),
    )


def _value_range(values: Array, some: Array) -> tuple[float, float]:
    """The darkest and brightest value, unless a few wild pixels would flatten all the others."""
    low, high = float(values.min()), float(values.max())
    lower, upper = np.quantile(values[some], [0.001, 0.999]).tolist()
    return (lower, upper) if 0 < 3 * (upper - lower) < high - low else (low, high)


def _estimate(pool: Array, classes: Array | None) -> Mixture:
    """k-means within each class, then each cluster's mean and leading principal axes. Detail
    beyond these is left out, as a Gaussian could only put it back as noise."""
    if classes is None:
        pool = pool[:_MOST_FITTED]
        classes = _clusters(pool, min(_MODES, len(pool) // _MEMBERS))
    parts = []
    for mode, share in enumerate(np.bincount(classes) / len(classes)):
        x = pool[np.flatnonzero(classes == mode)[: max(200, round(share * _MOST_FITTED))]]
        cluster = _clusters(x, min(round(share * _COMPONENTS), len(x) // _MEMBERS))
        for members in (x[cluster == k].astype(float) for k in range(cluster.max() + 1)):
            stds, axes = _principal(members, min(_RANK, x.shape[1]))
            parts.append((share * len(members) / len(x), members.mean(0), stds, mode, axes))
    weights, means, stds, modes, axes = map(np.array, zip(*parts, strict=True))
    return Mixture(weights, means, np.maximum(stds, GRAIN), modes, None, axes, GRAIN)


def _principal(x: Array, rank: int) -> tuple[Array, Array]:
    """The (rank,) largest stds and their (rank, d) axes, by subspace iteration."""
    x = x - x.mean(0)
    basis = np.random.default_rng(0).standard_normal((x.shape[1], rank + 6)).astype(x.dtype)
    for _ in range(3):
        basis = np.linalg.qr(x.T @ (x @ basis))[0]
    along = x @ basis
    variances, turn = np.linalg.eigh(along.T @ along / len(x))
    return np.sqrt(variances.clip(0))[::-1][:rank], (basis @ turn).T[::-1][:rank]


def _clusters(x: Array, count: int) -> Array:
    """(n,): each row's cluster, by k-means on the leading principal coordinates."""
    if count < 2:
        return np.zeros(len(x), int)
    z = (x - x.mean(0)) @ _principal(x[:2000], _RANK)[1].T
    centres = z[:count]  # the rows are in random order
    for _ in range(12):
        nearest = ((centres**2).sum(1) - 2 * z @ centres.T).argmin(1)
        cluster = np.unique(nearest, return_inverse=True)[1]
        centres = np.array([z[cluster == k].mean(0) for k in range(cluster.max() + 1)])
    return cluster
