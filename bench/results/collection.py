"""A folder of results: for each track a subfolder, with its references and its entries."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from arraybench.bench.results import storage
from arraybench.bench.results.comparison import Baseline, Comparison
from arraybench.bench.results.entry import Entry
from arraybench.bench.tracks.references import FILE_NAME, References
from arraybench.errors import UserError
from arraybench.files import read_text, write_text
from arraybench.recognizer.scoring import ErrorCounts


@dataclass(frozen=True)
class TrackResults:
    """The entries that can be ranked together."""

    folder: Path
    references: References
    entries: dict[Path, Entry]

    def __post_init__(self) -> None:
        namesakes: dict[str, list[Entry]] = {}
        for entry in self.entries.values():
            namesakes.setdefault(entry.title.casefold(), []).append(entry)
        for rivals in namesakes.values():
            for entry in rivals if len(rivals) > 1 else ():
                entry.distinguish(rivals)

    @classmethod
    def load(cls, folder: Path) -> TrackResults:
        references = storage.load(folder / FILE_NAME, References)
        entries = {
            path: storage.load(path, Entry).with_references(references)
            for path in entry_files(folder)
        }
        for path, entry in entries.items():
            if entry.fingerprint != references.fingerprint:
                raise UserError(f"{path} is from another corpus than its folder. Move it away.")
            if entry.speakers.keys() != set(references.speakers):
                raise UserError(f"{path} has other speakers than its track. Run it again.")
        return cls(folder, references, entries)

    def baseline(self, entry: Entry) -> Entry | None:
        """`mono` on the entry's microphones, or else on all."""
        return self._baselines.get(entry.channels) or self._baselines.get(None)

    def against_mono(self, entry: Entry) -> Comparison | None:
        """None for a baseline itself."""
        mono = self.baseline(entry)
        return None if mono is None or mono is entry else self._curves[mono.channels].compare(entry)

    def joined_by(self, entry: Entry) -> TrackResults:
        """With one more entry, which takes the place of an earlier run of its own."""
        entries = self.entries | {self.folder / entry.file_name: entry}
        return replace(self, entries={path: one.model_copy() for path, one in entries.items()})

    def file_of(self, entry: Entry) -> Path:
        """The best microphone has no file of its own, and stands in that of `mono`."""
        files = {id(own): path for path, own in self.entries.items()}
        return files.get(id(entry)) or files[id(self.baseline(entry))]

    @cached_property
    def _curves(self) -> dict[tuple[int, ...] | None, Baseline]:
        return {channels: Baseline(mono) for channels, mono in self._baselines.items()}

    @cached_property
    def _baselines(self) -> dict[tuple[int, ...] | None, Entry]:
        return {entry.channels: entry for entry in self.entries.values() if entry.is_baseline}


def load_entry(given: str | Path | Entry) -> Entry:
    """An entry, or the one in a file, with the references that lie beside that."""
    if isinstance(given, Entry):
        return given
    entry, beside = storage.load(Path(given), Entry), Path(given).with_name(FILE_NAME)
    return entry.with_references(storage.load(beside, References)) if beside.is_file() else entry


def by_track(entries: Iterable[Entry]) -> list[TrackResults]:
    """Entries that need not lie in a folder."""
    tracks: dict[Path, TrackResults] = {}
    for entry in entries:
        if entry.references is None:
            raise UserError(f"'{entry.title}' needs its track's {FILE_NAME} beside its file.")
        folder = Path(entry.track.folder_name(entry.fingerprint))
        track = tracks.setdefault(folder, TrackResults(folder, entry.references, {}))
        track.entries[folder / entry.file_name] = entry
    return [replace(track) for track in tracks.values()]


def note_origin(entry_file: Path, name: str | None) -> None:
    """Where its code lies on this machine, for `submit`. The entry itself holds no such path."""
    if name:
        write_text(_origin_file(entry_file), name)


def origin_of(entry_file: Path) -> str | None:
    note = _origin_file(entry_file)
    return read_text(note) if note.is_file() else None


def _origin_file(entry_file: Path) -> Path:
    return entry_file.with_name(f".{entry_file.stem}.origin")


def entry_files(folder: Path) -> list[Path]:
    """Those in one track's folder."""
    return sorted(path for path in folder.glob("[!.]*.json") if path.name != FILE_NAME)


def track_folders(folder: Path) -> list[Path]:
    """The folder itself if it is a track's, or else its subfolders that hold JSON files."""
    if (folder / FILE_NAME).is_file():
        return [folder]
    folders = sorted({path.parent for path in folder.glob("*/*.json")})
    if not any((candidate / FILE_NAME).is_file() for candidate in folders):
        raise UserError(f"{folder} holds no results. Name a folder that `arraybench run` wrote.")
    return folders


def best_microphone(mono: Entry, references: References) -> Entry | None:
    """Where microphones fail they inflate `mono`, so its best channel is shown too, as a bound."""
    if not references.has_faults or len(mono.hypotheses) < 2:
        return None
    channels = [references.speaker_counts([words]) for words in mono.hypotheses]
    totals = [sum(speakers.values(), ErrorCounts()) for speakers in channels]
    best = min(range(len(totals)), key=lambda channel: totals[channel].errors)
    number = mono.channels[best] if mono.channels else best
    update = {"name": f"best single microphone ({number})", "oracle": True, "description": ""}
    return mono.model_copy(
        update={
            "frontend": mono.frontend.model_copy(update=update),
            "counts": totals[best],
            "speakers": channels[best],
            "hypotheses": (mono.hypotheses[best],),
        }
    )
