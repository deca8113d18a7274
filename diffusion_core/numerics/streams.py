"""Random streams: one for each purpose, all derived from the experiment's seed."""

import math
from collections.abc import Iterable, Iterator
from enum import IntEnum
from itertools import chain, islice, repeat
from typing import Any

import numpy as np

from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.threads import one_ahead


class Stream(IntEnum):
    DATA = 0
    TRAINING = 1
    SAMPLING = 2
    REFERENCE = 3  # true samples for floors and pictures
    TRUTH = 4  # true samples that a user asks for


def generator(stream: Stream, *seeds: int) -> np.random.Generator:
    return np.random.Generator(np.random.PCG64DXSM([stream, *seeds]))


_BATCH = 1_500_000  # normals drawn at once: threads overlap only in long NumPy calls
_GROUP = 2048  # normals are made in whole groups, so a longer draw extends a shorter one
_STRIDE = 0x9E3779B97F4A7C15  # words that one draw uses up; odd, so draws share no low bits


def normals(rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
    return normal_draws(rng, shape, [1.0])[0]


def normal_draws(rng: np.random.Generator, shape: tuple[int, ...], stds: list[float]) -> Array:
    """(len(stds), *shape) of float32 N(0, std²) by Box–Muller: about 4× NumPy's ziggurat.

    Every draw advances `rng` equally, so runs with different sample counts share their noise.
    The radius comes from 32 bits, which bounds a value at 6.7 standard deviations.
    """
    count, bits = math.prod(shape), rng.bit_generator
    pairs = -(-count // _GROUP) * _GROUP // 2
    raw = np.empty((len(stds), pairs), np.uint64)
    for row in raw:
        row[:] = bits.random_raw(pairs)
        bits.advance(_STRIDE - pairs)  # type: ignore[attr-defined]
    words = raw.view(np.uint32).reshape(len(stds), -1, 2, _GROUP // 2)
    radius = words[:, :, 0].astype(np.float32)
    radius += 1
    radius *= 2.0**-32
    np.log(radius, out=radius)
    radius *= (-2 * np.square(stds)).astype(np.float32)[:, None, None]
    np.sqrt(radius, out=radius)
    angle = words[:, :, 1].view(np.int32).astype(np.float32)
    angle *= math.pi * 2.0**-31
    values = words.view(np.float32)  # the words are spent, so their memory holds the result
    np.multiply(np.cos(angle), radius, out=values[:, :, 0])
    np.multiply(np.sin(angle, out=angle), radius, out=values[:, :, 1])
    return values.reshape(len(stds), -1)[:, :count].reshape(len(stds), *shape)


def noise_stream(
    rng: np.random.Generator, shape: tuple[int, ...], stds: Iterable[float]
) -> Iterator[Array]:
    """N(0, std²) for each std in turn. Each batch is drawn while the one before is in use."""
    draws, stds = max(1, _BATCH // max(math.prod(shape), _GROUP)), iter(stds)
    groups = iter(lambda: list(islice(stds, draws)), [])
    batches = (normal_draws(rng, shape, group) for group in groups)
    return chain.from_iterable(one_ahead(batches))


class QuickGenerator(np.random.Generator):
    """For a user's loop. Normals shaped like its samples are those that a built-in sampler gets."""

    def __init__(self, rng: np.random.Generator, like: Array) -> None:
        super().__init__(rng.bit_generator.jumped())  # type: ignore[attr-defined]
        self._like, self._noises = like, noise_stream(rng, like.shape, repeat(1.0))

    def standard_normal(self, size: Any = None, dtype: Any = None, out: Any = None) -> Any:
        if out is None and size is not None and tuple(np.atleast_1d(size)) == self._like.shape:
            return next(self._noises).astype(dtype or self._like.dtype, copy=False)
        return super().standard_normal(size, dtype or float, out)

    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        shape = np.broadcast(loc, scale).shape if size is None else size
        return loc + scale * self.standard_normal(shape or None)
