"""Comparing entries that may come from different arrays."""

from dataclasses import dataclass
from pathlib import Path

from arraybench.bench.results import storage
from arraybench.bench.results.collection import TrackResults
from arraybench.bench.results.comparison import Baseline, Comparison
from arraybench.bench.results.entry import Entry
from arraybench.bench.results.references import FILE_NAME, References
from arraybench.errors import UserError


def compare(first: str | Path, second: str | Path) -> Comparison:
    """Compare two entry files. Their arrays may differ, but not their utterances or SNRs.

    The gain in dB needs the references beside the first file.
    """
    a, b = (storage.load(Path(path), Entry) for path in (first, second))
    if (a.track.protocol, a.utterances_digest, a.speakers.keys()) != (
        b.track.protocol,
        b.utterances_digest,
        b.speakers.keys(),
    ):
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
    beside = Path(first).with_name(FILE_NAME)
    found = [storage.load(beside, References)] if beside.is_file() else []
    return Baseline([a], [r for r in found if r.fingerprint == a.fingerprint]).compare(b)


@dataclass(frozen=True)
class Study:
    """One system in several environments."""

    entries: list[Entry]
    comparisons: list[list[Comparison]]
    """[i][j]: of the j-th entry against the i-th."""


def studies(tracks: list[TrackResults]) -> list[Study]:
    """For each system that said the same words in several environments, in the tracks' order."""
    groups: dict[object, list[tuple[Entry, References]]] = {}
    for track in tracks:
        setting = track.references.track.model_copy(update={"environment": ""})
        words = tuple((r.speaker, r.words) for r in track.references.utterances.values())
        for entry in track.entries.values():
            groups.setdefault((setting, words, entry.system), []).append((entry, track.references))
    return [_study(group) for group in groups.values() if len(group) > 1]


def _study(group: list[tuple[Entry, References]]) -> Study:
    entries = [entry for entry, _ in group]
    baselines = (Baseline([entry], [references]) for entry, references in group)
    return Study(entries, [list(map(baseline.compare, entries)) for baseline in baselines])
