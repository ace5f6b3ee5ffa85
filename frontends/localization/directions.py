"""The directions that an array can tell apart, and the azimuth that delays stand for.

All of it is built from the array's own axes, so turning the scene changes no delay.
"""

from itertools import combinations

import numpy as np

from arraybench.arrays import Floats
from arraybench.frontends.contract import Setup
from arraybench.geometry import SPEED_OF_SOUND, arrival_delays, distances

ANGLES = np.radians(np.arange(-90, 91))
"""From broadside, for a line."""
AZIMUTHS = np.radians(np.arange(0, 360, 2))
ELEVATIONS = {2: np.radians(np.arange(0, 71, 10)), 3: np.radians([-65, -45, -25, 0, 25, 45, 65])}
"""From the plane of an array that spans so many dimensions. A flat one hears both sides alike."""
COINCIDENT = 0.005
"""Microphones closer than this hold no direction between them."""

_FLAT = 0.05
"""An extent below this share of the largest one is an error of measurement, not a dimension."""
_UPRIGHT = np.sin(np.radians(15))
"""A plane counts as parallel to an axis if its normal has less than this along it."""
_FEWEST_PAIRS = 3
_FAR = 100.0


def principal_axes(positions: Floats) -> tuple[Floats, int]:
    """Three unit rows, longest extent first, and how many of them the array spans.

    The first points towards the last microphone.
    """
    _, extents, axes = np.linalg.svd(positions - positions.mean(axis=0))
    if (positions[-1] - positions[0]) @ axes[0] < 0:
        axes[0] *= -1
    return axes, int((extents > max(_FLAT * extents[0], COINCIDENT / 10)).sum())


def candidate_directions(setup: Setup) -> Floats:
    """(candidates, 3) unit vectors.

    A line's candidates are its angles from broadside, which cover a mouth above or below it too.
    """
    centre = setup.positions.mean(axis=0)
    axes, dimensions = principal_axes(setup.positions)
    if dimensions <= 1:
        directions = np.outer(np.sin(ANGLES), axes[0]) + np.outer(np.cos(ANGLES), axes[1])
    else:
        up, ahead = axes[2], setup.talker - centre
        ahead = ahead - (ahead @ up) * up
        ahead = ahead / np.linalg.norm(ahead) if np.linalg.norm(ahead) > COINCIDENT else axes[0]
        ring = np.outer(np.cos(AZIMUTHS), ahead) + np.outer(np.sin(AZIMUTHS), np.cross(up, ahead))
        directions = np.vstack([np.cos(e) * ring + np.sin(e) * up for e in ELEVATIONS[dimensions]])
    return np.asarray(directions)


def delays_from(directions: Floats, setup: Setup) -> Floats:
    """(..., microphones), for sources in (..., 3) directions, as far away as the nominal talker."""
    centre = setup.positions.mean(axis=0)
    radius = np.maximum(np.linalg.norm(setup.talker - centre), distances(setup.positions).max())
    return arrival_delays(setup.positions, centre + radius * directions)


def closest_pairs(positions: Floats, frugal: bool = False) -> list[tuple[int, int, float]]:
    """The closest pairs, which alias least, with their spacings. About one per microphone.

    On a line, `frugal` leaves out the next-but-one pairs. That nearly halves the work.
    """
    spacings = distances(positions)
    pairs = [(i, j, float(spacings[i, j])) for i, j in combinations(range(len(positions)), 2)]
    pairs = [pair for pair in pairs if pair[2] > COINCIDENT]
    enough = max(len(positions) - frugal, _FEWEST_PAIRS)
    widest = max(sorted(spacing for *_, spacing in pairs)[:enough], default=0)
    return [pair for pair in pairs if pair[2] < 1.02 * widest]


def azimuths(delays: Floats, positions: Floats) -> Floats:
    """The direction in degrees of the plane wave that best explains (..., microphones) delays.

    On a line, 0 is broadside and positive turns towards the last microphone. On any other array,
    0 is the x axis and 90 the y axis. A flat array takes the talker to be on its `assumed_side`.
    """
    axes, dimensions = principal_axes(positions)
    coordinates = (positions - positions.mean(axis=0)) @ axes[:dimensions].T
    components = -SPEED_OF_SOUND * delays @ np.linalg.pinv(coordinates).T
    if dimensions == 1:
        return np.asarray(np.degrees(np.arcsin(components[..., 0].clip(-1, 1))))
    direction = components @ axes[:dimensions]
    if dimensions == 2:
        unseen = np.sqrt((1 - (components**2).sum(axis=-1, keepdims=True)).clip(0))
        direction = direction + unseen * np.sign(axes[2, _facing(axes[2])]) * axes[2]
    return np.asarray(np.degrees(np.arctan2(direction[..., 1], direction[..., 0])))


def assumed_side(positions: Floats) -> str | None:
    """Of a flat array, which hears a talker and its mirror image alike: "+z", "+x" or "+y".

    There is none where both have the same azimuth, as with a level array.
    """
    axes, dimensions = principal_axes(positions)
    if dimensions != 2 or np.hypot(*axes[2, :2]) < _FLAT:
        return None
    return "+" + "xyz"[_facing(axes[2])]


def far_setup(positions: Floats, sample_rate: int) -> Setup:
    """The setup of an array of which nothing else is known: the talker is far away at azimuth 0."""
    axes, dimensions = principal_axes(positions)
    ahead = np.array([1.0, 0, 0])
    if dimensions == 1:
        across = np.cross(axes[0], [0, 0, 1])
        ahead = across / np.linalg.norm(across) if np.linalg.norm(across) > _FLAT else ahead
    orientations = np.tile(ahead, (len(positions), 1))
    return Setup(sample_rate, positions, orientations, positions.mean(axis=0) + _FAR * ahead)


def _facing(normal: Floats) -> int:
    """The axis along which a flat array faces its talker: up, or if it is upright, ahead."""
    return next(axis for axis in (2, 0, 1) if abs(normal[axis]) > _UPRIGHT)
