"""Files of microphone positions: a row for each channel, read by the header if there is one."""

import re
from pathlib import Path

import numpy as np

from arraybench.arrays import Floats
from arraybench.errors import UserError
from arraybench.files import read_text
from arraybench.tables import Row, number_in, parse_table

_METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001}
_POSITION = r"(?:pos(?:ition)?|coord(?:inate)?|mic)"
_AXIS = re.compile(
    rf"(?:{_POSITION}[ _.-]?)?(?P<axis>[xyz])(?:[ _.-]?{_POSITION})?"
    r"(?:[ _/]*(?:in )?[\[(]?(?P<unit>m|cm|mm)[\])]?)?",
    re.IGNORECASE,
)
_LABEL = re.compile(r"|#|mic(rophone)?|ch(annel)?|index|id|no\.?|number|name|label", re.IGNORECASE)
# "in cm" states the file's unit, but "4 cm apart" does not.
_SMALL_UNIT = re.compile(r"(?<!\d )\b([cm]m|(centi|milli)met\w+|inch\w*)\b", re.IGNORECASE)
_ADVICE = "Write the positions into a text file, with a row of x, y and z for each microphone."
_HEADER_ADVICE = "add a header such as 'mic,x,y,z' or 'x (cm),y (cm),z (cm)'"


def read_coordinates(path: Path) -> Floats:
    """(microphones, 3) positions in metres. Under a header without z, the array is level."""
    text = read_text(path, advice=_ADVICE)
    if re.search(r"^\s*[<{]|\{\s*$", text, re.MULTILINE):
        raise UserError(f"{path} is a device's configuration, not a table. {_ADVICE}")
    table = parse_table(text, path, lambda cells: sum(map(bool, map(_AXIS.fullmatch, cells))) > 1)
    if table.header:
        rows = [*filter(_is_data, table.above), *table.rows]
        positions, unit = _by_header(path, table.header, rows)
    else:
        positions, unit = _without_header(path, table.rows), None
    if not unit and (stated := _SMALL_UNIT.search(text)):
        raise UserError(f"{path} speaks of '{stated[0]}'. Give metres, or {_HEADER_ADVICE}.")
    return positions


def _by_header(path: Path, header: Row, rows: list[Row]) -> tuple[Floats, bool]:
    """The positions, and whether the header states their units."""
    place = f"{path}, line {header.line}"
    matches = {n: match for n, cell in enumerate(header.cells) if (match := _AXIS.fullmatch(cell))}
    axes = "".join(match["axis"].lower() for match in matches.values())
    labels = [n for n, cell in enumerate(header.cells) if _LABEL.fullmatch(cell)]
    # Any other column could be z under another name.
    is_level = sorted(axes) == list("xy") and len(axes) + len(labels) == len(header.cells)
    if sorted(axes) != list("xyz") and not is_level:
        raise UserError(f"{place}: the header must name x, y and z once each, in m, cm or mm.")
    units = [match["unit"] for match in matches.values()]
    if any(units) and not all(units):
        raise UserError(f"{place}: only some axes have a unit. Give each its own.")

    values = _numbers(path, rows, list(matches), len(header.cells))
    for column in labels:
        numbers = [number_in(row.cells[column]) for row in rows if column < len(row.cells)]
        if None not in numbers and (np.diff(np.array(numbers)) < 0).any():
            raise UserError(f"{path} numbers its rows out of order. Put them in channel order.")
    positions = np.zeros((len(rows), 3))
    scales = [_METRES[(unit or "m").lower()] for unit in units]
    positions[:, ["xyz".index(axis) for axis in axes]] = values * scales
    return positions, all(units)


def _without_header(path: Path, rows: list[Row]) -> Floats:
    start = next((index for index, row in enumerate(rows) if _is_data(row)), len(rows))
    positions = _numbers(path, rows[start:], [0, 1, 2], 3)
    for title in rows[:start]:
        if len(title.cells) == 3:
            raise UserError(
                f"{path}, line {title.line}: if this is a header, it must name x, y and z. "
                "If it is a title, start it with '# '."
            )
    if len(positions) > 1 and positions[0, 0] in {0, 1} and (np.diff(positions[:, 0]) == 1).all():
        raise UserError(f"{path} seems to number its rows. To say so, {_HEADER_ADVICE}.")
    # A level array of three, with a row for each axis as in pyroomacoustics, ends in equal heights.
    if len(positions) == 3 and not np.ptp(positions[2]) and np.ptp(positions[:, 2]):
        raise UserError(f"{path} may have a row for each axis. If it has not, {_HEADER_ADVICE}.")
    return positions


def _numbers(path: Path, rows: list[Row], columns: list[int], width: int) -> Floats:
    if not rows:
        raise UserError(f"{path} holds no rows of numbers. {_ADVICE}")
    points = [[number_in(row.cells[n]) for n in columns if n < len(row.cells)] for row in rows]
    for row, point in zip(rows, points, strict=True):
        if None in point or len(point) < len(columns) or len(row.cells) > width:
            raise UserError(
                f"{path}, line {row.line}: expected {width} cells, with a number for each axis. "
                f"Give rows of x, y and z in metres, or {_HEADER_ADVICE}."
            )
    return np.array(points)


def _is_data(row: Row) -> bool:
    """A row with a typing error is still data, and must not pass for a title."""
    text = "".join(row.cells)
    numbers = sum(number_in(cell) is not None for cell in row.cells)
    return numbers > 1 or sum(map(str.isdigit, text)) > 2 * sum(map(str.isalpha, text))
