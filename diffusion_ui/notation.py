"""Numbers as they stand in equations."""

import math


def tex(value: float, digits: int = 4) -> str:
    """LaTeX for `value` in significant digits. Near 1, the distance from 1 keeps two of its own."""
    gap = abs(value - 1)
    if 1e-14 < gap < 1e-7:  # a smaller gap is rounding
        return f"(1 {'-' if value < 1 else '+'} {tex(gap, 2)})"
    if 1e-7 <= gap < 0.1:
        digits = max(digits, 1 - math.floor(math.log10(gap)) + (value > 1))
    if 1 <= abs(value) < 1e6:  # whole digits are shorter than a power of ten
        digits = max(digits, len(f"{abs(value):.0f}"))
    mantissa, _, power = f"{value + 0.0:.{digits}g}".partition("e")  # −0 + 0 is 0
    return rf"{mantissa} \times 10^{{{int(power)}}}" if power else mantissa
