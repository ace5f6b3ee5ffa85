"""An entry: the result of one front-end on one track, as it is stored."""

import hashlib
from collections.abc import Callable, Sequence
from typing import Literal, Self

from pydantic import Field, model_validator

from arraybench.bench.tracks.references import References
from arraybench.bench.tracks.track import Digest, Source, Text, Track, slug
from arraybench.recognizer.scoring import ErrorCounts
from arraybench.validation import Record

BASELINE = "mono"
DEFAULT_FEATURES = "afe"
OWN_FEATURES = "own"
NO_FEATURES = "none"
"""A pretrained recognizer takes the waveform itself."""
METRIC_TITLES = {"stoi": "STOI", "si_sdr": "SI-SDR (dB)"}
DIVISIONS = {
    "fixed": "Waveforms through the same recognizer",
    "retrained": "Other features or a retrained recognizer",
    "learning": "Front-ends that learn from transcripts",
}
"""Entries are ranked within their division only."""


class FrontendRecord(Record):
    """A front-end with its parameters set."""

    name: Text = Field(min_length=1, description="With the parameters that were given.")
    description: Text = ""
    parameters: dict[str, Text] = Field(default_factory=dict)
    source: Source
    sample_rate: int | None = Field(default=None, description="The one that it works at, if any.")
    oracle: bool = Field(default=False, description="It knows the truth: a bound, not ranked.")
    learns: bool = Field(default=False, description="It learns from the track's transcripts.")
    training_data: Text = ""
    features: Text = Field(default=DEFAULT_FEATURES, description="The kind that it is made for.")


class BeamPattern(Record):
    """The response of a fixed, linear front-end to plane waves."""

    azimuths: tuple[float, ...] = Field(min_length=1)
    gains_db: dict[int, tuple[float, ...]] = Field(description="For each frequency in Hz.")

    @model_validator(mode="after")
    def _aligned(self) -> Self:
        if {len(gains) for gains in self.gains_db.values()} != {len(self.azimuths)}:
            raise ValueError("each frequency needs a gain for each azimuth")
        return self


class Behaviour(Record):
    """What was measured by feeding a front-end made-up audio."""

    look_ahead_ms: int | None = Field(
        default=None,
        ge=0,
        description="Null for a second or more, in doubt, and where it cannot be measured.",
    )
    block_ms: float | None = Field(
        default=None, gt=0, description="Of a streaming front-end, whose look-ahead is thus proved."
    )
    block_time_ms: float | None = Field(
        default=None, ge=0, description="The 99th percentile of the time that a block takes."
    )
    beam_pattern: BeamPattern | None = None


class Entry(Record):
    """The result of one front-end on one track."""

    format: Literal[1, 2] = 2
    frontend: FrontendRecord
    author: Text = ""
    track: Track
    fingerprint: Digest = Field(description="Of the source samples, environment and plan.")
    utterances_digest: Digest = Field(description="Entries that share it can be compared.")
    recognizer: Literal["fixed", "retrained"]
    features: Text = Field(description="The kind of features; 'own' if the front-end gives them.")
    channels: tuple[int, ...] | None = Field(description="The microphones used; null for all.")
    versions: dict[str, Text]
    speed: float | None = Field(gt=0, description="Times real time, on one core, before features.")
    behaviour: Behaviour
    left_out_of_training: int = Field(ge=0, description="Utterances shorter than their models.")
    counts: ErrorCounts
    speakers: dict[str, ErrorCounts] = Field(min_length=1)
    metrics: dict[str, dict[str, tuple[float, int]]] = Field(
        default_factory=dict,
        description="For each signal measure and speaker: its sum, and over how many utterances.",
    )
    hypotheses: tuple[dict[str, str], ...] = Field(
        description="The recognized words of each utterance id. For `mono`, once per channel."
    )

    _references: References | None = None
    """Those of its track, where they are known. They are not stored with it."""
    _utterance_errors: tuple[tuple[int, int], ...] = ()
    _distinction: str = ""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Entry) and vars(self) == vars(other)

    def __repr__(self) -> str:
        return f"<{self.title} on {self.track}: WER {self.counts.wer or 0:.2f} %>"

    @property
    def references(self) -> References | None:
        return self._references

    @property
    def utterance_errors(self) -> tuple[tuple[int, int], ...]:
        """The words and the errors in each utterance, where the references are known."""
        if not self._utterance_errors and self._references:
            counts = self._references.counts(self.hypotheses).values()
            return tuple((own.words, own.errors) for own in counts)
        return self._utterance_errors

    def with_references(
        self, references: References, utterance_errors: tuple[tuple[int, int], ...] = ()
    ) -> Self:
        """An entry without its hypotheses may be given their errors."""
        self._utterance_errors = utterance_errors
        self._references = references if references.fingerprint == self.fingerprint else None
        return self

    @property
    def distinction(self) -> str:
        """What follows its name where another entry of its track has the same."""
        return self._distinction

    def distinguish(self, rivals: Sequence[Entry]) -> None:
        """By the first thing in which all differ. A built-in keeps its plain name."""
        marks: tuple[Callable[[Entry], str], ...] = (
            lambda e: e.author,
            lambda e: e.frontend.source.spec,
            lambda e: e.file_name[-11:-5],
        )
        mark = next(
            (m for m in marks if len({m(e) for e in rivals} - {""}) == len(rivals)), marks[-1]
        )
        self._distinction = "" if self.frontend.source.kind == "built-in" else f" ({mark(self)})"

    @property
    def is_mono(self) -> bool:
        return self.frontend.source.kind == "built-in" and self.frontend.name == BASELINE

    @property
    def is_baseline(self) -> bool:
        """Whether reductions are measured against it."""
        return self.is_mono and self._has_standard_features

    @property
    def name(self) -> str:
        """The front-end's, with the features where they are not those that it is made for."""
        usual = self.features in {self.frontend.features, OWN_FEATURES, NO_FEATURES}
        return self.frontend.name + ("" if usual else f" + {self.features}")

    @property
    def label(self) -> str:
        """Its name, with the features wherever they are not those of the baseline."""
        features = "own features" if self.features == OWN_FEATURES else self.features
        label = self.name if self._has_standard_features else f"{self.frontend.name} + {features}"
        return label + self._distinction

    @property
    def title(self) -> str:
        """Its label, with a retrained recognizer, and the microphones where they are not all."""
        is_retrained = self.recognizer == "retrained" and self.features != OWN_FEATURES
        title = self.label + (", retrained" if is_retrained else "")
        if self.channels is None:
            return title
        noun = "channels" if len(self.channels) > 1 else "channel"
        return f"{title}, {noun} {','.join(map(str, self.channels))}"

    @property
    def division(self) -> str:
        if self.frontend.learns:
            return "learning"
        return self.recognizer if self._has_standard_features else "retrained"

    @property
    def rate_note(self) -> str:
        """For a table, where the front-end works at another rate than the track."""
        rate = self.frontend.sample_rate or self.track.rate
        return f" (at {rate / 1000:g} kHz)" if rate != self.track.rate else ""

    @property
    def _has_standard_features(self) -> bool:
        return self.features in {DEFAULT_FEATURES, NO_FEATURES}

    @property
    def system(self) -> tuple[object, ...]:
        """What is the same in the entries of one front-end on different tracks, for any judge."""
        source = self.frontend.source
        features = None if self._has_standard_features else self.features
        code = source.kind, source.spec, source.repository, source.place, source.digest
        return self.frontend.name, code, features, self.recognizer, self.channels

    @property
    def file_name(self) -> str:
        """A rerun takes the place of the earlier file, and another system never does."""
        words = [slug(self.name)]
        if self.recognizer == "retrained":
            words.append("retrained")
        if self.channels is not None:
            words.append("channels-" + "-".join(map(str, self.channels)))
        source = self.frontend.source
        if source.kind != "built-in" or words[0] != self.name or words[0] == "references":
            identity = f"{self.name} {source.spec} {source.repository}"
            identity += f" {source.place}" if source.place else ""
            words.append(hashlib.sha256(identity.encode()).hexdigest()[:6])
        return "-".join(filter(None, words)) + ".json"
