"""The mel cepstrum of ES 202 050 and ES 201 108, which differ in a few settings."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from arraybench.arrays import Floats
from arraybench.audio import NARROWBAND_RATE
from arraybench.frontends.features.framing import (
    BINS,
    FFT_SIZE,
    FRAME,
    HOP,
    blocks,
    mel_bins,
    power_spectra,
)
from arraybench.kernels import kernel

C0, LOG_ENERGY = 12, 13
"""Columns of the static features. Before them stand c1 to c12."""
STATIC_COLUMNS = 14
BANDS = 23

_LOWEST_FREQUENCY = 64
_LOG_ENERGY_FLOOR = -50


def _mel_filters() -> Floats:
    """(BINS, BANDS) triangles, which reach 0 one bin beyond their neighbours' centres."""
    centres = mel_bins(_LOWEST_FREQUENCY, NARROWBAND_RATE / FFT_SIZE)
    corners = zip(centres[:-2] - 1, centres[1:-1], centres[2:] + 1, strict=True)
    return np.column_stack([np.interp(np.arange(BINS), bins, [0, 1, 0]) for bins in corners])


MEL_FILTERS = _mel_filters()
_COSINES = np.cos(np.pi * np.outer(np.arange(BANDS) + 0.5, [*range(1, 13), 0]) / BANDS)


@dataclass(frozen=True, eq=False)
class Cepstrum:
    """The settings of one standard."""

    pre_emphasis: float
    window: Floats
    magnitudes: bool
    """Whether the bands sum the magnitude spectrum, and not the power spectrum."""
    log_band_floor: float
    weigh_frames: Callable[[Floats], None] | None = None
    """Changes the first FRAME columns of a buffer of frames in place."""

    def of(self, signal: Floats, frames: int) -> Floats:
        """The (frames, STATIC_COLUMNS) features of the signal's first frames."""
        static = np.empty((frames, STATIC_COLUMNS))
        for run, buffer in blocks(frames):
            _cut(signal[run.start * HOP :], buffer)
            if self.weigh_frames:
                self.weigh_frames(buffer)
            energies = np.einsum("tn,tn->t", buffer, buffer)
            _emphasise(buffer, signal, run.start, self.pre_emphasis, self.window)
            powers = power_spectra(buffer)
            bands = (np.sqrt(powers) if self.magnitudes else powers) @ MEL_FILTERS
            static[run, :LOG_ENERGY] = _floored_log(bands, self.log_band_floor) @ _COSINES
            static[run, LOG_ENERGY] = _floored_log(energies, _LOG_ENERGY_FLOOR)
        return static


def _floored_log(values: Floats, floor: float) -> Floats:
    return np.asarray(np.log(np.maximum(values, np.exp(floor))))


@kernel
def _cut(signal: Floats, frames: Floats) -> None:
    for index in range(len(frames)):
        samples = signal[index * HOP :]
        for n in range(FRAME):
            frames[index, n] = samples[n]


@kernel
def _emphasise(frames: Floats, signal: Floats, first: int, factor: float, window: Floats) -> None:
    """Pre-emphasis and window, in place. The sample before a frame is the unweighted signal's."""
    delayed = np.empty(FRAME + 1)
    for index in range(len(frames)):
        delayed[0] = signal[(first + index) * HOP - 1] if first + index else 0.0
        for n in range(FRAME):
            delayed[n + 1] = frames[index, n]
        for n in range(FRAME):
            frames[index, n] = (delayed[n + 1] - factor * delayed[n]) * window[n]
