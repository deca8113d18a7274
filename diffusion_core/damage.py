"""A picture with a part hidden, or blurred, as a linear observation."""

import re
from collections.abc import Callable

import numpy as np

from diffusion_core.data.dataset import Dataset
from diffusion_core.errors import SettingError
from diffusion_core.guidance import Observation
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.cache import cached
from diffusion_core.numerics.streams import Stream, generator

Shape = tuple[int, int]

# Each one's label, and whether it hides the place that lies so far down and across, from 0 to 1.
MASKS: dict[str, tuple[str, Callable[[Array, Array], Array]]] = {
    "top": ("Top", lambda down, across: down < 0.7),
    "bottom": ("Bottom", lambda down, across: down > 0.3),
    "left": ("Left", lambda down, across: across < 0.65),
    "right": ("Right", lambda down, across: across > 0.35),
    "middle": ("Middle", lambda down, across: abs(down - 0.5) < 0.3),
    "none": ("Nothing", lambda down, across: down < 0),
}
_LOST = 1e-4  # a blur that leaves less of a wave than this leaves none


def checked_mask(mask: object) -> str:
    if isinstance(mask, str) and (
        mask in MASKS or re.fullmatch(r"\d\d?x\d\d?-[0-9a-f]{2,256}", mask)
    ):
        return mask
    problem = f"must be one of {', '.join(MASKS)}, or a painted mask, not {mask!r:.60}"
    raise SettingError("guidance.mask", problem)


def mask_text(hidden: Array) -> str:
    """(h, w) flags as "HxW-" and a bit for each pixel, row by row, in hexadecimal."""
    return f"{hidden.shape[0]}x{hidden.shape[1]}-{np.packbits(hidden).tobytes().hex()}"


def hidden_pixels(mask: str, shape: Shape) -> Array:
    """(h, w) flags, for a mask's name or text."""
    if mask in MASKS:
        return MASKS[mask][1](*(np.indices(shape) + 0.5) / np.reshape(shape, (2, 1, 1)))
    size, bits = mask.split("-")
    pixels = shape[0] * shape[1]
    if size != f"{shape[0]}x{shape[1]}" or len(bits) != 2 * -(-pixels // 8):
        problem = f"was not painted on pictures of {shape[0]} × {shape[1]}"
        raise SettingError("guidance.mask", problem)
    return np.unpackbits(np.frombuffer(bytes.fromhex(bits), np.uint8))[:pixels].reshape(shape) > 0


def painted(hidden: Array, stroke: Array) -> Array:
    """After a stroke through (k, 2) places, as (down, across) in pixels from the top left.

    One that starts on a hidden pixel uncovers, and any other hides.
    """
    radius = max(0.75, max(hidden.shape) / 12)
    centres = np.moveaxis(np.indices(hidden.shape), 0, -1) + 0.5
    touched = np.zeros_like(hidden)
    for start, move in zip(stroke, np.diff(stroke, axis=0, append=stroke[-1:]), strict=True):
        share = ((centres - start) @ move / max(move @ move, 1e-9)).clip(0, 1)
        touched |= np.linalg.norm(centres - start - share[..., None] * move, axis=-1) <= radius
    down, across = stroke[0].clip(0, np.subtract(hidden.shape, 1)).astype(int)
    return hidden & ~touched if hidden[down, across] else hidden | touched


def original(source: Dataset, number: int) -> Array:
    """(d,): a picture that no model has seen. It is held out, or else freshly drawn."""
    if source.held_out is not None:
        return source.held_out[number % len(source.held_out)].astype(float)
    return source.truth.sample(1, generator(Stream.REFERENCE, number, 1))[0]


def _waves(size: int, blur: float) -> tuple[Array, Array]:
    """Cosines, as orthonormal rows, and what a Gaussian blur with mirrored edges leaves of each."""
    frequencies = np.pi * np.arange(size) / size
    waves = np.cos(frequencies[:, None] * (np.arange(size) + 0.5))
    gains = np.exp(-((blur * frequencies) ** 2) / 2)
    return waves / np.linalg.norm(waves, axis=1, keepdims=True), gains


@cached
def damaged(source: Dataset, number: int, mask: str, blur: float, noise: float) -> Observation:
    """The pixels that the mask leaves or, with a `blur`, the blurred picture's cosine waves.

    White noise on the pixels is white on the waves too, so A's rows are orthogonal either way.
    """
    if source.shape is None:
        raise SettingError("guidance.kind", "picture needs data that is pictures, such as digits")
    if source.judge:  # the noise is given in the usual units
        noise *= float(source.judge.scale[0] / source.scale[0])
    if blur:
        down, across = (_waves(size, blur) for size in source.shape)
        basis: Array = np.kron(down[0], across[0])
        gains: Array = np.kron(down[1], across[1])
    else:
        basis, gains = np.eye(source.dim), 1.0 - hidden_pixels(mask, source.shape).ravel()
    if not (kept := gains > _LOST).any():
        raise SettingError("guidance.mask", "hides the whole picture, so it observes nothing")
    matrix = gains[kept, None] * basis[kept]
    errors = noise * generator(Stream.REFERENCE, number, 2).standard_normal(source.dim)
    value = matrix @ original(source, number) + basis[kept] @ errors
    return Observation(matrix, value, noise, float(source.truth.variance.mean()), orthogonal=True)


def as_picture(seen: Observation) -> Array:
    """(d,): what `damaged` has observed, with 0 for a hidden pixel."""
    return seen.value @ seen.svd[2]
