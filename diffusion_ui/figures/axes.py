"""Axes in the data's own units."""

import numpy as np

from diffusion_core.experiment import Experiment
from diffusion_core.numerics.arrays import Array
from diffusion_ui.figures.panel import Axis


def view_box(e: Experiment, data_box: Array | None = None) -> Array:
    """(2, d): holds the data and unit noise. It ignores the sliders, so that axes hold still."""
    low, high = e.dataset.box if data_box is None else data_box
    if e.process == "score":
        return np.array([low - (high - low) / 5, high + (high - low) / 5])
    return np.array([np.minimum(low, -3), np.maximum(high, 3)])


def data_axis(e: Experiment, box: Array, axis: int = 0, title: str | None = None) -> Axis:
    units = e.dataset.units
    name = on_scale(e, units.axis_names(e.columns)[axis], axis) if title is None else title
    shift, scale, log = float(units.centre[axis]), float(units.scale[axis]), units.axis_log(axis)
    return Axis(name, box[:, axis], shift, scale, log_like=log)


def on_scale(e: Experiment, name: str, axis: int = 0) -> str:
    """The title of a quantity that is measured along, or per unit of, a working axis."""
    return f"{name} (log-like)" if e.dataset.units.axis_log(axis) else name


def axis_value(e: Experiment, axis: int, z: float) -> str:
    """A working coordinate as it reads on its axis, with enough digits to tell it from the next."""
    units = e.dataset.units
    log, scale = units.axis_log(axis), units.scale[axis]
    value = units.centre[axis] + scale * z
    digits = 3 + int(np.log10((1 if log else abs(units.centre[axis])) / scale + 1))
    return f"{log.back(value) if log else value:.{digits}g}"
