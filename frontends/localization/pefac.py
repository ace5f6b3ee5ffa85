"""The PEFAC pitch estimator of Gonzalez and Brookes (2014), on-line and for every frame.

It departs from theirs in three ways: windows end at the present, averages are over the past, and
the path is the best one so far, never revised.
"""

from functools import cache

import numpy as np
import scipy
from numpy.lib.stride_tricks import sliding_window_view

from arraybench.arrays import Floats, Integers
from arraybench.audio import NARROWBAND_RATE
from arraybench.frontends.localization.frames import STFT, frames_in
from arraybench.kernels import kernel
from arraybench.smoothing import smoothed, widened
from arraybench.stft import squared_magnitude

_WINDOW = np.hamming(724).astype(np.float32)  # a bandwidth of 20 Hz
_FFT_SIZE = 2048
_AXIS = np.geomspace(30, NARROWBAND_RATE / 2, 512)
_PITCHES = _AXIS[(_AXIS >= 60) & (_AXIS <= 400)]
_AVERAGE_SECONDS, _AVERAGE_REACH = 3, 10
_PEAK_WIDTH = 1.8
_LOWEST_HARMONIC, _HIGHEST_HARMONIC = 0.5, 10.5
_CANDIDATES = 3
_JUMP_COST = 2.0
"""Per octave, against a cost of up to 1 a frame for taking a weaker peak."""


def pitch(signal: Floats, frames: int) -> Floats:
    """The pitch in Hz at the end of each of the first frames, voiced or not."""
    padded = np.pad(signal.astype(np.float32), (len(_WINDOW) - STFT.hop, STFT.hop))
    blocks = sliding_window_view(padded, len(_WINDOW))[:: STFT.hop][:frames]
    spectra = scipy.fft.rfft(blocks * _WINDOW, _FFT_SIZE)
    powers = squared_magnitude(spectra) @ _to_log_axis()

    memory = 1 - 1 / frames_in(_AVERAGE_SECONDS)
    average = widened(smoothed(powers, memory), _AVERAGE_REACH)
    strengths = (powers / (average + np.float32(1e-20))) @ _speech_shaped_comb()

    neighbours = np.pad(strengths, ((0, 0), (1, 1)), constant_values=-np.inf)
    is_peak = (strengths >= neighbours[:, :-2]) & (strengths >= neighbours[:, 2:])
    peaks = np.where(is_peak, strengths.clip(0), -np.inf)
    candidates = np.argpartition(-peaks, _CANDIDATES)[:, :_CANDIDATES]
    heights = np.take_along_axis(peaks, candidates, axis=1)
    costs = 1 - heights / (heights.max(axis=1, keepdims=True) + 1e-20)
    path = _smooth_path(np.log2(_PITCHES[candidates]), costs.astype(float))
    return np.asarray(_PITCHES[candidates[np.arange(frames), path]])


@cache
def _to_log_axis() -> Floats:
    """(FFT bins, axis): triangles of unit sum, at least one bin wide."""
    bins = np.fft.rfftfreq(_FFT_SIZE, 1 / NARROWBAND_RATE)
    widths = np.maximum(np.gradient(_AXIS), bins[1])
    triangles = np.maximum(1 - abs(bins[:, None] - _AXIS) / widths, 0)
    return np.asarray(triangles / triangles.sum(axis=0), np.float32)


@cache
def _speech_shaped_comb() -> Floats:
    """(axis, pitches): 1 / (1.8 - cos 2πq) less its mean, times speech's long-term spectrum."""
    harmonics = _AXIS[:, None] / _PITCHES
    inside = (harmonics > _LOWEST_HARMONIC) & (harmonics < _HIGHEST_HARMONIC)
    comb = 1 / (_PEAK_WIDTH - np.cos(2 * np.pi * harmonics))
    comb = np.where(inside, comb - comb.mean(axis=0, where=inside), 0)
    # A smooth fit: flat from 100 to 500 Hz, then 9 dB less per octave. Per log frequency, times f.
    speech = _AXIS / (1 + (100 / _AXIS) ** 6) / (1 + (_AXIS / 500) ** 3)
    return np.asarray(speech[:, None] * comb, np.float32)


@kernel
def _smooth_path(octaves: Floats, costs: Floats) -> Integers:
    path = np.zeros(len(costs), np.int64)
    totals, earlier = np.zeros(_CANDIDATES), np.zeros(_CANDIDATES)
    for frame in range(len(costs)):
        totals, earlier = earlier, totals
        for candidate in range(_CANDIDATES):
            best = np.inf
            for before in range(_CANDIDATES):
                jump = abs(octaves[frame, candidate] - octaves[max(frame - 1, 0), before])
                best = min(best, earlier[before] + _JUMP_COST * jump)
            totals[candidate] = best + costs[frame, candidate]
            if totals[candidate] < totals[path[frame]]:
                path[frame] = candidate
    return path
