"""Data in more than two dimensions, seen along its two leading principal directions."""

import numpy as np

from diffusion_core.experiment import Experiment
from diffusion_core.metrics.distances import principal_directions
from diffusion_core.mixture import Mixture
from diffusion_core.numerics.arrays import Array
from diffusion_ui.figures.axes import view_box
from diffusion_ui.figures.panel import Axis
from diffusion_ui.figures.views.base import View
from diffusion_ui.figures.views.plane import Plane


class Projection(Plane):
    """Noise and mixtures project exactly. A score or a step does not, so those are left out."""

    forward_process = View.forward_process
    step_back = View.step_back
    learned_step = View.learned_step
    score_field = View.score_field
    guidance_field = View.guidance_field  # type: ignore[assignment]

    def __init__(self, e: Experiment) -> None:
        super().__init__(e)
        self.directions = principal_directions(e.source)[:2]
        self.truth = self.seen_law(self.truth)
        self.data_box = self.seen_law(e.source.truth).box(4)
        self.box = view_box(e, self.data_box)
        self.to_class = False  # the tilted density needs every axis

    def seen(self, x: Array) -> Array:
        return x @ self.directions.T.astype(np.float32)

    def seen_law(self, mixture: Mixture) -> Mixture:
        return mixture.onto(self.directions)

    def axis(self, box: Array, number: int) -> Axis:
        return Axis(f"principal direction {number + 1} of {self.e.dataset.dim:,}", box[:, number])
