"""The spatial coherence of noise, in theory and as measured: (bins, channels, channels)."""

import numpy as np

from arraybench.arrays import Complexes, Floats
from arraybench.geometry import SPEED_OF_SOUND, distances


def diffuse_coherence(positions: Floats, frequencies: Floats) -> Floats:
    """Γ(f) = sin(2πfd/c) / (2πfd/c) for microphones a distance d apart in a diffuse field."""
    return np.sinc(2 * frequencies[:, None, None] * distances(positions) / SPEED_OF_SOUND)


def measured_coherence(spectra: Complexes) -> Complexes:
    """That of (channels, frames, bins) spectra."""
    by_bin = spectra.transpose(2, 0, 1).astype(np.complex128)
    return coherence_of(by_bin @ by_bin.conj().swapaxes(1, 2))


def coherence_of(cross: Complexes) -> Complexes:
    """Γij = Pij / √(Pii Pjj) from cross-spectral densities; 0 where a channel is silent."""
    magnitude = np.sqrt(np.einsum("fii->fi", cross).real)
    scale = magnitude[:, :, None] * magnitude[:, None, :]
    return np.asarray(np.divide(cross, scale, out=np.zeros_like(cross), where=scale > 0))


def mean_over_pairs(coherence: Floats | Complexes) -> Floats:
    """(bins,): the real part, averaged over the pairs of different channels."""
    first, second = np.triu_indices(coherence.shape[1], 1)
    return np.asarray(coherence.real[:, first, second].mean(axis=1))
