"""Averages over past frames, which run along the first axis, and over neighbouring bins."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from arraybench.arrays import Floats
from arraybench.kernels import kernel

_DENORMAL = np.float32(1e-35)


def smoothed[Values: NDArray[Any]](values: Values, memory: float) -> Values:
    """The mean of the frames so far, each weighing `memory` times as much as the next one."""
    result: Any = np.array(
        values, np.complex64 if np.iscomplexobj(values) else np.float32, order="C"
    )
    _smooth(result.reshape(len(result), -1).view(np.float32), memory)
    return result  # type: ignore[no-any-return]


def windowed_sums[Values: NDArray[Any]](values: Values, frames: int) -> Values:
    """The sum of each frame and those before it, `frames` in all."""
    totals: Any = np.cumsum(values, axis=0, dtype=np.result_type(values, np.float64))
    sums: Any = totals.astype(np.result_type(values, np.float32))
    np.subtract(totals[frames:], totals[:-frames], out=sums[frames:], casting="same_kind")
    return sums  # type: ignore[no-any-return]


def widened[Values: NDArray[Any]](values: Values, reach: int) -> Values:
    """The mean of each bin and `reach` neighbours to either side, along the last axis."""
    bins = values.shape[-1]
    padded: Any = values[..., np.arange(-reach, bins + reach).clip(0, bins - 1)]
    total = sum(padded[..., shift : shift + bins] for shift in range(2 * reach + 1))
    return total * np.float32(1 / (2 * reach + 1))  # type: ignore[return-value]


@kernel
def _smooth(values: Floats, memory: float) -> None:
    mean, weight = np.zeros(values.shape[1], np.float32), 0.0
    for frame in range(len(values)):
        weight = memory * weight + 1
        step = np.float32(1 / weight)
        for column in range(len(mean)):
            moved = mean[column] + step * (values[frame, column] - mean[column])
            values[frame, column] = mean[column] = (
                moved if abs(moved) > _DENORMAL else np.float32(0)
            )
