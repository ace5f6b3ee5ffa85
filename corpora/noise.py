"""Multi-channel noise, (channels, samples): diffuse, uncorrelated, or from a point."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np
import scipy

from arraybench.arrays import Complexes, Floats
from arraybench.audio import SAMPLE_RATE
from arraybench.coherence import diffuse_coherence
from arraybench.corpora.environment import Environment, Noise
from arraybench.corpora.levels import power
from arraybench.corpora.responses import responses_in
from arraybench.seeding import generator

_BANDS = 256
"""The diffuse coherence is exact in the middle of each of this many bands."""
_DRIFT_STEP = SAMPLE_RATE // 2
"""The level takes a new random value after this many samples."""


def situation_noise(
    environment: Environment, noises: Mapping[str, Noise], samples: int, seed: int, utterance: str
) -> Floats:
    """The sum of a situation's noises, each at its drawn level."""
    total = np.zeros((len(environment.array.layout), samples), np.float32)
    for name, noise in noises.items():
        random = generator(seed, utterance, "noise", name)
        level = 10 ** (random.uniform(*noise.level_db) / 10)
        signal = _stationary(environment, noise, samples, random)
        if noise.drift_db:
            signal = signal * drift(noise.drift_db, samples, random)
        total += signal * np.float32(np.sqrt(level / power(signal)))
    return total


def noise_length(samples: int) -> int:
    """The next length that transforms quickly and splits evenly into bands."""
    return 2 * _BANDS * int(scipy.fft.next_fast_len(-(-samples // (2 * _BANDS)), real=True) or 1)


def make_diffuse(spectra: Complexes, positions: Floats) -> Complexes:
    """Mix independent (channels, bins) spectra so that their coherence is a diffuse field's.

    The bins are those of a `noise_length`, without the one at 4 kHz.
    """
    channels, _ = spectra.shape
    parts = spectra.astype(np.complex64, copy=False).view(np.float32).reshape(channels, _BANDS, -1)
    mixed = np.empty_like(parts)
    np.matmul(_coherence_roots(positions.tobytes()), parts.swapaxes(0, 1), out=mixed.swapaxes(0, 1))
    return mixed.reshape(channels, -1).view(np.complex64)


def magnitude_response(noise: Noise, frequencies: Floats) -> Floats:
    """A second-order Butterworth high-pass, and a first-order low-pass at each corner."""
    rise = (frequencies / noise.highpass_hz) ** 4
    response = rise / (1 + rise)
    for corner in noise.corners_hz:
        response /= 1 + (frequencies / corner) ** 2
    return np.asarray(np.sqrt(response))


def _stationary(
    environment: Environment, noise: Noise, samples: int, random: np.random.Generator
) -> Floats:
    positions = environment.array.positions
    responses = None if noise.position is None else responses_in(environment, noise.position)
    length = noise_length(samples if responses is None else max(samples, responses.shape[1]))
    # Uniform draws are the cheapest, and each sample sums thousands of them, so it is Gaussian.
    draws = random.random((len(positions) if responses is None else 1, length), np.float32) - 0.5
    frequencies = np.arange(length // 2, dtype=np.float32) * (SAMPLE_RATE / length)
    spectra: Complexes = draws.view(np.complex64) * magnitude_response(noise, frequencies)
    if responses is not None:
        spectra = spectra * scipy.fft.rfft(responses, length)[:, :-1]
    elif noise.field == "diffuse":
        spectra = make_diffuse(spectra, positions)
    return np.asarray(scipy.fft.irfft(spectra, length)[:, :samples])


def drift(decibels: float, samples: int, random: np.random.Generator) -> Floats:
    """(samples,) gains that wander within ±`decibels`."""
    levels = random.uniform(-decibels, decibels, samples // _DRIFT_STEP + 2)
    gains = (10 ** (levels / 20)).astype(np.float32)
    ramp = np.arange(_DRIFT_STEP, dtype=np.float32) / _DRIFT_STEP
    return np.asarray((gains[:-1, None] + np.diff(gains)[:, None] * ramp).ravel()[:samples])


@lru_cache(maxsize=16)
def _coherence_roots(positions: bytes) -> Floats:
    """Symmetric square roots. Unlike other factors they are unique and smooth over frequency."""
    frequencies = (np.arange(_BANDS) + 0.5) * SAMPLE_RATE / 2 / _BANDS
    coherence = diffuse_coherence(np.frombuffer(positions).reshape(-1, 3), frequencies)
    values, vectors = np.linalg.eigh(coherence)
    roots = vectors * np.sqrt(np.maximum(values, 0))[:, None, :] @ vectors.swapaxes(1, 2)
    return np.asarray(roots, np.float32)
