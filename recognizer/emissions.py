"""State likelihoods, by one matrix product for all Gaussians and frames.

ln(w N(x; μ, σ²)) is linear in the powers [1, x, x²] of a frame. Training sums the same powers.
"""

from dataclasses import dataclass

import numpy as np

from arraybench.arrays import Floats, Integers
from arraybench.kernels import kernel
from arraybench.recognizer.models import ModelSet

LOG_FLOOR = -600.0
"""No Gaussian counts as less likely than this, in nats below a frame's best: float64 ends soon."""

_TINY_WEIGHT = 1e-300
_LN2 = float(np.log(2))
# Added to a float64, this leaves its nearest integer, plus the exponent's bias, in the low bits.
_ROUNDER = 1.5 * 2.0**52 + 1023
_MANTISSA_BITS = 52


@dataclass(frozen=True, eq=False)
class Emissions:
    """How well some states fit the frames of a feature matrix."""

    powers: Floats
    """(frames, 1 + 2 columns): 1, x and x², about the Gaussians' centre."""
    scores: Floats
    """(gaussians, frames): ln(w N(x))."""
    peaks: Floats
    """(frames,): the best score of each frame."""
    likelihoods: Floats
    """(states, frames): each state's likelihood over exp(peak)."""

    def log_likelihoods(self) -> Floats:
        """(states, frames)."""
        return np.log(self.likelihoods) + self.peaks


@dataclass(frozen=True, eq=False)
class Gaussians:
    """The Gaussians of some states. Those of state s are the rows bounds[s] to bounds[s + 1]."""

    coefficients: Floats
    bounds: Integers
    rows: Integers
    """Each Gaussian's place among those of the whole model set."""
    centre: Floats
    """Subtracted from frames and means alike, lest an offset cost float32 its precision."""

    @classmethod
    def of(cls, models: ModelSet) -> "Gaussians":
        """Those of every state of a model set."""
        mixtures = models.mixtures
        centre = np.concatenate([m.means for m in mixtures]).mean(axis=0).astype(np.float32)
        means = np.concatenate([m.means for m in mixtures]) - centre
        precisions = 1 / np.concatenate([m.variances for m in mixtures])
        weights = np.maximum(np.concatenate([m.weights for m in mixtures]), _TINY_WEIGHT)
        normalisers = np.concatenate([m.log_normalisers for m in mixtures])
        constants = np.log(weights) - (normalisers + (means**2 * precisions).sum(axis=1)) / 2
        coefficients = np.column_stack([constants, means * precisions, -precisions / 2])
        bounds = np.cumsum([0, *(len(m.weights) for m in mixtures)])
        return cls(coefficients.astype(np.float32), bounds, np.arange(len(weights)), centre)

    def of_states(self, states: Integers) -> "Gaussians":
        """Those of the given states alone, in that order."""
        starts = self.bounds[states]
        counts = self.bounds[states + 1] - starts
        bounds = np.concatenate([[0], counts.cumsum()])
        rows = np.arange(bounds[-1]) + np.repeat(starts - bounds[:-1], counts)
        return Gaussians(self.coefficients[rows], bounds, self.rows[rows], self.centre)

    def emissions(self, features: Floats) -> Emissions:
        """Score (frames, columns) features."""
        frames, columns = features.shape
        powers = np.empty((frames, 1 + 2 * columns), np.float32)
        _fill_powers(np.ascontiguousarray(features, np.float32), self.centre, powers)
        scores = self.coefficients @ powers.T
        peaks, likelihoods = np.empty(frames, np.float32), np.empty((len(self.bounds) - 1, frames))
        _sum_mixtures(scores, peaks, self.bounds, likelihoods)
        return Emissions(powers, scores, peaks, likelihoods)


@kernel
def _fill_powers(features: Floats, centre: Floats, powers: Floats) -> None:
    columns = len(centre)
    for frame in range(len(features)):
        powers[frame, 0] = 1
        linear, square = powers[frame, 1:], powers[frame, 1 + columns :]
        for column in range(columns):
            linear[column] = features[frame, column] - centre[column]
        for column in range(columns):
            square[column] = linear[column] * linear[column]


@kernel
def _sum_mixtures(scores: Floats, peaks: Floats, bounds: Integers, likelihoods: Floats) -> None:
    for frame in range(len(peaks)):
        peaks[frame] = -np.inf
    for gaussian in range(len(scores)):
        for frame in range(len(peaks)):
            score = scores[gaussian, frame]
            peaks[frame] = score if score > peaks[frame] else peaks[frame]
    for state in range(len(bounds) - 1):
        total = likelihoods[state]
        for frame in range(len(peaks)):
            total[frame] = 0
        for gaussian in range(bounds[state], bounds[state + 1]):
            for frame in range(len(peaks)):
                total[frame] += relative_likelihood(scores[gaussian, frame], peaks[frame])


@kernel
def relative_likelihood(score: float, peak: float) -> float:
    """exp(score - peak) within 2e-7, as 2ⁿ exp(r). Unlike the C library's exp, it vectorises."""
    exponent = max(np.float64(score - peak), np.float64(LOG_FLOOR))
    n = np.rint(exponent / _LN2)
    r = exponent - n * _LN2
    series = 1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r / 720)))))
    bits = np.int64(np.float64(n + _ROUNDER).view(np.int64) << _MANTISSA_BITS)
    return float(series * bits.view(np.float64))
