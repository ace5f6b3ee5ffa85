"""Environment files for public in-car data sets. Neither has met the real files."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from arraybench.errors import UserError

_CAVEMOVE_GAINS = [1.0958, 1.0474, 1.0239, 1.0840, 1.0, 1.3006, 1.2463, 1.1069]
_CAVEMOVE_DRIVERS = {"Volkswagen_Golf": -28, "Smart_forfour": -25, "Honda_CR-V": -26}
"""Degrees, where 0 points to the rear and positive to the passenger's side."""
_CAVEMOVE_RADIUS = 0.05
_DRIVER_DISTANCE = 0.7
"""Metres. An assumption: only the direction is published, and it matters far more."""


def cavemove(folder: Path, beside: Path, open_windows: bool) -> Iterator[str]:
    """The lines of a file in `beside`, for one car's folder: the driver, at each recorded speed."""
    setup = folder / "array" if (folder / "array").is_dir() else folder
    car = setup.resolve().parent.name
    if car not in _CAVEMOVE_DRIVERS:
        raise UserError(
            f"{folder} is not the folder of {', '.join(_CAVEMOVE_DRIVERS)} with `array`."
        )
    situations, window = {}, "w*" if open_windows else "w0*"
    for noise in sorted((setup / "noise").glob(f"s*_{window}.wav")):
        if match := re.fullmatch(r"s\d+_w(\d)(_\w+)?", noise.stem):
            responses = sorted((setup / "IRs").glob(f"d*_w{match[1]}.wav"))
            if responses:  # Some combinations were not measured.
                situations[noise.stem] = noise, [_relative(file, beside) for file in responses]
    if not situations:
        raise UserError(
            f"{setup} has no noise/s*_{window}.wav with a response IRs/d*_{window}.wav to match."
            + ("" if open_windows else " --open-windows takes other windows than shut ones.")
        )

    yield f"description = {json.dumps(f'CAVEMOVE, {car}')}\n\n[array]"
    yield f"layout = {[_point(180 - 45 * channel, _CAVEMOVE_RADIUS) for channel in range(8)]}"
    yield f"gains = {_CAVEMOVE_GAINS}\n\n[seats.driver]"
    yield f"mouth = {_point(_CAVEMOVE_DRIVERS[car], _DRIVER_DISTANCE)}\n\n[seats.driver.responses]"
    for name, (_, names) in situations.items():
        yield f"{name} = [{', '.join(names)}]"
    for name, (noise, _) in situations.items():
        yield f'\n[situations.{name}.road]\nfield = "recorded"'
        yield f"recording = {_relative(noise, beside)}"


def demand(folder: Path, beside: Path, open_windows: bool) -> Iterator[str]:
    """The lines of a file in `beside`: DEMAND's noise on a 5 cm line, in the simulated cabin."""
    if open_windows:
        raise UserError("DEMAND has one recording only. --open-windows is for CAVEMOVE.")
    car = folder / "TCAR" if (folder / "TCAR").is_dir() else folder
    if not all((car / f"ch0{number}.wav").is_file() for number in range(1, 5)):
        raise UserError(f"{folder} is not DEMAND's TCAR, with ch01.wav to ch04.wav.")
    yield 'extends = "car"\ndescription = "The simulated cabin, with the car noise of DEMAND"'
    yield 'noises = false\n\n[array]\nlayout = "line:4:0.05"\npattern = "omni"\n\n[situations]'
    yield "idle = false\ncity = false\ncountry = false\nmotorway = false"
    yield "\n[situations.driving.road]"
    yield f'field = "recorded"\nrecording = {_relative(car / "ch0[1-4].wav", beside)}'


PRESETS = {"cavemove": cavemove, "demand": demand}


def _point(degrees: float, radius: float) -> list[float]:
    angle = np.radians(degrees)
    return [round(radius * float(part), 5) + 0.0 for part in (np.cos(angle), np.sin(angle), 0)]


def _relative(file: Path, folder: Path) -> str:
    """As a TOML string. Windows has no relative path to another drive."""
    file, folder = file.resolve(), folder.resolve()
    path = Path(os.path.relpath(file, folder)) if file.anchor == folder.anchor else file
    return json.dumps(path.as_posix(), ensure_ascii=False)
