"""The spatial spectrum: a score for each candidate direction, summed over microphone pairs."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from arraybench.arrays import Complexes, Flags, Floats, Integers
from arraybench.frontends.beamforming.steering import steering_vectors
from arraybench.frontends.contract import Localization, Setup
from arraybench.frontends.localization.directions import (
    candidate_directions,
    closest_pairs,
    delays_from,
)
from arraybench.frontends.localization.frames import (
    FREQUENCIES,
    analyse,
    frame_ends,
    frames_in,
    live_channels,
    unaliased,
)
from arraybench.frontends.localization.structure import to_sinusoids
from arraybench.smoothing import windowed_sums

_ALL = slice(None)


@dataclass(frozen=True, eq=False)
class Pair:
    """Two microphones."""

    first: int
    second: int
    spacing: float
    cross: Complexes
    """(frames, bins): X₂ X₁*, whose angle is the phase difference."""
    bins: int
    """How many of the lowest bins count. The others are aliased."""
    lags: Floats
    """(candidates,): how much later the second microphone would hear each."""

    def steered_response(self, phasors: Complexes) -> Floats:
        """(frames, candidates): Σ |phasor| cos(its phase - the candidate's) over the bins."""
        return to_sinusoids(phasors[:, : self.bins]) @ self._expected.T

    @cached_property
    def _expected(self) -> Floats:
        return to_sinusoids(steering_vectors(self.lags, FREQUENCIES[: self.bins]))


class SpatialSpectrum:
    """Accumulates each frame's scores for the candidate directions, and sums them over a window."""

    def __init__(self, audio: Floats, setup: Setup, window: float, frugal: bool = False) -> None:
        self.channel_spectra = analyse(audio)
        self.directions = candidate_directions(setup)
        self.candidates = delays_from(self.directions, setup)
        self._pairs = closest_pairs(setup.positions, frugal)
        self._window = frames_in(window)
        self._live: Flags = live_channels(self.channel_spectra, self._window)
        self._scores = np.zeros((len(self._live), len(self.candidates)), np.float32)
        self._weights = np.zeros((len(self._live), 1), np.float32)

    def pairs(self) -> Iterator[Pair]:
        for i, j, spacing in self._pairs:
            cross = self.channel_spectra[j] * self.channel_spectra[i].conj()
            lags = self.candidates[:, j] - self.candidates[:, i]
            if bins := int(unaliased(spacing).sum()):
                yield Pair(i, j, spacing, cross, bins, lags)

    def accumulate(
        self, pair: Pair, scores: Floats, weights: Floats, frames: Integers | slice = _ALL
    ) -> None:
        """Add (frames, candidates) scores and their (frames,) weights, unless a channel is dead."""
        live = (self._live[frames, pair.first] & self._live[frames, pair.second])[:, None]
        self._scores[frames] += live * scores
        self._weights[frames] += live * weights[:, None]

    def windowed(self) -> tuple[Floats, Floats]:
        """The (frames, candidates) scores and (frames, 1) weights of each frame's window."""
        return windowed_sums(self._scores, self._window), windowed_sums(self._weights, self._window)

    def peak(self) -> Localization:
        """The best candidate. The confidence is its score over the total weight."""
        scores, weights = self.windowed()
        share = scores.max(axis=1) / np.maximum(weights[:, 0], 1)
        confidence = np.where(weights[:, 0] >= 1, share.clip(0, 1), 0)
        return Localization(
            frame_ends(len(scores)), self.candidates[scores.argmax(axis=1)], confidence
        )
