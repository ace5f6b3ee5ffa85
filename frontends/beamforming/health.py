"""Finding dead, noisy and windswept microphones, from the past alone."""

import numpy as np

from arraybench.arrays import Complexes, Floats
from arraybench.smoothing import smoothed, widened
from arraybench.stft import squared_magnitude

_DEAD_BELOW = 10 ** (-20 / 10)
_LOUD_ABOVE = 10 ** (6 / 10)
_QUICK, _SLOW, _STEADY = 0.7, 0.98, 0.99
_MISMATCH = 2
_TINY = np.float32(1e-20)


def reliability(spectra: Complexes) -> Floats:
    """(channels, frames, bins), from 1 down to 0.

    Microphones this close hear nearly the same level. One that is 20 dB under the typical one is
    dead, and one that is over 6 dB above it, in any band, hears noise of its own there.
    """
    powers = squared_magnitude(spectra).swapaxes(0, 1)
    levels = smoothed(powers.mean(axis=2, keepdims=True), _SLOW)
    count = len(spectra)
    alive = levels >= _DEAD_BELOW * np.sort(levels, axis=1)[:, count // 2, None]
    bands = smoothed(widened(powers, 3), _QUICK) + _TINY
    # The harmonic mean of the live channels is near the quiet ones, however loud another is.
    typical = alive.sum(axis=1, keepdims=True, dtype=np.float32) / (alive / bands).sum(
        axis=1, keepdims=True
    )
    return np.asarray(alive * np.minimum(_LOUD_ABOVE * typical / bands, 1) ** 2).swapaxes(0, 1)


def sensitivities(spectra: Complexes, every: int) -> Floats:
    """(frames / every, channels): each microphone's gain against the typical one, by its level.

    Medians over the bins leave out reflections and wind, which change the level in only a few.
    """
    levels = np.log(smoothed(squared_magnitude(spectra).swapaxes(0, 1), _STEADY)[::every] + _TINY)
    excess = np.median(levels - np.median(levels, axis=1, keepdims=True), axis=2)
    return np.asarray(np.exp(excess / 2).clip(1 / _MISMATCH, _MISMATCH))
