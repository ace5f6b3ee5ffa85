"""Audio files. In memory, audio is float32 in ±1, shaped (channels, samples)."""

import hashlib
import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import soundfile
import soxr

from arraybench.arrays import Floats, Integers
from arraybench.errors import UserError
from arraybench.files import replacing

NARROWBAND_RATE = 8000
"""That of the ETSI features, the HMM and the shipped networks. A track has a rate of its own."""

MAX_SAMPLES = 2**30
"""Read at once, over all channels: an hour and a half of four channels at 48 kHz."""

_LOWEST_RATE, _HIGHEST_RATE = 8000, 384_000
_DIGEST_FRAMES = _TRUSTED_FRAMES = 2**20

# libsndfile reads a short WAV file without complaint, and only logs the length that it expected.
_SHORT_DATA = re.compile(r"^\s*(?:data|SSND)\s*: (\d+) \(should be (\d+)\)", re.MULTILINE)
_RIFF_SIZES = re.compile(r"^RIFF : (\d+).*?Block Align *: (\d+)", re.MULTILINE | re.DOTALL)
_METADATA_BYTES = 4096
_SPHERE_LENGTH = re.compile(rb"\nsample_count -i (\d+)")
_SPHERE_HEADER_BYTES = 1024
# Programs that write to a pipe cannot know the length, and state about 2 or 4 GiB.
_STREAMED_BYTES = 0x7FFF0000


@dataclass(frozen=True)
class Headerless:
    """What a file of bare 16-bit samples cannot say about itself."""

    rate: int
    byte_order: Literal["big", "little"]


@dataclass(frozen=True)
class Take:
    """Chosen channels of a recording in one file or in several, known from the headers alone."""

    files: tuple[Path, ...]
    channels: tuple[int, ...]
    """From 0, counted through all the files, in the order in which they are read."""
    frames: int
    rate: int

    @classmethod
    def of(cls, files: Sequence[Path], channels: Sequence[int] | None = None) -> Take:
        """By default all channels are taken, in their own order."""
        counts, lengths, rates = zip(*map(audio_shape, files), strict=True)
        for file, length, rate in zip(files, lengths, rates, strict=True):
            if (length, rate) != (lengths[0], rates[0]):
                raise UserError(
                    f"{file} and {files[0]} differ in rate or length, so are not one take."
                )
        picked = pick_channels(channels, sum(counts), _name_of(files))
        return cls(tuple(files), picked, lengths[0], rates[0])

    def check_microphones(self, microphones: int) -> None:
        """Refuse a take that does not have one channel for each microphone."""
        picked, present = len(self.channels), sum(audio_shape(file)[0] for file in self.files)
        if picked != microphones:
            some = f"--channels picks {picked} of them, " if picked < present else ""
            advice = " Name each microphone's channel with --channels, counting from 0."
            raise UserError(
                f"{_name_of(self.files)} has {present} channels, {some}but the array has "
                f"{microphones} microphones.{advice if present >= microphones else ''}"
            )

    def read(
        self, start: int = 0, stop: int | None = None, max_seconds: float = math.inf
    ) -> Floats:
        """The samples `start` to `stop`, as (channels, samples)."""
        wanted = (self.frames if stop is None else stop) - start
        _check_length(_name_of(self.files), len(self.channels), wanted, self.rate, max_seconds)
        picked: dict[int, Floats] = {}
        first = 0
        for file in self.files:
            audio, _ = read_audio(file, start, stop)
            picked |= {n: row for n, row in enumerate(audio, first) if n in self.channels}
            first += len(audio)
        return np.array([picked[channel] for channel in self.channels])


def pick_channels(channels: Sequence[int] | None, count: int, source: object) -> tuple[int, ...]:
    """The numbers of the channels to use, checked against the `count` that `source` has."""
    if channels is None:
        return tuple(range(count))
    if not 0 < len(channels) == len(set(channels) & set(range(count))):
        raise UserError(
            f"{source} has {count} channels. Pick different ones from 0 to {count - 1}, "
            f"not '{','.join(map(str, channels))}'."
        )
    return tuple(channels)


def read_audio(
    path: Path,
    start: int = 0,
    stop: int | None = None,
    headerless: Headerless | None = None,
    max_seconds: float = math.inf,
) -> tuple[Floats, int]:
    """The samples `start` to `stop` of a file, as (channels, samples), and its sample rate."""
    with _opened(path, headerless) as file:
        wanted = (file.frames if stop is None else stop) - start
        _check_length(path, file.channels, wanted, file.samplerate, max_seconds)
        if wanted > _TRUSTED_FRAMES:  # This fails if the header lies, before memory is spent.
            file.seek(start + wanted - 1)
        if start or wanted > _TRUSTED_FRAMES:
            file.seek(start)
        audio, rate = file.read(wanted, dtype="float32", always_2d=True), file.samplerate
    if len(audio) < wanted:
        raise _truncated(path)
    if not np.isfinite(audio).all():
        raise UserError(f"{path} holds NaN or infinite samples. Export it again.")
    return np.ascontiguousarray(audio.T), rate


def audio_shape(path: Path) -> tuple[int, int, int]:
    """A file's channels, samples and sample rate, from its header."""
    with _opened(path) as file:
        return file.channels, file.frames, file.samplerate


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
    take = Take.of(files)
    return take.read(start, stop), take.rate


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
        with _opened(path) as file:
            is_lossy, frames = file.format in {"OGG", "MP3"}, file.frames
            digest.update(f"{(file.channels, frames)} {file.samplerate}".encode())
        if is_lossy:  # Decoders differ in their last bits.
            digest.update(path.read_bytes())
            continue
        for start in range(0, frames, _DIGEST_FRAMES):
            audio, _ = read_audio(path, start, min(start + _DIGEST_FRAMES, frames))
            digest.update(audio.astype("<f4", copy=False).data)
    return digest.hexdigest()


def resample(audio: Floats, rate: float, new_rate: float = NARROWBAND_RATE) -> Floats:
    """Audio (channels, samples) or (samples,) at another rate, on the same time axis."""
    if rate == new_rate:
        return audio
    return np.ascontiguousarray(soxr.resample(audio.T, rate, new_rate).T)


@contextmanager
def _opened(path: Path, headerless: Headerless | None = None) -> Iterator[soundfile.SoundFile]:
    if not path.is_file():
        raise UserError(f"There is no audio file {path}.")
    if path.suffix.lower() in {".sofa", ".mat"}:
        raise UserError(
            f"{path} is in a format that is not read. Save its responses (SOFA's Data.IR) as a WAV "
            "file with a channel for each microphone."
        )
    raw = (headerless.rate, 1, "PCM_16", headerless.byte_order.upper(), "RAW") if headerless else ()
    try:
        with soundfile.SoundFile(path, "r", *raw) as file:
            _check_header(path, file)
            yield file
    except (soundfile.LibsndfileError, TypeError) as error:
        raise UserError(
            f"Cannot read {path} as audio: it is empty, truncated or of an unknown format. Save it "
            "as WAV or FLAC. Compressed SPHERE needs sph2pipe. Give bare samples a header, as in: "
            "sox -t raw -r 8000 -e signed -b 16 -c 1 IN OUT.wav"
        ) from error


def _check_header(path: Path, file: soundfile.SoundFile) -> None:
    if _is_unfinished(path, file):
        raise UserError(
            f"The header of {path} was never finished: the file holds more audio than it states. "
            "Mend it with: sox --ignore-length IN.wav OUT.wav"
        )
    if file.frames == 0:
        raise UserError(f"{path} is empty: it holds no samples.")
    if not _LOWEST_RATE <= file.samplerate <= _HIGHEST_RATE:
        raise UserError(f"{path} is sampled at {file.samplerate} Hz. Use 8 to 384 kHz.")
    short = _SHORT_DATA.search(file.extra_info)
    if short and int(short[2]) < int(short[1]) < _STREAMED_BYTES:
        raise _truncated(path)
    if file.format == "NIST":
        with path.open("rb") as raw:
            stated = _SPHERE_LENGTH.search(raw.read(_SPHERE_HEADER_BYTES))
        if stated and int(stated[1]) > file.frames:
            raise _truncated(path)


def _is_unfinished(path: Path, file: soundfile.SoundFile) -> bool:
    """A recorder that is cut off leaves the length as it last wrote it, most often 0."""
    sizes = _RIFF_SIZES.search(file.extra_info)
    if not sizes:
        return False
    riff_bytes, frame_bytes = map(int, sizes.groups())
    stated = max(riff_bytes, file.frames * frame_bytes) if file.frames else 0
    return path.stat().st_size > stated + _METADATA_BYTES


def _check_length(source: object, channels: int, frames: int, rate: int, seconds: float) -> None:
    if frames > seconds * rate:
        raise UserError(f"{source} lasts over {seconds:g} s. Cut it shorter.")
    if channels * frames > MAX_SAMPLES:
        raise UserError(f"{source} claims more than {MAX_SAMPLES:,} samples. Split it.")


def _name_of(files: Sequence[Path]) -> str:
    return str(files[0]) if len(files) == 1 else f"The take in {files[0]} to {files[-1].name}"


def _natural_order(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), name.lower())


def _truncated(path: Path) -> UserError:
    return UserError(f"{path} is truncated: it ends before its stated length. Copy it again.")
