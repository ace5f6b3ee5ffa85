"""Showing progress on standard error, and results on standard output."""

import json
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

lazy from rich import box, progress
lazy from rich.console import Console
lazy from rich.table import Table
lazy from rich.text import Text

from arraybench.progress import Progress
lazy from arraybench.recognizer.scoring import ErrorCounts

NARROW = 100
"""The columns that a run's answer fits."""
_FILE_WIDTH = 200
"""The width of tables that go to a file or a pipe."""


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar for the current stage on a terminal, and a line for each stage elsewhere."""
    console = Console(stderr=True)
    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    )
    task, current = bar.add_task("Starting", total=None), ""

    def show(stage: str, done: int, total: int) -> None:
        nonlocal current
        if stage != current:
            current = stage
            bar.reset(task, description=stage)
            if bar.disable:
                print(stage, file=sys.stderr)
        bar.update(task, completed=done, total=total)

    with bar:
        yield show


def print_table(
    header: Sequence[str],
    rows: Iterable[Sequence[str]],
    text_columns: int | Collection[int] = 1,
    width: int = _FILE_WIDTH,
) -> None:
    """Some columns, or the first few, are text, and the others numbers. No cell is markup."""
    table = Table(box=box.SIMPLE_HEAD, collapse_padding=True, pad_edge=False, show_edge=False)
    texts = range(text_columns) if isinstance(text_columns, int) else text_columns
    for index, title in enumerate(header):
        table.add_column(title, justify="left" if index in texts else "right", overflow="fold")
    for row in rows:
        table.add_row(*map(Text, row))
    console = Console(width=min(Console().width, width) if sys.stdout.isatty() else width)
    if Console(width=10 * width).measure(table).maximum > console.width:
        table.padding = (0, 0, 0, 0)  # Narrow gaps are better than a broken name.
    console.print(table)


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=1, allow_nan=False))


def counts_json(counts: ErrorCounts) -> dict[str, int | float | None]:
    return {**vars(counts), "wer": counts.wer}


def percent(value: float | None) -> str:
    return "-" if value is None else f"{value:z.1f} %"
