"""Feature matrices on disk: HTK parameter files, NumPy files and Kaldi archives."""

from pathlib import Path
from tokenize import TokenError

import numpy as np

from arraybench.arrays import Floats, single_precision
from arraybench.errors import UserError
from arraybench.files import MAX_BYTES, replacing
from arraybench.lists import read_offsets
from arraybench.recognizer.parameter_files import Parameters, read_parameters, write_parameters
lazy from arraybench.bench.tools.archives import matrix_offsets, read_matrix
lazy from arraybench.frontends.features import FRAME_PERIOD

Location = tuple[Path, int | None]
"""A file, and for a Kaldi archive the byte at which a matrix starts."""


def locate_features(path: Path) -> dict[str, Location]:
    """Where each id's features are, by a Kaldi archive or by a list."""
    if path.suffix.lower() != ".ark":
        return read_offsets(path)
    return {name: (path, offset) for name, offset in matrix_offsets(path).items()}


def read_features(path: Path, offset: int | None = None) -> Parameters:
    """The features in a .npy or HTK file, or at an offset in a Kaldi archive."""
    if offset is not None:
        return _checked(read_matrix(path, offset), path)
    if path.suffix.lower() != ".npy":
        return read_parameters(path)
    try:
        # Mapping checks the size that the header claims, and never unpickles.
        stored = np.lib.format.open_memmap(path, mode="r")
    except (OSError, ValueError, SyntaxError, TokenError) as error:
        raise UserError(f"Cannot read {path} as a NumPy array: {error}") from error
    return _checked(stored, path)


def write_features(path: Path, features: Floats) -> None:
    """Write a .npy file, or else an HTK file."""
    if path.suffix.lower() == ".npy":
        with replacing(path) as scratch, scratch.open("wb") as file:
            np.save(file, features)
    else:
        write_parameters(path, features, FRAME_PERIOD)


def _checked(stored: Floats, path: Path) -> Parameters:
    if stored.nbytes > MAX_BYTES:
        raise UserError(f"{path} holds over {MAX_BYTES / 1e6:g} MB of features. Split it.")
    if stored.ndim != 2 or (features := single_precision(stored)) is None:
        raise UserError(f"{path} must hold finite floats shaped (frames, columns).")
    return Parameters(features, FRAME_PERIOD)
