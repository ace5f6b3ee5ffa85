"""What an environment says: an array, seats, and the noises of each driving situation."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from arraybench.arrays import Floats
from arraybench.corpora.cabin import Cabin
from arraybench.corpora.sounds import Sound
from arraybench.errors import UserError
from arraybench.geometry import Point, check_microphones
from arraybench.validation import Record

_CLOSEST_SOURCE = 0.01
_FARTHEST_TALKER = 20.0
_REFERENCE_OFFSET = np.array([-0.4, 0, 0.25])
"""From the mouth: in front of the driver and under the roof, as hands-free microphones are."""
_WALL_GAP = 0.01
_SHORTEST_NOISE, _LONGEST_RESPONSE = 2.0, 20.0


def _as_range(value: Any) -> Any:
    return (value, value) if isinstance(value, int | float) else value


def _ordered(bounds: tuple[float, float]) -> tuple[float, float]:
    return min(bounds), max(bounds)


Pattern = Literal["omni", "cardioid"]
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


class Array(Record):
    """Microphones at `centre + layout`, aimed at `aim` or else at the first seat's mouth."""

    layout: tuple[Point, ...]
    centre: Point = (0, 0, 0)
    pattern: Annotated[Pattern, AnyCase] = "omni"
    aim: Point | None = None
    gain_spread_db: float = Field(default=0, ge=0, le=60)
    channels: tuple[Annotated[int, Field(ge=0)], ...] | None = None
    """Each microphone's channel in the measured files."""
    gains: tuple[Annotated[float, Field(gt=0)], ...] | None = None
    """Each microphone's correction, for the measured files."""

    @property
    def positions(self) -> Floats:
        """(microphones, 3)."""
        return np.add(self.layout, self.centre, dtype=float)

    def picked(self, audio: Floats, source: object) -> Floats:
        """The microphones' corrected signals, from all the channels of a device's recording."""
        count = len(self.layout)
        channels = self.channels or range(count)
        if len(audio) == count <= max(channels):  # They are picked already, as `generate` does.
            return audio
        if len(audio) <= max(channels) or (len(audio) != count and not self.channels):
            raise UserError(
                f"{source} has {len(audio)} channels, but the array has {count} microphones. "
                "array.channels in the environment names each one's channel, from 0."
            )
        return audio[list(channels)] * np.array(self.gains or [1] * count, np.float32)[:, None]

    @model_validator(mode="after")
    def _plausible(self) -> Self:
        try:
            check_microphones(np.array(self.layout))
        except UserError as error:
            raise ValueError(error) from None
        if any(
            values is not None and len(values) != len(self.layout)
            for values in (self.channels, self.gains)
        ):
            raise ValueError(
                f"channels and gains need one value for each of {len(self.layout)} microphones"
            )
        return self


class Seat(Record):
    """Where the talker is. Without measured responses, mouths lie within `spread` of `mouth`."""

    mouth: Point
    spread: tuple[Length, Length, Length] = (0, 0, 0)
    responses: dict[Name, Annotated[tuple[Sound, ...], Field(min_length=1)]] | None = None
    """For each situation. Each speaker draws one of them."""


class Mixing(Record):
    """The levels, and the seconds of noise before and after the speech."""

    snr_db: DecibelRange = (0, 20)
    reference: Point | None = None
    """In a simulated cabin, the place of the microphone at which SNRs and noise levels hold."""
    speech_level_db: Decibels | None = None
    """Of the clean speech, before its responses. With it nothing is rescaled, and no SNR drawn."""
    lead: SecondsRange = (0.3, 0.6)
    tail: Seconds = 0.3


class Noise(Record):
    """One noise: a recording, other speakers' chatter, or else random noise of a given shape."""

    field: Annotated[Literal["diffuse", "uncorrelated", "point", "recorded"], AnyCase]
    position: Point | None = None
    responses: Sound | None = None
    recording: Sound | None = None
    chatter: bool = False
    highpass_hz: Frequency = 1
    corners_hz: tuple[Frequency, ...] = Field(default=(), max_length=4)
    """From each, the spectrum falls by another 6 dB per octave."""
    level_db: DecibelRange = (0, 0)
    """Against the other noises, or with a speech level in dB of full scale."""
    drift_db: float = Field(default=0, ge=0, le=60)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.position is not None) + (self.responses is not None) != (self.field == "point"):
            raise ValueError("a 'point' noise takes a position or responses, and no other does")
        if self.field == "recorded" and not self.recording:
            raise ValueError("a 'recorded' noise needs its recording")
        if self.chatter and (self.recording or self.field != "point"):
            raise ValueError("chatter comes from a 'point', and takes no recording")
        if self.recording and self.recording.seconds < _SHORTEST_NOISE:
            raise ValueError(f"{self.recording.files[0]} must last {_SHORTEST_NOISE:g} s or more")
        return self


class Fault(Record):
    """What is wrong with one microphone. Each utterance draws one fault; an empty one is none."""

    microphone: int = Field(default=0, ge=0)
    gain_db: DecibelRange = (0, 0)
    noise: Noise | None = None
    """Its level is against the active speech."""

    @model_validator(mode="after")
    def _at_one_microphone(self) -> Self:
        if self.noise and self.noise.field != "uncorrelated":
            raise ValueError("a fault's noise is 'uncorrelated'")
        return self


class Environment(Record):
    """An environment with all defaults filled in. The first seat is the nominal one."""

    format: Literal[1] = 1
    description: str = ""
    cabin: Cabin | None = None
    array: Array
    seats: dict[Name, Seat] = Field(min_length=1)
    mixing: Mixing = Field(default_factory=Mixing)
    situations: dict[Name, Annotated[dict[Name, Noise], Field(min_length=1)]] = Field(min_length=1)
    faults: dict[Name, Fault] = Field(default_factory=dict)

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

    @property
    def reference_microphone(self) -> Floats | None:
        """Where a cardioid, aimed at the nominal mouth, has the stated SNRs and noise levels.

        It does not follow the array, so a better placement shows. Measured responses have none:
        there the levels are those at the array.
        """
        if self.cabin is None or any(seat.responses for seat in self.seats.values()):
            return None
        if self.mixing.reference:
            return np.array(self.mixing.reference)
        mouth, size = self.nominal_talker, np.array(self.cabin.size)
        offset = np.where(mouth + _REFERENCE_OFFSET > 0, 1, -1) * _REFERENCE_OFFSET
        return np.asarray((mouth + offset).clip(_WALL_GAP, size - _WALL_GAP).round(9))

    @property
    def noises(self) -> list[Noise]:
        """Those of all situations and faults."""
        ambient = [noise for noises in self.situations.values() for noise in noises.values()]
        return ambient + [fault.noise for fault in self.faults.values() if fault.noise]

    @property
    def measured_responses(self) -> list[Sound]:
        by_seat = (seat.responses.values() for seat in self.seats.values() if seat.responses)
        of_seats = [sound for situations in by_seat for sounds in situations for sound in sounds]
        return of_seats + [noise.responses for noise in self.noises if noise.responses]

    @property
    def sounds(self) -> list[Sound]:
        """Every use of a file, in a fixed order."""
        return self.measured_responses + [n.recording for n in self.noises if n.recording]

    @model_validator(mode="after")
    def _fits_the_array(self) -> Self:
        count = len(self.array.layout)
        recorded = [n.recording for n in self.noises if n.recording and n.field == "recorded"]
        for sound in self.measured_responses + recorded:
            if len(sound.channels) != count:
                raise ValueError(
                    f"{sound.files[0]} has {len(sound.channels)} channels, but the array has "
                    f"{count} microphones. Pick some with array.channels"
                )
        for sound in self.measured_responses:
            if sound.seconds > _LONGEST_RESPONSE:
                raise ValueError(f"{sound.files[0]} lasts {sound.seconds:.0f} s: it is no response")
        for name, fault in self.faults.items():
            if fault.microphone >= count:
                raise ValueError(f"faults.{name}: the microphones are 0 to {count - 1}")
        for name, seat in self.seats.items():
            if np.linalg.norm(self.array.positions[0] - seat.mouth) > _FARTHEST_TALKER:
                raise ValueError(f"seats.{name}.mouth is far from the array. Give it in metres")
            if seat.responses and seat.responses.keys() != self.situations.keys():
                raise ValueError(f"seats.{name}.responses must name: {', '.join(self.situations)}")
        return self

    @model_validator(mode="after")
    def _fits_the_cabin(self) -> Self:
        microphones, reference = self.array.positions, self.reference_microphone
        if self.mixing.reference and reference is None:
            raise ValueError("mixing.reference is for a cabin in which all seats are simulated")
        for key, centre, spread in self._simulated_sources():
            if self.cabin is None:
                raise ValueError(f"{key} has no responses, so it needs a [cabin] to simulate them")
            if not ((microphones > 0) & (microphones < self.cabin.size)).all():
                raise ValueError("array: a microphone is outside the cabin. Give it in metres")
            if not ((centre - spread > 0) & (centre + spread < self.cabin.size)).all():
                raise ValueError(f"{key} is outside the cabin. Give it in metres")
            if (abs(microphones - centre) < spread + _CLOSEST_SOURCE).all(axis=1).any():
                raise ValueError(f"{key} can touch a microphone. Move them apart")
            if reference is None:
                continue
            if not ((reference > 0) & (reference < self.cabin.size)).all():
                raise ValueError("mixing.reference is outside the cabin. Give it in metres")
            if (abs(reference - centre) < spread + _CLOSEST_SOURCE).all():
                raise ValueError(f"{key} can touch the reference microphone. Set mixing.reference")
        return self

    def _simulated_sources(self) -> Iterator[tuple[str, Floats, Floats]]:
        for name, seat in self.seats.items():
            if not seat.responses:
                yield f"seats.{name}.mouth", np.array(seat.mouth), np.array(seat.spread)
        for noises in self.situations.values():
            for name, noise in noises.items():
                if noise.position is not None:
                    yield f"noises.{name}.position", np.array(noise.position), np.zeros(3)
