"""Small records that describe clean speech without loading it."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np

from arraybench.arrays import Floats
from arraybench.audio import (
    NARROWBAND_RATE,
    Headerless,
    Take,
    read_audio,
    resample,
)
from arraybench.errors import UserError, listing
from arraybench.rumble import without_rumble
from arraybench.transcripts import Words

DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
AUDIO_SUFFIXES = (".wav", ".flac")
MAX_SECONDS = 120
_STRAY_SHARE = 0.1
"""Up to this share of longer texts among isolated words are taken for mistakes."""

Part = Literal["train", "dev", "test"]
PART_NAMES: dict[str, Part] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("dev", "valid", "validation"), "dev"),
    **dict.fromkeys(("test", "eval", "testing"), "test"),
}


@dataclass(frozen=True)
class Recording:
    """One speaker saying some words, in a file or in the samples `start` to `stop` of one."""

    id: str
    speaker: str
    words: Words
    path: Path
    start: int = 0
    stop: int | None = None
    part: Part | None = None
    """Where the corpus has a split of its own."""
    headerless: Headerless | None = None
    further_channels: tuple[Path, ...] = ()
    """Where each channel has its own file, those after `path`."""
    situation: str | None = None
    snr_db: float | None = None

    @property
    def files(self) -> tuple[Path, ...]:
        return self.path, *self.further_channels

    def read(self) -> tuple[Floats, int]:
        """Its (channels, samples) and their rate."""
        if not self.further_channels:
            return read_audio(self.path, self.start, self.stop, self.headerless, MAX_SECONDS)
        take = Take.of(self.files)
        return take.read(self.start, self.stop, MAX_SECONDS), take.rate

    def load(self, rate: int = NARROWBAND_RATE) -> Floats:
        """Clean speech, as (samples,)."""
        audio, own_rate = self.read()
        if len(audio) != 1:
            raise UserError(
                f"{self.path} has {len(audio)} channels, but clean speech has one. "
                "An array's recordings go to --recordings."
            )
        if not np.ptp(audio):
            raise UserError(f"{self.path} is silent where '{self.id}' should be. Leave it out.")
        return without_rumble(resample(audio[0] - audio.mean(), own_rate, rate), rate)


@dataclass(frozen=True)
class Speech:
    """A source of clean speech."""

    name: str
    recordings: tuple[Recording, ...]
    sexes: Mapping[str, str] = field(default_factory=dict)
    """Of the speakers, where known. Each sex is split on its own."""
    caveat: str = ""
    """What a reader of results on this source must know."""
    is_reused: bool = True
    """Whether its recordings come again with fresh noise, to fill a size."""
    has_true_words: bool = True
    """Not so where labels only stand for what was said, in another language."""

    @cached_property
    def isolated(self) -> bool:
        """Whether every recording is one word. Those are joined into strings."""
        others = [recording for recording in self.recordings if len(recording.words) != 1]
        # A few stray rows would otherwise stop all words from being joined: another task.
        if 0 < len(others) <= _STRAY_SHARE * len(self.recordings):
            raise UserError(
                f"Each recording of '{self.name}' is one word, except {quoting(others)}. Correct "
                "those or leave them out. Join the words of one command, as in turn_off."
            )
        return not others


def quoting(recordings: Iterable[Recording]) -> str:
    """The first few ids with their words, for a message."""
    return listing((f"{r.id} ('{' '.join(r.words)[:60]}')" for r in recordings), limit=5)


def samples_digest(recordings: Iterable[Recording]) -> str:
    """A digest of what is said and of the decoded samples. File formats and folders don't count."""
    digest = hashlib.sha256()
    for recording in sorted(recordings, key=lambda recording: recording.id):
        audio, rate = recording.read()
        digest.update(f"{recording.id} {recording.speaker} {recording.words} {rate}".encode())
        digest.update(audio.astype("<f4", copy=False).data)
    return digest.hexdigest()


def audio_files(folder: Path, pattern: str) -> list[Path]:
    """The audio files that match a glob, in order. A WAV and a FLAC of one name count once."""
    paths = (path for path in folder.glob(pattern) if path.suffix.lower() in AUDIO_SUFFIXES)
    visible = sorted((path for path in paths if not path.name.startswith(".")), key=str)
    return list({(path.parent.name, path.stem): path for path in visible}.values())


def numbered_digits(folder: Path, subfolders: str) -> tuple[Recording, ...]:
    """The recordings in files named DIGIT_SPEAKER_TAKE, below the subfolders that match a glob."""
    return tuple(
        Recording(path.stem, path.stem.split("_")[1], (DIGITS[int(path.stem[0])],), path)
        for path in audio_files(folder, f"{subfolders}/[0-9]_*_*")
    )
