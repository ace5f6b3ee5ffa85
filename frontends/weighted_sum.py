"""Delay-and-sum that needs no geometry, in the manner of BeamformIt (Anguera et al., 2007)."""

import numpy as np
import scipy
from numpy.lib.stride_tricks import sliding_window_view

from arraybench.arrays import Floats, Integers
from arraybench.audio import SAMPLE_RATE
from arraybench.frontends import Setup, frontend
from arraybench.frontends.beamforming.guided import STFT
from arraybench.frontends.localization.frames import unit_phasors
from arraybench.frontends.smoothing import smoothed
from arraybench.frontends.steering import align, steering_vectors
from arraybench.geometry import SPEED_OF_SOUND, distances

_WINDOW, _HOP = 4096, 2048
_LAGS_PER_SAMPLE = 4
_JUMP_COST = 0.02
"""Per sample by which a delay changes, against a correlation peak of at most 1."""
_WEIGHT_MEMORY = 0.95
_REJECTED_BELOW = 0.5
"""Of the mean channel's correlation with the others."""


@frontend("weighted-das", sample_rate=SAMPLE_RATE)
def weighted_delay_and_sum(audio: Floats, setup: Setup) -> Floats:
    """Delays from GCC-PHAT, smoothed by Viterbi, and weights from each channel's correlation."""
    padded = np.pad(audio, ((0, 0), (_HOP, _WINDOW)))
    windows = sliding_window_view(padded, _WINDOW, axis=1)[:, ::_HOP]
    phasors = unit_phasors(scipy.fft.rfft(windows * np.hamming(_WINDOW).astype(np.float32)))
    reach = int(
        _LAGS_PER_SAMPLE * (distances(setup.positions).max() / SPEED_OF_SOUND * SAMPLE_RATE + 1.3)
    )
    lags = np.arange(-reach, reach + 1) / _LAGS_PER_SAMPLE / SAMPLE_RATE
    shifts = steering_vectors(-lags, np.fft.rfftfreq(_WINDOW, 1 / SAMPLE_RATE)).T / phasors.shape[2]

    def correlations(channel: int) -> Floats:
        """(channels, windows, lags)."""
        return np.asarray(((phasors * phasors[channel].conj()) @ shifts).real)

    peaks = np.array([correlations(channel).max(axis=2) for channel in range(len(audio))])
    peaks[np.diag_indices(len(audio))] = 0
    quality = smoothed(peaks.sum(axis=1).T, _WEIGHT_MEMORY).T + 1e-9
    quality *= quality >= _REJECTED_BELOW * quality.mean(axis=0)
    reference = int(quality.mean(axis=1).argmax())
    delays = lags[[_steady_path(scores) for scores in correlations(reference)]]

    nearest = np.rint(np.arange(STFT.frames(audio.shape[1])) * STFT.hop / _HOP).astype(int)
    weights = (quality / quality.sum(axis=0))[:, nearest, None]
    vectors = steering_vectors(
        (delays - delays.mean(axis=0))[:, nearest], STFT.frequencies(SAMPLE_RATE)
    )
    return STFT.synthesise(
        (weights * align(STFT.analyse(audio), vectors)).sum(axis=0), audio.shape[1]
    )


def _steady_path(scores: Floats) -> Integers:
    """The best lag of each window, of (windows, lags) correlations, when jumps cost."""
    places = np.arange(scores.shape[1])
    costs = abs(places[:, None] - places) * _JUMP_COST / _LAGS_PER_SAMPLE
    totals, origins = scores[0] - costs[len(places) // 2], []
    for row in scores[1:]:
        origins.append((totals - costs).argmax(axis=1))
        totals = row + (totals - costs).max(axis=1)
    path = [totals.argmax()]
    for origin in reversed(origins):
        path.append(origin[path[-1]])
    return np.array(path[::-1])
