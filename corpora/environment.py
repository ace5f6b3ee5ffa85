"""What an environment says: a cabin, an array, seats, and the noises of each driving situation."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from arraybench.arrays import Floats
from arraybench.errors import UserError
from arraybench.geometry import SPEED_OF_SOUND, check_microphones
from arraybench.validation import Record

MAX_REFLECTIONS = 120
"""The image method's cost grows with the cube of this."""
_CLOSEST_SOURCE = 0.01
_LARGEST_ROOM = 60.0


def _as_range(value: Any) -> Any:
    return (value, value) if isinstance(value, int | float) else value


def _ordered(bounds: tuple[float, float]) -> tuple[float, float]:
    return min(bounds), max(bounds)


Pattern = Literal["omni", "cardioid"]
Point = tuple[float, float, float]
Length = Annotated[float, Field(ge=0)]
Seconds = Annotated[float, Field(ge=0, le=10)]
Decibels = Annotated[float, Field(ge=-120, le=120)]
Frequency = Annotated[float, Field(ge=1)]
Name = Annotated[str, Field(pattern=r"^[\w .-]{1,60}$")]
AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
# One number, or the two ends of a uniform draw.
DecibelRange = Annotated[
    tuple[Decibels, Decibels], BeforeValidator(_as_range), AfterValidator(_ordered)
]
SecondsRange = Annotated[
    tuple[Seconds, Seconds], BeforeValidator(_as_range), AfterValidator(_ordered)
]


class Cabin(Record):
    """A box with one corner at the origin, whose walls absorb alike."""

    size: Point
    rt60: float = Field(gt=0)

    @property
    def shortest_rt60(self) -> float:
        """Sabine's reverberation time with walls that absorb everything."""
        x, y, z = self.size
        return float(24 * np.log(10) * x * y * z / (SPEED_OF_SOUND * 2 * (x * y + y * z + z * x)))

    @property
    def reflections(self) -> int:
        """The image order that covers every path up to the reverberation time."""
        shortest, middle, _ = sorted(self.size)
        step = shortest * middle / np.hypot(shortest, middle)
        return int(np.ceil(SPEED_OF_SOUND * self.rt60 / step - 1))

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if not 0 < min(self.size) <= max(self.size) <= _LARGEST_ROOM:
            raise ValueError(f"each side is in metres, above 0 and at most {_LARGEST_ROOM:g}")
        if self.rt60 < self.shortest_rt60:
            shortest = np.ceil(self.shortest_rt60 * 1000) / 1000
            raise ValueError(f"the shortest possible rt60 for this size is {shortest:.3f} s")
        if self.reflections > MAX_REFLECTIONS:
            raise ValueError(
                f"an rt60 of {self.rt60:g} seconds needs {self.reflections} reflections in a "
                f"cabin of this size, and the limit is {MAX_REFLECTIONS}"
            )
        return self


class Array(Record):
    """Microphones at `centre + layout`, aimed at `aim` or else at the first seat's mouth."""

    layout: tuple[Point, ...]
    centre: Point = (0, 0, 0)
    pattern: Annotated[Pattern, AnyCase] = "omni"
    aim: Point | None = None
    gain_spread_db: float = Field(default=0, ge=0, le=60)

    @property
    def positions(self) -> Floats:
        """(microphones, 3)."""
        return np.add(self.layout, self.centre, dtype=float)

    @model_validator(mode="after")
    def _plausible(self) -> Self:
        try:
            check_microphones(np.array(self.layout))
        except UserError as error:
            raise ValueError(error) from None
        return self


class Seat(Record):
    """Each speaker's mouth lies within `spread` of `mouth` along each axis."""

    mouth: Point
    spread: tuple[Length, Length, Length] = (0, 0, 0)


class Mixing(Record):
    """The SNR, and the seconds of noise before and after the speech."""

    snr_db: DecibelRange = (0, 20)
    lead: SecondsRange = (0.3, 0.6)
    tail: Seconds = 0.3


class Noise(Record):
    """One noise. Its spectrum falls by another 6 dB per octave from each of its corners."""

    field: Annotated[Literal["diffuse", "uncorrelated", "point"], AnyCase]
    position: Point | None = None
    highpass_hz: Frequency = 1
    corners_hz: tuple[Frequency, ...] = Field(default=(), max_length=4)
    level_db: DecibelRange = (0, 0)
    """At the microphones, relative to the situation's other noises."""
    drift_db: float = Field(default=0, ge=0, le=60)

    @model_validator(mode="after")
    def _placed(self) -> Self:
        if (self.field == "point") != (self.position is not None):
            raise ValueError("a noise has a position if, and only if, its field is 'point'")
        return self


class Environment(Record):
    """An environment with all defaults filled in. The first seat is the nominal one."""

    format: Literal[1] = 1
    description: str = ""
    cabin: Cabin
    array: Array
    seats: dict[Name, Seat] = Field(min_length=1)
    mixing: Mixing = Field(default_factory=Mixing)
    situations: dict[Name, Annotated[dict[Name, Noise], Field(min_length=1)]] = Field(min_length=1)

    @property
    def nominal_talker(self) -> Floats:
        """Where the car's maker expects the mouth."""
        return np.array(next(iter(self.seats.values())).mouth, float)

    @property
    def orientations(self) -> Floats:
        """(microphones, 3) unit vectors. They are parallel, as on one circuit board."""
        aim = self.nominal_talker if self.array.aim is None else np.array(self.array.aim)
        direction = aim - self.array.positions.mean(axis=0)
        length = np.linalg.norm(direction)
        unit = direction / length if length > _CLOSEST_SOURCE else np.array([1.0, 0, 0])
        return np.tile(unit, (len(self.array.layout), 1))

    @model_validator(mode="after")
    def _fits_the_cabin(self) -> Self:
        microphones = self.array.positions
        if not ((microphones > 0) & (microphones < self.cabin.size)).all():
            raise ValueError("array: a microphone is outside the cabin. Positions are in metres")
        for key, centre, spread in self._sources():
            if not ((centre - spread > 0) & (centre + spread < self.cabin.size)).all():
                raise ValueError(f"{key} is outside the cabin. Positions are in metres")
            if (abs(microphones - centre) < spread + _CLOSEST_SOURCE).all(axis=1).any():
                raise ValueError(f"{key} can touch a microphone. Move them apart")
        return self

    def _sources(self) -> Iterator[tuple[str, Floats, Floats]]:
        for name, seat in self.seats.items():
            yield f"seats.{name}.mouth", np.array(seat.mouth), np.array(seat.spread)
        for noises in self.situations.values():
            for name, noise in noises.items():
                if noise.position is not None:
                    yield f"noises.{name}.position", np.array(noise.position), np.zeros(3)
