"""The cache of results that can be recomputed.

A file is written whole or not at all and carries a checksum, so a killed run, two runs at once or
a damaged file cost time and nothing else. Files hold JSON and raw arrays, never a pickle.
"""

import json
import os
import re
import struct
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np

from arraybench.errors import UserError
from arraybench.files import replacing
from arraybench.folders import cache_folder

DEFAULT_LIMIT_GB = 10.0

_HEADER = struct.Struct("<II")  # the checksum of what follows, and the length of its JSON
_OURS = re.compile(r"[0-9a-f]{64}\.bin|\.[0-9a-f]{32}\.part\.bin")
_ABANDONED_SECONDS = 3600


@dataclass(frozen=True, eq=False)
class Item:
    """What is kept under one key: anything that JSON holds, and arrays of numbers."""

    facts: Any = None
    arrays: list[Any] = field(default_factory=list)


@dataclass(frozen=True)
class Cache:
    folder: Path = field(default_factory=lambda: cache_folder() / "items")

    def fetch(self, key: str, compute: Callable[[], Item]) -> Item:
        """The kept item, or else a fresh one, which is then kept."""
        if (item := self.read(key)) is None:
            item = compute()
            self.write(key, item)
        return item

    def read(self, key: str) -> Item | None:
        try:
            content = np.fromfile(self.folder / f"{key}.bin", np.uint8)
        except OSError:
            return None
        if len(content) <= _HEADER.size:
            return None
        checksum, length = _HEADER.unpack_from(content.data)
        body = content[_HEADER.size :]
        if length > len(body) or zlib.crc32(body.data, length) != checksum:
            return None
        with suppress(OSError):
            os.utime(self.folder / f"{key}.bin")
        facts, layouts = json.loads(body[:length].tobytes())
        return Item(
            facts, [np.ndarray(shape, kind, body, length + at) for shape, kind, at in layouts]
        )

    def write(self, key: str, item: Item) -> None:
        arrays = [np.asarray(array, order="C") for array in item.arrays]
        starts = accumulate((array.nbytes for array in arrays), initial=0)
        layouts = [(a.shape, a.dtype.str, start) for a, start in zip(arrays, starts, strict=False)]
        text = json.dumps([item.facts, layouts]).encode()
        text += b" " * (-len(text) % 8)  # The floats that follow stay aligned.
        pieces: list[Any] = [text, *(array.ravel() for array in arrays)]
        checksum = len(text)
        for piece in pieces:
            checksum = zlib.crc32(piece, checksum)
        # A full or read-only disk must not stop a run that can do without the cache.
        with (
            suppress(UserError),
            replacing(self.folder / f"{key}.bin") as scratch,
            scratch.open("wb") as file,
        ):
            file.writelines([_HEADER.pack(checksum, len(text)), *pieces])

    def size(self) -> int:
        """In bytes."""
        return sum(status.st_size for _, status in self._files())

    def trim(self, gigabytes: float) -> None:
        """Remove the least recently used items until the rest fits, and what killed runs left."""
        room = gigabytes * 1e9
        for path, status in sorted(self._files(), key=lambda file: -file[1].st_mtime):
            room -= status.st_size
            unfinished = path.name.startswith(".")
            if time.time() - status.st_mtime > _ABANDONED_SECONDS if unfinished else room < 0:
                with suppress(OSError):
                    path.unlink()

    def _files(self) -> list[tuple[Path, os.stat_result]]:
        files = []
        for path in self.folder.glob("*.bin"):
            if _OURS.fullmatch(path.name):
                with suppress(OSError):  # Another run may trim at the same time.
                    files.append((path, path.stat()))
        return files


def cache_limit() -> float:
    """The gigabytes to which the cache is trimmed after a run."""
    text = os.environ.get("ARRAYBENCH_CACHE_GB") or str(DEFAULT_LIMIT_GB)
    if not re.fullmatch(r"\d+([.,]\d+)?", text.strip()):
        raise UserError(f"ARRAYBENCH_CACHE_GB must be a number of gigabytes, not '{text}'.")
    return float(text.replace(",", "."))
