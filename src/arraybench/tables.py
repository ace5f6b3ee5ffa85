"""Tables as people type them and as spreadsheets save them."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from arraybench.errors import UserError
from arraybench.files import read_text

_SEPARATORS = "\t;|, "


@dataclass(frozen=True)
class Row:
    """The trimmed cells of one line, without the empty ones at its end."""

    line: int
    cells: list[str]


def readings(path: Path) -> Iterator[list[Row]]:
    """The rows under each possible separator. The caller knows which reading makes sense.

    Blank rows, empty leading columns and lines that start with # are left out.
    """
    lines = read_text(path).splitlines(keepends=True)
    for separator in _SEPARATORS:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        try:
            rows = [Row(reader.line_num, _trimmed(cells)) for cells in reader]
        except csv.Error as error:
            raise UserError(f"{path}, line {reader.line_num}: {error}.") from error
        rows = [row for row in rows if row.cells and not row.cells[0].startswith("#")]
        margin = min((row.cells.index(next(filter(None, row.cells))) for row in rows), default=0)
        yield [Row(row.line, row.cells[margin:]) for row in rows]


def _trimmed(cells: list[str]) -> list[str]:
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells
