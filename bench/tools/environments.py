"""From a measurement in a car to an environment that has been looked over."""

from collections.abc import Sequence
from pathlib import Path

from arraybench.audio import Take, channel_files, read_audio, resample, write_audio
from arraybench.corpora import measuring
from arraybench.corpora.environment_files import load_environment
from arraybench.corpora.inspection import Inspection
from arraybench.corpora.presets import PRESETS
from arraybench.errors import UserError, choice
from arraybench.files import check_not_an_input, write_text
from arraybench.progress import Progress, silent

_CLIPPED_SHARE = 1e-4
_LONGEST_MEASUREMENT = 900
"""Seconds. The longest excitation lasts 240."""


def write_excitation(
    output: str | Path, kind: str = "sweep", *, rate: int = 48000, seconds: float = 2
) -> float:
    """Write the WAV file to play at the mouth's place. Gives its length in seconds.

    `seconds` is the shortest period, which must outlast the reverberation.
    """
    if not (8000 <= rate <= 192_000 and 0.1 <= seconds <= 20):
        raise UserError("--rate is from 8000 to 192000 Hz, and --seconds from 0.1 to 20.")
    signal = measuring.excitation(choice("kind", kind, ("sweep", "mls")), rate, seconds)
    write_audio(Path(output), signal[None], rate, bits=16)
    return len(signal) / rate


def measure_responses(
    recording: str | Path,
    excitation: str | Path,
    output: str | Path,
    *,
    seconds: float = 0.25,
    channels: Sequence[int] | None = None,
) -> measuring.Measurement:
    """Turn the recording of an excitation into responses of some seconds, as a float WAV file.

    `channels` picks and orders those of the recording, from 0.
    """
    if not 0.02 <= seconds <= 20:
        raise UserError("--seconds is from 0.02 to 20.")
    take = Take.of(channel_files(Path(recording)), channels)
    check_not_an_input(Path(output), [*take.files, Path(excitation)])
    (played, *_), rate = read_audio(Path(excitation), max_seconds=_LONGEST_MEASUREMENT)
    audio = take.read(max_seconds=_LONGEST_MEASUREMENT)
    for channel, samples in zip(take.channels, audio, strict=True):
        if (abs(abs(samples) - 1) < 1e-4).mean() > _CLIPPED_SHARE:
            raise UserError(
                f"Channel {channel} of {recording} is clipped, which distorts responses. "
                "Record it more quietly, or leave it out with --channels."
            )
    audio = resample(audio, take.rate, rate)
    measurement = measuring.recover_responses(played, audio, rate, round(seconds * rate))
    write_audio(Path(output), measurement.responses, rate)
    return measurement


def inspect_environment(environment: str | Path, progress: Progress = silent) -> Inspection:
    """The facts about an environment's responses and noises."""
    return Inspection(load_environment(environment, progress))


def write_preset(
    name: str, folder: str | Path, output: str | Path, *, open_windows: bool = False
) -> None:
    """Write an environment file for a copy of "cavemove" or "demand". Nothing is overwritten.

    `open_windows` adds CAVEMOVE's situations with a window open.
    """
    preset, output = PRESETS[choice("preset", name, PRESETS)], Path(output)
    if output.exists():
        raise UserError(f"{output} exists already. Name another file.")
    write_text(output, "\n".join(preset(Path(folder), output.parent, open_windows)) + "\n")
