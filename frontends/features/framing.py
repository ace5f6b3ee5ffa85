"""What the ETSI front-ends share: 25 ms frames every 10 ms, their spectra and the mel scale."""

from collections.abc import Iterator

import numpy as np

from arraybench.arrays import Floats, Integers
from arraybench.audio import NARROWBAND_RATE
from arraybench.kernels import kernel

FRAME = 200
HOP = 80
FFT_SIZE = 256
BINS = FFT_SIZE // 2 + 1

_BLOCK_FRAMES = 256


def blocks(frames: int) -> Iterator[tuple[slice, Floats]]:
    """Runs of frames that fit the processor's cache, each with a (frames, FFT_SIZE) buffer.

    The buffer is 0 from column FRAME on, and must stay so.
    """
    buffer = np.zeros((min(frames, _BLOCK_FRAMES), FFT_SIZE))
    for start in range(0, frames, _BLOCK_FRAMES):
        yield slice(start, min(start + _BLOCK_FRAMES, frames)), buffer[: frames - start]


def power_spectra(windowed: Floats) -> Floats:
    """|DFT|² of (frames, FFT_SIZE), as (frames, BINS)."""
    powers = np.empty((len(windowed), BINS))
    _square_pairs(np.fft.rfft(windowed).view(np.float64).ravel(), powers.ravel())
    return powers


def mel_bins(lowest: float, bin_width: float) -> Integers:
    """The nearest bins of 25 frequencies equally spaced in mel from `lowest` to 4 kHz."""
    frequencies = np.geomspace(700 + lowest, 700 + NARROWBAND_RATE / 2, 25) - 700
    return np.rint(frequencies / bin_width).astype(int)


@kernel
def remove_offset(samples: Floats, pole: float) -> None:
    """s[n] = x[n] - x[n-1] + pole s[n-1], in place."""
    last_in = last_out = 0.0
    for n in range(len(samples)):
        last_out = samples[n] - last_in + pole * last_out
        last_in, samples[n] = samples[n], last_out


@kernel
def _square_pairs(parts: Floats, powers: Floats) -> None:
    for index in range(len(powers)):
        real, imaginary = parts[2 * index], parts[2 * index + 1]
        powers[index] = real * real + imaginary * imaginary
