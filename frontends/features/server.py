"""The server side of ES 202 050: from 14 static features to 39 coefficients.

Unlike the terminal side, this has not been checked against ETSI's program.
"""

import numpy as np

from arraybench.arrays import Floats
from arraybench.frontends.features.cepstrum import BANDS, C0, LOG_ENERGY
from arraybench.kernels import kernel

_REACH = 4


def combined_energy(static: Floats) -> Floats:
    """c1 to c12, and one energy term in place of c0 and the log energy."""
    energy = 0.6 * static[:, C0] / BANDS + 0.4 * static[:, LOG_ENERGY]
    return np.column_stack([static[:, :C0], energy])


def with_derivatives(static: Floats) -> Floats:
    """The features, their velocity and their acceleration over nine frames. Edge frames repeat."""
    frames, columns = static.shape
    features = np.zeros((frames, 3, columns))
    features[:, 0] = static
    _add_derivatives(features)
    return features.reshape(frames, 3 * columns)


@kernel
def _add_derivatives(features: Floats) -> None:
    frames, _, columns = features.shape
    for frame in range(frames):
        for lag in range(-_REACH, _REACH + 1):
            neighbour = min(max(frame + lag, 0), frames - 1)
            for column in range(columns):
                value = features[neighbour, 0, column]
                features[frame, 1, column] += lag / 4 * value
                features[frame, 2, column] += (3 * lag * lag - 20) / 28 * value
