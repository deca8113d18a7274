"""A mixture fitted to points by EM. It stands in, labelled as an estimate, for their density."""

import numpy as np

from diffusion_core.mixture import Mixture
from diffusion_core.numerics.arrays import Array

_MAX_POINTS = 20_000
MIN_STD = 0.02  # in standard units; repeated values would otherwise give infinite spikes
_ROUNDS = 20


def estimate_density(points: Array) -> Mixture:
    """`points` are standardised and in random order."""
    x = points[:_MAX_POINTS].astype(float)
    count, dim = x.shape
    cells, regions = _split(x, round(min(1 + dim * count**0.5 / 3, 24 if dim == 1 else 128)))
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
