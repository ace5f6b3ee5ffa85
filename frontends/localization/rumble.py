"""Taking away what holds no direction, but would leak into the bins that do."""

from functools import cache

import numpy as np
import scipy

from arraybench.arrays import Floats

_ORDER, _STOP_DB, _STOP_HERTZ = 6, 60, 50
"""The pass band then starts at 96 Hz. A steeper filter rings, which PEFAC takes for a pitch."""
_STUCK_SECONDS = 0.008


def without_rumble(audio: Floats, rate: int) -> Floats:
    """(channels, samples) without an offset or sound below 50 Hz, by a causal filter.

    It is the same for all channels, so their delays stay. A stuck channel becomes silent.
    """
    # Measured from the first sample, an offset is no step, and does not make the filter ring.
    filtered = scipy.signal.sosfilt(_high_pass(rate), audio - audio[:, :1]).astype(np.float32)
    # The phase transform would take the filter's ringing in digital silence for a source.
    span = round(_STUCK_SECONDS * rate)
    changes = np.diff(audio, prepend=audio[:, :1]) != 0
    moving = scipy.ndimage.maximum_filter1d(changes, span, mode="constant", origin=(span - 1) // 2)
    return np.asarray(filtered * moving)


@cache
def _high_pass(rate: int) -> Floats:
    return np.asarray(
        scipy.signal.cheby2(_ORDER, _STOP_DB, _STOP_HERTZ, "highpass", output="sos", fs=rate)
    )
