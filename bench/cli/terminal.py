"""Showing progress on standard error, and results on standard output."""

import json
import sys
import textwrap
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
    console = Console(width=_width(width))
    if Console(width=10 * width).measure(table).maximum > console.width:
        table.padding = (0, 0, 0, 0)  # Narrow gaps are better than a broken name.
    console.print(table)


def print_what_fits(
    header: Sequence[str],
    rows: Sequence[Sequence[str]],
    text_columns: Collection[int],
    dispensable: Sequence[str],
) -> bool:
    """Drop dispensable columns, in their order, until no cell breaks. True if all are shown."""
    width = _width(_FILE_WIDTH)
    needs = {
        n: max(map(len, [*title.split(), *(row[n] for row in rows)])) + 1
        for n, title in enumerate(header)
    }
    for title in dispensable:
        if title in header and sum(needs.values()) > width:
            del needs[header.index(title)]
    titles = [header[n] for n in needs]
    if sum(max(len(header[n]) + 1, need) for n, need in needs.items()) > width:
        titles = [textwrap.fill(header[n], needs[n] - 1, break_on_hyphens=False) for n in needs]
    texts = [place for place, n in enumerate(needs) if n in text_columns]
    print_table(titles, ([row[n] for n in needs] for row in rows), texts)
    return len(needs) == len(header)


def _width(most: int) -> int:
    return min(Console().width, most) if sys.stdout.isatty() else most


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=1, allow_nan=False))


def counts_json(counts: ErrorCounts) -> dict[str, int | float | None]:
    return {**vars(counts), "wer": counts.wer}


def percent(value: float | None) -> str:
    return "-" if value is None else f"{value:z.1f} %"
