"""Random streams: one for each purpose, all derived from the experiment's seed."""

import math
from collections.abc import Iterator
from enum import IntEnum
from itertools import chain

import numpy as np

from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.threads import one_ahead


class Stream(IntEnum):
    DATA = 0
    TRAINING = 1
    SAMPLING = 2
    REFERENCE = 3  # true samples for floors and pictures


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
    rng: np.random.Generator, shape: tuple[int, ...], stds: list[float]
) -> Iterator[Array]:
    """N(0, std²) for each std in turn, drawn in batches while the ones before are in use."""
    draws = max(1, _BATCH // max(math.prod(shape), _GROUP))
    starts = range(0, len(stds), draws)
    batches = (normal_draws(rng, shape, stds[first : first + draws]) for first in starts)
    return chain.from_iterable(one_ahead(batches) if len(starts) > 1 else batches)
