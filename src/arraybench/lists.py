"""Lists of files: HTK's, with a path on each line, and Kaldi's, with an id before the path."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from arraybench.audio import audio_shape
from arraybench.errors import UserError
from arraybench.files import is_comment, read_text
from arraybench.kaldi_pipes import converted_file, gives_one_channel

_HTK_SEGMENT = re.compile(r"\S+=\S+|.*\[\d+,\s*\d+\]")
_ARCHIVE_ENTRY = re.compile(r"(\S+)\s+(.+):(\d{1,18})")


def read_list(path: Path) -> dict[str, Path]:
    """The file of each id. A path is relative to the list, or else to the working folder."""
    entries = read_offsets(path)
    if any(offset is not None for _, offset in entries.values()):
        raise UserError(f"{path} points into a Kaldi archive. Here it must list whole files.")
    return {name: file for name, (file, _) in entries.items()}


def read_offsets(path: Path) -> dict[str, tuple[Path, int | None]]:
    """Like `read_list`, with the byte offset of each entry of the form `id archive:offset`."""
    entries = {place: _entry(line, path.parent, place) for place, line in _lines(path)}
    if not entries:
        raise UserError(f"{path} lists no files.")
    own_names = iter(ids_of([file for name, file, _ in entries.values() if name is None]))
    files: dict[str, tuple[Path, int | None]] = {}
    for place, (given, file, offset) in entries.items():
        name = given or next(own_names)
        if name in files:
            raise UserError(f"{place}: the id '{name}' comes twice. Rename one.")
        files[name] = file, offset
    return files


def ids_of(files: Sequence[Path]) -> list[str]:
    """The files' names. If one comes twice, each id starts with the folders that differ."""
    if len({file.stem for file in files}) == len(files):
        return [file.stem for file in files]
    files = [Path(os.path.abspath(file)) for file in files]  # noqa: PTH100 - links stay links
    top = os.path.commonpath([file.parent for file in files])
    return ["_".join(file.relative_to(top).with_suffix("").parts) for file in files]


def find_file(name: str, folder: Path) -> Path | None:
    """The file that a user's list names, with or without quotes, with either kind of slash."""
    name = name.strip("\"'")
    for spelling in name, name.replace("\\", "/"):
        for candidate in folder / spelling, Path(spelling):
            if os.path.isfile(candidate):  # noqa: PTH113 - this one takes any text without raising
                return candidate
    return None


def check_file_names(names: Iterable[str]) -> None:
    """Refuse ids that cannot each name a file of their own inside one folder."""
    seen: dict[str, str] = {}
    for name in names:
        if re.search(r'[\\/:*?"<>|]', name) or not name.isprintable():
            raise UserError(f"The id {name!r} cannot be the name of a file. Rename it.")
        if (other := seen.setdefault(name.casefold(), name)) != name:
            raise UserError(f"The ids '{other}' and '{name}' differ only in letter case.")


def _lines(path: Path) -> Iterator[tuple[str, str]]:
    text = read_text(path, advice="Give a list, with a file's path on each line.")
    for number, line in enumerate(map(str.strip, text.splitlines()), start=1):
        if line and not is_comment(line):
            yield f"{path}, line {number}", line


def _entry(line: str, folder: Path, place: str) -> tuple[str | None, Path, int | None]:
    """A line's id, if it has one, its file, and its offset in an archive."""
    if file := find_file(line, folder):
        return None, file, None
    name, rest = [*line.split(maxsplit=1), ""][:2]
    if line.endswith("|"):
        return name, _piped_file(rest, folder, f"{place}: '{name}'"), None
    if file := find_file(rest, folder):
        return name, file, None
    if (entry := _ARCHIVE_ENTRY.fullmatch(line)) and (file := find_file(entry[2], folder)):
        return name, file, int(entry[3])
    if _HTK_SEGMENT.fullmatch(line):
        raise UserError(
            f"{place}: aliases and segments, as in NAME=FILE[START,END], are not read. Save each "
            "utterance as a file of its own, and list it as 'NAME FILE'."
        )
    if rest and all(find_file(part, folder) for part in rest.split()):
        raise UserError(
            f"{place} names several files. For one file per channel, use a CSV table whose "
            "paths are patterns, as in take1-ch*.wav."
        )
    raise UserError(f"{place}: there is no file for '{line}'. Paths are relative to the list.")


def _piped_file(command: str, folder: Path, entry: str) -> Path:
    refusal = UserError(
        f"{entry} is a shell command that may do more than convert one file, and none is ever "
        "run. Save its output as a file, and list that."
    )
    if not (name := converted_file(command)):
        raise refusal
    if not (file := find_file(name, folder)):
        raise UserError(f"{entry} converts {name}, but there is no such file.")
    if gives_one_channel(command) and audio_shape(file)[0] > 1:
        raise refusal
    return file
