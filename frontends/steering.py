"""Aligning channels in time, as a linear phase. Spectra are (channels, frames, bins)."""

import numpy as np

from arraybench.arrays import Complexes, Floats


def steering_vectors(delays: Floats, frequencies: Floats) -> Complexes:
    """exp(-j2πfτ): what each channel's delay does to a spectrum. (...) becomes (..., bins)."""
    phases = (-2 * np.pi * delays[..., None]).astype(np.float32) * frequencies.astype(np.float32)
    vectors = np.empty(phases.shape, np.complex64)
    vectors.real, vectors.imag = np.cos(phases), np.sin(phases)
    return vectors


def align(spectra: Complexes, steering: Complexes) -> Complexes:
    """Undo the delays of (channels, 1 or frames, bins) steering vectors."""
    return spectra * steering.conj()
