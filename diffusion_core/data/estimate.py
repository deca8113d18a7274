"""A mixture fitted to points by EM. It stands in, labelled as an estimate, for their density."""

import numpy as np

from diffusion_core.mixture import Mixture
from diffusion_core.numerics.arrays import Array

_MAX_POINTS = 20_000
MIN_STD = 0.02  # in standard units; repeated values would otherwise give infinite spikes
_ROUNDS = 20
_MODES = 8  # shared among the classes


def estimate_classes(points: Array, classes: Array, names: tuple[str, ...]) -> Mixture:
    """An estimate for each class, weighted by its share of the points."""
    effort = min(1, 2 / len(names))  # together they cost at most twice what one estimate may
    parts = [estimate_density(points[classes == place], effort) for place in range(len(names))]
    most = max(1, _MODES // len(names))  # modes in each class
    modes = [most * place + part.modes.clip(max=most - 1) for place, part in enumerate(parts)]
    counts = np.bincount(classes)
    return Mixture.of(
        np.concatenate([count * part.weights for count, part in zip(counts, parts, strict=True)]),
        np.concatenate([part.means for part in parts]),
        np.concatenate([part.stds for part in parts]),
        np.unique(np.concatenate(modes), return_inverse=True)[1],
        np.repeat(names, [len(part.weights) for part in parts]),
    )


def estimate_density(points: Array, effort: float = 1) -> Mixture:
    """`points` are standardised and in random order. `effort` scales the most points and
    components that are used."""
    x = points[: round(effort * _MAX_POINTS)].astype(float)
    count, dim = x.shape
    most = max(4, effort * (24 if dim == 1 else 128))
    cells, regions = _split(x, round(min(1 + dim * count**0.5 / 3, most)))
    # Each variance is pulled towards this by one imagined point, which keeps small sets smooth.
    prior = np.maximum(0.25 * count ** (-0.4 / dim), MIN_STD) ** 2
    moments = np.column_stack([np.ones(count), x, x**2])
    sums = np.array([moments[rows].sum(0) for rows in cells])
    for _ in range(_ROUNDS):
        mass = sums[:, :1] + 1e-9
        means = sums[:, 1 : 1 + dim] / mass
        variances = (sums[:, 1 + dim :] - mass * means**2 + prior) / (mass + 1)
        mixture = Mixture.of(mass[:, 0], means, np.maximum(variances, MIN_STD**2) ** 0.5, regions)
        blocks = mixture.responsibilities(x.astype(np.float32))
        sums = np.sum([shares @ moments[rows] for rows, shares in blocks], axis=0)
    return mixture


def _split(x: Array, count: int) -> tuple[list[Array], Array]:
    """Halve the most scattered cell until there are `count`. The first four name the regions."""

    def scatter(rows: Array) -> float:
        return float(len(rows) * x[rows].std(0).max())

    cells = [np.arange(len(x))]
    scatters, regions = [scatter(cells[0])], [0]
    while len(cells) < count and max(scatters) > 1e-6:
        worst = int(np.argmax(scatters))
        rows = cells[worst]
        along = x[rows, x[rows].std(0).argmax()]
        cells[worst], upper = rows[along <= along.mean()], rows[along > along.mean()]
        scatters[worst] = scatter(cells[worst])
        regions.append(len(cells) if len(cells) < 4 else regions[worst])
        cells.append(upper)
        scatters.append(scatter(upper))
    return cells, np.array(regions)
