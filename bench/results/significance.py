"""The one paired test, and intervals. Their unit is the speaker, whose errors go together.

Standard errors come from the jackknife: leave out one speaker at a time, and see how far the
figure moves. The figure over its standard error is taken as Student's t. Rates are in percent.

The test is on the difference of two WERs. The interval of a reduction holds every share by which
the baseline could improve without differing from the system by that test (Fieller, 1954). So it
excludes 0 exactly when the verdict is decided.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy

from arraybench.arrays import Floats, Integers

LEVEL = 0.05

_REDUCTIONS = 100 * (1 - np.append(np.exp(np.arange(1400, -1401, -1) / 200), 0))
"""In percent and rising, from a thousand times the errors to none."""


@dataclass(frozen=True)
class Estimate:
    """A figure and its 95 % interval. An end that the data leave open is infinite."""

    value: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Rates:
    """The WERs of one system, or of an array of systems, on the same speakers."""

    speakers: tuple[Hashable, ...]
    whole: Floats
    """(...)."""
    without: Floats
    """(..., speakers): with each speaker left out."""
    one_error: Floats
    """What one more error would add to a WER."""

    @classmethod
    def of(cls, speakers: Sequence[Hashable], errors: Floats, words: Floats) -> Rates:
        """From (..., speakers) counts."""
        all_errors, all_words = (n.sum(axis=-1, keepdims=True) for n in (errors, words))
        without = 100 * (all_errors - errors) / (all_words - words).clip(1)
        one_error = 100 / all_words[..., 0].clip(1)
        return cls(tuple(speakers), one_error * all_errors[..., 0], without, one_error)

    @classmethod
    def mean(cls, tracks: Sequence[Rates]) -> Rates:
        """Tracks weigh alike, and may share speakers."""
        speakers = tuple(dict.fromkeys(name for track in tracks for name in track.speakers))
        columns = {name: column for column, name in enumerate(speakers)}
        whole = np.mean([track.whole for track in tracks], axis=0)
        changes = np.zeros((*whole.shape, len(speakers)))
        for track in tracks:
            own = [columns[name] for name in track.speakers]
            changes[..., own] += (track.without - track.whole[..., None]) / len(tracks)
        one_error = 1 / np.sum([1 / track.one_error for track in tracks], axis=0)
        return cls(speakers, whole, whole[..., None] + changes, one_error)

    @classmethod
    def stacked(cls, systems: Sequence[Rates]) -> Rates:
        fields = ((system.whole, system.without, system.one_error) for system in systems)
        return cls(systems[0].speakers, *map(np.array, zip(*fields, strict=True)))

    def __getitem__(self, index: Any) -> Rates:
        fields = self.whole, self.without, self.one_error
        return Rates(self.speakers, *(np.asarray(field[index]) for field in fields))

    @property
    def wer(self) -> Estimate:
        """Of one system."""
        error = PairedTest(self.whole, _standard_error(self.without), len(self.speakers))
        value, margin = float(self.whole), float(error.margin)
        return Estimate(value, max(value - margin, 0), value + margin)


@dataclass(frozen=True, eq=False)
class PairedTest:
    """Of a system against a baseline. It rests on those two alone. Arrays of them broadcast."""

    difference: Floats
    """The system's WER less the baseline's."""
    standard_error: Floats
    speakers: int

    @classmethod
    def of(cls, baseline: Rates, system: Rates) -> PairedTest:
        difference = system.whole - baseline.whole
        spread = _standard_error(system.without - baseline.without)
        # At least that of counting, or speakers who agree by luck would make one error a proof.
        counting = np.sqrt(abs(difference) * np.maximum(baseline.one_error, system.one_error))
        return cls(difference, np.maximum(spread, counting), len(system.speakers))

    @property
    def margin(self) -> Floats:
        """Half the width of the difference's interval. It is infinite with one speaker."""
        t = scipy.special.stdtrit(max(self.speakers - 1, 1), 1 - LEVEL / 2)
        return np.asarray(t * self.standard_error)

    @property
    def p_value(self) -> float:
        """Two-sided, of one pair with several speakers."""
        t = abs(self.difference) / self.standard_error.clip(1e-12)
        return float(2 * scipy.special.stdtr(self.speakers - 1, -t))

    @property
    def signs(self) -> Integers:
        """1 where the system is significantly better, -1 where it is worse, and else 0."""
        return np.asarray(-np.sign(self.difference) * (abs(self.difference) > self.margin), int)


def reduction(baseline: Rates, system: Rates) -> Estimate | None:
    """The share of the baseline's errors that the system does not make, if it has any."""
    if not baseline.whole:
        return None
    value, left = float(100 * (1 - system.whole / baseline.whole)), 1 - _REDUCTIONS / 100
    if len(system.speakers) < 2:
        return Estimate(value, -np.inf, np.inf)
    scaled = replace(
        baseline, whole=left * baseline.whole, without=np.outer(left, baseline.without)
    )
    tie = tying_step(_REDUCTIONS, scaled, system)
    return Estimate(value, tie.low, min(tie.high, 100.0))


def tying_step(steps: Floats, improved: Rates, system: Rates) -> Estimate:
    """The step at which an improving baseline equals a system, and where the test tells them apart.

    `improved` is the baseline at each of the rising `steps`, and at the step 0 the baseline itself.
    """
    test, zero = PairedTest.of(improved, system), int(abs(steps).argmin())

    def crossing(side: int) -> float:
        """Going out from step 0, where the difference passes 0 or one end of the margin."""
        excess = test.difference - side * test.margin
        if not excess[zero]:
            return 0.0
        way = 1 if excess[zero] < 0 else -1
        places, excess = steps[zero::way], way * excess[zero::way]
        if after := int(np.argmax(excess >= 0)):
            return float(np.interp(0, excess[after - 1 : after + 1], places[after - 1 : after + 1]))
        return float(places[-1] if side == -way else way * np.inf)

    return Estimate(crossing(0), crossing(-1), crossing(1))


def _standard_error(without: Floats) -> Floats:
    speakers = without.shape[-1]
    if speakers < 2:
        return np.full(without.shape[:-1], np.inf)
    return np.asarray(np.sqrt((speakers - 1) * without.var(axis=-1)))
