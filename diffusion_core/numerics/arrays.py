"""The array type, and what array code needs to be quick."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

BLOCK = 131_072  # values handled at once, so that temporaries stay in the CPU's cache

# Freeing one large block raises glibc's trim threshold. Without it, each temporary of a
# sampling step goes back to the kernel and is faulted in again, which triples the step's time.
np.empty(30_000_000, np.uint8)
