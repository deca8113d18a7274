"""Whether samples are new, or copies of the training set."""

import numpy as np

from diffusion_core.data.dataset import Dataset
from diffusion_core.numerics.arrays import Array, distinct_rows
from diffusion_core.numerics.streams import Stream, generator

_TREE_DIMENSIONS = 8  # above this, a tree visits nearly every point
_ROWS = 4096  # training rows compared at a time


def nearest(training: Array, x: Array) -> tuple[Array, Array]:
    """For each row of x, the distance to its nearest training row, and that row's number."""
    centre = training.mean(0)
    centred = (x - centre).astype(training.dtype)
    least, rows = np.full(len(x), np.inf), np.zeros(len(x), np.intp)
    for first in range(0, len(training), _ROWS):
        block = training[first : first + _ROWS] - centre
        gaps = (block**2).sum(1) / 2 - centred @ block.T  # ‖x − t‖²/2, less a term in x alone
        best = gaps.min(1)
        rows = np.where(best < least, first + gaps.argmin(1), rows)
        least = np.minimum(best, least)
    return np.linalg.norm(x - training[rows], axis=1), rows


def novelty(dataset: Dataset, training: Array, samples: Array) -> float | None:
    """The samples' median distance to the training set, over that of unseen true points.

    Near 0 the model copies its training points; near 1 it does not. None if unseen points
    coincide with training points too, as whole numbers do.
    """
    few = dataset.dim <= _TREE_DIMENSIONS
    count, unseen = 2000 if few else 256, dataset.held_out
    if unseen is None:
        unseen = dataset.truth.sample(count, generator(Stream.REFERENCE))
    asked = unseen[:count], samples[:count]
    if few:
        from scipy.spatial import KDTree  # slow to import, and only needed here

        tree = KDTree(distinct_rows(training), balanced_tree=False)
        gaps = [tree.query(x)[0] for x in asked]
    else:
        gaps = [nearest(training, x)[0] for x in asked]
    usual, own = (float(np.median(gap)) for gap in gaps)
    return own / usual if usual else None
