"""The columns that can name each row's class: text, or a few small whole numbers."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from diffusion_core.data.labels import MAX_CLASSES, in_natural_order
from diffusion_core.data.reading.grid import HEAD
from diffusion_core.data.reading.numbers import looks_numeric
from diffusion_core.numerics.arrays import Array

MOST_TEXTS = 1000  # more than there may be classes, as a label can also select rows
_WHOLE = re.compile(r"(-?\d{1,4})(?:[.,]0{1,2}|\.0{4,}(?:e\+00)?)?")


@dataclass(frozen=True, eq=False)
class LabelColumn:
    texts: list[str]
    codes: Array  # (rows,): places in `texts`

    @classmethod
    def of(cls, cells: "pd.Series[str]", numeric: bool) -> "LabelColumn | None":
        most = MAX_CLASSES + 1 if numeric else MOST_TEXTS  # an empty cell is no class
        if cells.head(HEAD).nunique() > most:  # spares a column of measurements the full count
            return None
        codes, found = pd.factorize(cells)
        if len(found) > most or not any(texts := found.tolist()):
            return None
        if numeric:
            if any(
                looks_numeric(t) and re.search(r"\d", t) and not _WHOLE.fullmatch(t) for t in texts
            ):
                return None
            texts = [m[1] if (m := _WHOLE.fullmatch(t)) else t for t in texts]
            texts = ["" if text.lower() == "nan" else text for text in texts]
        return cls(texts, codes.astype(np.min_scalar_type(len(texts))))

    @property
    def labels(self) -> tuple[str, ...]:
        return in_natural_order(filter(None, (self.texts[c] for c in np.unique(self.codes))))

    def holds(self, labels: tuple[str, ...]) -> Array:
        """(rows,): whether each row has one of these labels."""
        return np.array([text in labels for text in self.texts])[self.codes]

    def part(self, kept: Array) -> "LabelColumn":
        return LabelColumn(self.texts, self.codes[kept])
