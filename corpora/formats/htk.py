"""HTK lists with an MLF. A TOML file states what they cannot: splits, speakers, raw formats."""

import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from arraybench.audio import Headerless
from arraybench.corpora.environment import AnyCase
from arraybench.corpora.formats.kaldi import read_speakers
from arraybench.corpora.speech import PART_NAMES, Part, Recording
from arraybench.errors import UserError, listing
from arraybench.files import read_toml
from arraybench.lists import read_list
from arraybench.transcripts import Words, read_transcripts, respelled_ids
from arraybench.validation import Record, validating

DESCRIPTION = "corpus.toml"

_AURORA_SPEAKER = r"^([MFBG][A-Z]{2})_[0-9OZ]+[AB]$"


class _Description(Record):
    format: Literal[1] = 1
    files: str | None = None
    train: str | None = None
    dev: str | None = None
    test: str | None = None
    transcripts: str | tuple[str, ...]
    speaker: re.Pattern[str] | None = None
    """Its first group, found in a file's name, is the speaker."""
    rate: int | None = Field(default=None, ge=8000, le=192_000)
    byte_order: Annotated[Literal["big", "little"], AnyCase] | None = None


def read(path: Path) -> list[Recording]:
    """A TOML description, or a bare list with its MLF beside it."""
    description, folder = _describe(path), path.parent
    if (description.rate is None) != (description.byte_order is None):
        raise UserError(f"{path}: audio without a header needs both rate and byte_order.")
    raw = None
    if description.rate and description.byte_order:
        raw = Headerless(description.rate, description.byte_order)
    lists: dict[Part | None, str | None] = {
        None: description.files,
        "train": description.train,
        "dev": description.dev,
        "test": description.test,
    }
    parts = {part: read_list(folder / name) for part, name in lists.items() if name}
    files = {name: file for listed in parts.values() for name, file in listed.items()}

    names, words = description.transcripts, dict[str, Words]()
    for name in [names] if isinstance(names, str) else names:
        words |= respelled_ids(read_transcripts(folder / name), files)
    if missing := [name for name in files if name not in words]:
        raise UserError(f"{path}: there is no transcript for {listing(missing)}.")
    speakers = _speakers(path, files, description.speaker, words)
    return [
        Recording(name, speakers[name], words[name], file, part=part, headerless=raw)
        for part, listed in parts.items()
        for name, file in listed.items()
    ]


def _describe(path: Path) -> _Description:
    if path.suffix.lower() == ".toml":
        with validating(path):
            return _Description.model_validate(read_toml(path))
    mlfs = [file for file in path.parent.iterdir() if file.suffix.lower() == ".mlf"]
    mlfs = [file for file in mlfs if file.stem == path.stem] or mlfs
    if len(mlfs) != 1:
        raise UserError(f"{path} needs its transcripts beside it, as {path.stem}.mlf.")
    return _Description(files=path.name, transcripts=mlfs[0].name)


def _speakers(
    path: Path, files: dict[str, Path], pattern: re.Pattern[str] | None, words: dict[str, Words]
) -> dict[str, str]:
    """By the pattern, an utt2spk file, AURORA's names or the folders. A guess could leak voices."""
    if pattern is None and (path.parent / "utt2spk").exists():
        return read_speakers(path.parent / "utt2spk", files)
    matches = {name: re.search(pattern or _AURORA_SPEAKER, name) for name in files}
    found = {name: match[min(1, match.re.groups)] for name, match in matches.items() if match}
    if len(found) == len(files) and all(found.values()):
        return found
    if pattern:
        missing = (name for name in files if not found.get(name))
        raise UserError(f"{path}: the speaker's pattern is not found in {listing(missing)}.")
    folders = {name: file.parent.name for name, file in files.items()}
    # Folders that are speakers each hold several texts, and are no splits.
    texts = {(folder, words[name]) for name, folder in folders.items()}
    distinct = set(folders.values())
    if (
        len(texts) > len(distinct) > 2
        and not {name.lower() for name in distinct} & PART_NAMES.keys()
    ):
        return folders
    raise UserError(
        f"{path} does not tell who speaks. Keep each speaker's files in a folder, put an utt2spk "
        "file beside the list, or describe the corpus in a TOML file with speaker = 'PATTERN'."
    )
