"""The official standings as the package carries them, so that they need no clone.

They hold each entry's counts by speaker. Hypotheses are left out, which makes them small.
"""

import gzip
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from arraybench.bench.results.collection import TrackResults
from arraybench.bench.results.entry import Entry
from arraybench.bench.tracks.references import References
from arraybench.validation import Record

FILE = Path(__file__).with_name("standings.json.gz")


class _ShippedEntry(Record):
    entry: Entry
    is_reproduced: bool
    utterances: tuple[tuple[int, int], ...]
    """A baseline's words and errors in each, to which its curve against the SNR is fitted."""


class _ShippedTrack(Record):
    references: References
    entries: tuple[_ShippedEntry, ...]


class _Standings(Record):
    tracks: tuple[_ShippedTrack, ...]


def packed(tracks: Iterable[TrackResults], reproduced: set[Path]) -> bytes:
    """The content of the file."""

    def shipped(file: Path, entry: Entry) -> _ShippedEntry:
        behaviour = entry.behaviour.model_copy(update={"beam_pattern": None})
        return _ShippedEntry(
            entry=entry.model_copy(update={"hypotheses": (), "behaviour": behaviour}),
            is_reproduced=file in reproduced,
            utterances=entry.utterance_errors if entry.is_baseline else (),
        )

    standings = _Standings(
        tracks=tuple(
            _ShippedTrack(
                references=track.references,
                entries=tuple(shipped(*item) for item in track.entries.items()),
            )
            for track in tracks
        )
    )
    return gzip.compress(standings.model_dump_json().encode(), mtime=0)


def shipped_tracks() -> tuple[list[TrackResults], set[Path]]:
    """The official tracks, and the files of those entries that a maintainer has rerun."""
    tracks, reproduced = [], set()
    for track in _standings(FILE).tracks:
        folder, entries = Path(track.references.folder_name), {}
        for one in track.entries:
            file = folder / one.entry.file_name
            entries[file] = one.entry.model_copy().with_references(track.references, one.utterances)
            reproduced |= {file} if one.is_reproduced else set()
        tracks.append(TrackResults(folder, track.references, entries))
    return tracks, reproduced


@cache
def _standings(file: Path) -> _Standings:
    return _Standings.model_validate_json(gzip.decompress(file.read_bytes()))
