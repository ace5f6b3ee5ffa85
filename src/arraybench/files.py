"""Reading users' text files, and writing files whole or not at all."""

import codecs
import hashlib
import io
import re
import tomllib
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from arraybench.errors import UserError

MAX_BYTES = 250_000_000
"""Of a file that is read whole, other than audio."""
_TEXT_PROBE_BYTES = 4096
"""As git does, take a file for text if it has no zero byte near its start."""

_CONTROL_BYTE = re.compile(rb"[\x00-\x06]")


def read_bytes(path: Path, limit: int = MAX_BYTES) -> bytes:
    """A user's file, which may be any file at all."""
    try:
        if path.stat().st_size > limit:
            raise UserError(
                f"{path} is too large for what it should hold: over {limit / 1e6:g} MB."
            )
        return path.read_bytes()
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error


def read_text(path: Path, limit: int = MAX_BYTES, *, advice: str = "Is it the right file?") -> str:
    """The text of a UTF-8 file, with or without a byte-order mark, and with plain line ends.

    `advice` tells someone who gave a binary file what to give instead.
    """
    content = read_bytes(path, limit)
    is_utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if _CONTROL_BYTE.search(content) and not is_utf16:
        raise UserError(f"{path} is a binary file, where text is needed. {advice}")
    try:
        return io.TextIOWrapper(io.BytesIO(content), "utf-8-sig").read()
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error


def is_comment(line: str) -> bool:
    """A # needs a space after it. A spreadsheet's #REF! is a fault, and must not drop its row."""
    return line.lstrip("#")[:1].strip() == "" and line.startswith("#")


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        hint = (
            " Write a path with / or in 'single quotes'." if "escape" in str(error).lower() else ""
        )
        raise UserError(f"{path} is not valid TOML: {error}.{hint}") from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once the block has succeeded."""
    scratch = path.with_name(f".{uuid.uuid4().hex}.part{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror or error}.") from error


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 text. A failure leaves the earlier file as it was."""
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


def check_not_an_input(output: Path, inputs: Iterable[Path]) -> None:
    """Refuse to write over a file that the same job reads."""
    if output.exists() and any(path.exists() and output.samefile(path) for path in inputs):
        raise UserError(f"{output} is also an input, and would be lost. Name another output.")


def files_digest(paths: Iterable[Path]) -> str:
    """A digest of files' names and contents, wherever they lie and however their lines end."""
    digests = []
    for path in paths:
        with path.open("rb") as file:
            is_text = b"\0" not in file.peek(_TEXT_PROBE_BYTES)[:_TEXT_PROBE_BYTES]
            content = io.BytesIO(file.read().replace(b"\r\n", b"\n")) if is_text else file
            digests.append((path.name, hashlib.file_digest(content, "sha256").hexdigest()))
    return hashlib.sha256(repr((sorted(digests),)).encode()).hexdigest()
