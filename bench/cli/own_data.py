"""The commands that bring a user's own car or audio in, and take the benchmark's out."""

import re
from itertools import compress
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from arraybench import bench
from arraybench.bench.cli import options
from arraybench.bench.cli.terminal import print_table, progress_bar
from arraybench.errors import UserError
lazy from arraybench.audio import audio_shape
lazy from arraybench.bench.reports.environment_figure import environment_figure
lazy from arraybench.bench.reports.plotting import save_figure

commands = typer.Typer()

Output = Annotated[Path, Argument(help="The file to write.")]

_GOOD_ERROR_DB = -25


@commands.command()
def generate(
    folder: Annotated[Path, Argument(help="A new folder.")],
    speech: options.Speech = "synthetic",
    environment: options.Environment = "car",
    size: options.Size = "paper",
    seed: options.Seed = 0,
    split: options.Split = "test",
    rate: options.Rate = None,
    pretrained: Annotated[
        bool, Option("--pretrained", help="Only the test set of a pretrained recognizer's track.")
    ] = False,
    images: Annotated[
        bool, Option("--images", help="Add speech, noise and delays, except for test utterances.")
    ] = False,
    format: Annotated[str, Option(help="wav, kaldi or htk.")] = "wav",
    jobs: options.Jobs = None,
) -> None:
    """Write a track's multi-channel audio and transcripts."""
    with progress_bar() as progress:
        count = bench.generate(
            folder,
            speech=speech,
            environment=environment,
            size=size,
            seed=seed,
            split=split,
            rate=rate,
            pretrained=pretrained,
            images=images,
            format=format,
            jobs=jobs,
            progress=progress,
        )
    print(f"Wrote {count:,} utterances to {folder}")


@commands.command()
def enhance(
    frontend: str,
    recording: options.Recording,
    output: Output,
    array: options.Array,
    talker: Annotated[
        str | None, Option(help="The mouth's x,y,z in metres. [default: far, at azimuth 0]")
    ] = None,
    channels: options.Channels = None,
    jobs: options.Jobs = None,
    timeout: options.Timeout = 600,
) -> None:
    """Run a front-end on a recording."""
    with progress_bar() as progress:
        position = None if talker is None else _point(talker)
        rate = bench.enhance(
            frontend,
            recording,
            output,
            array,
            talker=position,
            channels=options.channel_numbers(channels),
            jobs=jobs,
            timeout=timeout,
            progress=progress,
        )
    narrowed = rate < audio_shape(output)[2]
    print(f"Wrote {output}" + (f". This front-end passes nothing above {rate // 2} Hz." * narrowed))


@commands.command()
def excitation(
    output: Output,
    kind: Annotated[str, Option(help="sweep, or mls for a maximum-length sequence.")] = "sweep",
    rate: Annotated[int, Option(help="In Hz.")] = 48000,
    seconds: Annotated[float, Option(help="The shortest period. Six are played.")] = 2,
) -> None:
    """Write a signal to play in the car, for measuring its responses."""
    length = bench.write_excitation(output, kind, rate=rate, seconds=seconds)
    print(
        f"Wrote {output}. Play its {length:.0f} s from the mouth's place, and record all channels."
    )


@commands.command()
def responses(
    recording: options.Recording,
    excitation: Annotated[Path, Argument(help="The file that was played.")],
    output: Output,
    seconds: Annotated[float, Option(help="Their length. A room needs about 1.")] = 0.25,
    channels: options.Channels = None,
) -> None:
    """Turn the recording of an excitation into impulse responses."""
    picked = options.channel_numbers(channels)
    measurement = bench.measure_responses(
        recording, excitation, output, seconds=seconds, channels=picked
    )
    numbers = picked or range(len(measurement.responses))
    rows = (
        (
            str(channel),
            "good" if error < _GOOD_ERROR_DB else "noisy: play louder",
            f"{error:.0f} dB",
        )
        for channel, error in zip(numbers, measurement.error_db, strict=True)
    )
    print_table(("Channel", "Quality", "Error"), rows, text_columns=2)
    for channel in compress(numbers, measurement.apart):
        print(
            f"\nChannel {channel} is too early or late to be a microphone of the array, as a "
            "playback loop is. It is cut at its own arrival. --channels leaves it out."
        )
    print(f"\nWrote {output}, with a clock drift of {measurement.drift_ppm:+z.1f} ppm undone.")


@commands.command()
def inspect(
    environment: Annotated[str, Argument(help="A built-in name, or a TOML file.")],
    plot: Annotated[Path | None, Option(help="Draw it all: .png, .svg or .pdf.")] = None,
) -> None:
    """Look an environment over before a long run. Exits with 1 if something seems wrong."""
    with progress_bar() as progress:
        inspection = bench.inspect_environment(environment, progress)
    responses = (
        (
            facts.name,
            "-" if facts.rt60 is None else f"{facts.rt60:.2f} s",
            " ".join(f"{level:z.1f}" for level in facts.levels_db),
            *(
                " ".join(f"{1e6 * d:z.0f}" for d in ds)
                for ds in (facts.delays, facts.expected_delays)
            ),
        )
        for facts in inspection.responses
    )
    print_table(("Responses", "RT60", "Levels (dB)", "Delays (µs)", "By geometry (µs)"), responses)
    print()
    noises = (
        (
            noise.name,
            "{:z.1f} to {:z.1f} dB".format(*inspection.snrs[noise.name]),
            f"{noise.level_db:z.1f} dB",
            f"{noise.misfit():.2f}",
        )
        for noise in inspection.noises
    )
    header = "Situation", "SNR at the array", "Noise level", "Coherence off the sinc curve"
    print_table(header, noises)
    warnings = inspection.warnings()
    print("\n" + "\n".join(warnings or ["The responses fit the geometry."]))
    if plot:
        save_figure(environment_figure(inspection), plot)
    if warnings:
        raise typer.Exit(1)


@commands.command()
def preset(
    name: Annotated[str, Argument(help="cavemove or demand.")],
    folder: Annotated[Path, Argument(help="One car of CAVEMOVE, or DEMAND's TCAR.")],
    output: Output,
    open_windows: Annotated[
        bool, Option("--open-windows", help="Add CAVEMOVE's situations with a window open.")
    ] = False,
) -> None:
    """Write an environment file for your copy of a public in-car data set."""
    bench.write_preset(name, folder, output, open_windows=open_windows)
    print(f"Wrote {output}. Look it over with: arraybench inspect {output}")


def _point(text: str) -> tuple[float, ...]:
    parts = re.split(r"\s*[,;\s]\s*", text.strip())
    if len(parts) != 3 or not all(
        re.fullmatch(r"[-+]?(\d{1,3}\.?\d*|\.\d+)", part) for part in parts
    ):
        raise UserError(f"--talker takes x,y,z in metres, as in 0.4,0,-0.25, not '{text}'.")
    return tuple(map(float, parts))
