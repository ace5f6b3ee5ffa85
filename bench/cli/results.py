"""The commands that work on entries."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from arraybench import bench
from arraybench.bench.cli import options
from arraybench.bench.cli.terminal import print_json, print_what_fits, progress_bar
from arraybench.errors import choice
lazy from arraybench.bench.reports.leaderboard import write_leaderboard
lazy from arraybench.bench.reports.tables import FORMATS, Table
lazy from arraybench.bench.results.official import is_official

commands = typer.Typer()

_DISPENSABLE = (
    *("Author", "Known by", "INS", "DEL", "WER interval", "Reduction interval", "Block time (ms)"),
    *("Status", "Reduction", "Speed", "Against mono", "Gain interval"),
)
"""The leaderboard's columns, in the order in which a narrow terminal loses them."""

EntryFile = Annotated[Path, Argument(help="An entry that `run` wrote.")]
Results = Annotated[
    Path | None,
    Argument(help="A folder of results. [default: results, or runs where there is none]"),
]


@commands.command()
def compare(first: EntryFile, second: EntryFile, json: options.Json = False) -> None:
    """Say whether the second entry beats the first."""
    comparison = bench.compare(first, second)
    if json:
        print_json(comparison.record())
    else:
        print(comparison)


@commands.command()
def report(
    folder: Results = None,
    out: Annotated[Path, Option(help="The HTML file to write.")] = Path("report.html"),
    export: Annotated[Path | None, Option(help="A folder for each table and figure.")] = None,
    figure_format: Annotated[str, Option(help="Of the export: pdf, svg or png.")] = "pdf",
) -> None:
    """Write a report that needs no other file, and figures for a paper."""
    with progress_bar() as progress:
        bench.report(
            _or_default(folder), out, export=export, figure_format=figure_format, progress=progress
        )
    print(f"Wrote {out}" + (f", and tables and figures in {export}" if export else ""))


@commands.command()
def leaderboard(
    folder: Annotated[
        Path | None,
        Argument(
            help="A folder of results. [default: results, or else the official standings and runs]"
        ),
    ] = None,
    real_time: Annotated[
        bool, Option("--real-time", help="Only look-aheads up to 100 ms.")
    ] = False,
    format: Annotated[str, Option(help="text, md, csv or tex.")] = "text",
    run_built_ins: Annotated[
        bool, Option("--run-built-ins", help="First rerun the built-ins on all official tracks.")
    ] = False,
    jobs: options.Jobs = None,
) -> None:
    """Show the standings. For the official results, also rebuild their README."""
    results, format = folder or Path("results"), choice("format", format, ["text", *FORMATS])
    if run_built_ins:
        with progress_bar() as progress:
            bench.run_built_ins(results, jobs=jobs, progress=progress)
    elif is_official(results):
        write_leaderboard(results)
    places: list[Path | None] = [folder]
    if not folder and not results.is_dir() and Path("runs").is_dir():
        # People get the official standings before their own. Programs get their own alone.
        places = [None, Path("runs")] if format == "text" else [Path("runs")]
    sections = [s for place in places for s in bench.leaderboard(place, real_time=real_time)]
    tables = [t for s in sections for t in s.tables(split_intervals=format == "csv").values()]
    if format != "text":
        print(*(FORMATS[format](table, titled=True) for table in tables), sep="\n")
    elif sections:
        print(sections[0].answer)
        are_whole = [_print_standings(table) for table in tables]
        if not all(are_whole):
            print("\nSome columns did not fit. --format md gives them all.")


def _print_standings(table: Table) -> bool:
    print(f"\n{table.title}")
    header = [title.replace(" in car-", " ") for title in table.header]
    rows = [[cell.replace("more than ", ">") for cell in row] for row in table.rows]
    return print_what_fits(header, rows, table.text_columns, _DISPENSABLE)


@commands.command()
def submit(
    entries: Annotated[list[Path], Argument(help="Entries that `run` wrote, or its whole folder.")],
    results: Annotated[Path, Option(help="The official results.")] = Path("results"),
    author: Annotated[str | None, Option(help="The name to show beside the entry.")] = None,
    training_data: Annotated[str | None, Option(help="What the front-end was trained on.")] = None,
    replace: Annotated[bool, Option("--replace", help="Take your earlier entry's place.")] = False,
    source: Annotated[
        Path | None, Option(help="The checkout with its code, if it ran elsewhere.")
    ] = None,
) -> None:
    """Verify entries, check their front-end, and file them under the official results."""
    filed = bench.submit_all(
        entries, results, author=author, training_data=training_data, replace=replace, source=source
    )
    print(*(f"Filed as {path}" for path in filed), sep="\n")
    print(f"Commit that with {results / 'README.md'}, and open a pull request.")


@commands.command()
def verify(
    place: Results = None,
    rerun: Annotated[
        bool, Option("--rerun", help="Also run the self-reported entries' code again.")
    ] = False,
    source: Annotated[Path, Option(help="The checkout that holds that code.")] = Path(),
    jobs: options.Jobs = None,
) -> None:
    """Recompute every score from its hypotheses, in a folder or in one entry."""
    if rerun:
        with progress_bar() as progress:
            verdicts = bench.rerun(_or_default(place), source=source, jobs=jobs, progress=progress)
    else:
        verdicts = bench.verify(_or_default(place))
    faulty = [verdict for verdict in verdicts if verdict.fault]
    for verdict in faulty:
        print(f"FAILED {verdict.file}: {verdict.fault}", file=sys.stderr)
    print(f"{len(verdicts) - len(faulty)} of {len(verdicts)} entries hold.")
    if faulty:
        raise typer.Exit(1)


def _or_default(folder: Path | None) -> Path:
    return folder or Path(
        "runs" if Path("runs").is_dir() and not Path("results").is_dir() else "results"
    )
