"""Random streams: one for each purpose, all derived from the experiment's seed."""

import math
from enum import IntEnum

import numpy as np

from diffusion_core.arrays import BLOCK, Array


class Stream(IntEnum):
    DATA = 0
    TRAINING = 1
    SAMPLING = 2
    REFERENCE = 3  # true samples for floors and pictures


def generator(stream: Stream, *seeds: int) -> np.random.Generator:
    return np.random.Generator(np.random.PCG64DXSM([stream, *seeds]))


_GROUP = 2048  # normals are made in whole groups, so a longer draw extends a shorter one
_STRIDE = 0x9E3779B97F4A7C15  # words that one draw uses up; odd, so draws share no low bits


def normals(rng: np.random.Generator, shape: tuple[int, ...], std: float = 1.0) -> Array:
    """Float32 N(0, std²) by Box–Muller, which vectorises: about 4× NumPy's ziggurat.

    Every draw advances `rng` equally, so runs with different sample counts share their noise.
    The radius comes from 32 bits, which bounds a value at 6.7 standard deviations.
    """
    count = math.prod(shape)
    values = np.empty(-(-count // _GROUP) * _GROUP, np.float32)
    bits = rng.bit_generator
    for first in range(0, len(values), BLOCK):
        out = values[first : first + BLOCK].reshape(-1, 2, _GROUP // 2)
        words = bits.random_raw(out.size // 2).view(np.uint32).reshape(out.shape)
        radius = words[:, 0].astype(np.float32)
        radius += 1
        radius *= 2.0**-32
        np.log(radius, out=radius)
        radius *= -2 * std**2
        np.sqrt(radius, out=radius)
        angle = words[:, 1].view(np.int32).astype(np.float32)
        angle *= math.pi * 2.0**-31
        np.multiply(np.cos(angle), radius, out=out[:, 0])
        np.multiply(np.sin(angle, out=angle), radius, out=out[:, 1])
    bits.advance(_STRIDE - len(values) // 2)  # type: ignore[attr-defined]
    return values[:count].reshape(shape)
