"""Delay-and-sum that needs no geometry, in the manner of BeamformIt (Anguera et al., 2007)."""

import numpy as np
import scipy
from numpy.lib.stride_tricks import sliding_window_view

from arraybench.arrays import Floats, Integers
from arraybench.frontends import Setup, frontend
from arraybench.frontends.beamforming.guided import STFT
from arraybench.frontends.beamforming.steering import align, steering_vectors
from arraybench.frontends.localization.frames import unit_phasors
from arraybench.geometry import SPEED_OF_SOUND, distances
from arraybench.smoothing import smoothed

_HOP_SECONDS = 0.256
_LAGS_PER_SAMPLE = 4
_JUMP_COST = 0.02
"""Per sample by which a delay changes, against a correlation peak of at most 1."""
_WEIGHT_MEMORY = 0.95
_REJECTED_BELOW = 0.5
"""Of the mean channel's correlation with the others."""


@frontend("weighted-das")
def weighted_delay_and_sum(audio: Floats, setup: Setup) -> Floats:
    """Delays from GCC-PHAT, smoothed by Viterbi, and weights from each channel's correlation."""
    rate, stft = setup.sample_rate, STFT.at(setup.sample_rate)
    hop = round(_HOP_SECONDS * rate)
    window = 2 * hop
    padded = np.pad(audio, ((0, 0), (hop, window)))
    windows = sliding_window_view(padded, window, axis=1)[:, ::hop]
    phasors = unit_phasors(scipy.fft.rfft(windows * np.hamming(window).astype(np.float32)))
    reach = int(_LAGS_PER_SAMPLE * (distances(setup.positions).max() / SPEED_OF_SOUND * rate + 1.3))
    lags = np.arange(-reach, reach + 1) / _LAGS_PER_SAMPLE / rate
    shifts = steering_vectors(-lags, np.fft.rfftfreq(window, 1 / rate)).T / phasors.shape[2]

    def correlations(channel: int) -> Floats:
        """(channels, windows, lags)."""
        return np.asarray(((phasors * phasors[channel].conj()) @ shifts).real)

    peaks = np.array([correlations(channel).max(axis=2) for channel in range(len(audio))])
    peaks[np.diag_indices(len(audio))] = 0
    quality = smoothed(peaks.sum(axis=1).T, _WEIGHT_MEMORY).T + 1e-9
    quality *= quality >= _REJECTED_BELOW * quality.mean(axis=0)
    reference = int(quality.mean(axis=1).argmax())
    delays = lags[[_steady_path(scores) for scores in correlations(reference)]]

    nearest = np.rint(np.arange(stft.frames(audio.shape[1])) * stft.hop / hop).astype(int)
    weights = (quality / quality.sum(axis=0))[:, nearest, None]
    vectors = steering_vectors((delays - delays.mean(axis=0))[:, nearest], stft.frequencies(rate))
    return stft.synthesise(
        (weights * align(stft.analyse(audio), vectors)).sum(axis=0), audio.shape[1]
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
