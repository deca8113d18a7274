"""A user's model: any denoiser in the data's own units, or a network adapted to be one."""

import math
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from diffusion_core.data.units import Units
from diffusion_core.errors import OwnCodeError, SettingError
from diffusion_core.models.base import Model
from diffusion_core.numerics.arrays import Array, as_array
from diffusion_core.numerics.lattice import Field
from diffusion_core.schedules import Level, Schedule

Denoise = Callable[[Array, float], Any]

_EXPECTED = (
    "It is called as denoise(y, sigma), with y shaped (n, d), and returns its estimate of x. "
    "Guidance by class adds the keyword label"
)
_TRIAL_ROWS = 3  # a first call on so few finds a wrong broadcast before it can fill the memory
_BATCH = 16_384  # rows given to a PyTorch module at once

# The estimate of x from z = a·x + s·ε and each thing that a network may predict.
ESTIMATES: dict[str, Callable[[Array, Array, float, float], Array]] = {
    "x": lambda x, z, a, s: x,
    "noise": lambda noise, z, a, s: (z - s * noise) / a,
    "v": lambda v, z, a, s: (a * z - s * v) / (a**2 + s**2),  # v = a·ε − s·x
    "score": lambda score, z, a, s: (z + s**2 * score) / a,  # the score of z
    "velocity": lambda velocity, z, a, s: (z - s * velocity) / (a + s),  # ε − x
}
TIMES: dict[str, Callable[[Level, Schedule], float]] = {
    "t": lambda level, schedule: level.t,
    "index": lambda level, schedule: level.t - 1,
    "fraction": lambda level, schedule: level.t / schedule.T,
    "sigma": lambda level, schedule: level.sigma,
    "log_sigma": lambda level, schedule: level.log_sigma,
    "u": lambda level, schedule: level.sigma / (1 + level.sigma),
}
_USUAL_TIMES = {"diffusion": "t", "score": "sigma", "flow": "u"}


def name_of(code: Any) -> str:
    code = getattr(code, "func", code)  # of a partial
    return str(getattr(code, "__name__", type(code).__name__))


def checked_output(output: Any, like: Array, who: str, expected: str) -> Array:
    """What a user's code returned, as finite numbers shaped `like` its input."""
    try:
        x = as_array(output).astype(like.dtype, casting="same_kind", copy=False)
    except (TypeError, ValueError):
        raise OwnCodeError(who, f"returned {output!r:.60}. {expected}") from None
    if x.shape != like.shape and (*x.shape, 1) != like.shape:
        raise OwnCodeError(who, f"returned the shape {x.shape} for {like.shape}. {expected}")
    if not np.isfinite(x).all():
        raise OwnCodeError(who, f"returned NaN or infinity. {expected}")
    return x.reshape(like.shape)


def guarded(call: Callable[[], Any], who: str, expected: str) -> Any:
    """An exception in a user's code stays attached, so that its traceback shows."""
    try:
        return call()
    except SettingError:
        raise
    except Exception as error:
        raise OwnCodeError(who, f"raised {type(error).__name__}: {error}. {expected}") from error


def _call(function: Any, points: Array, level: float, tensors: bool | None = None) -> Any:
    """A PyTorch module gets tensors, with the level as (n,), and runs in evaluation mode."""
    torch: Any = sys.modules.get("torch")
    is_module = torch is not None and isinstance(function, torch.nn.Module)
    if not (is_module if tensors is None else tensors):
        return function(points, level)
    parts = list(function.modules()) if is_module else []
    like = next(function.parameters(), torch.zeros(0)) if is_module else torch.zeros(0)
    z, t = torch.as_tensor(points).to(like), torch.full((len(points),), float(level)).to(like)
    if any(isinstance(part, torch.nn.Embedding) for part in parts):
        t = t.round().long()
    modes = [part.training for part in parts]
    try:
        for part in parts:
            part.training = False
        with torch.no_grad():
            return torch.cat(list(map(function, z.split(_BATCH), t.split(_BATCH))))
    finally:
        for part, mode in zip(parts, modes, strict=True):
            part.training = mode


class OwnModel(Model):
    """The working units must be linear, with one scale for all axes."""

    def __init__(self, denoise: Denoise, units: Units, label: str | None = None) -> None:
        if label is not None:
            denoise = partial(denoise, label=label)  # type: ignore[call-arg]
        self._denoise, self._centre, self._scale = denoise, units.centre, float(units.scale[0])
        self._tried = False

    def at(self, sigma: float, queries: int) -> Field:
        def field(y: Array) -> Array:
            if not self._tried:
                self._tried = True
                field(y[:_TRIAL_ROWS])
            own, level = self._centre + self._scale * y.astype(float), self._scale * sigma
            output = guarded(lambda: _call(self._denoise, own, level), "model", _EXPECTED)
            x = checked_output(output, own, "model", _EXPECTED)
            return ((x - self._centre) / self._scale).astype(y.dtype)

        return field


class AdaptedNetwork:
    """net(z, t) as denoise(y, sigma), on the schedule that it was trained with."""

    def __init__(
        self,
        net: Any,
        schedule: Schedule,
        predicts: str,
        time: str | Callable[[Level], float] | None,
        tensors: bool | None,
    ) -> None:
        time = time or _USUAL_TIMES[schedule.process]
        if not callable(net):
            raise TypeError(f"net must be a function or a module of (z, t), not {net!r:.60}")
        if predicts not in ESTIMATES:
            raise ValueError(f"predicts must be one of {', '.join(ESTIMATES)}, not {predicts!r}")
        if not (callable(time) or time in TIMES):
            raise ValueError(f"time must be a function or one of {', '.join(TIMES)}, not {time!r}")
        self.net, self.schedule, self.predicts, self.time = net, schedule, predicts, time
        self.__name__, self._tensors = name_of(net), tensors

    def __repr__(self) -> str:
        return f"{self.__name__} as a denoiser: it predicts {self.predicts}, at time {self.time!r}"

    def __call__(self, y: Array, sigma: float) -> Array:
        (level,) = self.schedule.at(np.array([math.log(sigma)]))
        t = self.time(level) if callable(self.time) else TIMES[self.time](level, self.schedule)
        if self.time in ("t", "index") and abs(t - round(t)) < 1e-3:
            t = round(t)  # so that it can index a table
        z = level.signal * as_array(y).astype(float)
        given = f"{t:.6g}" if isinstance(t, float) else f"{t!s:.60}"
        expected = (
            f"It is called as net(z, t), with z shaped (n, d), and returns {self.predicts}. "
            f"Here t was {given}"
        )
        if self.time in ("t", "index") and t != round(t):
            expected += ", as this level lies between two of the schedule's steps"
        output = guarded(lambda: _call(self.net, z.copy(), t, self._tensors), "model", expected)
        predicted = checked_output(output, z, "model", expected)
        return ESTIMATES[self.predicts](predicted, z, level.signal, level.noise)
