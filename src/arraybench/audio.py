"""Audio files. In memory, audio is float32 in ±1, shaped (channels, samples)."""

import re
from pathlib import Path

import numpy as np
import soundfile
import soxr

from arraybench.arrays import Floats
from arraybench.errors import UserError
from arraybench.files import replacing

SAMPLE_RATE = 8000
"""The rate at which the benchmark runs."""

MAX_SAMPLES = 2**31
"""Over all channels of one file: three hours of four channels at 48 kHz."""

# libsndfile reads a short WAV file without complaint, and only logs the length that it expected.
_SHORT_DATA = re.compile(r"^\s*(?:data|SSND)\s*: (\d+) \(should be (\d+)\)", re.MULTILINE)
_SPHERE_LENGTH = re.compile(rb"\nsample_count -i (\d+)")
_SPHERE_HEADER_BYTES = 1024
# Programs that write to a pipe cannot know the length, and state about 2 or 4 GiB.
_STREAMED_BYTES = 0x7FFF0000


def read_audio(path: Path, start: int = 0, stop: int | None = None) -> tuple[Floats, int]:
    """The samples `start` to `stop` of a file, as (channels, samples), and its sample rate."""
    if not path.is_file():
        raise UserError(f"There is no audio file {path}.")
    try:
        with soundfile.SoundFile(path) as file:
            _check_length(path, file)
            if start:
                file.seek(start)
            wanted = (file.frames if stop is None else stop) - start
            audio = file.read(wanted, dtype="float32", always_2d=True)
            rate = file.samplerate
    except soundfile.LibsndfileError as error:
        raise UserError(
            f"Cannot read {path} as audio: it is empty, truncated or of an unknown format "
            f"({error.error_string.rstrip('.')}). Save it as WAV or FLAC."
        ) from error
    if len(audio) < wanted:
        raise _truncated(path)
    if not np.isfinite(audio).all():
        raise UserError(f"{path} holds NaN or infinite samples. Export it again.")
    return np.ascontiguousarray(audio.T), rate


def write_audio(path: Path, audio: Floats, rate: int) -> None:
    """Write (channels, samples) as a float WAV file, in which nothing clips."""
    with replacing(path) as scratch, scratch.open("wb") as file:
        soundfile.write(file, audio.T, rate, format="WAV", subtype="FLOAT")


def resample(audio: Floats, rate: int, new_rate: int = SAMPLE_RATE) -> Floats:
    """Audio (channels, samples) or (samples,) at another rate, on the same time axis."""
    if rate == new_rate:
        return audio
    return np.ascontiguousarray(soxr.resample(audio.T, rate, new_rate).T)


def _check_length(path: Path, file: soundfile.SoundFile) -> None:
    if file.frames == 0:
        raise UserError(f"{path} is empty: it holds no samples.")
    if file.frames * file.channels > MAX_SAMPLES:
        raise UserError(f"{path} claims more than {MAX_SAMPLES:,} samples. Split it.")
    short = _SHORT_DATA.search(file.extra_info)
    if short and int(short[2]) < int(short[1]) < _STREAMED_BYTES:
        raise _truncated(path)
    if file.format == "NIST":
        with path.open("rb") as raw:
            stated = _SPHERE_LENGTH.search(raw.read(_SPHERE_HEADER_BYTES))
        if stated and int(stated[1]) > file.frames:
            raise _truncated(path)


def _truncated(path: Path) -> UserError:
    return UserError(f"{path} is truncated: it ends before its stated length. Copy it again.")
