"""What a check finds. It is true if it passed, and prints its verdict in words."""

from dataclasses import dataclass
from textwrap import fill

from diffusion_core.numerics.arrays import Array


@dataclass(frozen=True, eq=False, repr=False)
class Check:
    name: str  # of the user's code
    faults: tuple[str, ...]  # a word or two for each, the likeliest cause first
    findings: tuple[str, ...]  # sentences

    @property
    def passed(self) -> bool:
        return not self.faults

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        verdict = "passed" if self.passed else f"failed: {', '.join(self.faults)}"
        lines = (fill(s, 96, initial_indent="  ", subsequent_indent="  ") for s in self.findings)
        return "\n".join([f"{self.name} {verdict}.", *lines])


@dataclass(frozen=True, eq=False, repr=False)
class SamplerCheck(Check):
    steps: tuple[int, ...]
    errors: dict[str, Array]  # by mixture: the mode mismatch, from 0 to 1, at each step count
    floor: float  # the mismatch of as many true samples, on the hardest mixture
    order: float | None  # None if it does not converge, or leaves no error to measure


@dataclass(frozen=True, eq=False, repr=False)
class ModelCheck(Check):
    sigmas: Array  # rising, in the data's own units
    errors: Array  # at each σ: the RMS of D − D*, over √(σ² + r²/4) for data of spread r
    tolerance: float
