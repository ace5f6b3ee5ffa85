"""Lists of files: HTK's, with a path on each line, and Kaldi's, with an id before the path."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from arraybench.errors import UserError
from arraybench.files import is_comment, read_text


def read_list(path: Path) -> dict[str, Path]:
    """The file of each id. A path is relative to the list, or else to the working folder."""
    files: dict[str, Path] = {}
    for number, line in enumerate(map(str.strip, read_text(path).splitlines()), start=1):
        if not line or is_comment(line):
            continue
        name, file = _entry(line, path.parent, f"{path}, line {number}")
        if name in files:
            raise UserError(f"{path}, line {number}: the id '{name}' comes twice. Rename one.")
        files[name] = file
    if not files:
        raise UserError(f"{path} lists no files.")
    return files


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


def _entry(line: str, folder: Path, place: str) -> tuple[str, Path]:
    if file := find_file(line, folder):
        return file.stem, file
    name, *rest = line.split(maxsplit=1)
    if line.endswith("|"):
        raise UserError(f"{place}: '{name}' is a shell command, which is never run. List a file.")
    if rest and (file := find_file(rest[0], folder)):
        return name, file
    raise UserError(f"{place}: there is no file for '{line}'. Paths are relative to the list.")
