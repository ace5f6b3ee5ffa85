"""How fast (channels, taps) impulse responses decay."""

import numpy as np
import scipy

from arraybench.arrays import Floats


def decay_powers(responses: Floats, rate: int) -> Floats:
    """The mean square over the channels, without the slow offsets below speech."""
    highpass = scipy.signal.butter(4, 100, "high", fs=rate, output="sos")
    return np.asarray((scipy.signal.sosfilt(highpass, responses) ** 2).mean(axis=0))


def reverberation_time(responses: Floats, rate: int) -> float | None:
    """From the backward-integrated decay between -5 and -35 dB, or -25 dB where noise ends it."""
    powers = decay_powers(responses, rate)
    floor = np.median(powers[-max(len(powers) // 10, 1) :])
    remaining = np.cumsum((powers - floor)[::-1])[::-1]
    decay = 10 * np.log10(
        np.minimum.accumulate(remaining / remaining.max(initial=1e-30)).clip(1e-12)
    )
    end = -35 if floor * len(powers) < 1e-3 * powers.sum() else -25
    falling = np.flatnonzero((decay < -5) & (decay > end))
    slope = np.polyfit(falling / rate, decay[falling], 1)[0] if len(falling) > 16 else 0
    return float(-60 / slope) if slope < 0 else None
