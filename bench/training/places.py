"""Random rooms and cabins with a line array and two talkers in them."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from arraybench.arrays import Floats
from arraybench.audio import NARROWBAND_RATE
from arraybench.corpora.environment import Pattern
from arraybench.corpora.rooms import room_responses
from arraybench.frontends.localization.structure import SPACING
from arraybench.geometry import arrival_delays

Kind = Literal["paper", "cabin", "room"]

_WALL_CLEARANCE = 0.04


@dataclass(frozen=True, eq=False)
class Place:
    """Where a scene plays."""

    positions: Floats
    responses: tuple[Floats, Floats]
    delays: Floats
    """(2 talkers, channels), of the direct sound."""
    kind: Kind
    talkers: Floats
    """(2, 3)."""
    rate: int


@dataclass(frozen=True)
class Mixture:
    """Which places are drawn. The rest, after the paper's room and cabins, are other rooms."""

    papers: float
    cabins: float
    widest: float = np.pi / 2
    """The first talker's angle from broadside."""
    directivity_db: float = 7
    """At most. A talker who faces the array stirs up less reverberation."""
    spacing: float | None = None


ANYWHERE = Mixture(papers=0.1, cabins=0.28, directivity_db=2.5)
IN_CARS = Mixture(papers=0, cabins=0.75, widest=0.6)
FOR_PAPERS_PAIR = Mixture(papers=0.2, cabins=0.05, directivity_db=2, spacing=SPACING)


def random_place(
    microphones: int, mixture: Mixture, random: np.random.Generator, rate: int = NARROWBAND_RATE
) -> Place:
    """The room of Pak and Shin, a car's cabin, or another room."""
    chance = random.random() - mixture.papers
    kind: Kind = "paper" if chance < 0 else "cabin" if chance < mixture.cabins else "room"
    spacing, axis = mixture.spacing or _spacing(random), np.array([0.0, 1, 0])
    pattern: Pattern = "omni"
    if kind == "paper":
        size, rt60, spacing = np.array([3.5, 3.5, 2.5]), 0.2 * int(random.integers(6)), SPACING
        centre, directivity = size / 2, 0.0
        angles = np.radians(10 * random.integers(-9, 10, 2))
        sources = centre + 1.5 * np.column_stack([np.cos(angles), np.sin(angles), [0, 0]])
    else:
        if kind == "cabin":
            size, rt60 = random.uniform([2, 1.3, 1], [3.2, 1.8, 1.5]), random.uniform(0.05, 0.15)
            centre = size * random.uniform([0.1, 0.25, 0.6], [0.4, 0.75, 0.96])
            reach, pattern = (0.25, 1.0), "cardioid" if random.random() < 0.6 else "omni"
        else:
            size, rt60 = random.uniform([3, 3, 2.4], [10, 9, 4]), random.uniform(0.1, 0.9)
            centre = size * random.uniform([0.15, 0.15, 0.3], [0.85, 0.85, 0.6])
            reach, turn = (0.5, 3.0), random.uniform(0, 2 * np.pi)
            axis = np.array([np.cos(turn), np.sin(turn), 0])
        sources = np.array(
            [
                _talker(size, centre, axis, reach, widest, random)
                for widest in (mixture.widest, np.pi / 2)
            ]
        )
        directivity = random.uniform(0, mixture.directivity_db)
    spacing = min(spacing, 0.5 / (microphones - 1)) if microphones > 1 else spacing
    positions = centre + np.outer(np.arange(microphones) - (microphones - 1) / 2, spacing * axis)
    aims = np.tile([1.0, 0, -0.5], (microphones, 1))
    first, second = (
        room_responses(size, rt60, source, positions, aims, pattern, directivity, random, rate)
        for source in sources
    )
    delays = np.array([arrival_delays(positions, source) for source in sources])
    return Place(positions, (first, second), delays, kind, sources, rate)


def _spacing(random: np.random.Generator) -> float:
    """Mostly the 3 to 6 cm of small arrays, and else anything from 1.5 to 25 cm."""
    lowest, highest = (0.03, 0.06) if random.random() < 0.6 else (0.015, 0.25)
    return float(lowest * (highest / lowest) ** random.random())


def _talker(
    size: Floats,
    centre: Floats,
    axis: Floats,
    reach: tuple[float, float],
    widest: float,
    random: np.random.Generator,
) -> Floats:
    """A point inside the walls, at a uniformly random angle from the array's broadside."""
    broadside, up = np.array([axis[1], -axis[0], 0]), np.array([0, 0, 1])
    while True:
        angle, tilt = random.uniform(-widest, widest), random.uniform(-0.7, 0.3)
        across = np.cos(tilt) * broadside + np.sin(tilt) * up
        point = centre + random.uniform(*reach) * (np.sin(angle) * axis + np.cos(angle) * across)
        if ((point > _WALL_CLEARANCE) & (point < size - _WALL_CLEARANCE)).all():
            return np.asarray(point)
