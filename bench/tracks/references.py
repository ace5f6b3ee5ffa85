"""What a track's test utterances say. With it, entries are scored without any audio."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from arraybench.bench.tracks.track import Digest, Text, Track, one_line
from arraybench.errors import UserError, counted
from arraybench.geometry import Point
from arraybench.recognizer.scoring import ErrorCounts, check_same_ids, count_errors
from arraybench.validation import Record

FILE_NAME = "references.json"

Hypotheses = Sequence[Mapping[str, str]]
"""The recognized words of each utterance: once for a front-end, once per channel for `mono`."""


class Reference(Record):
    """One test utterance."""

    speaker: Text
    words: Annotated[str, AfterValidator(one_line)]
    situation: Text
    snr_db: float | None


class References(Record):
    """The test set of one corpus."""

    format: Literal[1, 2] = 2
    track: Track
    fingerprint: Digest
    utterances_digest: Digest
    caveat: Text
    description: Text = ""
    """Of the environment."""
    has_faults: bool = False
    recordings: int
    """How many different recordings the utterances are made of."""
    microphones: tuple[Point, ...]
    talker: Point
    noise_coherence: tuple[float, ...] = ()
    """Its real part up to half the sample rate, averaged over the pairs of microphones."""
    utterances: dict[str, Reference] = Field(min_length=1)

    @property
    def folder_name(self) -> str:
        return self.track.folder_name(self.fingerprint)

    @property
    def speakers(self) -> list[str]:
        return sorted({reference.speaker for reference in self.utterances.values()})

    @property
    def summary(self) -> str:
        """How much the results rest on, and their limits."""
        words = sum(len(reference.words.split()) for reference in self.utterances.values())
        return (
            f"{counted(len(self.utterances), 'utterance')} and {counted(words, 'word')}, from "
            f"{counted(len(self.speakers), 'speaker')} and "
            f"{counted(self.recordings, 'recording')}. {self.caveat}"
        ).strip()

    def counts(self, hypotheses: Hypotheses) -> dict[str, ErrorCounts]:
        """The errors in each utterance, pooled over the channels."""
        if not hypotheses:
            raise UserError("There are no hypotheses.")
        counts = dict.fromkeys(self.utterances, ErrorCounts())
        for channel in hypotheses:
            check_same_ids(self.utterances.keys(), channel.keys())
            for name, reference in self.utterances.items():
                counts[name] += _count(reference.words, channel[name])
        return counts

    def speaker_counts(self, hypotheses: Hypotheses) -> dict[str, ErrorCounts]:
        """The errors of each speaker."""
        totals = dict.fromkeys(self.speakers, ErrorCounts())
        for name, counts in self.counts(hypotheses).items():
            totals[self.utterances[name].speaker] += counts
        return totals


@lru_cache(maxsize=2**16)
def _count(reference: str, hypothesis: str) -> ErrorCounts:
    """Most front-ends give the same words for most utterances."""
    return count_errors(reference.split(), hypothesis.split())
