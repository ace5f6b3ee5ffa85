"""The commands that run the benchmark and tell what it offers."""

import sys
import textwrap
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from arraybench import bench
from arraybench.bench.cli import options
from arraybench.bench.cli.terminal import (
    NARROW,
    print_json,
    print_table,
    progress_bar,
)
from arraybench.errors import UserError
lazy from arraybench.bench.cache.store import Cache, cache_limit
lazy from arraybench.bench.evaluation.outcome import Run
lazy from arraybench.bench.results.collection import origin_of
lazy from arraybench.bench.results.comparison import ONE_SPEAKER

commands = typer.Typer()

_LEGEND = (
    "Rates are in percent, with 95 % intervals in brackets. The gain is how much less noise the "
    "reference would need to do as well. A bound knows the truth, and shows what is left to win."
)


@commands.command()
def run(
    context: typer.Context,
    frontends: Annotated[
        list[str] | None,
        Argument(
            help="NAME, FILE.py, FILE.py:NAME, PROGRAM.toml or a FOLDER. Set parameters as in "
            "NAME[floor=0.3], and sweep them as in NAME[floor=0.3|0.5]."
        ),
    ] = None,
    official: Annotated[
        bool, Option("--official", help="Run the official tracks, and tell where it would stand.")
    ] = False,
    speech: options.Speech = "synthetic",
    environment: Annotated[
        list[str] | None,
        Option(
            help="car, car-seats, car-chatter, car-faults, room, or a TOML file. Settings may "
            "follow, as in car[array.layout=line:2:0.04|line:4:0.04]. Several are compared.",
            show_default="car",
        ),
    ] = None,
    recordings: Annotated[
        Path | None, Option(help="Real multi-channel recordings, as the test set.")
    ] = None,
    recognizer: Annotated[
        str,
        Option(
            help="The HMM: fixed, or retrained on each front-end's own output. Or whisper, ctc, "
            "FILE.py, PROGRAM.toml or an installed one, as in whisper[model=openai/whisper-tiny]."
        ),
    ] = "fixed",
    features: Annotated[
        str | None,
        Option(help="afe, mfcc, psf or phonetic.", show_default="afe, or the front-end's choice"),
    ] = None,
    channels: options.Channels = None,
    metrics: Annotated[str, Option(help="Signal measures to add: stoi,si-sdr.")] = "",
    against: Annotated[str, Option(help="The front-end to measure the others against.")] = "mono",
    split: options.Split = "test",
    size: options.Size = "paper",
    seed: options.Seed = 0,
    rate: options.Rate = None,
    jobs: options.Jobs = None,
    scheduler: Annotated[str | None, Option(help="A Dask scheduler's address.")] = None,
    timeout: options.Timeout = 60,
    out: Annotated[Path, Option(help="Where the entries go.")] = Path("runs"),
    report: Annotated[bool, Option(help="Also write report.html there.")] = True,
    json: options.Json = False,
) -> None:
    """Score front-ends against the single-channel baseline."""
    track: dict[str, Any] = {
        "speech": speech,
        "environment": environment or "car",
        "recordings": recordings,
    }
    track |= {"rate": rate, "split": split, "size": size, "seed": seed}
    given = [
        name
        for name in track
        if (source := context.get_parameter_source(name)) and source.name != "DEFAULT"
    ]
    if official and given:
        raise UserError(f"--official chooses the tracks itself. Leave out --{given[0]}.")
    scoring: Callable[..., Run] = bench.run_official if official else partial(bench.run, **track)
    with progress_bar() as progress:
        outcome = scoring(
            frontends or (),
            recognizer=recognizer,
            features=features,
            channels=options.channel_numbers(channels),
            metrics=metrics,
            against=against,
            jobs=jobs,
            scheduler=scheduler,
            timeout=timeout,
            out=out,
            report=report,
            progress=progress,
        )
    if json:
        print_json(outcome.records())
    else:
        _print_results(outcome)
    _print_notes(outcome, to_error=json)
    if outcome.failures:
        raise typer.Exit(1)


@commands.command("list")
def list_() -> None:
    """Show the front-ends, localizers and recognizers, and their parameters."""
    for title, items in (
        ("Front-end", bench.list_frontends()),
        ("Localizer", bench.list_localizers()),
        ("Recognizer", bench.list_recognizers()),
    ):
        rows = (
            (item.name, item.description, " ".join(f"{k}={v}" for k, v in item.parameters.items()))
            for item in items
        )
        print_table((title, "What it does", "Parameters"), rows, text_columns=3)
        print()


@commands.command()
def cache(clear: Annotated[bool, Option("--clear", help="Empty it.")] = False) -> None:
    """Show the cache's place and size. ARRAYBENCH_CACHE_GB caps it."""
    store = Cache()
    if clear:
        store.trim(0)
    print(f"{store.folder}: {store.size() / 1e9:.2f} GB of at most {cache_limit():g} GB")


def _print_results(outcome: Run) -> None:
    for table in outcome.tables():
        print(textwrap.fill(table.title, NARROW), end="\n\n")
        print_table(table.header, table.rows, table.text_columns, NARROW)
        print()
    print(textwrap.fill(_LEGEND, NARROW))


def _print_notes(outcome: Run, to_error: bool) -> None:
    stream = sys.stderr if to_error else sys.stdout
    summary = [] if outcome.is_official else [outcome.references.summary]
    for line in [*summary, *outcome.notes, *outcome.standings()]:
        print(textwrap.fill(line, NARROW), file=stream)
    if len(outcome.references.speakers) < 2:
        print(ONE_SPEAKER, file=stream)
    for entry in outcome.entries:
        if entry.distinction and (origin := origin_of(outcome.file(entry))):
            print(f"{entry.label} is {origin}", file=stream)
        if entry.left_out_of_training and (entry.is_mono or entry.recognizer == "retrained"):
            print(
                f"{entry.label}: training left out {entry.left_out_of_training} utterances "
                "that are shorter than their models.",
                file=stream,
            )
    folder = outcome.folder if len(outcome.tracks) == 1 else outcome.folder.parent
    print(f"Entries: {folder}", file=stream)
    if outcome.report:
        print(f"Report:  {outcome.report}", file=stream)
    for failure in outcome.failures.values():
        print(f"\nError: {failure}", file=sys.stderr)
