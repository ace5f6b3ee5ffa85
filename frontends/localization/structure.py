"""The phase difference with artificial structure (PDAS) of Pak and Shin, equations 5 and 6."""

import numpy as np

from arraybench.arrays import Complexes, Floats
from arraybench.frontends.localization.frames import FREQUENCIES
from arraybench.frontends.localization.pefac import pitch


def artificial_structure(audio: Floats, frames: int) -> Floats:
    """exp(jπi) for each bin's nearest harmonic i, as (frames, bins).

    It is ±1, so multiplying a phasor by it both adds the structure and takes it away.
    """
    harmonics = np.rint(FREQUENCIES / pitch(audio.mean(axis=0), frames)[:, None])
    return np.asarray(1 - 2 * (harmonics % 2), np.float32)


def to_sinusoids(phasors: Complexes) -> Floats:
    """The cosine and sine of each bin, side by side: the network's input and target."""
    return np.ascontiguousarray(phasors, np.complex64).view(np.float32)


def from_sinusoids(sinusoids: Floats) -> Complexes:
    return np.ascontiguousarray(sinusoids).view(np.complex64)
