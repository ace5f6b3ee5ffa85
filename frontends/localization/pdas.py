"""The localizer of Pak and Shin (2018), with two changes to their paper.

The pitch is rounded to whole bins, and each frame's votes are weighed by the network's certainty.
"""

from pathlib import Path

import numpy as np

from arraybench.arrays import Complexes, Floats
from arraybench.audio import NARROWBAND_RATE
from arraybench.frontends import Localization, Setup, localizer
from arraybench.frontends.localization.directions import ANGLES
from arraybench.frontends.localization.frames import FREQUENCIES, Window, unit_phasors
from arraybench.frontends.localization.spatial_spectrum import SpatialSpectrum
from arraybench.frontends.localization.structure import (
    SPACING,
    artificial_structure,
    as_papers_pair,
    from_sinusoids,
    to_sinusoids,
)
from arraybench.frontends.networks.inference import SHIPPED, load_weights, perceptron
from arraybench.geometry import SPEED_OF_SOUND

_PEAK_WIDTH = 0.1
"""In the sine of the angle, in which the votes scatter alike at every angle."""
_VOTING = (FREQUENCIES >= 200) & (FREQUENCIES <= 3600)
_TELLING = (FREQUENCIES >= 2300) & (FREQUENCIES <= 3600)
_LENGTH_POWER, _AGREEMENT_POWER = 10, 3


@localizer("pdas", sample_rate=NARROWBAND_RATE)
def pdas(
    audio: Floats, setup: Setup, *, window: Window = 1.0, weights: Path | None = None
) -> Localization:
    """The paper's method: a network cleans each frame's phase difference, and every bin votes."""
    network = load_weights(weights or SHIPPED / "pdas.npz")
    spectrum = SpatialSpectrum(audio, setup, window)
    frames = spectrum.channel_spectra.shape[1]
    structure = np.float32(1) if "plain" in network else artificial_structure(audio, frames)
    for pair in spectrum.pairs():
        noisy = as_papers_pair(pair.cross, pair.spacing)
        cleaned = from_sinusoids(perceptron(network, to_sinusoids(noisy * structure))) * structure
        histogram = _histogram(cleaned * (noisy != 0)) * _certainty(cleaned, noisy)
        distances = np.sin(ANGLES[:, None]) - pair.lags * SPEED_OF_SOUND / pair.spacing
        smoothing = np.exp(-0.5 * (distances / _PEAK_WIDTH) ** 2).astype(np.float32)
        spectrum.accumulate(pair, histogram @ smoothing, np.full(frames, _VOTING.sum()))
    return spectrum.peak()


def _histogram(phasors: Complexes) -> Floats:
    """(frames, degrees): each bin's angle by equation 4. Impossible ones don't vote."""
    sines = -SPEED_OF_SOUND * np.angle(phasors) / (2 * np.pi * FREQUENCIES * SPACING)
    frames, bins = np.nonzero((abs(sines) <= 1) & (phasors != 0) & _VOTING)
    degrees = np.rint(np.degrees(np.arcsin(sines[frames, bins]))).astype(int) + 90
    counts = np.bincount(frames * len(ANGLES) + degrees, minlength=len(phasors) * len(ANGLES))
    return counts.reshape(len(phasors), -1).astype(np.float32)


def _certainty(cleaned: Complexes, noisy: Complexes) -> Floats:
    """(frames, 1). The network errs towards the middle of a side, about 45 degrees, in two ways.

    Where it is unsure, it averages phasors, and they come out short. Where it is sure but wrong,
    they are long, but far from the phases that were heard.
    """
    lengths = abs(cleaned[:, _TELLING]).clip(max=1).mean(axis=1, keepdims=True)
    cosines = (noisy * unit_phasors(cleaned).conj()).real[:, _VOTING]
    agreement = cosines.mean(axis=1, keepdims=True).clip(0)
    return np.asarray(lengths**_LENGTH_POWER * agreement**_AGREEMENT_POWER)
