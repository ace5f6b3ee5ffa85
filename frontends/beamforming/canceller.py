"""The generalised sidelobe canceller of Griffiths and Jim (1982), bin by bin."""

import numpy as np

from arraybench.arrays import Complexes, Floats
from arraybench.kernels import kernel

_STEP = 0.05
_POWER_MEMORY = 0.9
_REGULARISATION = 0.02
"""Of the beam's power. It bounds the filters where the references hold almost nothing."""


def cancel_sidelobes(spectra: Complexes, noise_mask: Floats) -> Complexes:
    """Delay-and-sum, less what an NLMS filter predicts of it from each channel's deviation.

    The deviations hold no aligned talker. The filter adapts only where the mask sees noise.
    """
    beam = np.ascontiguousarray(spectra.mean(axis=0), np.complex64)
    references = np.ascontiguousarray((spectra - beam).transpose(1, 2, 0), np.complex64)
    _subtract_prediction(beam, references, np.ascontiguousarray(noise_mask, np.float32))
    return beam


@kernel
def _subtract_prediction(beam: Complexes, references: Complexes, rates: Floats) -> None:
    frames, bins, channels = references.shape
    filters, powers = np.zeros((bins, channels), np.complex128), np.zeros(bins)
    for frame in range(frames):
        for b in range(bins):
            error = complex(beam[frame, b])
            power = _REGULARISATION * (error.real**2 + error.imag**2)
            for channel in range(channels):
                reference = references[frame, b, channel]
                error -= filters[b, channel].conjugate() * reference
                power += reference.real**2 + reference.imag**2
            powers[b] = _POWER_MEMORY * powers[b] + (1 - _POWER_MEMORY) * power
            step = _STEP * rates[frame, b] / (max(powers[b], power) + 1e-30) * error.conjugate()
            for channel in range(channels):
                filters[b, channel] += step * references[frame, b, channel]
            beam[frame, b] = error
