"""What happens to every waveform before a recognizer hears it, in training and in test.

HMMs trained on noisy speech at one level take a quieter or cleaner signal for a foreign one.
With a gain control and a noise floor of their own, they judge a front-end by the noise it leaves.
"""

from functools import cache

import numpy as np
import scipy

from arraybench.arrays import Floats
from arraybench.rumble import without_rumble
from arraybench.seeding import generator

LEVEL_DB, FLOOR_DB = -27, -47
"""Of full scale."""

_RATE = 8000
_FRAME_SECONDS = 0.02
_FIRST_BIN = round(300 * _FRAME_SECONDS)
"""Below 300 Hz, a car's noise would set the level."""
_LEVEL_QUANTILE = 0.95
_LEVEL_RANGE = 1e-3
"""The level is at least this share of the loudest frame's, as where a gate shuts most frames."""
_FLOOR_POLE = 0.9
_FLOOR_SAMPLES = 2**17


def conditioned(waveform: Floats) -> Floats:
    """One channel at 8 kHz, levelled and on a noise floor."""
    return levelled(waveform, _RATE) + np.resize(_noise_floor(), len(waveform))


def levelled(waveform: Floats, rate: int) -> Floats:
    """One channel without its offset and rumble, at a fixed level."""
    frame = round(_FRAME_SECONDS * rate)
    if len(waveform) < frame or not (span := np.ptp(waveform.astype(float))):
        return np.zeros(len(waveform), np.float32)
    speech = without_rumble((waveform / span).astype(np.float32), rate)
    return speech * np.float32(np.sqrt(10 ** (LEVEL_DB / 10) / _speech_power(speech, frame)))


def _speech_power(waveform: Floats, frame: int) -> float:
    """The 95th percentile of the 20 ms frames' powers above 300 Hz."""
    frames = waveform[: len(waveform) // frame * frame].reshape(-1, frame)
    window = np.hanning(frame + 1)[:-1].astype(np.float32)
    parts = scipy.fft.rfft(frames * window)[:, _FIRST_BIN:].view(np.float32)
    powers = np.sort(np.einsum("tb,tb->t", parts, parts)) * 2 / (frame * (window @ window))
    level = powers[round(_LEVEL_QUANTILE * (len(powers) - 1))]
    return max(float(level), _LEVEL_RANGE * float(powers[-1]), 1e-12)


@cache
def _noise_floor() -> Floats:
    """White noise through one pole. It is periodic, so it can repeat without a seam."""
    white = scipy.fft.rfft(generator(0, "noise floor").standard_normal(_FLOOR_SAMPLES))
    delay = np.exp(-2j * np.pi * np.fft.rfftfreq(_FLOOR_SAMPLES))
    noise = scipy.fft.irfft(white / (1 - _FLOOR_POLE * delay))
    return np.asarray(noise / noise.std() * 10 ** (FLOOR_DB / 20), np.float32)
