"""Recomputing scores from hypotheses. That finds slips and edits, but not copied references."""

from dataclasses import dataclass
from pathlib import Path

from arraybench.bench.results import storage
from arraybench.bench.results.collection import entry_files, track_folders
from arraybench.bench.results.entry import Entry
from arraybench.bench.results.official import is_official, official_tracks
from arraybench.bench.tracks.references import FILE_NAME, References
from arraybench.errors import UserError, listing
from arraybench.recognizer.scoring import ErrorCounts


@dataclass(frozen=True)
class Verdict:
    """What is wrong with an entry file, if anything."""

    file: Path
    fault: str | None = None


def verify(place: str | Path = "results") -> list[Verdict]:
    """Check every entry in a folder of results, or one entry file. No plugin is imported."""
    place = Path(place)
    groups = (
        {place.parent: [place]}
        if place.is_file()
        else {folder: entry_files(folder) for folder in track_folders(place)}
    )
    verdicts = []
    for folder, files in groups.items():
        try:
            references = storage.load(folder / FILE_NAME, References)
            official = is_official(folder.absolute().parent)
            if official:
                _check_official(folder.absolute(), references)
        except UserError as error:
            verdicts += [Verdict(file, str(error)) for file in files or [folder / FILE_NAME]]
            continue
        for file in files:
            try:
                entry = storage.load(file, Entry)
                check_entry(entry, references)
                if official and file.name != entry.file_name:
                    raise UserError(f"It must be named {entry.file_name}, as `submit` names it.")
            except UserError as error:
                verdicts.append(Verdict(file, str(error)))
            else:
                verdicts.append(Verdict(file))
    return verdicts


def check_entry(entry: Entry, references: References) -> None:
    """Refuse an entry whose counts don't follow from its hypotheses."""
    theirs = str(entry.track), entry.fingerprint, entry.utterances_digest
    if theirs != (str(references.track), references.fingerprint, references.utterances_digest):
        raise UserError(f"It is not from the corpus of {references.track}.")
    is_pooled = entry.is_mono and not entry.track.recognizer
    streams = len(entry.channels or references.microphones) if is_pooled else 1
    if len(entry.hypotheses) != streams:
        raise UserError(f"It has {len(entry.hypotheses)} sets of hypotheses, not {streams}.")
    speakers = references.speaker_counts(entry.hypotheses)
    if (counts := sum(speakers.values(), ErrorCounts())) != entry.counts:
        raise UserError(f"It states {_described(entry.counts)}, but has {_described(counts)}.")
    names = speakers.keys() | entry.speakers.keys()
    if wrong := sorted(name for name in names if speakers.get(name) != entry.speakers.get(name)):
        raise UserError(f"Its counts for {listing(wrong)} don't follow from its hypotheses.")


def _check_official(folder: Path, references: References) -> None:
    track = official_tracks(folder.parent).get(folder.name)
    if not track or (track.track, track.fingerprint) != (references.track, references.fingerprint):
        raise UserError(f"{folder.name} is not the folder of an official track.")


def _described(counts: ErrorCounts) -> str:
    return ", ".join(f"{count} {kind}" for kind, count in vars(counts).items())
