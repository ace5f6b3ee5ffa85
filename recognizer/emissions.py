"""State likelihoods, by one matrix product for many Gaussians and frames.

ln(w N(x; μ, σ²)) is linear in the powers [1, x, x²] of a frame. Training sums the same powers.
"""

from typing import NamedTuple

import numpy as np
import scipy.linalg  # noqa: F401 - kernels multiply with its BLAS, which thread limits must find

from arraybench.arrays import Floats, Integers
from arraybench.errors import UserError
from arraybench.kernels import kernel
from arraybench.recognizer.models import ModelSet

LOG_FLOOR = -600.0
"""No Gaussian counts as less likely than this, in nats below a frame's best: float64 ends soon."""

_TINY_WEIGHT = 1e-300
_NEGLIGIBLE = np.float32(-20)
_LN2 = float(np.log(2))
# Added to a float64, this leaves its nearest integer, plus the exponent's bias, in the low bits.
_ROUNDER = 1.5 * 2.0**52 + 1023
_MANTISSA_BITS = 52


class Gaussians(NamedTuple):
    """The Gaussians of some states. Those of state s are the rows bounds[s] to bounds[s + 1]."""

    coefficients: Floats
    bounds: Integers
    centre: Floats
    """Subtracted from frames and means alike, lest an offset cost float32 its precision."""

    @classmethod
    @np.errstate(over="ignore", invalid="ignore")  # Scoring refuses what is not finite.
    def of(cls, models: ModelSet) -> Gaussians:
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
        return cls(np.ascontiguousarray(coefficients, np.float32), bounds, centre)

    def log_likelihoods(self, features: Floats) -> Floats:
        """(states, frames), of (frames, columns) features."""
        peaks, sums = np.empty((2, len(self.bounds) - 1, len(features)), np.float32)
        if not _score_states(self, np.require(features, np.float32, ("C", "W")), peaks, sums):
            raise UserError("The features or the models hold values too extreme to score.")
        return np.asarray(np.add(np.log(sums, out=sums), peaks, out=sums))


class Emissions(NamedTuple):
    """How well some states fit the frames of a feature matrix, in blocks of equally many frames."""

    band: Integers
    """(blocks, 2): the range of states that are scored in each. The others' rows mean nothing."""
    powers: Floats
    """(blocks, frames, 1 + 2 columns): 1, x and x², about the Gaussians' centre."""
    scores: Floats
    """(blocks, gaussians, frames): ln(w N(x))."""
    peaks: Floats
    """(blocks, frames): the best score of each frame."""
    likelihoods: Floats
    """(blocks, states, frames): each state's likelihood over exp(peak)."""


@kernel
def of_states(gaussians: Gaussians, states: Integers) -> Gaussians:
    """Those of the given states alone, in that order."""
    all_bounds, width = gaussians.bounds, gaussians.coefficients.shape[1]
    bounds = np.zeros(len(states) + 1, np.int64)
    for place, state in enumerate(states):
        bounds[place + 1] = bounds[place] + all_bounds[state + 1] - all_bounds[state]
    coefficients = np.empty((bounds[-1], width), np.float32)
    for place, state in enumerate(states):
        for row in range(bounds[place], bounds[place + 1]):
            source = gaussians.coefficients[all_bounds[state] + row - bounds[place]]
            for power in range(width):
                coefficients[row, power] = source[power]
    return Gaussians(coefficients, bounds, gaussians.centre)


@kernel
def score(gaussians: Gaussians, features: Floats, band: Integers, frames: int) -> Emissions:
    """Score float32 features in blocks of `frames`, each on its own range of states."""
    coefficients, bounds, centre = gaussians
    powers = np.empty((len(band), frames, coefficients.shape[1]), np.float32)
    scores = np.empty((len(band), len(coefficients), frames), np.float32)
    peaks = np.empty((len(band), frames), np.float32)
    likelihoods = np.empty((len(band), len(bounds) - 1, frames))
    for block in range(len(band)):
        first, stop = band[block, 0], band[block, 1]
        low, high = bounds[first], bounds[stop]
        _fill_powers(features[block * frames :], centre, powers[block])
        np.dot(coefficients[low:high], powers[block].T, scores[block][low:high])
        _sum_mixtures(
            scores[block], peaks[block], bounds[first : stop + 1], likelihoods[block][first:]
        )
    return Emissions(band, powers, scores, peaks, likelihoods)


@kernel
def _score_states(gaussians: Gaussians, features: Floats, peaks: Floats, sums: Floats) -> bool:
    """Each state's best score, and its likelihood over exp of that. False if any overflows."""
    coefficients, bounds, centre = gaussians
    powers = np.empty((len(features), coefficients.shape[1]), np.float32)
    _fill_powers(features, centre, powers)
    scores = np.dot(coefficients, powers.T)
    faults = 0
    for state in range(len(peaks)):
        peak, total = peaks[state], sums[state]
        for frame in range(len(peak)):
            peak[frame], total[frame] = -np.inf, 0
        for gaussian in range(bounds[state], bounds[state + 1]):
            own = scores[gaussian]
            for frame in range(len(peak)):
                peak[frame] = own[frame] if own[frame] > peak[frame] else peak[frame]
                faults |= not abs(own[frame]) < np.float32(np.inf)
        for gaussian in range(bounds[state], bounds[state + 1]):
            own = scores[gaussian]
            for frame in range(len(peak)):
                total[frame] += _share(own[frame] - peak[frame])
    return not faults


@kernel
def _share(below: np.float32) -> np.float32:
    """exp(below) for below ≤ 0, within 2e-6 in absolute terms, as exp(below / 32)³²."""
    r = (below if below > _NEGLIGIBLE else _NEGLIGIBLE) * np.float32(1 / 32)
    value = np.float32(1)
    for order in range(4, 0, -1):
        value = np.float32(1) + value * (r * np.float32(1 / order))
    for _ in range(5):
        value *= value
    return value


@kernel
def _fill_powers(features: Floats, centre: Floats, powers: Floats) -> None:
    """The last frame repeats to the end of its block."""
    columns = len(centre)
    for frame in range(len(powers)):
        values = features[min(frame, len(features) - 1)]
        powers[frame, 0] = 1
        linear, square = powers[frame, 1:], powers[frame, 1 + columns :]
        for column in range(columns):
            linear[column] = values[column] - centre[column]
        for column in range(columns):
            square[column] = linear[column] * linear[column]


@kernel
def _sum_mixtures(scores: Floats, peaks: Floats, bounds: Integers, likelihoods: Floats) -> None:
    for frame in range(len(peaks)):
        peaks[frame] = -np.inf
    for gaussian in range(bounds[0], bounds[-1]):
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
