"""Cache keys. Each stage's key covers its inputs' keys, our code for it, and the libraries."""

import hashlib
from functools import cache
from importlib import import_module, metadata
from pathlib import Path

from arraybench.files import files_digest

_LIBRARIES = (
    *("arraybench", "numpy", "scipy", "numba", "pyroomacoustics"),
    *("soundfile", "soxr", "python_speech_features", "nara_wpe"),
)


def key(*parts: object) -> str:
    """A digest of plain values."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()


@cache
def versions() -> dict[str, str]:
    """Of the packages on which a result depends."""
    return {name: metadata.version(name) for name in _LIBRARIES}


@cache
def code_key(*packages: str) -> str:
    """Changes with the named subpackages of arraybench, with its base, and with the libraries."""
    base = _folder("arraybench").glob("*.py")
    own = (path for name in packages for path in _folder(f"arraybench.{name}").rglob("*"))
    return key(versions(), files_digest([*base, *(p for p in own if p.suffix in {".py", ".npz"})]))


def _folder(package: str) -> Path:
    return Path(import_module(package).__path__[0])


def file_stamp(path: Path) -> list[int]:
    """It changes whenever the file is touched."""
    status = path.stat()
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
