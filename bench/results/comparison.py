"""Whether one entry beats another. Every table, figure and command takes its verdict from here."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from arraybench.bench.results.entry import Entry
from arraybench.bench.results.gain import gain_db, shifted_rates
from arraybench.bench.results.significance import Estimate, PairedTest, Rates, reduction

Verdict = Literal["better", "worse", "undecided"]

ONE_SPEAKER = "With one speaker no test is possible, since the tests compare speakers."
FIGURES = (
    *("reduction", "reduction_low", "reduction_high"),
    *("gain_db", "gain_db_low", "gain_db_high", "p", "verdict"),
)
_VERDICTS: dict[int, Verdict] = {1: "better", 0: "undecided", -1: "worse"}


@dataclass(frozen=True, repr=False)
class Comparison:
    """Of the second entry against the first, paired by speaker. As text, it is one sentence."""

    first: Entry
    second: Entry
    reduction: Estimate | None
    """The share of the first entry's errors that the second does not make. None if it has none."""
    gain_db: Estimate | None
    """How much less noise the first would need to do as well. None where its curve cannot tell."""
    p_value: float | None
    """None with one speaker."""
    verdict: Verdict

    def record(self) -> dict[str, Any]:
        """The figures under their JSON keys. One that does not apply, or is open, is None."""
        numbers = (*finite(self.reduction), *finite(self.gain_db), self.p_value)
        return dict(zip(FIGURES, (*numbers, self.verdict), strict=True))

    def cells(self) -> tuple[str, str, str]:
        """The reduction, the gain and the verdict, for a table."""
        verdict = "no test" if self.p_value is None else self.verdict
        return with_interval(self.reduction), with_interval(self.gain_db), verdict

    def __repr__(self) -> str:
        first, second = self._name(self.first), self._name(self.second)
        wers = f"WER {self.second.counts.wer or 0:.2f} % against {self.first.counts.wer or 0:.2f} %"
        if self.p_value is None:
            return f"{second} against {first}: {wers}. {ONE_SPEAKER}"
        outcome = {
            "better": f"{second} beats {first}",
            "worse": f"{second} loses to {first}",
            "undecided": f"{second} and {first} do not differ significantly",
        }[self.verdict]
        if self.first.speakers == self.second.speakers:
            outcome = f"{second} ties with {first}"
        if cut := self.reduction:
            wers += f", a reduction of {cut.value:z.1f} %"
            wers += f" with a 95 % interval of {cut.low:z.1f} to {cut.high:z.1f}"
        if self.gain_db:
            wers += f", and a gain of {with_interval(self.gain_db, ' dB')}"
        pairs = f"p = {self.p_value:.2g}, paired over {len(self.first.speakers)} speakers"
        return f"{outcome}: {wers} ({pairs})."

    def _name(self, entry: Entry) -> str:
        elsewhere = self.first.fingerprint != self.second.fingerprint
        at_other_rate = self.first.track.rate != self.second.track.rate
        place = f" in {entry.track.environment}" if elsewhere else ""
        return entry.title + (f"{place} at {entry.track.rate} Hz" if at_other_rate else place)


class Baseline:
    """A system that others are measured against. It has an entry for each of some tracks."""

    def __init__(self, *entries: Entry) -> None:
        self.entry, self._rates = entries[0], rates_of(entries)
        curves = [curve for entry in entries if (curve := _curve(entry))]
        self._shifted = Rates.mean(curves) if len(curves) == len(entries) else None

    def compare(self, *entries: Entry) -> Comparison:
        """With a system's entries for the same tracks."""
        rates = rates_of(entries)
        test = PairedTest.of(self._rates, rates)
        return Comparison(
            self.entry,
            entries[0],
            reduction(self._rates, rates),
            gain_db(self._shifted, rates) if self._shifted else None,
            test.p_value if len(rates.speakers) > 1 else None,
            _VERDICTS[int(test.signs)],
        )


def metric_mean(entry: Entry, name: str) -> float | None:
    """Over the utterances on which a signal measure is defined."""
    return float(means.whole) if (means := _metric_means(entry, name)) else None


def metric_change(baseline: Entry, entry: Entry, name: str) -> Estimate | None:
    """By how much a signal measure is higher than the baseline's, paired by speaker."""
    first, second = _metric_means(baseline, name), _metric_means(entry, name)
    if not first or not second:
        return None
    test = PairedTest.of(first, second)
    change, margin = float(test.difference), float(test.margin)
    return Estimate(change, change - margin, change + margin)


def _metric_means(entry: Entry, name: str) -> Rates | None:
    speakers = entry.metrics.get(name, {})
    sums, counts = np.array([speakers[key] for key in sorted(speakers)]).reshape(-1, 2).T
    if not counts.any():
        return None
    return replace(Rates.of(sorted(speakers), sums / 100, counts), one_error=np.zeros(()))


def rates_of(entries: Sequence[Entry]) -> Rates:
    """Of a system with an entry for each of some tracks."""

    def of_track(entry: Entry) -> Rates:
        counts = [(own.errors, own.words) for _, own in sorted(entry.speakers.items())]
        return Rates.of(_speakers(entry), *np.array(counts, float).T)

    return Rates.mean([of_track(entry) for entry in entries])


def with_interval(estimate: Estimate | None, unit: str = "", digits: int = 1) -> str:
    if estimate is None:
        return ""
    value, low, high = (f"{number:z.{digits}f}" for number in vars(estimate).values())
    if math.isinf(estimate.value):
        return f"more than {low}{unit}" if estimate.value > 0 else f"less than {high}{unit}"
    if math.isinf(estimate.low):
        return value + unit + (f" (at most {high})" if math.isfinite(estimate.high) else "")
    return f"{value}{unit} ({low} to {high})"


def _speakers(entry: Entry) -> list[tuple[str, str]]:
    return [(entry.track.speech, name) for name in sorted(entry.speakers)]


def _curve(entry: Entry) -> Rates | None:
    """None without the SNRs, which the references hold."""
    if (references := entry.references) is None:
        return None
    utterances = references.utterances.values()
    snrs = np.array([reference.snr_db for reference in utterances], float)
    if np.isnan(snrs).any():
        return None
    speaker = np.searchsorted(references.speakers, [reference.speaker for reference in utterances])
    words, errors = np.array(entry.utterance_errors, float).T
    return shifted_rates(_speakers(entry), speaker, snrs, words, errors)


def finite(estimate: Estimate | None) -> list[float | None]:
    numbers = vars(estimate).values() if estimate else [math.inf] * 3
    return [number if math.isfinite(number) else None for number in numbers]
