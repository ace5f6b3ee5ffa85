"""Intervals and paired tests whose unit is the speaker, since one speaker's errors go together.

Standard errors come from the jackknife: leave out one speaker at a time, and see how far the
figure moves. With n speakers, the figure over its standard error is taken as Student's t with
n - 1 degrees of freedom. Rates are in percent.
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


@dataclass(frozen=True, eq=False)
class Rates:
    """The WERs of some systems on the same speakers."""

    whole: Floats
    """(systems,)."""
    without: Floats
    """(systems, speakers): with each speaker left out."""
    one_error: float
    """What one more error would add to a WER."""

    @classmethod
    def of(cls, errors: Floats, words: Floats) -> "Rates":
        """From (systems, tracks, speakers) counts. Tracks weigh alike, and may share speakers."""
        all_errors, all_words = errors.sum(axis=2, keepdims=True), words.sum(axis=2, keepdims=True)
        whole = 100 * all_errors / all_words.clip(1)
        without = 100 * (all_errors - errors) / (all_words - words).clip(1)
        one_error = 100 / max(all_words.sum(axis=1).min(), 1)
        return cls(whole.mean(axis=1)[:, 0], without.mean(axis=1), one_error)

    def wer(self, system: int) -> Estimate:
        return self._estimate(self.whole[system], _standard_error(self.without[system]), lowest=0)

    def difference(self, first: int, second: int) -> Estimate:
        """The points by which the second system's WER is lower."""
        error = self._paired_error(np.array([first]), np.array([second]))[0]
        return self._estimate(self.whole[first] - self.whole[second], error)

    def reduction(self, baseline: int, system: int) -> Estimate | None:
        """The share of the baseline's WER that is gone."""
        if not self.whole[baseline]:
            return None
        value = 100 * (1 - self.whole[system] / self.whole[baseline])
        without = 100 * (1 - self.without[system] / self.without[baseline].clip(self.one_error))
        return self._estimate(value, _standard_error(without), highest=100)

    def p_values(self, first: Integers, second: Integers) -> Floats:
        """Two-sided, for each pair of systems."""
        gaps = abs(self.whole[first] - self.whole[second])
        t = gaps / self._paired_error(first, second).clip(1e-12)
        return np.asarray(2 * scipy.special.stdtr(self._freedom, -t))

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

    @property
    def _freedom(self) -> int:
        return max(self.without.shape[1] - 1, 1)

    def _paired_error(self, first: Integers, second: Integers) -> Floats:
        """At least that of counting, or speakers who agree by luck would make one error a proof."""
        counting = np.sqrt(abs(self.whole[first] - self.whole[second]) * self.one_error)
        return np.maximum(_standard_error(self.without[first] - self.without[second]), counting)

    def _estimate(
        self, value: float, error: Floats | float, lowest: float = -np.inf, highest: float = np.inf
    ) -> Estimate:
        margin = float(error * scipy.special.stdtrit(self._freedom, 1 - LEVEL / 2))
        value = float(value)
        return Estimate(value, max(value - margin, lowest), min(value + margin, highest))


def holm(p_values: Floats) -> Flags:
    """Which hypotheses to reject, so that the chance of any false rejection is at most LEVEL."""
    order = np.argsort(p_values)
    rejected = np.empty(len(order), bool)
    rejected[order] = np.logical_and.accumulate(
        p_values[order] <= LEVEL / np.arange(len(order), 0, -1)
    )
    return rejected


def _standard_error(without: Floats) -> Floats:
    speakers = without.shape[-1]
    if speakers < 2:
        return np.full(without.shape[:-1], np.inf)
    return np.asarray(np.sqrt((speakers - 1) * without.var(axis=-1)))
