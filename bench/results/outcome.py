"""What a run gives back."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from arraybench.bench.results.collection import TrackResults
from arraybench.bench.results.comparison import FIGURES, Baseline, Comparison
from arraybench.bench.results.entry import BASELINE, Entry
from arraybench.bench.results.pairing import Study, studies
from arraybench.bench.results.references import References


@dataclass(repr=False)
class Run:
    """The outcome of `run`. It has a track for each environment, whose first entry is `mono`."""

    tracks: list[TrackResults] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)
    """Why each front-end without an entry failed, or the report."""
    report: Path | None = None
    against: str = f"{BASELINE}.json"
    """The file name of the entry that the others are measured against."""

    @property
    def entries(self) -> list[Entry]:
        return [entry for track in self.tracks for entry in track.entries.values()]

    @property
    def references(self) -> References:
        """Of the first track."""
        return self.tracks[0].references

    @property
    def folder(self) -> Path:
        """Of the first track."""
        return self.tracks[0].folder

    def file(self, entry: Entry) -> Path:
        return self._track_of(entry).folder / entry.file_name

    def reference_entry(self, track: TrackResults) -> Entry:
        """`mono` stands in for a front-end that failed."""
        return track.entries.get(track.folder / self.against) or next(iter(track.entries.values()))

    def comparison(self, entry: Entry) -> Comparison | None:
        """Against the reference entry of its track, unless it is that entry."""
        track = self._track_of(entry)
        is_reference = entry is self.reference_entry(track)
        return None if is_reference else self._baselines[track.folder].compare(entry)

    @cached_property
    def studies(self) -> list[Study]:
        """The environments against each other, for each front-end."""
        return studies(self.tracks)

    def records(self) -> list[dict[str, Any]]:
        """A dictionary for each entry, with the keys of `arraybench run --json`."""
        return [self._record(entry) for entry in self.entries]

    def _record(self, entry: Entry) -> dict[str, Any]:
        comparison = self.comparison(entry)
        record = {
            "frontend": entry.name,
            "label": entry.title,
            "environment": entry.track.environment,
            **vars(entry.counts),
            "wer": entry.counts.wer,
            **(comparison.record() if comparison else dict.fromkeys(FIGURES)),
            "look_ahead_ms": entry.behaviour.look_ahead_ms,
            "file": str(self.file(entry)),
        }
        pairs = (c for study in self.studies for row in study.comparisons for c in row)
        others = {
            pair.first.track.environment: pair.record()
            for pair in pairs
            if pair.second is entry and pair.first is not entry
        }
        return record | ({"against_environments": others} if len(self.tracks) > 1 else {})

    def _track_of(self, entry: Entry) -> TrackResults:
        corpus = entry.track, entry.fingerprint
        return next(
            t for t in self.tracks if (t.references.track, t.references.fingerprint) == corpus
        )

    @cached_property
    def _baselines(self) -> dict[Path, Baseline]:
        return {t.folder: Baseline([self.reference_entry(t)], [t.references]) for t in self.tracks}
