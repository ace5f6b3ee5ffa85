"""Tables as people type them and as spreadsheets save them."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from arraybench.errors import UserError
from arraybench.files import is_comment

# The comma comes last, since it also stands inside the cells that the others separate.
_SEPARATORS = "\t;|,"
_QUOTED = re.compile(r'"[^"]*"')
_FORMULA = re.compile(r"'*[-=+@]")
_GUARD = re.compile(rf"^'(?={_FORMULA.pattern})")
_NUMBER = re.compile(r"-?\d+(\.\d+)?")


@dataclass(frozen=True)
class Row:
    """The trimmed cells of one line, without the empty ones at its end."""

    line: int
    cells: list[str]


@dataclass(frozen=True)
class Table:
    """A file's rows, without blank ones, comments, repeated headers and empty leading columns."""

    header: Row | None
    above: list[Row]
    """Rows above the header: a title, or data if the file was sorted or joined to another."""
    rows: list[Row]
    separator: str


def parse_table(text: str, source: Path, is_header: Callable[[list[str]], bool]) -> Table:
    """A table with the separator of its header, or without a header that of most lines.

    The header may be a comment, as NumPy writes it.
    """
    lines, headers = text.splitlines(keepends=True), {}
    for number, line in enumerate(lines, start=1):
        bare = line.lstrip("# ") if line.startswith("# ") else line
        if any(is_header(row.cells) for row in _rows([bare], separator_of(bare), source, number)):
            lines[number - 1], headers[number] = bare, separator_of(bare)
    separators = Counter(separator_of(x) for x in lines if x.strip() and not is_comment(x))
    # A tie goes to the last lines, since the first may be a title.
    commonest = max(reversed(separators), key=separators.__getitem__, default=" ")
    first = min(headers, default=0)
    separator = headers.get(first, commonest)

    rows = _rows(lines, separator, source)
    rows = [row for row in rows if row.line in headers or not is_comment(row.cells[0])]
    margin = min((row.cells.index(next(filter(None, row.cells))) for row in rows), default=0)
    rows = [Row(row.line, row.cells[margin:]) for row in rows]
    header = next((row for row in rows if row.line == first), None)
    for row in rows:
        if header and row.line in headers and _lowered(row) != _lowered(header):
            raise UserError(f"{source}, line {row.line}: this header differs from the first one.")
    above = [row for row in rows if row.line < first]
    below = [row for row in rows if row.line > first and row.line not in headers]
    return Table(header, above, below, separator)


def separator_of(line: str) -> str:
    """A tab, semicolon, bar or comma that stands outside quotes, or else a space."""
    unquoted = _QUOTED.sub("", line)
    return next((separator for separator in _SEPARATORS if separator in unquoted), " ")


def number_in(cell: str) -> float | None:
    """The finite number in a cell, with a decimal point or comma."""
    try:
        value = float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def csv_text(rows: Iterable[Sequence[str]]) -> str:
    """A cell that a spreadsheet would run gets an apostrophe, which `parse_table` drops."""

    def guarded(cell: str) -> str:
        return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell

    text = io.StringIO()
    # Quotes keep a cell whole in spreadsheets that also split at semicolons.
    writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_ALL)
    writer.writerows(map(guarded, row) for row in rows)
    return text.getvalue()


def _rows(lines: list[str], separator: str, source: Path, first_line: int = 1) -> list[Row]:
    reader, rows = csv.reader(lines, delimiter=separator, skipinitialspace=True), []
    try:
        for cells in filter(None, map(_trimmed, reader)):
            rows.append(Row(first_line - 1 + reader.line_num, cells))
    except csv.Error as error:
        raise UserError(f"{source}, line {first_line - 1 + reader.line_num}: {error}.") from error
    return rows


def _lowered(row: Row) -> list[str]:
    return [cell.lower() for cell in row.cells]


def _trimmed(cells: list[str]) -> list[str]:
    cells = [_GUARD.sub("", cell.strip()) for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells
