"""A user's pictures: checked once, read-only, and identified by a digest."""

import base64
import hashlib
import io
import math
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from tokenize import TokenError
from typing import IO, Any

import numpy as np

from diffusion_core.data.labels import MAX_LENGTH, Labels
from diffusion_core.errors import SettingError
from diffusion_core.numerics.arrays import Array, as_array

MAX_PICTURES = 60_000
MAX_SIDE = 32
_DAMAGE = (ValueError, EOFError, OSError, RuntimeError, TokenError, zipfile.BadZipFile, zlib.error)


@dataclass(frozen=True)
class Pictures:
    values: Array = field(compare=False, repr=False)  # (n, h, w): uint8 if exact, or float32
    key: str

    @classmethod
    def of(cls, pictures: Any) -> "Pictures":
        """From an array or a tensor, or from what `plain` gives."""
        if isinstance(pictures, Pictures):
            return pictures
        try:
            if isinstance(pictures, Mapping):
                return read_pictures(base64.b64decode(pictures["npy"]))[0]
            given = as_array(pictures)
        except SettingError:
            raise
        except (TypeError, ValueError, KeyError):
            raise _refusal("must be an array of numbers, with all pictures of one size") from None
        values = _compact(given.reshape(_checked_shape(given.shape, given.dtype)))
        values.flags.writeable = False
        digest = hashlib.sha256(f"{values.shape}{values.dtype}".encode())
        digest.update(values.data)
        return cls(values, digest.hexdigest())

    def __str__(self) -> str:
        return "{:,} pictures of {} × {}".format(*self.values.shape)

    def plain(self) -> dict[str, str]:
        """For JSON: an .npy file in base 64."""
        np.save(file := io.BytesIO(), self.values)
        return {"npy": base64.b64encode(file.getbuffer()).decode()}


def _refusal(problem: str) -> SettingError:
    return SettingError("data.pictures", problem)


def _checked_shape(shape: tuple[int, ...], dtype: np.dtype[Any]) -> tuple[int, ...]:
    """(n, h, w), without an axis for a single channel."""
    if dtype.kind not in "buif":
        raise _refusal(f"must be real numbers, not {dtype}. Save x.astype('float32')")
    if len(shape) == 4:
        axis = 1 if shape[1] < shape[3] else 3
        if shape[axis] != 1:
            problem = f"must be greyscale, but the shape {shape} has {shape[axis]} channels"
            raise _refusal(f"{problem}. Average them with x.mean(axis={axis})")
        shape = shape[:axis] + shape[axis + 1 :]
    if len(shape) != 3:
        problem = f"must be shaped (pictures, height, width), not {shape}"
        raise _refusal(problem + ". For flat rows, use x.reshape(-1, h, w)" * (len(shape) == 2))
    count, height, width = shape
    if not 2 <= min(height, width) <= max(height, width) <= MAX_SIDE:
        step = math.ceil(max(height, width) / MAX_SIDE)
        problem = f"must be from 2 × 2 to {MAX_SIDE} × {MAX_SIDE} pixels, not {height} × {width}"
        raise _refusal(problem + f". Shrink them, as with x[:, ::{step}, ::{step}]" * (step > 1))
    if not 2 <= count <= MAX_PICTURES:
        advice = f". Keep some, as with x[:{MAX_PICTURES}]" * (count > 2)
        raise _refusal(f"must number from 2 to {MAX_PICTURES:,}, not {count:,}{advice}")
    return shape


def _compact(given: Array) -> Array:
    """A copy whose type follows from the values alone, so that equal pictures get one key."""
    low, high = float(given.min()), float(given.max())
    if not -1e30 < low <= high < 1e30:
        first = next(n for n, x in enumerate(given, 1) if not abs(x.astype(float)).max() < 1e30)
        raise _refusal(f"must be finite and below 1e30, but picture {first:,} is not")
    if high - low <= max(1e-4 * abs(high), 1e-30):
        problem = f"must vary, but every pixel is about {high:g}"
        raise _refusal(problem + ". Subtract that, and scale them up" * (high > low))
    if low >= 0 and high <= 255 and np.array_equal(whole := given.astype(np.uint8, "C"), given):
        values = whole
    else:
        values = given.astype(np.float32, "C")
    if all(np.array_equal(picture, values[0]) for picture in values[1:]):
        raise _refusal("must differ, but all are the same picture")
    return values


def holds_pictures(content: bytes, name: str) -> bool:
    """Whether a file is meant as pictures: an .npz, or an .npy with more axes than a table."""
    try:
        return name.lower().endswith(".npz") or len(_header(io.BytesIO(content))[0]) > 2
    except _DAMAGE:
        return False


def read_pictures(content: bytes) -> tuple[Pictures, Labels | None]:
    """From an .npy file, or an .npz file with one array of pictures and at most one of labels.
    Sizes are checked from the headers before anything is unpacked, and nothing is unpickled."""
    try:
        if not content.startswith(b"PK"):
            _checked_shape(*_header(io.BytesIO(content)))
            return Pictures.of(np.load(io.BytesIO(content), allow_pickle=False)), None
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return _from_archive(archive)
    except SettingError:
        raise
    except _DAMAGE:
        problem = "must be in a whole .npy or .npz file, as numpy.save or numpy.savez writes it"
        raise _refusal(problem) from None


def _header(file: IO[bytes]) -> tuple[tuple[int, ...], np.dtype[Any]]:
    start, npy = io.BytesIO(file.read(10_000)), np.lib.format
    read = npy.read_array_header_1_0 if npy.read_magic(start)[0] == 1 else npy.read_array_header_2_0
    shape, _, dtype = read(start)
    return shape, dtype


def _from_archive(archive: zipfile.ZipFile) -> tuple[Pictures, Labels | None]:
    def load(name: str) -> Array:
        return np.lib.format.read_array(archive.open(name), allow_pickle=False)

    headers = {name: _header(archive.open(name)) for name in archive.namelist()[:20]}
    shapes = {name: shape for name, (shape, _) in headers.items()}
    listed = ", ".join(f"{name.removesuffix('.npy'):.30} {shape}" for name, shape in shapes.items())
    unclear = _refusal(
        "must be one array in the file, beside at most one with a label for each, but it holds "
        f"{listed or 'nothing'}. Save numpy.savez(file, pictures=x, labels=y)"
    )
    stacks = [name for name, shape in shapes.items() if len(shape) > 2] or list(shapes)
    if len(stacks) != 1:
        raise unclear
    count = _checked_shape(*headers[stacks[0]])[0]
    others = [name for name, shape in shapes.items() if shape and name != stacks[0]]
    if "labels.npy" in others:
        others = ["labels.npy"]
    if len(others) > 1 or any(shapes[name] not in ((count,), (count, 1)) for name in others):
        raise unclear
    labels = None
    for name in others:
        if (dtype := headers[name][1]).kind not in "buifU" or dtype.itemsize > 4 * MAX_LENGTH:
            problem = f"must be short texts or whole numbers, not {dtype}. Save y.astype(str)"
            raise SettingError("data.labels", problem)
        labels = Labels.of(load(name).ravel())
    return Pictures.of(load(stacks[0])), labels
