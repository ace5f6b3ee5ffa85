"""Intervals and paired tests whose unit is the speaker, since one speaker's errors go together.

Standard errors come from the jackknife: leave out one speaker at a time, and see how far the
figure moves. The figure over its standard error is taken as Student's t. Rates are in percent.

Pairs are compared by the logarithm of their ratio. A front-end removes a share of each speaker's
errors, so the ratio varies far less between speakers than the difference, and finds smaller gains.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from arraybench.arrays import Flags, Floats, Integers

LEVEL = 0.05


@dataclass(frozen=True)
class Estimate:
    """A figure and its 95 % interval, which is infinite with one speaker."""

    value: float
    low: float
    high: float


def reduction(baseline: float | None, wer: float | None) -> float | None:
    """The share of the baseline's WER that is gone, in percent."""
    return float(100 * (1 - wer / baseline)) if baseline and wer is not None else None


@dataclass(frozen=True, eq=False)
class Rates:
    """The WERs of some systems on the same speakers."""

    whole: Floats
    """(systems,)."""
    without: Floats
    """(systems, speakers): with each speaker left out."""
    parts: Floats
    """(systems, speakers): what each speaker adds to the whole."""
    one_error: float
    """What one more error would add to a WER."""

    @classmethod
    def of(cls, errors: Floats, words: Floats) -> "Rates":
        """From (systems, tracks, speakers) counts. Tracks weigh alike, and may share speakers."""
        all_errors, all_words = errors.sum(axis=2, keepdims=True), words.sum(axis=2, keepdims=True)
        whole = 100 * all_errors / all_words.clip(1)
        without = 100 * (all_errors - errors) / (all_words - words).clip(1)
        one_error = 100 / max(all_words.sum(axis=1).min(), 1)
        return cls(
            whole.mean(axis=1)[:, 0],
            without.mean(axis=1),
            (100 * errors / all_words.clip(1)).mean(axis=1),
            one_error,
        )

    def wer(self, system: int) -> Estimate:
        value, error = float(self.whole[system]), _standard_error(self.without[system])
        margin = _margin(error, max(self.without.shape[1] - 1, 1))
        return Estimate(value, max(value - margin, 0), value + margin)

    def reduction(self, baseline: int, system: int) -> Estimate | None:
        """With its interval."""
        if (value := reduction(self.whole[baseline], self.whole[system])) is None:
            return None
        (ratio,), (error,), (freedom,) = self._log_ratios(np.array([baseline]), np.array([system]))
        with np.errstate(over="ignore"):
            low, high = 100 * (1 - np.exp(ratio + np.array([1, -1]) * _margin(error, freedom)))
        return Estimate(value, min(float(low), value), max(float(high), value))

    def p_values(self, first: Integers, second: Integers) -> Floats:
        """Two-sided, for each pair of systems."""
        ratios, errors, freedom = self._log_ratios(first, second)
        return np.asarray(2 * scipy.special.stdtr(freedom, -abs(ratios) / errors.clip(1e-12)))

    def better(self, first: Integers, second: Integers) -> Integers:
        """For each pair of a family: 1 if the second is significantly better, -1 if worse, or 0."""
        signs = np.sign(self.whole[first] - self.whole[second]).astype(int)
        return np.asarray(signs * holm(self.p_values(first, second)))

    def pairwise(self, systems: Sequence[int]) -> Flags:
        """[i, j]: whether the i-th of the systems is significantly better than the j-th."""
        rows, columns = np.triu_indices(len(systems), 1)
        indices = np.array(systems, int)
        verdicts = self.better(indices[rows], indices[columns])
        beats = np.zeros((len(systems), len(systems)), bool)
        beats[rows, columns], beats[columns, rows] = verdicts < 0, verdicts > 0
        return beats

    def _log_ratios(self, first: Integers, second: Integers) -> tuple[Floats, ...]:
        """ln(second / first), its standard error, and its degrees of freedom."""
        # Half an error keeps a WER of 0 finite.
        whole, without = (rates / self.one_error + 0.5 for rates in (self.whole, self.without))
        spread = _standard_error(np.log(without[second] / without[first]))
        # At least that of counting, or speakers who agree by luck would make one error a proof.
        counting = np.sqrt(abs(whole[second] - whole[first]) / (whole[second] * whole[first]))
        # A few speakers with most of the errors count as few, by Kish's effective sample size.
        weights = self.parts[first] + self.parts[second] + 1e-9
        freedom = weights.sum(axis=1) ** 2 / (weights**2).sum(axis=1) - 1
        return np.log(whole[second] / whole[first]), np.maximum(spread, counting), freedom.clip(1)


def holm(p_values: Floats) -> Flags:
    """Which hypotheses to reject, so that the chance of any false rejection is at most LEVEL."""
    order = np.argsort(p_values)
    rejected = np.empty(len(order), bool)
    rejected[order] = np.logical_and.accumulate(
        p_values[order] <= LEVEL / np.arange(len(order), 0, -1)
    )
    return rejected


def _margin(error: Floats | float, freedom: float) -> float:
    return float(error * scipy.special.stdtrit(freedom, 1 - LEVEL / 2))


def _standard_error(without: Floats) -> Floats:
    speakers = without.shape[-1]
    if speakers < 2:
        return np.full(without.shape[:-1], np.inf)
    return np.asarray(np.sqrt((speakers - 1) * without.var(axis=-1)))
