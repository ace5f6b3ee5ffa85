"""HTK parameter files: a 12-byte header, then big-endian frames."""

import struct
from pathlib import Path
from typing import NamedTuple

import numpy as np

from arraybench.arrays import Floats, single_precision
from arraybench.errors import UserError
from arraybench.files import read_bytes, replacing
from arraybench.recognizer.parameter_kinds import BASE_BITS, BASES, USER, Kind

_HEADER = struct.Struct(">iihH")  # frames, frame period in 100 ns, bytes per frame, kind
_TICKS_PER_SECOND = 10_000_000
_FLOAT_BASES = {BASES.index(base) for base in {*BASES} - {"WAVEFORM", "IREFC", "DISCRETE"}}
_COMPRESSED, _CHECKSUM = 0o2000, 0o10000
_SCALING_ROWS = 4  # A compressed file starts with two float vectors, which count as four frames.


class Parameters(NamedTuple):
    """(frames, columns) features, their period in seconds, and what their columns are."""

    features: Floats
    period: float
    kind: Kind = USER


def read_parameters(path: Path) -> Parameters:
    """The features of a file, compressed or not."""
    content = read_bytes(path)
    frames, ticks, frame_bytes, kind = _HEADER.unpack(content[: _HEADER.size].ljust(_HEADER.size))
    value = np.dtype(">i2" if kind & _COMPRESSED else ">f4")
    size = _HEADER.size + frames * frame_bytes + 2 * bool(kind & _CHECKSUM)
    if (
        len(content) != size
        or min(ticks, frame_bytes) <= 0
        or frame_bytes % value.itemsize
        or frames < (_SCALING_ROWS if kind & _COMPRESSED else 0)
        or kind & BASE_BITS not in _FLOAT_BASES
    ):
        raise UserError(
            f"{path} is truncated, or is not a big-endian HTK file of features. "
            "`arraybench features` makes one from audio."
        )
    columns = frame_bytes // value.itemsize
    features = np.frombuffer(content, value, frames * columns, _HEADER.size).reshape(
        frames, columns
    )
    with np.errstate(all="ignore"):
        if kind & _COMPRESSED:
            scale, offset = np.frombuffer(content, ">f4", 2 * columns, _HEADER.size).reshape(2, -1)
            features = (features[_SCALING_ROWS:] + offset) / scale
    if (floats := single_precision(features)) is None:
        raise UserError(f"{path} holds NaN or infinite features. Compute them again.")
    return Parameters(floats, ticks / _TICKS_PER_SECOND, Kind.of_code(kind))


def write_parameters(path: Path, features: Floats, frame_period: float = 0.01) -> None:
    """Write (frames, columns) features as HTK's kind USER."""
    frames, columns = features.shape
    ticks = round(frame_period * _TICKS_PER_SECOND)
    header = _HEADER.pack(frames, ticks, 4 * columns, BASES.index(USER.base))
    with replacing(path) as scratch:
        scratch.write_bytes(header + features.astype(">f4").tobytes())
