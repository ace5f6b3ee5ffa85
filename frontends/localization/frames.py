"""The frames of Pak and Shin, which all built-in localizers share: 16 ms, every 8 ms."""

from typing import Annotated

import numpy as np
from annotated_types import Interval

from arraybench.arrays import Complexes, Flags, Floats
from arraybench.audio import NARROWBAND_RATE
from arraybench.geometry import SPEED_OF_SOUND
from arraybench.smoothing import windowed_sums
from arraybench.stft import Stft, squared_magnitude

STFT = Stft(block=128, fft_size=128)
FREQUENCIES = STFT.frequencies(NARROWBAND_RATE)[1:-1].astype(np.float32)
"""Without the bins at 0 and 4 kHz, which have no phase."""

Window = Annotated[float, Interval(ge=0.05, le=5)]
"""Seconds of the past that an estimate rests on."""

_DEAD_BELOW = 10 ** (-30 / 10)
_SILENT = 1e-14


def analyse(audio: Floats) -> Complexes:
    """(channels, frames, bins) spectra of the frames that end within the audio."""
    return STFT.analyse(audio)[:, : max(audio.shape[1] // STFT.hop, 1), 1:-1]


def frame_ends(frames: int) -> Floats:
    """The time in seconds at which each frame is complete."""
    return np.arange(1.0, frames + 1) * STFT.hop / NARROWBAND_RATE


def frames_in(seconds: float) -> int:
    return max(round(seconds * NARROWBAND_RATE / STFT.hop), 1)


def unaliased(spacing: float) -> Flags:
    """The bins in which a pair's phase difference stands for one direction only."""
    return np.asarray(2 * spacing * FREQUENCIES <= SPEED_OF_SOUND)


def live_channels(spectra: Complexes, window: int) -> Flags:
    """(frames, channels): which are neither silent nor 30 dB under the loudest, in each window."""
    powers = windowed_sums(squared_magnitude(spectra).sum(axis=2).T, window)
    return np.asarray(powers > np.maximum(_DEAD_BELOW * powers.max(axis=1, keepdims=True), _SILENT))


def unit_phasors(values: Complexes) -> Complexes:
    """The phase alone, and 0 where there is none."""
    return np.asarray(values * (1 / np.maximum(abs(values), np.float32(1e-30))))
