"""Comparing entries that may come from different arrays."""

from dataclasses import dataclass
from pathlib import Path

from arraybench.bench.results.collection import TrackResults, load_entry
from arraybench.bench.results.comparison import Baseline, Comparison
from arraybench.bench.results.entry import Entry
from arraybench.errors import UserError


def compare(first: str | Path | Entry, second: str | Path | Entry) -> Comparison:
    """Compare two entries or their files. The arrays may differ, but not the utterances or SNRs."""
    a, b = load_entry(first), load_entry(second)
    if len({(e.track.protocol, e.utterances_digest, frozenset(e.speakers)) for e in (a, b)}) > 1:
        ours, theirs = (dict(e.track) | {"recognizer": e.track.judge} for e in (a, b))
        differences = [f"{k} {v} against {theirs[k]}" for k, v in ours.items() if v != theirs[k]]
        reason = (
            ", ".join(differences) or "the recordings or the recognizer changed between the runs"
        )
        raise UserError(
            f"{a.title} and {b.title} were scored on different utterances ({reason}), "
            "so they cannot be paired. Run both on one track."
        )
    return Baseline(a).compare(b)


@dataclass(frozen=True)
class Study:
    """One system in several environments."""

    entries: list[Entry]
    comparisons: list[list[Comparison]]
    """[i][j]: of the j-th entry against the i-th."""


def studies(tracks: list[TrackResults]) -> list[Study]:
    """For each system that said the same words in several environments, in the tracks' order."""
    groups: dict[object, list[Entry]] = {}
    for track in tracks:
        setting = track.references.track.model_dump_json(exclude={"environment"})
        words = tuple((r.speaker, r.words) for r in track.references.utterances.values())
        for entry in track.entries.values():
            groups.setdefault((setting, words, entry.system), []).append(entry)
    return [
        Study(entries, [list(map(Baseline(entry).compare, entries)) for entry in entries])
        for entries in groups.values()
        if len(entries) > 1
    ]
