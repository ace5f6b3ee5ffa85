"""The phase difference with artificial structure (PDAS) of Pak and Shin, equations 5 and 6."""

import numpy as np

from arraybench.arrays import Complexes, Floats
from arraybench.frontends.localization.frames import FREQUENCIES
from arraybench.frontends.localization.pefac import pitch

SPACING = 0.04
"""Of the paper's pair, which is the only one that the network knows."""

_BINS = np.arange(1, len(FREQUENCIES) + 1)


def artificial_structure(audio: Floats, frames: int) -> Floats:
    """exp(jπi) for each bin's nearest harmonic i, as (frames, bins).

    It is ±1, so multiplying a phasor by it both adds the structure and takes it away. The pitch is
    rounded to whole bins. That leaves six patterns, where the exact pitch makes some two hundred,
    and a network that must see through so many learns only on which side the talker is.
    """
    period = np.rint(pitch(audio.mean(axis=0), frames) / FREQUENCIES[0])
    return np.asarray(1 - 2 * (np.floor(_BINS / period[:, None] + 0.5) % 2), np.float32)


def as_papers_pair(cross: Complexes, spacing: float) -> Complexes:
    """The unit phasors that the paper's pair would have, from another's (frames, bins) spectrum.

    A wider pair has the same phases at lower frequencies. A narrower one's are scaled up.
    """
    sources = np.rint(_BINS * min(SPACING / spacing, 1)).astype(int).clip(1)
    cross = cross[:, sources - 1]
    phases = np.angle(cross) * (_BINS * SPACING / (sources * spacing)).astype(np.float32)
    return np.asarray((np.cos(phases) + 1j * np.sin(phases)) * (cross != 0))


def to_sinusoids(phasors: Complexes) -> Floats:
    """The cosine and sine of each bin, side by side: the network's input and target."""
    return np.ascontiguousarray(phasors, np.complex64).view(np.float32)


def from_sinusoids(sinusoids: Floats) -> Complexes:
    return np.ascontiguousarray(sinusoids).view(np.complex64)
