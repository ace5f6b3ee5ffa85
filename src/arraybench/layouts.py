"""Array layouts as users name them: `line:COUNT:SPACING`, `circle:COUNT:RADIUS`, or a file."""

import math
import re
from pathlib import Path

import numpy as np

from arraybench.arrays import Floats
from arraybench.errors import UserError
from arraybench.geometry import MAX_MICROPHONES, check_microphones
from arraybench.tables import Row, readings

_SHAPE = re.compile(r"\s*(line|circle)\s*:(.*)", re.IGNORECASE)
_AXIS = re.compile(r"([xyz])(?:[ _]*[\[(]?(m|cm|mm)[\])]?)?", re.IGNORECASE)
_METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001}


def parse_layout(layout: str, folder: Path = Path()) -> Floats:
    """(microphones, 3) positions in metres. A file's path may be relative to `folder`.

    A line runs along y, so that broadside is x. A circle starts on x and turns towards y.
    """
    if shape := _SHAPE.fullmatch(layout):
        positions = _regular(layout, shape[1].lower(), shape[2])
    elif (folder / layout).is_file():
        positions = _read_coordinates(folder / layout)
    else:
        raise UserError(
            f"There is no array '{layout}'. Give line:COUNT:SPACING or circle:COUNT:RADIUS, "
            "in metres, or a file of x, y, z rows."
        )
    try:
        check_microphones(positions)
    except UserError as error:
        raise UserError(f"{layout}: {error}") from None
    return positions


def _regular(layout: str, shape: str, arguments: str) -> Floats:
    count, _, size = map(_number, arguments.partition(":"))
    if count not in range(1, MAX_MICROPHONES + 1) or size is None or size <= 0:
        raise UserError(
            f"Cannot read the array '{layout}'. Give 1 to {MAX_MICROPHONES} microphones and a "
            f"size in metres, as in {shape}:4:0.04."
        )
    steps = np.arange(count or 0)
    if shape == "line":
        return np.outer(steps - steps.mean(), [0, size, 0])
    angles = 2 * np.pi * steps / len(steps)
    return np.column_stack([size * np.cos(angles), size * np.sin(angles), 0 * angles])


def _read_coordinates(path: Path) -> Floats:
    """Rows of x, y and z. Under a header that names those, other columns may stand beside them."""
    fault: Row | None = None
    for rows in readings(path):
        columns, units, body = _coordinate_columns(rows)
        points = [_point(row, columns) for row in body]
        if points and None not in points:
            return np.asarray(np.array(points) * units)
        if any(points):
            fault = fault or body[points.index(None)]
    place = f"{path}, line {fault.line}" if fault else str(path)
    raise UserError(
        f"{place}: expected a row of three numbers, x, y and z in metres, for each microphone. "
        "With other columns, add a header that names x, y and z."
    )


def _coordinate_columns(rows: list[Row]) -> tuple[list[int] | None, list[float], list[Row]]:
    for index, row in enumerate(rows):
        matches = enumerate(map(_AXIS.fullmatch, row.cells))
        axes = {match[1].lower(): (n, match[2] or "m") for n, match in matches if match}
        if len(axes) == 3:
            columns, units = zip(*(axes[axis] for axis in "xyz"), strict=True)
            return list(columns), [_METRES[unit.lower()] for unit in units], rows[index + 1 :]
    # A title may stand first. A line that is mostly numbers is data, and must be right.
    is_data = [sum(_number(cell) is not None for cell in row.cells) >= 2 for row in rows]
    return None, [1.0] * 3, rows[is_data.index(True) :] if any(is_data) else []


def _point(row: Row, columns: list[int] | None) -> list[float | None] | None:
    cells = row.cells if columns is None else [row.cells[n] for n in columns if n < len(row.cells)]
    point = [_number(cell) for cell in cells]
    return point if len(point) == 3 and None not in point else None


def _number(cell: str) -> float | None:
    try:
        value = float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return None
    return value if math.isfinite(value) else None
