"""Aligning channels in time, as a linear phase. Spectra are (channels, frames, bins)."""

import numpy as np

from arraybench.arrays import Complexes, Floats


def steering_vectors(delays: Floats, frequencies: Floats) -> Complexes:
    """exp(-j2πfτ): what each channel's delay does to a spectrum. (...) becomes (..., bins)."""
    phases = (-2 * np.pi * delays[..., None] * frequencies).astype(np.float32)
    return np.asarray(np.cos(phases) + 1j * np.sin(phases))


def align(spectra: Complexes, steering: Complexes) -> Complexes:
    """Undo the delays of (channels, 1 or frames, bins) steering vectors."""
    return spectra * steering.conj()
