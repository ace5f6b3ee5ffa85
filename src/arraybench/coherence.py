"""The spatial coherence of noise, in theory and as measured: (bins, channels, channels)."""

import numpy as np

from arraybench.arrays import Complexes, Floats
from arraybench.geometry import SPEED_OF_SOUND, distances


def diffuse_coherence(positions: Floats, frequencies: Floats) -> Floats:
    """Γ(f) = sin(2πfd/c) / (2πfd/c) for microphones a distance d apart in a diffuse field."""
    return np.sinc(2 * frequencies[:, None, None] * distances(positions) / SPEED_OF_SOUND)


def measured_coherence(spectra: Complexes) -> Complexes:
    """Γij = Pij / √(Pii Pjj) of (channels, frames, bins) spectra; 0 where a channel is silent."""
    by_bin = spectra.transpose(2, 0, 1).astype(np.complex128)
    cross = by_bin @ by_bin.conj().swapaxes(1, 2)
    magnitude = np.sqrt(np.einsum("fii->fi", cross).real)
    scale = magnitude[:, :, None] * magnitude[:, None, :]
    return np.asarray(np.divide(cross, scale, out=np.zeros_like(cross), where=scale > 0))
