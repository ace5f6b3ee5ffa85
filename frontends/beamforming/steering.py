"""Aligning channels in time, as a linear phase. Spectra are (channels, frames, bins)."""

import numpy as np

from arraybench.arrays import Complexes, Floats
from arraybench.audio import NARROWBAND_RATE
from arraybench.stft import Stft


def steering_vectors(delays: Floats, frequencies: Floats) -> Complexes:
    """exp(-j2πfτ): what each channel's delay does to a spectrum. (...) becomes (..., bins)."""
    phases = (-2 * np.pi * delays[..., None]).astype(np.float32) * frequencies.astype(np.float32)
    vectors = np.empty(phases.shape, np.complex64)
    vectors.real, vectors.imag = np.cos(phases), np.sin(phases)
    return vectors


def align(spectra: Complexes, steering: Complexes) -> Complexes:
    """Undo the delays of (channels, 1 or frames, bins) steering vectors."""
    return spectra * steering.conj()


def aligned_spectra(
    stft: Stft, audio: Floats, delays: Floats, rate: int = NARROWBAND_RATE
) -> Complexes:
    """The spectra of (..., channels, samples), less (channels,) or (channels, frames) delays."""
    vectors = steering_vectors(delays.reshape(len(delays), -1), stft.frequencies(rate))
    return align(stft.analyse(audio), vectors)
