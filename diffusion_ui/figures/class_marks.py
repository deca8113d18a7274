"""Each class of the data in a colour of its own."""

import html
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from diffusion_core.data.dataset import Dataset
from diffusion_ui.figures.style import SERIES

_SYMBOLS = ("circle", "cross", "square-open", "triangle-up", "diamond-open")


@dataclass(frozen=True)
class ClassMark:
    name: str  # escaped, for a legend
    colour: str
    symbol: str  # tells apart the classes that share a colour
    share: float  # of the whole data
    data: Dataset


def class_marks(data: Dataset) -> Iterator[ClassMark]:
    for place, label in enumerate(data.classes):
        share = float(data.truth.weights[np.asarray(data.truth.labels) == label].sum())
        lap, colour = divmod(place, len(SERIES))
        name, symbol = html.escape(label, quote=False), _SYMBOLS[lap % len(_SYMBOLS)]
        yield ClassMark(name, SERIES[colour], symbol, share, data.of_class(label))
