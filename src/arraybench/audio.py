"""Audio files. In memory, audio is float32 in ±1, shaped (channels, samples)."""

import hashlib
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import soundfile
import soxr

from arraybench.arrays import Floats, Integers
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


def channel_files(path: Path) -> list[Path]:
    """The file itself, or those that a pattern such as ch*.wav matches, with ch2 before ch10."""
    if path.is_file() or not re.search(r"[*?\[]", path.name):
        return [path]
    files = sorted(path.parent.glob(path.name), key=lambda file: _natural_order(file.name))
    if not files:
        raise UserError(f"No audio file matches {path}.")
    return files


def read_channels(
    files: Sequence[Path], start: int = 0, stop: int | None = None
) -> tuple[Floats, int]:
    """Like `read_audio`, for a recording whose channels may lie in several files."""
    parts = [read_audio(file, start, stop) for file in files]
    first, rate = parts[0]
    for file, (audio, its_rate) in zip(files, parts, strict=True):
        if (audio.shape[1], its_rate) != (first.shape[1], rate):
            raise UserError(f"{file} and {files[0]} differ in rate or length, so are not one take.")
    return (first if len(parts) == 1 else np.vstack([audio for audio, _ in parts])), rate


def check_channel_count(source: object, audio: Floats, microphones: int) -> None:
    if len(audio) != microphones:
        raise UserError(
            f"{source} has {len(audio)} channels, but the array has {microphones} microphones."
        )


def write_audio(path: Path, audio: Floats, rate: int, bits: Literal[16, 32] = 32) -> None:
    """Write (channels, samples) as a WAV file of floats, or of 16-bit integers. Nothing clips."""
    samples: Floats | Integers = audio
    if bits == 16:
        if abs(audio).max(initial=0) > 1:
            raise UserError(f"{path.name} would clip as 16-bit audio. Lower its level.")
        samples = np.rint(audio * 32768).clip(max=32767).astype(np.int16)
    # Through memory, since libsndfile would swallow the error of a full disk.
    content = io.BytesIO()
    soundfile.write(content, samples.T, rate, {16: "PCM_16", 32: "FLOAT"}[bits], format="WAV")
    with replacing(path) as scratch:
        scratch.write_bytes(content.getbuffer())


def audio_digest(files: Iterable[Path]) -> str:
    """A digest of the decoded samples. Headers don't count: a float WAV's holds a timestamp."""
    digest = hashlib.sha256()
    for path in files:
        audio, rate = read_audio(path)
        digest.update(f"{audio.shape} {rate}".encode())
        digest.update(audio.astype("<f4", copy=False).data)
    return digest.hexdigest()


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


def _natural_order(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), name.lower())


def _truncated(path: Path) -> UserError:
    return UserError(f"{path} is truncated: it ends before its stated length. Copy it again.")
