"""Run an experiment over a grid of settings."""

import math
from collections.abc import Generator, Hashable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import closing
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
from diffusion_core.numerics.workers import Workers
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
    fails has None for its metrics and the reason in "error". With an `executor`, workers keep the
    data, and each distinct network trains once and is sent to the points that use it. The keyword
    arguments of a user's `sampler` are swept as "sampler.NAME".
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
    study = _Study(experiment, _axes(experiment, grid), tuple(metrics), noise_free)
    with closing(_outcomes(study, executor) if executor else _outcomes_here(study)) as outcomes:
        for number in range(study.size):
            with part_of("Sweeping", number, study.size):
                outcome = next(outcomes)
            yield study.changes(number) | dict.fromkeys((*metrics, "error")) | outcome


def sweep_points(experiment: Experiment, grid: Grid) -> list[tuple[Row, Experiment | ValueError]]:
    """Each point's settings, with its experiment or the reason that it has none."""
    study, points = _Study(experiment, _axes(experiment, grid)), []
    for number in range(study.size):
        with part_of("Laying out the sweep", number, study.size):
            points.append((study.changes(number), study.point(number)))
    return points


def _axes(experiment: Experiment, grid: Grid) -> dict[str, list[Any]]:
    return {key: _axis(experiment, key, values, grid) for key, values in grid.items()}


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


@dataclass(frozen=True)
class _Study:
    """All that the points share. A point is then just its number, which is cheap to send."""

    base: Experiment
    axes: dict[str, list[Any]]
    metrics: tuple[str, ...] = ()
    noise_free: bool = True

    @property
    def size(self) -> int:
        return math.prod(map(len, self.axes.values()))

    def changes(self, number: int) -> Row:
        places = np.unravel_index(number, [len(values) for values in self.axes.values()])
        return {key: self.axes[key][place] for key, place in zip(self.axes, places, strict=True)}

    def point(self, number: int) -> Experiment | ValueError:
        try:
            return self.base.replace(self.changes(number))
        except ValueError as error:
            return error

    def network_key(self, number: int) -> Hashable:
        """None for a point that trains no network."""
        e = self.point(number)
        return e.training.key if isinstance(e, Experiment) and e.model_kind.trains else None

    def train(self, number: int) -> Network | SettingError:
        e = self.point(number)
        assert isinstance(e, Experiment)
        try:
            return trained_network(e.training)
        except SettingError as error:
            return error

    def measure(self, number: int, network: Network | SettingError | None) -> Row:
        e = network if isinstance(network, SettingError) else self.point(number)
        if isinstance(e, ValueError):
            return {"error": str(e)}
        if network:
            NETWORKS.put(e.training.key, network)
        try:
            wanted = self.noise_free and {*DISTANCES, "kl"} & set(self.metrics)
            steady, rest = steady_errors(e) if wanted else {}, Metrics(e)
            return {name: steady[name] if name in steady else rest[name] for name in self.metrics}
        except SettingError as error:
            return {"error": str(error)}


def _outcomes_here(study: _Study) -> Generator[Row, None, None]:
    """Nothing is prepared ahead, so the first row comes at once however large the grid."""
    networks: dict[Hashable, Network | SettingError | None] = {None: None}
    for number in range(study.size):
        if (key := study.network_key(number)) not in networks:
            networks[key] = study.train(number)
        yield study.measure(number, networks[key])


def _outcomes(study: _Study, executor: Executor) -> Generator[Row, None, None]:
    keys = [study.network_key(number) for number in range(study.size)]
    distinct = {key: (number,) for number, key in enumerate(keys) if key is not None}
    with Workers(executor, study) as workers:
        trained = workers.map(_Study.train, list(distinct.values()))
        networks = dict(zip(distinct, trained, strict=True))
        tasks = [(number, networks.get(key)) for number, key in enumerate(keys)]
        yield from workers.map(_Study.measure, tasks)
