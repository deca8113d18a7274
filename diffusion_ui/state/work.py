"""The shape of each piece of private work, against which a browser's copy is checked."""

import hashlib
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, FiniteFloat, InstanceOf

from diffusion_core.experiment import Experiment
from diffusion_core.settings.catalog import check_setting


@dataclass(frozen=True)
class File:
    name: str  # empty for pasted text
    content: bytes = field(compare=False, repr=False)
    key: str

    @classmethod
    def of(cls, name: str, content: bytes) -> "File":
        return cls(str(name), content, hashlib.sha256(content).hexdigest())


@dataclass(frozen=True)
class Upload:
    """How the visitor wants a file read, as in `read_points`. None leaves it to the reader."""

    file: str = ""  # the content's digest, then the name
    sheet: str | None = None
    header: Annotated[int, Field(ge=0)] | None = None
    drop: tuple[int, ...] = ()
    keep: tuple[int, ...] = ()
    columns: Annotated[tuple[str, ...], Field(max_length=2)] | None = None
    decimal: Literal[",", "."] | None = None
    label: str | None = None  # the column of classes
    only: tuple[str, ...] = ()  # the labels whose rows are read; none stands for all


@dataclass(frozen=True)
class _Sweep:
    base: InstanceOf[Experiment]
    grid: dict[str, list[int | float]]
    metric: str
    rows: list[dict[str, Any]]

    def __post_init__(self) -> None:
        for row in self.rows:
            _ = [check_setting(key, row[key]) for key in self.grid], row["error"]
            if not isinstance(row[self.metric], int | float | None):
                raise ValueError("a metric is a number")


_Range = tuple[str, tuple[FiniteFloat, FiniteFloat]]
_Stroke = Annotated[list[tuple[FiniteFloat, FiniteFloat]], Field(min_length=1, max_length=1000)]
_Cell = float | None
_Settings = Annotated[
    dict[str, Any], AfterValidator(lambda own: {k: check_setting(k, v) for k, v in own.items()})
]

SHAPES: dict[str, Any] = {
    "strokes": Annotated[list[_Stroke], Field(max_length=100)],
    "stroke classes": Annotated[
        list[Annotated[str, Field(pattern="^[A-Z]$")]], Field(max_length=100)
    ],
    "dimensions": Literal["1D", "2D"],
    "rows 1D": list[tuple[_Cell, _Cell, _Cell, str | None]] | None,
    "rows 2D": list[tuple[_Cell, _Cell, _Cell, _Cell, _Cell, str | None]] | None,
    "mixture": InstanceOf[Experiment],
    "drawing": InstanceOf[Experiment],
    "file": InstanceOf[File] | None,  # these three for each reader, as "file.samples"
    "pasted": InstanceOf[File] | None,
    "upload": Upload,
    "switches": dict[str, bool],
    "trained": _Settings,  # one for each scope, as "trained.flow"
    "stops": Annotated[list[int | FiniteFloat], Field(max_length=100)],  # for each slider
    "tuned": tuple[InstanceOf[Experiment], InstanceOf[Experiment]],
    "sweep": Annotated[_Sweep, AfterValidator(lambda sweep: vars(sweep))],
    "sweep_x": _Range,
    "sweep_y": _Range,
    "applied": _Settings,
    "moved": Annotated[str, Field(max_length=100)],  # the control that moved last
}
