"""What class guidance does: the vectors that it combines, and what it gains and loses."""

from typing import NamedTuple

import numpy as np

from diffusion_core.analysis.grids import cell_centres, centres, grid
from diffusion_core.errors import DivergenceError, SettingError
from diffusion_core.experiment import Experiment
from diffusion_core.guidance import tilted_density
from diffusion_core.metrics import Metrics
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.cache import cached
from diffusion_core.numerics.portable import portable
from diffusion_core.progress import part_of
from diffusion_core.sampling.runs import particles

SCALES = (0, 0.5, 1, 1.5, 2, 3, 5, 8)


class TradeOff(NamedTuple):
    scale: float
    purity: float
    spread: float


def pulls(e: Experiment, sigma: float, y: Array) -> list[Array]:
    """D − y of the guide (scale 0), of the conditional model (scale 1) and of the guided one."""
    whole = {"guidance.sigma_range": (sigma / 2, 2 * sigma)}
    ends = [e.replace(whole | {"guidance.scale": scale}) for scale in (0, 1)]
    return [run.denoiser()(y, sigma) - y for run in (*ends, e)]


def tilted_masses(e: Experiment, edges: list[Array]) -> Array:
    """The tilted density's share in each cell of a grid, by the midpoint rule."""
    x, own = cell_centres(edges), e.guidance
    heights = tilted_density(e.source.truth, own.label, own.scale, x.reshape(-1, len(edges)))
    return np.reshape(heights / (heights.sum() or 1), x.shape[:-1])


def tilted_moments(e: Experiment) -> tuple[float, float]:
    """The tilted density's mean and std along the first axis, in the data's own units."""
    if e.guidance.kind != "class":
        raise SettingError("guidance.kind", "must be class for there to be a tilted density")
    edges = grid(e.source.truth.box(6), 400)
    x, masses = centres(edges[0]), tilted_masses(e, edges).reshape(400, -1).sum(1)
    return _moments(e, x, masses)


def sample_moments(e: Experiment) -> tuple[float, float]:
    """The same, for the samples."""
    return _moments(e, particles(e).final[:, 0].astype(float), None)


def _moments(e: Experiment, z: Array, weights: Array | None) -> tuple[float, float]:
    x = e.dataset.units.centre[0] + e.dataset.units.scale[0] * z
    mean = np.average(x, weights=weights)
    return float(mean), float(np.sqrt(np.average((x - mean) ** 2, weights=weights)))


def trade_off_size(e: Experiment) -> tuple[int, int]:
    """The steps and samples of each run. A sample costs more with each dimension."""
    return (50, 2000) if e.source.space.binned else (20, min(max(16_384 // e.source.dim, 64), 1000))


def trade_off(e: Experiment, sampler: str) -> list[TradeOff]:
    """Purity and spread at each of SCALES, on shared noise, with this sampler in place of e's.

    It does not depend on e's own scale, so a move of that finds it in the cache.
    """
    sections = {name: e.section(name) for name in ("data", "schedule", "model", "guidance")}
    steps, count = trade_off_size(e)
    sections["sampler"] = {"kind": sampler, "steps": steps, "n_samples": count}
    sections["sampler"]["placement"] = "log_snr"
    sections["guidance"]["scale"] = 1
    if sections["model"].get("target") == "previous":  # it suits no other steps than the book's
        del sections["model"]["target"]
    return _trade_off(Experiment.from_dict(sections | {"seed": e.seed}))


@cached
@portable
def _trade_off(e: Experiment) -> list[TradeOff]:
    found = []
    for number, scale in enumerate(SCALES):
        metrics = Metrics(e.replace({"guidance.scale": scale}))
        try:
            with part_of("Trying each scale", number, len(SCALES)):
                purity, spread = metrics["purity"], metrics["spread"]
        except DivergenceError:
            break
        if purity is not None and spread is not None:
            found.append(TradeOff(scale, purity, spread))
    return found
