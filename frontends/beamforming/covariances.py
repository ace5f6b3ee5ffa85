"""Spatial covariances, and solving with them."""

import numpy as np

from arraybench.arrays import Complexes, Floats
from arraybench.kernels import kernel

BLOCK = 4
"""Frames that share their on-line weights."""

_SILENT = 1e-18
_BAND_ELEMENTS = 2**22


def covariance(spectra: Complexes, mask: Floats, memory: float | None = None) -> Complexes:
    """The mean of x xᴴ, weighted by a (frames, bins) mask.

    With a `memory` per frame it is on-line: each block has the mean up to its first frame.
    """
    channels, frames, bins = spectra.shape
    blocks = 1 if memory is None else -(-frames // BLOCK)
    sums = np.empty((blocks, channels, channels, bins), np.complex64)
    _accumulate(
        np.ascontiguousarray(spectra.real, np.float32),
        np.ascontiguousarray(spectra.imag, np.float32),
        np.ascontiguousarray(mask, np.float32),
        1.0 if memory is None else memory,
        frames - 1 if memory is None else 0,
        sums,
    )
    return np.ascontiguousarray(sums.transpose(0, 3, 1, 2))


def bands(spectra: Complexes) -> list[slice]:
    """Runs of bins whose on-line covariances take about 32 MB. Those of all bins can take GB."""
    channels, frames, bins = spectra.shape
    width = max(_BAND_ELEMENTS * BLOCK // (channels**2 * frames), 1)
    return [slice(start, start + width) for start in range(0, bins, width)]


def mean_power(matrices: Complexes) -> Floats:
    """(..., 1): the mean of the diagonal, and never quite 0."""
    return np.asarray(
        np.einsum("...ii->...", matrices).real[..., None] / matrices.shape[-1] + _SILENT
    )


def loaded(matrices: Complexes, loading: float | Floats) -> Complexes:
    """With a share of their mean power added to the diagonal, which makes them invertible."""
    matrices = matrices.copy()
    np.einsum("...ii->...i", matrices)[...] += loading * mean_power(matrices)
    return matrices


def solve(matrices: Complexes, vectors: Complexes) -> Complexes:
    """A⁻¹ b for positive definite (..., n, n) and (..., n)."""
    size = matrices.shape[-1]
    solutions = np.array(np.broadcast_to(vectors, matrices.shape[:-1]), np.complex64, order="C")
    flat = np.ascontiguousarray(matrices, np.complex64).reshape(-1, size, size)
    _eliminate(flat, solutions.reshape(-1, size))
    return solutions


def times(matrices: Complexes, vectors: Complexes) -> Complexes:
    """A b."""
    return np.asarray(np.einsum("...ij,...j->...i", matrices, vectors))


def inner(first: Complexes, second: Complexes) -> Complexes:
    """aᴴ b, as (..., 1)."""
    return np.asarray(np.einsum("...i,...i->...", first.conj(), second)[..., None])


def per_frame(values: Complexes, frames: int) -> Complexes:
    """(blocks, bins, n) as (n, frames or 1, bins)."""
    by_block = np.ascontiguousarray(values.transpose(2, 0, 1))
    return by_block if len(values) == 1 else np.repeat(by_block, BLOCK, axis=1)[:, :frames]


def apply(weights: Complexes, spectra: Complexes) -> Complexes:
    """wᴴ x, as (frames, bins)."""
    return np.asarray((per_frame(weights.conj(), spectra.shape[1]) * spectra).sum(axis=0))


@kernel
def _accumulate(
    real: Floats, imaginary: Floats, mask: Floats, memory: float, first: int, means: Complexes
) -> None:
    channels, frames, bins = real.shape
    sums, weights = np.zeros((channels, channels, bins), np.float32), np.zeros(bins, np.float32)
    keep = np.float32(memory)
    for frame in range(frames):
        for b in range(bins):
            weights[b] = keep * weights[b] + mask[frame, b] + np.float32(1e-12)
        # The upper triangle holds the real parts, and the lower one the imaginary parts.
        for i in range(channels):
            for j in range(channels):
                x, y = (real[i, frame], imaginary[i, frame])
                u, v = (
                    (real[j, frame], imaginary[j, frame])
                    if i <= j
                    else (imaginary[j, frame], real[j, frame])
                )
                sign = np.float32(1 if i <= j else -1)
                for b in range(bins):
                    product = x[b] * u[b] + sign * y[b] * v[b]
                    sums[i, j, b] = (
                        keep * sums[i, j, b] + mask[frame, b] * product + np.float32(1e-32)
                    )
        if frame >= first and (frame - first) % BLOCK == 0:
            mean = means[(frame - first) // BLOCK]
            for i in range(channels):
                for j in range(channels):
                    upper, lower, sign = (
                        sums[min(i, j), max(i, j)],
                        sums[max(i, j), min(i, j)],
                        np.float32(np.sign(j - i)),
                    )
                    for b in range(bins):
                        mean[i, j, b] = complex(upper[b] / weights[b], sign * lower[b] / weights[b])


@kernel
def _eliminate(matrices: Complexes, vectors: Complexes) -> None:
    """Gaussian elimination in double precision. A positive definite matrix needs no pivoting."""
    size = vectors.shape[1]
    work = np.empty((size, size + 1), np.complex128)
    for index in range(len(vectors)):
        for i in range(size):
            for j in range(i, size):
                work[i, j] = matrices[index, i, j]
            work[i, size] = vectors[index, i]
        for i in range(size):
            for k in range(i + 1, size):
                factor = work[i, k].conjugate() * (1 / work[i, i].real)
                for j in range(k, size + 1):
                    work[k, j] -= factor * work[i, j]
        for i in range(size - 1, -1, -1):
            for j in range(i + 1, size):
                work[i, size] -= work[i, j] * work[j, size]
            work[i, size] *= 1 / work[i, i].real
            vectors[index, i] = work[i, size]
