"""The plain AURORA front-end, ETSI ES 201 108."""

import numpy as np

from arraybench.arrays import Floats
from arraybench.frontends.features.cepstrum import Cepstrum
from arraybench.frontends.features.framing import FRAME, HOP, remove_offset

_OFFSET_POLE = 0.999
_CEPSTRUM = Cepstrum(
    pre_emphasis=0.97, window=np.hamming(FRAME), magnitudes=True, log_band_floor=-50
)


def plain_mfcc(samples: Floats) -> Floats:
    """c1 to c12, c0 and the log energy of samples on the 16-bit scale, as (frames, 14)."""
    signal = samples.astype(np.float64)
    remove_offset(signal, _OFFSET_POLE)
    return _CEPSTRUM.of(signal, max((len(signal) - FRAME) // HOP + 1, 0))
