"""Run an experiment over a grid of settings."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass
from typing import Any

import numpy as np

from diffusion_core.analysis.measure import steady_errors
from diffusion_core.errors import SettingError
from diffusion_core.experiment import Experiment
from diffusion_core.kinds import specs
from diffusion_core.metrics import METRICS, Metrics
from diffusion_core.metrics.distances import DISTANCES, distances_of
from diffusion_core.models import trained_network
from diffusion_core.models.network import Network
from diffusion_core.models.own import Denoise
from diffusion_core.numerics.cache import NETWORKS
from diffusion_core.own_code import Loop
from diffusion_core.progress import part_of, shown
from diffusion_core.settings.catalog import SECTIONS

Row = dict[str, Any]
Grid = Mapping[str, Iterable[Any]]


@shown()
def sweep(
    experiment: Experiment,
    grid: Grid,
    *,
    metrics: Sequence[str] | None = None,
    noise_free: bool = True,
    executor: Executor | None = None,
    model: Denoise | None = None,
    sampler: Loop | None = None,
) -> list[Row]:
    """A row for each combination of `grid`'s values: its settings, its metrics and "error".

    In 1D, the distances come from the output's density unless `noise_free` is false. A point that
    fails has None for its metrics and the reason in "error". With an `executor`, each distinct
    network trains once, on a worker, and is sent to the points that use it. The keyword arguments
    of a user's `sampler` are swept as "sampler.NAME".
    """
    if metrics is None:
        metrics = [*distances_of(experiment.dataset), *["kl"] * experiment.dataset.space.binned]
    metrics = [metrics] if isinstance(metrics, str) else metrics
    return list(sweep_rows(experiment.using(model, sampler), grid, metrics, noise_free, executor))


def sweep_rows(
    experiment: Experiment,
    grid: Grid,
    metrics: Sequence[str],
    noise_free: bool = True,
    executor: Executor | None = None,
) -> Iterator[Row]:
    """The rows of `sweep` one at a time, so that a caller can stop early and keep them."""
    for name in metrics:
        if name not in METRICS:
            raise ValueError(f"metrics must be among {', '.join(METRICS)}, not {name!r}")
    points = sweep_points(experiment, grid)
    runnable = [e for _, e in points if isinstance(e, Experiment)]
    futures: list[Future[Any]] = []

    def start(function: Callable[..., Any], *args: Any) -> Callable[[], Any]:
        if executor is None:
            return lambda: function(*args)
        futures.append(executor.submit(function, *args))
        return futures[-1].result

    try:
        distinct = {e.training.key: e for e in runnable if e.model_kind.trains}
        training = {key: start(_train, e) for key, e in distinct.items()}
        networks = {}
        for number, (key, wait) in enumerate(training.items()):
            with part_of("Training each network", number, len(training)):
                networks[key] = wait()
        task = _Task(tuple(metrics), noise_free)
        waits = iter([start(task, e, networks.get(e.training.key)) for e in runnable])
        for number, (changes, e) in enumerate(points):
            with part_of("Sweeping", number, len(points)):
                outcome = next(waits)() if isinstance(e, Experiment) else {"error": str(e)}
            yield changes | dict.fromkeys((*metrics, "error")) | outcome
    finally:
        for future in futures:
            future.cancel()


def sweep_points(experiment: Experiment, grid: Grid) -> list[tuple[Row, Experiment | ValueError]]:
    """Each point's settings, with its experiment or the reason that it has none."""
    axes = {key: _axis(experiment, key, values, grid) for key, values in grid.items()}
    points: list[tuple[Row, Experiment | ValueError]] = []
    for values in itertools.product(*axes.values()):
        changes = dict(zip(axes, values, strict=True))
        try:
            points.append((changes, experiment.replace(changes)))
        except ValueError as error:
            points.append((changes, error))
    return points


def _axis(experiment: Experiment, key: str, values: Iterable[Any], grid: Grid) -> list[Any]:
    name, _, setting = key.partition(".")
    own = getattr(experiment.own, name, None) if name in SECTIONS else None
    if own and setting not in own.keys:
        reads = ", ".join(own.keys) or "no setting"
        raise SettingError(key, f"does not apply to {own.label}, which reads {reads}")
    if key != "seed" and not own:
        if name not in SECTIONS or setting not in specs(SECTIONS[name][0]):
            raise SettingError(key, "is not a setting")
        if f"{name}.kind" not in grid and setting not in experiment.section(name):
            raise SettingError(key, f"does not apply to {getattr(experiment, name).kind}")
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise SettingError(key, "needs a list of values to sweep")
    return values.tolist() if isinstance(values, np.ndarray) else list(values)


def _train(e: Experiment) -> Network | SettingError:
    try:
        return trained_network(e.training)
    except SettingError as error:
        return error


@dataclass(frozen=True)
class _Task:
    metrics: tuple[str, ...]
    noise_free: bool

    def __call__(self, e: Experiment, network: Network | SettingError | None) -> Row:
        if isinstance(network, SettingError):
            return {"error": str(network)}
        if network:
            NETWORKS.get(e.training.key, lambda: network)
        try:
            wanted = self.noise_free and {*DISTANCES, "kl"} & set(self.metrics)
            steady, rest = steady_errors(e) if wanted else {}, Metrics(e)
            return {name: steady[name] if name in steady else rest[name] for name in self.metrics}
        except SettingError as error:
            return {"error": str(error)}
