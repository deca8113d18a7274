"""A denoiser around an MLP, trained by denoising the training points.

D = mean + c_skip·(y − mean) + c_out·F, scaled as in Karras et al., 2022, so that the error in D
stays bounded at any σ. Every target is linear in D, so a target decides how the noise levels
are weighted. Training covers all levels, and so one network serves every schedule.
"""

import copy
import math
from collections.abc import Callable

import numpy as np

from diffusion_core.errors import DivergenceError
from diffusion_core.models.mlp import MLP, Adam
from diffusion_core.models.settings import ModelSettings
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.portable import portable
from diffusion_core.numerics.streams import normals
from diffusion_core.numerics.threads import single_threaded
from diffusion_core.progress import Progress, report

# The squared error in each target for a unit squared error in D, with σ in data stds.
TARGET_WEIGHTS: dict[str, Callable[[Array], Array]] = {
    "v": lambda sigma: 1 + sigma**-2,
    "noise": lambda sigma: sigma**-2,
    "x": np.ones_like,
    "score": lambda sigma: sigma**-4,
    "velocity": lambda sigma: (1 + 1 / sigma) ** 2,
}

LOG_SIGMAS = (math.log(0.008), math.log(0.15), math.log(30))  # least, commonest, most; in stds
DROPOUT = 0.25  # the share of examples whose class is withheld
_WAVES = 24
_LEVEL_RATES = np.array([[0.5, 1.0, 2.0]], np.float32)
_ROUND = 16_384  # training examples that are prepared at once
_STAGES = 16  # how many copies of the parameters are kept, if there is room
_WILD = 100  # an output F this large throws a sample as many stds from the data


def data_std(points: Array) -> float:
    """Held near the bulk's range, so that a few far points do not set the scale."""
    spread = math.sqrt(points.var(0, dtype=float).mean())
    return min(spread, 2 * float(np.ptp(np.quantile(points, [0.1, 0.9])))) or spread or 1.0


def loss_weight(sigma: Array, settings: ModelSettings) -> Array:
    by_sigma = (settings.target, settings.weighting) == ("score", "sigma2")
    return TARGET_WEIGHTS[settings.target](sigma) * (sigma**2 if by_sigma else 1)


def dropped_labels(classes: Array | None, rows: Array, rng: np.random.Generator) -> Array | int:
    """The class of each row, or −1 where it is withheld."""
    if classes is None:
        return -1
    return np.where(rng.random(len(rows)) < DROPOUT, -1, classes[rows].astype(int))


class Network:
    stage_bytes = 2_000_000

    def __init__(
        self, points: Array, settings: ModelSettings, rng: np.random.Generator, classes: int = 0
    ) -> None:
        self.classes = classes
        inputs, outputs = self._prepare(points, settings, rng)
        self.mlp = MLP([inputs + classes, *[settings.width] * settings.depth, outputs], rng)
        self.losses: list[float] = []  # the mean of each round of training
        self.ruined = False  # by too large a learning rate
        self.stages = {0: self.mlp.parameters.copy()}  # the parameters after some iterations

    def _prepare(
        self, points: Array, settings: ModelSettings, rng: np.random.Generator
    ) -> tuple[int, int]:
        """Fit the features to the points, and give the numbers of features and of outputs."""
        dim = points.shape[1]
        self.mean = points.mean(0, dtype=float).astype(np.float32)
        self.std = data_std(points)
        self.blur = 0 if settings.paired else 0.5  # noise hides detail, unless it decides x
        self.rates = np.geomspace(1, 16, _WAVES).astype(np.float32)
        angle = rng.uniform(0, math.pi) + np.arange(_WAVES) * math.pi * (math.sqrt(5) - 1) / 2
        heading = np.array([np.cos(angle), np.sin(angle)]) if dim == 2 else np.ones((1, _WAVES))
        self.waves = (self.rates * heading).astype(np.float32)  # (d, waves)
        return dim + 2 * _WAVES + 1 + 2 * _LEVEL_RATES.size, dim

    def seen(self, points: Array) -> Array:
        """The points as the MLP sees them, in stds."""
        return (points - self.mean) / self.std

    def after(self, iteration: int) -> "Network":
        """The network as it was at one of its `stages`."""
        earlier = copy.copy(self)
        earlier.mlp, earlier.ruined = copy.copy(self.mlp), False
        earlier.mlp.parameters = self.stages[iteration]
        return earlier

    def features(self, y: Array, sigma: Array, labels: Array | int = -1) -> Array:
        """Fourier features of standardised y and of log σ, and a 1 for the class, unless its
        number is −1. `sigma` is (n, 1) or (1, 1)."""
        shrink = 1 / np.sqrt(1 + sigma**2)
        u = (y * shrink).T
        phase = self.waves.T @ u if len(u) > 1 else self.waves.T * u
        fade = 1 / (1 + (self.blur * self.rates[:, None] * (sigma * shrink).T) ** 2)
        level = np.log(sigma.T).clip(LOG_SIGMAS[0], LOG_SIGMAS[-1]) - LOG_SIGMAS[1]
        beat = _LEVEL_RATES.T * level
        rows = np.empty((self.mlp.sizes[0], len(y)), np.float32)
        np.multiply(np.sin(phase), fade, out=rows[:_WAVES])
        np.multiply(np.cos(phase), fade, out=rows[_WAVES : 2 * _WAVES])
        rows[2 * _WAVES : 2 * _WAVES + len(u)] = np.arcsinh(u)  # far points stay in range
        end = len(rows) - self.classes
        rows[2 * _WAVES + len(u) : end] = np.concatenate([level / 2, np.sin(beat), np.cos(beat)])
        rows[end:] = np.arange(self.classes)[:, None] == labels
        return rows.T

    def denoise(self, y: Array, sigma: float, label: int | None = None) -> Array:
        level = sigma / self.std
        output = self._output(self.seen(y), level, label)
        correction = self.std * level / math.hypot(1, level) * output
        return self.mean + (y - self.mean) / (1 + level**2) + correction

    def _output(self, seen: Array, level: float, label: int | None) -> Array:
        column, standard = np.full((1, 1), level, np.float32), seen.astype(np.float32, copy=False)
        blocks = (standard[first : first + 1024] for first in range(0, len(seen), 1024))
        inputs = (self.features(block, column, -1 if label is None else label) for block in blocks)
        output = np.concatenate([self.mlp.forward(block)[-1] for block in inputs])
        if self.ruined and not (np.abs(output) < _WILD).all():
            problem = "is too large: it ruined the network, whose output explodes. Lower it"
            raise DivergenceError("model.learning_rate", problem)
        return output

    def examples(
        self,
        points: Array,
        classes: Array | None,
        count: int,
        settings: ModelSettings,
        rng: np.random.Generator,
        noises: Array | None = None,
    ) -> tuple[Array, Array, Array]:
        """From `seen` points: noisy ones' features, the F that restores each, and its weight."""
        rows = rng.integers(len(points), size=count)
        x, labels = points.take(rows, 0), dropped_labels(classes, rows, rng)
        if noises is None:
            sigma = np.exp(rng.triangular(*LOG_SIGMAS, (count, 1))).astype(np.float32)
            noise = normals(rng, x.shape)
        else:  # few steps call the model at high noise, so u leans that way
            u = np.sqrt(rng.random((count, 1), np.float32)).clip(0.008, 0.9999)
            sigma, noise = u / (1 - u), noises.take(rows, 0)
        shrink = 1 / np.sqrt(1 + sigma**2)
        weight = loss_weight(sigma, settings) * (sigma * shrink) ** 2
        return self.features(x + sigma * noise, sigma, labels), (sigma * x - noise) * shrink, weight


@portable
def train_network(
    points: Array,
    settings: ModelSettings,
    rng: np.random.Generator,
    classes: Array | None = None,
    class_count: int = 0,
    noises: Array | None = None,
    design: type[Network] = Network,
) -> Network:
    """With each point's class, it learns every class's denoiser as well as that of all.
    With `noises`, each point keeps its own ε."""
    network = design(points, settings, rng, 0 if classes is None else class_count)
    adam = Adam(network.mlp.parameters)
    batch, total = settings.batch, settings.iterations
    per_round = int(np.clip(_ROUND // batch, 1, max(1, total // 50)))
    stages = int(np.clip(network.stage_bytes // network.mlp.parameters.nbytes, 2, _STAGES))
    worst = 0.0
    with single_threaded(), np.errstate(over="ignore", invalid="ignore"):
        seen = network.seen(points)
        while adam.count < total:
            count = min(per_round, total - adam.count) * batch
            inputs, target, weight = network.examples(seen, classes, count, settings, rng, noises)
            losses = []
            for first in range(0, count, batch):
                rows = slice(first, first + batch)
                loss, gradient = network.mlp.loss_and_gradient(
                    inputs[rows], target[rows], weight[rows]
                )
                warm_up, decay = min(1, (adam.count + 1) / 30), 1 - adam.count / total
                adam.step(gradient, settings.learning_rate * warm_up * decay)
                losses.append(loss)
            network.losses.append(float(np.mean(losses)))
            error = _checked_error(network, inputs[rows], target[rows], adam.count, settings)
            worst = max(worst, error)
            done = adam.count / total
            if done >= (len(network.stages) / stages) ** 2:  # most are early, when most changes
                network.stages[adam.count] = network.mlp.parameters.copy()
            report(Progress("Training the network", done, network.losses, denoise=network.denoise))
        network.ruined = _is_ruined(network.mlp, inputs[:2048], worst, settings)
    return network


def _is_ruined(mlp: MLP, inputs: Array, worst_error: float, settings: ModelSettings) -> bool:
    """Steps that are too large make the error leap, or push units to where they never fire again.
    The usual rate silences many units too, so there only an almost dead layer counts."""
    firing = min((layer > 0).any(0).mean() for layer in mlp.forward(inputs)[1:-1])
    if settings.learning_rate > ModelSettings.learning_rate:
        return bool(firing < 0.125 or worst_error > 1)
    return bool(firing < 0.04)


def _checked_error(
    network: Network, inputs: Array, target: Array, done: int, settings: ModelSettings
) -> float:
    """The error, on a scale where the untrained network's is below 1. Far above, training stops."""
    error = np.mean((network.mlp.forward(inputs)[-1] - target) ** 2) / (1 + np.mean(target**2))
    if not error < 100:
        problem = f"is too large at {settings.learning_rate:g}: training diverged by iteration"
        raise DivergenceError("model.learning_rate", f"{problem} {done}. Lower it")
    return float(error)
