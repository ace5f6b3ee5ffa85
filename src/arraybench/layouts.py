"""Array layouts as users name them: `line:COUNT:SPACING`, `circle:COUNT:RADIUS`, or a file."""

import re
from pathlib import Path

import numpy as np

from arraybench.arrays import Floats
from arraybench.coordinates import read_coordinates
from arraybench.errors import UserError
from arraybench.geometry import MAX_MICROPHONES, check_microphones
from arraybench.tables import number_in

_SHAPE = re.compile(r"\s*(line|circle)\s*:(.*)", re.IGNORECASE)


def parse_layout(layout: str, folder: Path = Path()) -> Floats:
    """(microphones, 3) positions in metres. A file's path may be relative to `folder`.

    A line runs along y, so that broadside is x. A circle starts on x and turns towards y.
    """
    if shape := _SHAPE.fullmatch(layout):
        positions = _regular(layout, shape[1].lower(), shape[2])
    elif (folder / layout).is_file():
        positions = read_coordinates(folder / layout)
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
    count, _, size = map(number_in, arguments.partition(":"))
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
