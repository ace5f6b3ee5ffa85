"""Whether one entry beats another."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from arraybench.bench.results import storage
from arraybench.bench.results.entry import Entry
from arraybench.bench.results.ranking import rates_of
from arraybench.bench.results.significance import LEVEL, Estimate
from arraybench.errors import UserError


@dataclass(frozen=True)
class Comparison:
    """A paired comparison by speaker. As text, it is one sentence."""

    first: Entry
    second: Entry
    reduction: Estimate | None
    """The share of the first entry's errors that the second does not make. None if it has none."""
    p_value: float

    @property
    def second_wins(self) -> bool:
        return self.p_value <= LEVEL and (self.second.counts.wer or 0) < (
            self.first.counts.wer or 0
        )

    def __str__(self) -> str:
        first, second = self._name(self.first), self._name(self.second)
        verdict = f"{second} and {first} do not differ significantly"
        if self.first.speakers == self.second.speakers:
            verdict = f"{second} ties with {first}"
        elif self.p_value <= LEVEL:
            verdict = f"{second} {'beats' if self.second_wins else 'loses to'} {first}"
        gain = ""
        if cut := self.reduction:
            interval = f"95 % interval of {cut.low:.1f} to {cut.high:.1f}"
            gain = f", a reduction of {cut.value:.1f} % with a {interval}"
        return (
            f"{verdict}: WER {self.second.counts.wer or 0:.2f} % against "
            f"{self.first.counts.wer or 0:.2f} %{gain} (p = {self.p_value:.2g}, paired over "
            f"{len(self.first.speakers)} speakers)."
        )

    def _name(self, entry: Entry) -> str:
        name = entry.title
        if self.first.recognizer != self.second.recognizer:
            name += f" ({entry.recognizer})"
        if self.first.fingerprint != self.second.fingerprint:
            name += f" in {entry.track.environment}"
        return name


def compare(first: str | Path, second: str | Path) -> Comparison:
    """Compare two entry files. Their arrays may differ, but not their utterances or SNRs."""
    a, b = (storage.load(Path(path), Entry) for path in (first, second))
    if a.utterances_digest != b.utterances_digest or a.speakers.keys() != b.speakers.keys():
        differences = [
            f"{key} {value} against {getattr(b.track, key)}"
            for key, value in a.track
            if value != getattr(b.track, key)
        ]
        reason = ", ".join(differences) or "the recordings or the mixing changed between the runs"
        raise UserError(
            f"{first} and {second} were scored on different utterances ({reason}), "
            "so they cannot be paired. Run both on one track."
        )
    rates = rates_of([[a], [b]])
    p_value = float(rates.p_values(np.array([0]), np.array([1]))[0])
    return Comparison(a, b, rates.reduction(0, 1), p_value)
