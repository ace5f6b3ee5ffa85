"""HTK lists with an MLF. A TOML file states what they cannot: splits, speakers, raw formats."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from arraybench.audio import Headerless
from arraybench.corpora.environment import AnyCase
from arraybench.corpora.formats.export import Exported
from arraybench.corpora.formats.kaldi import read_speakers
from arraybench.corpora.speech import PART_NAMES, Part, Recording
from arraybench.errors import UserError, listing
from arraybench.files import read_toml, write_text
from arraybench.htk_strings import quoted
from arraybench.lists import read_list
from arraybench.transcripts import Words, read_transcripts, respelled_ids, write_word_mlf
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
    speaker_folders: bool = False
    """Whether each file's folder is its speaker."""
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
        words |= respelled_ids(read_transcripts(folder / name), files, files)
    if missing := [name for name in files if name not in words]:
        raise UserError(f"{path}: there is no transcript for {listing(missing)}.")
    speakers = _speakers(path, files, description, words)
    return [
        Recording(name, speakers[name], words[name], file, part=part, headerless=raw)
        for part, listed in parts.items()
        for name, file in listed.items()
    ]


def write(folder: Path, utterances: Sequence[Exported]) -> None:
    """The lists are relative to the folder, where HTK's tools must then run."""
    lists: dict[str, str] = defaultdict(str)
    words: dict[str, Words] = {}
    for item in utterances:
        for file in item.files:
            lists[item.utterance.part] += f"{quoted(file) if len(file.split()) > 1 else file}\n"
            words[Path(file).stem] = item.utterance.words
    for part, text in lists.items():
        write_text(folder / f"{part}.scp", text)
    write_word_mlf(folder / "words.mlf", words)
    parts = "".join(f'{part} = "{part}.scp"\n' for part in lists)
    speaker = r"speaker = '^(.*)-[a-z]+\d+-ch\d+$'"
    write_text(folder / DESCRIPTION, f'{parts}transcripts = "words.mlf"\n{speaker}\n')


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
    path: Path, files: dict[str, Path], description: _Description, words: dict[str, Words]
) -> dict[str, str]:
    """By the pattern, an utt2spk file, AURORA's names or the folders. A guess could leak voices."""
    pattern, folders = description.speaker, {name: file.parent.name for name, file in files.items()}
    if description.speaker_folders:
        return folders
    if pattern is None and (path.parent / "utt2spk").exists():
        return read_speakers(path.parent / "utt2spk", files)
    matches = {name: re.search(pattern or _AURORA_SPEAKER, name) for name in files}
    found = {name: match[min(1, match.re.groups)] for name, match in matches.items() if match}
    if len(found) == len(files) and all(found.values()):
        return found
    if pattern:
        missing = (name for name in files if not found.get(name))
        raise UserError(f"{path}: the speaker's pattern is not found in {listing(missing)}.")
    if doubt := _doubt_about_folders(files, words):
        raise UserError(
            f"{path} does not tell who speaks: {doubt}. Put an utt2spk file beside the list, or "
            "describe the corpus in a TOML file with speaker = 'PATTERN' or speaker_folders = true."
        )
    return folders


def _doubt_about_folders(files: dict[str, Path], words: dict[str, Words]) -> str | None:
    """Why the folders may be splits, words or sessions rather than speakers."""
    folders = {file.parent.name for file in files.values()}
    if len(folders) < 3 or {name.lower() for name in folders} & PART_NAMES.keys():
        return f"its files lie in {listing(sorted(folders))}"
    if len({(file.parent.name, words[name]) for name, file in files.items()}) == len(folders):
        return "each folder holds one text"
    # A speaker's name is on several texts in a folder, but neither on all files nor a word.
    named: dict[str, list[str]] = defaultdict(list)
    for name, file in files.items():
        for field in {*re.findall(r"[^\W\d_][^\W_]*", file.stem.lower())} - {*words[name]}:
            named[field].append(name)
    for field, names in sorted(named.items()):
        texts = {(files[name].parent, words[name]) for name in names}
        if len(names) < len(files) and 1 < len({folder for folder, _ in texts}) < len(texts):
            return f"'{field}' could be a speaker, and names files in several folders"
    return None
