"""Names for the array types in signatures. Each docstring gives its shapes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Complexes = NDArray[np.complexfloating[Any, Any]]
Integers = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]


def single_precision(values: NDArray[Any]) -> Floats | None:
    """A float32 copy. None unless they are floats, and finite in it."""
    with np.errstate(over="ignore"):
        floats = np.array(values, np.float32, order="C") if values.dtype.kind == "f" else None
    return floats if floats is not None and np.isfinite(floats).all() else None
