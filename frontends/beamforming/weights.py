"""Beamformer weights from covariances."""

import numpy as np

from arraybench.arrays import Complexes, Floats
from arraybench.frontends.beamforming.covariances import inner, mean_power, solve, times

_TINY = np.float32(1e-30)
_LOADINGS = 10.0 ** np.arange(-6, 3.01, 0.125, dtype=np.float32)


def mvdr(noise: Complexes, steering: Complexes) -> Complexes:
    """w = Φn⁻¹ d / (dᴴ Φn⁻¹ d): the least noise at unit gain towards d (Capon, 1969)."""
    whitened = solve(noise / mean_power(noise)[..., None], steering)
    return whitened / (inner(steering, whitened).real + _TINY)


def superdirective(coherence: Floats, steering: Complexes, least_wng_db: float) -> Complexes:
    """MVDR against a (bins, n, n) noise field, loaded just enough to keep a white-noise gain.

    This is the robust beamformer of Cox, Zeskind and Owen (1987).
    """
    modes = np.linalg.eigh(coherence)
    values = modes.eigenvalues.clip(0).astype(np.float32)
    vectors = modes.eigenvectors.astype(np.complex64)
    components = times(vectors.swapaxes(1, 2), steering)
    powers = abs(components) ** 2
    # The gain grows with the loading, so halving the range finds the least that will do.
    low = np.zeros((*powers.shape[:-1], 1), int)
    high = low + len(_LOADINGS) - 1
    for _ in range(len(_LOADINGS).bit_length()):
        middle = (low + high) // 2
        inverse = 1 / (values + _LOADINGS[middle])
        gain = inner(powers, inverse) ** 2 / inner(powers, inverse**2)
        enough = gain >= 10 ** (least_wng_db / 10)
        low, high = (
            np.where(enough, low, np.minimum(middle + 1, high)),
            np.where(enough, middle, high),
        )
    whitened = times(vectors, components / (values + _LOADINGS[high]))
    return whitened / inner(steering, whitened).real


def transfer_function(
    speech: Complexes, noise: Complexes, expected: Complexes, trust: float
) -> Complexes:
    """The talker's steering vector, by one power iteration of Φs Φn⁻¹ from the expected one.

    The expected vector counts as speech at `trust` times the noise's power, and so stands until
    real speech outweighs it. The result has the expected vector's length and mean phase.
    """
    power = mean_power(noise)
    heard = times(speech / power[..., None], mvdr(noise, expected))
    return aligned_with(heard + trust * expected, expected)


def principal(speech: Complexes, noise: Complexes) -> Complexes:
    """The generalised eigenvector of largest eigenvalue: the weights of highest SNR."""
    scale = mean_power(noise)[..., None].astype(float)
    whitening = np.linalg.inv(np.linalg.cholesky(noise / scale))
    adjoint = whitening.conj().swapaxes(-1, -2)
    vectors = np.linalg.eigh(whitening @ (speech / scale) @ adjoint)[1]
    return np.asarray((adjoint @ vectors[..., -1:])[..., 0], np.complex64)


def gev(speech: Complexes, noise: Complexes, expected: Complexes) -> Complexes:
    """The highest SNR, with the blind analytic normalisation of Warsitz and Haeb-Umbach (2007).

    That is g = √(wᴴ Φn Φn w / M) / (wᴴ Φn w), which takes the talker's vector to be of length √M.
    """
    weights = principal(speech, noise)
    heard = times(noise / mean_power(noise)[..., None], weights)
    gain = np.sqrt(inner(heard, heard).real / weights.shape[-1]) / inner(weights, heard).real
    return np.asarray(weights * gain * _phase(inner(heard, expected)))


def wiener(speech: Complexes, noise: Complexes, steering: Complexes, tradeoff: float) -> Complexes:
    """The multi-channel Wiener filter for one talker: MVDR, times Ps / (Ps + μ Pn)."""
    weights = mvdr(noise, steering)
    wanted, unwanted = (inner(weights, times(m, weights)).real.clip(0) for m in (speech, noise))
    return np.asarray(weights * (wanted / (wanted + tradeoff * unwanted + _TINY)))


def aligned_with(vectors: Complexes, expected: Complexes) -> Complexes:
    """Scaled to the length of the expected vectors, and turned into phase with them."""
    vectors = vectors / (abs(vectors).max(axis=-1, keepdims=True) + _TINY)
    lengths = inner(expected, expected).real / (inner(vectors, vectors).real + _TINY)
    return np.asarray(vectors * (np.sqrt(lengths) * _phase(inner(vectors, expected))))


def _phase(values: Complexes) -> Complexes:
    return np.asarray((values + _TINY) / abs(values + _TINY))
