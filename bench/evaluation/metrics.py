"""Signal measures of a front-end's output against the noise-free speech."""

import warnings
from collections.abc import Callable

import numpy as np
import scipy
lazy import pystoi

from arraybench.arrays import Floats
from arraybench.corpora.responses import peak_position

_LONGEST_DELAY = 1.0
_OVERSAMPLING, _PEAK_REACH = 8, 32
_LIMIT_DB = 60
"""Of the SI-SDR, which is infinite for a perfect output."""


def stoi(reference: Floats, output: Floats, rate: int) -> float:
    """Short-time objective intelligibility (Taal et al., 2011). NaN under 0.4 s of speech."""
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Not enough STFT frames")
        try:
            return float(pystoi.stoi(reference, output, rate))
        except RuntimeWarning, np.exceptions.AxisError:
            return np.nan


def si_sdr(reference: Floats, output: Floats, rate: int) -> float:
    """The scale-invariant signal-to-distortion ratio in dB (Le Roux et al., 2019)."""
    target = reference * (reference @ output) / (reference @ reference + 1e-30)
    ratio = (target @ target) / ((output - target) @ (output - target) + 1e-30)
    return float(np.clip(10 * np.log10(ratio + 1e-30), -_LIMIT_DB, _LIMIT_DB))


MEASURES: dict[str, Callable[[Floats, Floats, int], float]] = {"stoi": stoi, "si_sdr": si_sdr}


def measure(names: tuple[str, ...], reference: Floats, output: Floats, rate: int) -> list[float]:
    """With the output's offset, delay and gain taken out."""
    reference, output = (x - x.mean() for x in (reference.astype(float), output.astype(float)))
    aligned = _aligned(reference, output / (output.std() + 1e-30), rate)
    return [MEASURES[name](reference / (reference.std() + 1e-30), aligned, rate) for name in names]


def _aligned(reference: Floats, output: Floats, rate: int) -> Floats:
    """Moved to where it correlates most with the reference, to a fraction of a sample."""
    reach = min(round(_LONGEST_DELAY * rate), len(output))
    size = int(scipy.fft.next_fast_len(len(output) + reach + _PEAK_REACH, real=True) or 0)
    spectrum, lags = scipy.fft.rfft(output, size), np.arange(-reach, reach + 1)
    correlation = scipy.fft.irfft(spectrum * scipy.fft.rfft(reference, size).conj(), size)
    lag = lags[abs(correlation[lags]).argmax()]
    near, steps = (
        np.arange(-_PEAK_REACH, _PEAK_REACH + 1),
        np.arange(-_OVERSAMPLING, _OVERSAMPLING + 1),
    )
    distances = steps[:, None] / _OVERSAMPLING - near
    kernel = np.sinc(distances) * np.cos(np.pi * distances / (2 * _PEAK_REACH + 2)) ** 2
    fraction = peak_position(abs(kernel @ correlation[lag + near])) / _OVERSAMPLING - 1
    advance = np.exp(2j * np.pi * np.fft.rfftfreq(size) * (lag + fraction))
    return np.asarray(scipy.fft.irfft(spectrum * advance, size)[: len(output)])
