"""The localizer of Pak and Shin (2018), as their paper gives it."""

from pathlib import Path

import numpy as np

from arraybench.arrays import Floats
from arraybench.audio import NARROWBAND_RATE
from arraybench.frontends import Localization, Setup, localizer
from arraybench.frontends.localization.directions import ANGLES
from arraybench.frontends.localization.frames import FREQUENCIES, Window, unit_phasors
from arraybench.frontends.localization.spatial_spectrum import Pair, SpatialSpectrum
from arraybench.frontends.localization.structure import (
    artificial_structure,
    from_sinusoids,
    to_sinusoids,
)
from arraybench.frontends.networks.inference import SHIPPED, load_weights, perceptron
from arraybench.geometry import SPEED_OF_SOUND

_PEAK_WIDTH = np.radians(3)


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
        structured = to_sinusoids(unit_phasors(pair.cross) * structure)
        phases = np.angle(from_sinusoids(perceptron(network, structured)) * structure)
        histogram = _histogram(phases, pair)
        candidates = np.arcsin(np.clip(pair.lags * SPEED_OF_SOUND / pair.spacing, -1, 1))
        smoothing = np.exp(-0.5 * ((ANGLES[:, None] - candidates) / _PEAK_WIDTH) ** 2)
        spectrum.accumulate(pair, histogram @ smoothing.astype(np.float32), histogram.sum(axis=1))
    return spectrum.peak()


def _histogram(phases: Floats, pair: Pair) -> Floats:
    """(frames, degrees): each bin's angle by equation 4. Silent and impossible ones don't vote."""
    voting = slice(pair.bins)
    sines = -SPEED_OF_SOUND * phases[:, voting] / (2 * np.pi * FREQUENCIES[voting] * pair.spacing)
    frames, bins = np.nonzero((abs(sines) <= 1) & (pair.cross[:, voting] != 0))
    degrees = np.rint(np.degrees(np.arcsin(sines[frames, bins]))).astype(int) + 90
    counts = np.bincount(frames * len(ANGLES) + degrees, minlength=len(phases) * len(ANGLES))
    return counts.reshape(len(phases), -1).astype(np.float32)
