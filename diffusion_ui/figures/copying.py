"""Samples beside the training pictures that are nearest to them."""

import numpy as np

from diffusion_core.analysis.copying import FLOOR, Likeness, growing, likeness
from diffusion_core.errors import SettingError
from diffusion_core.experiment import Experiment
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.cache import cached
from diffusion_ui.figures.chart import Chart
from diffusion_ui.figures.panel import Axis
from diffusion_ui.figures.style import MODEL, TRUTH, Figure


def _pairs(found: Likeness, shape: tuple[int, int], count: int) -> Array:
    """(n, h, 2w): each sample joined to its nearest training picture, on its right."""
    return np.concatenate(
        [x[:count].reshape(-1, *shape) for x in (found.samples, found.nearest)], 2
    )


@cached
def as_the_set_grows(e: Experiment) -> Figure:
    """Novelty by the training set's size, after the pairs themselves if they are pictures."""
    stages, shape, chart = growing(e), e.dataset.shape, Chart(380)
    moves = bool(shape) and len(stages) > 1
    if shape:
        pairs = np.array([_pairs(stage, shape, 15) for stage in stages])
        title, (count, height, width) = "Sample | nearest training picture", pairs.shape[1:]
        panel = chart.picture_panel(title, count, (height, width), 3, (0, 2))
        panel.moving_pictures(pairs, 3) if moves else panel.pictures(pairs[0], 3)

    sizes, own = np.array([(stage.size, stage.novelty) for stage in stages], float).T
    sizes, own = sizes[np.isfinite(own)], own[np.isfinite(own)]
    things = f"training {'pictures' if shape else 'points'}"
    across = Axis(things, (min(7, stages[0].size / 1.5), 1.5 * stages[-1].size), log=True)
    up = Axis("", (-0.05, 1.15 * max([FLOOR, *own])))
    panel = chart.panel("Novelty: 0 is a copy", across, up, (1, 2) if shape else (0, 1))
    panel.line(np.asarray(across.span), [FLOOR] * 2, TRUTH, "Floor: unseen data", dash="dash")
    look = {"mode": "lines+markers", "line": {"color": MODEL}, "marker": {"size": 9}}
    panel.add(panel.xy(sizes, own) | look, "Model")
    if not moves:
        return chart.figure()
    panel.cursor(np.array([stage.size for stage in stages]))
    return chart.figure([f"{stage.size:,} {things}" for stage in stages])


@cached
def beside_nearest(*runs: Experiment, titles: tuple[str, ...]) -> Figure:
    chart = Chart(300)
    chart.layout["margin"] |= {"l": 4, "t": 36, "b": 8}
    for column, (e, title) in enumerate(zip(runs, titles, strict=True)):
        if e.dataset.shape is None:
            raise SettingError("data.kind", "must be pictures for this figure")
        pairs = _pairs(likeness(e), e.dataset.shape, 12)
        count, height, width = pairs.shape
        panel = chart.picture_panel(title, count, (height, width), 3, (column, len(runs)))
        panel.pictures(pairs, 3)
    return chart.figure()
