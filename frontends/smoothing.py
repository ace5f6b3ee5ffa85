"""Recursive averages over frames."""

import numpy as np

from arraybench.arrays import Floats
from arraybench.kernels import kernel


def smoothed(values: Floats, memory: float) -> Floats:
    """y[t] = memory y[t-1] + (1 - memory) x[t] along the first axis, from y = 0."""
    result = np.array(values, np.float32, order="C")
    _smooth(result.reshape(len(result), -1), np.float32(memory))
    return result


@kernel
def _smooth(values: Floats, memory: np.float32) -> None:
    state = np.zeros(values.shape[1], np.float32)
    for frame in range(len(values)):
        for column in range(len(state)):
            state[column] = (
                memory * state[column] + (np.float32(1) - memory) * values[frame, column]
            )
            values[frame, column] = state[column]
