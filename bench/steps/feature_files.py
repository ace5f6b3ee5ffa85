"""Feature matrices on disk: HTK parameter files, NumPy files and Kaldi archives."""

import contextlib
import io
import os
from collections.abc import Iterable
from pathlib import Path
from tokenize import TokenError

import numpy as np

from arraybench.arrays import Floats
from arraybench.errors import UserError
from arraybench.files import MAX_BYTES, replacing
from arraybench.frontends.features import FRAME_PERIOD
from arraybench.recognizer.parameter_files import read_parameters, write_parameters

_LARGEST = np.finfo(np.float32).max


def read_features(path: Path) -> tuple[Floats, float]:
    """The (frames, columns) features in a .npy or HTK file, and their period in seconds."""
    if path.suffix.lower() != ".npy":
        return read_parameters(path)
    try:
        # Mapping checks the size that the header claims, and never unpickles.
        stored = np.lib.format.open_memmap(path, mode="r")
    except (OSError, ValueError, SyntaxError, TokenError) as error:
        raise UserError(f"Cannot read {path} as a NumPy array: {error}") from error
    if stored.nbytes > MAX_BYTES:
        raise UserError(f"{path} holds over {MAX_BYTES / 1e6:g} MB of features. Split it.")
    if stored.ndim != 2 or stored.dtype.kind != "f" or not (abs(stored) <= _LARGEST).all():
        raise UserError(f"{path} must hold finite floats shaped (frames, columns).")
    return np.array(stored, np.float32), FRAME_PERIOD


def write_features(path: Path, features: Floats) -> None:
    """Write a .npy file, or else an HTK file."""
    if path.suffix.lower() == ".npy":
        with replacing(path) as scratch, scratch.open("wb") as file:
            np.save(file, features)
    else:
        write_parameters(path, features, FRAME_PERIOD)


def write_archive(path: Path, matrices: Iterable[tuple[str, Floats]]) -> None:
    """Write a binary Kaldi archive."""
    # Importing kaldi_io edits the environment and prints a banner.
    environment = dict(os.environ)
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        import kaldi_io
    for key in os.environ.keys() - environment.keys():
        del os.environ[key]
    os.environ.update(environment)

    # It gets an open file, since it would run a name that starts with a pipe sign.
    with replacing(path) as scratch, scratch.open("wb") as file:
        for name, features in matrices:
            if name.split() != [name]:
                raise UserError(f"Kaldi takes no space in an id. Rename '{name}'.")
            file.write(f"{name} ".encode())
            # Kaldi refuses an empty matrix that has columns.
            kaldi_io.write_mat(file, features if len(features) else features[:, :0])
