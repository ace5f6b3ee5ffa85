"""Kaldi archives of matrices. kaldi_io gets open files, since it would run a name with a pipe."""

import contextlib
import io
import os
import struct
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import BinaryIO

import numpy as np

from arraybench.arrays import Floats
from arraybench.errors import UserError
from arraybench.files import replacing

_COMPRESSED = b"\0BCM"
_COMPRESSED_HEADER = struct.Struct("<ffii")  # least value, range, rows, columns
_QUARTILE_CODES = 0, 64, 192, 255


def matrix_offsets(path: Path) -> dict[str, int]:
    """The byte at which each id's matrix starts."""
    offsets: dict[str, int] = {}
    with _archive(path) as file:
        while key := _kaldi_io().read_key(file):
            name = key.encode("latin-1").decode()  # kaldi_io takes each byte for a letter.
            if name in offsets:
                raise UserError(f"{path}: the id '{name}' comes twice. Rename one.")
            offsets[name] = file.tell()
            _matrix(file)
    if not offsets:
        raise UserError(f"{path} holds no features.")
    return offsets


def read_matrix(path: Path, offset: int) -> Floats:
    with _archive(path) as file:
        file.seek(offset)
        return _matrix(file)


def write_archive(path: Path, matrices: Iterable[tuple[str, Floats]]) -> None:
    """Write a binary Kaldi archive."""
    with replacing(path) as scratch, scratch.open("wb") as file:
        for name, features in matrices:
            if name.split() != [name]:
                raise UserError(f"Kaldi takes no space in an id. Rename '{name}'.")
            file.write(f"{name} ".encode())
            # Kaldi refuses an empty matrix that has columns.
            _kaldi_io().write_mat(file, features if len(features) else features[:, :0])


def _matrix(file: BinaryIO) -> Floats:
    if file.read(len(_COMPRESSED)) == _COMPRESSED:
        return _decompressed(file)
    file.seek(-len(_COMPRESSED), os.SEEK_CUR)
    return np.asarray(_kaldi_io().read_mat(file))


def _decompressed(file: BinaryIO) -> Floats:
    """Kaldi's recipes compress by default, and kaldi_io's code for that fails with NumPy 2.4."""
    method = file.read(1)
    if method != b" ":
        file.read(1)
    least, span, rows, columns = _COMPRESSED_HEADER.unpack(file.read(_COMPRESSED_HEADER.size))

    def codes(dtype: str, *shape: int) -> Floats:
        size = np.dtype(dtype).itemsize * shape[0] * shape[1]
        return np.frombuffer(file.read(size), dtype).reshape(shape).astype(float)

    if method != b" ":
        dtype = {b"2": "<u2", b"3": "u1"}[method]
        return np.asarray(least + span * codes(dtype, rows, columns) / np.iinfo(dtype).max)
    quartiles = least + span * codes("<u2", columns, 4) / np.iinfo("u2").max
    by_column = zip(codes("u1", columns, rows), quartiles, strict=True)
    values = [np.interp(column, _QUARTILE_CODES, levels) for column, levels in by_column]
    return np.reshape(values, (columns, rows)).T


@contextlib.contextmanager
def _archive(path: Path) -> Iterator[BinaryIO]:
    try:
        with path.open("rb") as file, np.errstate(all="ignore"):
            yield file
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    except UserError:
        raise
    except Exception as error:  # kaldi_io has no one error for a file that it cannot read.
        raise UserError(
            f"{path} is truncated, or is not a Kaldi archive of matrices, or an offset into it is "
            "wrong. Kaldi's copy-feats writes one that can be read."
        ) from error


@cache
def _kaldi_io() -> ModuleType:
    """Importing it edits the environment and prints a banner."""
    environment = dict(os.environ)
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        import kaldi_io
    for key in os.environ.keys() - environment.keys():
        del os.environ[key]
    os.environ.update(environment)
    module: ModuleType = kaldi_io
    return module
