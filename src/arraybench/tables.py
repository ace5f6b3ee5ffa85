"""Tables as people type them and as spreadsheets save them."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from arraybench.errors import UserError
from arraybench.files import is_comment, read_text

_SEPARATORS = "\t;|, "
_FORMULA = re.compile(r"'*[-=+@]")
_GUARD = re.compile(rf"^'(?={_FORMULA.pattern})")
_NUMBER = re.compile(r"-?\d+(\.\d+)?")


@dataclass(frozen=True)
class Row:
    """The trimmed cells of one line, without the empty ones at its end."""

    line: int
    cells: list[str]


def readings(path: Path) -> Iterator[list[Row]]:
    """The rows under each possible separator. The caller knows which reading makes sense.

    Blank rows, empty leading columns and comments are left out.
    """
    lines = read_text(path).splitlines(keepends=True)
    for separator in _SEPARATORS:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        try:
            rows = [Row(reader.line_num, _trimmed(cells)) for cells in reader]
        except csv.Error as error:
            raise UserError(f"{path}, line {reader.line_num}: {error}.") from error
        rows = [row for row in rows if row.cells and not is_comment(row.cells[0])]
        margin = min((row.cells.index(next(filter(None, row.cells))) for row in rows), default=0)
        yield [Row(row.line, row.cells[margin:]) for row in rows]


def csv_text(rows: Iterable[Sequence[str]]) -> str:
    """A cell that a spreadsheet would run gets an apostrophe, which `readings` drops."""

    def guarded(cell: str) -> str:
        return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell

    text = io.StringIO()
    # Quotes keep a cell whole in spreadsheets that also split at semicolons.
    writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_ALL)
    writer.writerows(map(guarded, row) for row in rows)
    return text.getvalue()


def _trimmed(cells: list[str]) -> list[str]:
    cells = [_GUARD.sub("", cell.strip()) for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells
