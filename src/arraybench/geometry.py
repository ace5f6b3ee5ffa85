"""Where microphones are, and when sound reaches them. Positions are (..., 3) in metres."""

import numpy as np

from arraybench.arrays import Floats
from arraybench.errors import UserError

Point = tuple[float, float, float]

SPEED_OF_SOUND = 343.0
MAX_MICROPHONES = 32
MAX_APERTURE = 3.0
"""Metres. Wider arrays are nearly always coordinates typed in a smaller unit."""


def check_microphones(positions: Floats) -> None:
    """Refuse (microphones, 3) positions that cannot be those of a real array."""
    if not 1 <= len(positions) <= MAX_MICROPHONES:
        raise UserError(f"An array has 1 to {MAX_MICROPHONES} microphones, not {len(positions)}.")
    aperture = distances(positions).max()
    if aperture > MAX_APERTURE:
        raise UserError(
            f"The array is {aperture:.3g} m wide, and the limit is {MAX_APERTURE:g} m. "
            "Give its coordinates in metres, not in centimetres or millimetres."
        )


def distances(positions: Floats) -> Floats:
    """The distance of each microphone from each other, (microphones, microphones)."""
    return np.asarray(np.linalg.norm(positions[:, None] - positions, axis=-1))


def arrival_delays(positions: Floats, source: Floats) -> Floats:
    """Seconds by which each microphone hears point sources later than the average one does.

    Sources (..., 3) give delays (..., microphones).
    """
    paths = np.linalg.norm(positions - source[..., None, :], axis=-1)
    return np.asarray((paths - paths.mean(axis=-1, keepdims=True)) / SPEED_OF_SOUND)
