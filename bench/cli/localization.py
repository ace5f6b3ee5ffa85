"""The commands that find the talker, score localizers, and train networks."""

import math
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from arraybench import bench
from arraybench.bench.cli import options
from arraybench.bench.cli.terminal import percent, print_json, print_table, progress_bar
lazy from arraybench.bench.reports.plotting import save_figure
lazy from arraybench.bench.reports.signal_figures import azimuth_over_time

commands = typer.Typer()

SpeechList = Annotated[str, Option(help="Speech sources, with commas between them.")]


@commands.command()
def localize(
    recording: options.Recording,
    array: options.Array,
    method: Annotated[str, Option(help="A name from `list`, or FILE.py.")] = "pdas-weighted",
    channels: options.Channels = None,
    plot: Annotated[Path | None, Option(help="Draw azimuth over time: .png, .svg or .pdf.")] = None,
    json: options.Json = False,
) -> None:
    """Find the talker's direction in a recording."""
    with redirect_stdout(sys.stderr):
        bearings = bench.localize(
            recording, array, method, channels=options.channel_numbers(channels)
        )
    if plot:
        save_figure(azimuth_over_time(bearings.times, bearings.azimuths, bearings.azimuth), plot)
    if json:
        frames = [
            {"time": round(time, 4), "azimuth": None if math.isnan(azimuth) else round(azimuth, 2)}
            for time, azimuth in zip(
                bearings.times.tolist(), bearings.azimuths.tolist(), strict=True
            )
        ]
        print_json({"azimuth": bearings.azimuth, "side": bearings.side, "frames": frames})
    elif bearings.azimuth is None:
        print("No estimate: no talker stands out, or a microphone is dead.")
    else:
        coverage = 100 * (bearings.confidence > 0).mean()
        print(f"Azimuth {bearings.azimuth:z.1f} degrees, found {coverage:.0f} % of the time.")
        if bearings.side:
            print(f"A flat array hears its two sides alike. This assumes the {bearings.side} side.")


@commands.command()
def score_localizers(
    methods: Annotated[list[str] | None, Argument(help="By default, all built-in ones.")] = None,
    on: Annotated[str, Option(help="rooms, measured, or a folder of LOCATA's Task 1.")] = "rooms",
    microphones: Annotated[int, Option(help="How many of the line's.")] = 2,
    snr: Annotated[list[float] | None, Option(help="In dB. [default: 20, 10 and 0]")] = None,
    speech: SpeechList = "an4,arabic",
    split: options.Split = "test",
    utterances: int = 120,
    by_angle: Annotated[bool, Option("--by-angle", help="A row for every 30 degrees.")] = False,
    jobs: options.Jobs = None,
    json: options.Json = False,
) -> None:
    """Score localizers on known directions."""
    with progress_bar() as progress:
        table = bench.score_localizers(
            methods or (),
            on=on,
            microphones=microphones,
            snrs=snr or (20, 10, 0),
            speech=speech.split(","),
            split=split,
            utterances=utterances,
            by_angle=by_angle,
            jobs=jobs,
            progress=progress,
        )
    if json:
        print_json([vars(row) for row in table])
        return
    for speech_only, title in (True, "Frames with speech"), (False, "All frames"):
        rows = [
            (
                row.group + ("" if row.truth is None else f", at {row.truth:z.1f}"),
                row.method,
                f"{row.mean_error + (row.truth or 0):z.1f}",
                f"{row.sd:.1f}",
                _with_margin(row.rmse, row.rmse_margin),
                f"{row.mae:.1f}",
                _with_margin(row.recording_rmse, row.recording_rmse_margin),
                percent(row.coverage),
            )
            for row in table
            if row.speech_only == speech_only
        ]
        print_table(
            (title, "Method", "Mean", "SD", "RMSE", "MAE", "RMSE by recording", "Coverage"),
            rows,
            text_columns=2,
        )
        print()
    print("In degrees, with 95 % intervals.")
    print("Where no direction is named they vary, and Mean is that of the error.")


def _with_margin(value: float, margin: float | None) -> str:
    return f"{value:.1f}" + ("" if margin is None else f" ± {margin:.1f}")


@commands.command()
def train_network(
    network: Annotated[str, Argument(help="pdas, pdas-plain, pdas-weighted, masks or phonetic.")],
    weights: Annotated[Path, Argument(help="The .npz file to write.")],
    width: Annotated[int | None, Option(help="Units per layer. [default: as shipped]")] = None,
    rounds: Annotated[
        int | None, Option(help="Rounds of fresh data. [default: as shipped]")
    ] = None,
    speech: Annotated[
        str | None,
        Option(
            help="Speech sources or folders of audio, with commas between them.",
            show_default="librispeech-train,speechocean762",
        ),
    ] = None,
    jobs: options.Jobs = None,
) -> None:
    """Train a shipped network from nothing. Run it again to resume."""
    with progress_bar() as progress:
        losses = bench.train_network(
            network,
            weights,
            width=width,
            rounds=rounds,
            speech=speech.split(",") if speech else None,
            jobs=jobs,
            progress=progress,
        )
    print(f"The loss went from {losses[0]:.4f} to {losses[-1]:.4f}. The weights are in {weights}")
