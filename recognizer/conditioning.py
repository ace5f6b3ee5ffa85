"""What the HMM does to every waveform, in training and in test, before its features.

Models trained on noisy speech at one level take a quieter or cleaner signal for a foreign one.
With a gain control and a noise floor of their own, they judge a front-end by the noise it leaves.
"""

from functools import cache

import numpy as np
import scipy

from arraybench.arrays import Floats
from arraybench.rumble import without_rumble
from arraybench.seeding import generator

SAMPLE_RATE = 8000
LEVEL_DB, FLOOR_DB = -27, -47
"""Of full scale."""

_FRAME = SAMPLE_RATE // 50
_WINDOW = np.hanning(_FRAME + 1)[:-1].astype(np.float32)
_FIRST_BIN = 300 * _FRAME // SAMPLE_RATE
"""Below 300 Hz, a car's noise would set the level."""
_LEVEL_QUANTILE = 0.95
_LEVEL_RANGE = 1e-3
"""The level is at least this share of the loudest frame's, as where a gate shuts most frames."""
_FLOOR_POLE = 0.9
_FLOOR_SAMPLES = 2**17


def conditioned(waveform: Floats) -> Floats:
    """One channel at 8 kHz without its offset and rumble, at a fixed level, on a noise floor."""
    floor = np.resize(_noise_floor(), len(waveform))
    if len(waveform) < _FRAME or not (span := np.ptp(waveform.astype(float))):
        return floor
    speech = without_rumble((waveform / span).astype(np.float32), SAMPLE_RATE)
    return floor + speech * np.float32(np.sqrt(10 ** (LEVEL_DB / 10) / _speech_power(speech)))


def _speech_power(waveform: Floats) -> float:
    """The 95th percentile of the 20 ms frames' powers above 300 Hz."""
    frames = waveform[: len(waveform) // _FRAME * _FRAME].reshape(-1, _FRAME)
    parts = scipy.fft.rfft(frames * _WINDOW)[:, _FIRST_BIN:].view(np.float32)
    powers = np.sort(np.einsum("tb,tb->t", parts, parts)) * 2 / (_FRAME * (_WINDOW @ _WINDOW))
    level = powers[round(_LEVEL_QUANTILE * (len(powers) - 1))]
    return max(float(level), _LEVEL_RANGE * float(powers[-1]), 1e-12)


@cache
def _noise_floor() -> Floats:
    """White noise through one pole. It is periodic, so it can repeat without a seam."""
    white = scipy.fft.rfft(generator(0, "noise floor").standard_normal(_FLOOR_SAMPLES))
    delay = np.exp(-2j * np.pi * np.fft.rfftfreq(_FLOOR_SAMPLES))
    noise = scipy.fft.irfft(white / (1 - _FLOOR_POLE * delay))
    return np.asarray(noise / noise.std() * 10 ** (FLOOR_DB / 20), np.float32)
