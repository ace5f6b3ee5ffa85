"""What a run gives back."""

import html
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from arraybench.bench.reports.leaderboard import official_standings
from arraybench.bench.reports.summaries import metrics_table, study_tables, track_table
from arraybench.bench.reports.tables import Table, as_html
from arraybench.bench.results.collection import TrackResults
from arraybench.bench.results.comparison import (
    FIGURES,
    Baseline,
    finite,
    metric_change,
    metric_mean,
)
from arraybench.bench.results.entry import BASELINE, Entry
from arraybench.bench.results.studies import Study, studies
from arraybench.bench.tracks.references import References
from arraybench.errors import listing


@dataclass(repr=False)
class Run:
    """The outcome of `run`. It has a track for each environment, whose first entry is `mono`."""

    tracks: list[TrackResults] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)
    """Why each front-end without an entry failed, or the report."""
    report: Path | None = None
    against: str = f"{BASELINE}.json"
    """The file name of the entry that the others are measured against."""
    is_official: bool = False
    notes: list[str] = field(default_factory=list)
    """Why an official track is missing, or differs."""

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
        folder = entry.track.folder_name(entry.fingerprint)
        return self.folder.parent / folder / entry.file_name

    def records(self) -> list[dict[str, Any]]:
        """One for each entry, with the keys of `arraybench run --json`. pandas takes them."""
        pairs = zip(self.tracks, self._baselines, strict=True)
        return [
            self._record(e, baseline) for track, baseline in pairs for e in track.entries.values()
        ]

    def tables(self) -> list[Table]:
        """One for each environment, and with several, how they compare."""
        between = (table for study in self._studies for table in study_tables(study))
        own = (
            table
            for track, baseline in zip(self.tracks, self._baselines, strict=True)
            for table in (
                track_table(track, baseline),
                metrics_table([*track.entries.values()], baseline.entry),
            )
        )
        return [*filter(None, own), *between]

    def standings(self) -> list[str]:
        """A sentence for each entry on an official track, on where it would stand."""
        return list(official_standings(self.entries))

    def __iter__(self) -> Iterator[Entry]:
        return iter(self.entries)

    def __repr__(self) -> str:
        wers = listing(f"{entry.title} {entry.counts.wer or 0:.1f} %" for entry in self.entries)
        failed = f"; failed: {listing(self.failures)}" if self.failures else ""
        return f"<Run on {self.references.track}: {wers}{failed}>"

    def _repr_html_(self) -> str:
        failures = (f"<pre>{html.escape(text)}</pre>" for text in self.failures.values())
        return "".join([*map(as_html, self.tables()), *failures])

    def _record(self, entry: Entry, baseline: Baseline) -> dict[str, Any]:
        is_reference = entry is baseline.entry
        record = {
            "frontend": entry.name + entry.distinction,
            "label": entry.title,
            "speech": entry.track.speech,
            "environment": entry.track.environment,
            **vars(entry.counts),
            "wer": entry.counts.wer,
            **(dict.fromkeys(FIGURES) if is_reference else baseline.compare(entry).record()),
            "look_ahead_ms": entry.behaviour.look_ahead_ms,
            "block_ms": entry.behaviour.block_ms,
            "block_time_ms": entry.behaviour.block_time_ms,
            "file": str(self.file(entry)),
        }
        for name in baseline.entry.metrics or entry.metrics:
            change = None if is_reference else metric_change(baseline.entry, entry, name)
            keys = name, f"{name}_change", f"{name}_change_low", f"{name}_change_high"
            record |= zip(keys, (metric_mean(entry, name), *finite(change)), strict=True)
        pairs = (pair for study in self._studies for row in study.comparisons for pair in row)
        others = {
            pair.first.track.environment: pair.record()
            for pair in pairs
            if pair.second is entry and pair.first is not entry
        }
        return record | ({"against_environments": others} if self._studies else {})

    @cached_property
    def _studies(self) -> list[Study]:
        return [] if self.is_official else studies(self.tracks)

    @cached_property
    def _baselines(self) -> list[Baseline]:
        """`mono` stands in for a front-end that failed."""
        first = (next(iter(track.entries.values())) for track in self.tracks)
        named = (track.entries.get(track.folder / self.against) for track in self.tracks)
        return [Baseline(entry or mono) for entry, mono in zip(named, first, strict=True)]
