"""The short-time Fourier transform. Spectra are (..., frames, bins)."""

from dataclasses import dataclass

import numpy as np
import scipy
from numpy.lib.stride_tricks import sliding_window_view

from arraybench.arrays import Complexes, Floats


@dataclass(frozen=True)
class Stft:
    """Hann blocks that overlap by half, and so add up to the signal with no second window.

    Block t is centred on sample t * hop, and sits in the middle of `fft_size` zeros. A filter's
    response may thus spread to both sides without wrapping around.
    """

    block: int
    fft_size: int
    tapered: bool = False
    """Share the window between analysis and synthesis, which suits gains that change abruptly."""

    @property
    def hop(self) -> int:
        return self.block // 2

    @property
    def _window(self) -> Floats:
        return np.hanning(self.block + 1)[:-1] ** (0.5 if self.tapered else 1)

    def frequencies(self, sample_rate: int) -> Floats:
        """The frequency of each bin in Hz."""
        return np.fft.rfftfreq(self.fft_size, 1 / sample_rate)

    def at(self, sample_rate: int) -> Stft:
        """With the durations that these sizes have at 8 kHz."""
        factor = sample_rate / 8000
        quick_size = scipy.fft.next_fast_len(round(self.fft_size * factor / 2), real=True)
        return Stft(2 * round(self.hop * factor), 2 * int(quick_size or 0), self.tapered)

    def frames(self, samples: int) -> int:
        return -(-samples // self.hop) + 1

    def analyse(self, audio: Floats) -> Complexes:
        """The spectra of (..., samples)."""
        *channels, samples = audio.shape
        frames = self.frames(samples)
        padded = np.zeros((*channels, (frames + 1) * self.hop), audio.dtype)
        padded[..., self.hop : self.hop + samples] = audio
        blocks = sliding_window_view(padded, self.block, axis=-1)[..., :: self.hop, :]
        window = self._window.astype(audio.dtype)
        buffers = np.zeros((*channels, frames, self.fft_size), audio.dtype)
        margin = (self.fft_size - self.block) // 2
        np.multiply(blocks, window, out=buffers[..., margin : margin + self.block])
        return np.asarray(scipy.fft.rfft(buffers))

    def synthesise(self, spectra: Complexes, samples: int) -> Floats:
        """The signal (..., samples) by overlap-add."""
        buffers = scipy.fft.irfft(spectra, self.fft_size)
        if self.tapered:
            buffers *= np.pad(self._window, (self.fft_size - self.block) // 2).astype(buffers.dtype)
        *channels, frames, _ = buffers.shape
        hops_per_buffer = -(-self.fft_size // self.hop)
        signal = np.zeros((*channels, frames + hops_per_buffer, self.hop), buffers.dtype)
        for index in range(hops_per_buffer):
            piece = buffers[..., index * self.hop : (index + 1) * self.hop]
            signal[..., index : index + frames, : piece.shape[-1]] += piece
        start = (self.fft_size - self.block) // 2 + self.hop
        return signal.reshape(*channels, -1)[..., start : start + samples]


def squared_magnitude(values: Complexes) -> Floats:
    """|x|², without the square root that `abs` would take."""
    return np.asarray(values.real**2 + values.imag**2)
