"""The leaderboard's own files: which tracks count, and which entries a maintainer has rerun."""

import hashlib
from pathlib import Path
from typing import Literal

from pydantic import Field

from arraybench.bench.results import storage
from arraybench.bench.tracks.track import Digest, Track
from arraybench.errors import UserError
from arraybench.files import read_text, read_toml
from arraybench.validation import Record, validating

TRACKS_FILE = "tracks.toml"
REPRODUCED_FILE = "reproduced.json"


class Lineup(Record):
    """Built-in front-ends that run with the same options."""

    frontends: tuple[str, ...]
    recognizer: Literal["fixed", "retrained"] = "fixed"
    features: str | None = None
    channels: tuple[int, ...] | None = None


class OfficialTrack(Track):
    """A track of the leaderboard, and the built-in front-ends that are run on it."""

    fingerprint: Digest
    fixed: tuple[str, ...] = ()
    retrained: tuple[str, ...] = ()
    others: tuple[Lineup, ...] = ()

    @property
    def lineups(self) -> tuple[Lineup, ...]:
        retrained = Lineup(frontends=self.retrained, recognizer="retrained")
        own = Lineup(frontends=self.fixed), retrained, *self.others
        return tuple(lineup for lineup in own if lineup.frontends)

    @property
    def track(self) -> Track:
        return Track(**self.model_dump(include=set(Track.model_fields)))


class _Tracks(Record):
    lineup: tuple[Lineup, ...] = ()
    """For each track that names no front-ends of its own."""
    tracks: tuple[OfficialTrack, ...] = Field(min_length=1)


class _Reproduced(Record):
    format: Literal[1] = 1
    entries: dict[str, Digest] = Field(default_factory=dict)
    """The digest of each rerun entry's file. An edit to the file makes it self-reported again."""


def is_official(folder: Path) -> bool:
    return (folder / TRACKS_FILE).is_file()


def official_tracks(folder: Path) -> dict[str, OfficialTrack]:
    """By the name of each one's subfolder."""
    if not is_official(folder):
        raise UserError(
            f"There is no {folder / TRACKS_FILE}. Work in a checkout of arraybench, or name its "
            "results folder."
        )
    with validating(folder / TRACKS_FILE):
        listed = _Tracks.model_validate(read_toml(folder / TRACKS_FILE))
    tracks = (
        t if t.lineups else t.model_copy(update={"others": listed.lineup}) for t in listed.tracks
    )
    return {track.folder_name(track.fingerprint): track for track in tracks}


def reproduced_files(folder: Path) -> set[Path]:
    """The entry files that a maintainer has rerun, and that are unchanged since."""
    files = {folder / name: digest for name, digest in _reproduced(folder).items()}
    return {path for path, known in files.items() if path.is_file() and _digest(path) == known}


def mark_reproduced(folder: Path, entry_file: Path) -> None:
    entries = {
        name: digest for name, digest in _reproduced(folder).items() if (folder / name).exists()
    }
    entries[f"{entry_file.parent.name}/{entry_file.name}"] = _digest(entry_file)
    storage.save(folder / REPRODUCED_FILE, _Reproduced(entries=dict(sorted(entries.items()))))


def _reproduced(folder: Path) -> dict[str, str]:
    path = folder / REPRODUCED_FILE
    return storage.load(path, _Reproduced).entries if path.exists() else {}


def _digest(path: Path) -> str:
    """Of the text, so that a checkout's line endings don't count."""
    return hashlib.sha256(read_text(path).encode()).hexdigest()
