"""What the network of `pdas-weighted` sees of a microphone pair, bin by bin.

A bin's vote is a real-weighted sum of phasors from its context, and the network sets the weights
from cues that don't depend on which microphone comes first. It can thus stress an onset, or
subtract the reverberation before it, but never invent a side. One small network serves every bin.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arraybench.arrays import Complexes, Floats, Integers
from arraybench.frontends.localization.frames import FREQUENCIES
from arraybench.geometry import SPEED_OF_SOUND
from arraybench.smoothing import smoothed, widened
from arraybench.stft import squared_magnitude

CUES = 30
PHASORS = 6
CONTEXT_SECONDS = 0.2
"""About how far back the phasors reach. Only levels, which hold no direction, reach further."""

_SHORT, _MEDIUM, _LONG = 0.6, 0.9, 0.99
_MEDIUM_DELAY = 2
_REACH = 2
_TINY = np.float32(1e-16)
_LARGEST_LOG_RATIO = 8
_INDEPENDENT_WEIGHT = 20


class History:
    """(frames, bins) values with their running means."""

    def __init__(self, values: NDArray[Any]) -> None:
        self._values = values
        self.short, self._medium = smoothed(values, _SHORT), smoothed(values, _MEDIUM)

    def at(self, frames: Integers, step: int = 1) -> NDArray[Any]:
        """Now, a frame ago, the last 20 ms, the same over five bins, and the 80 ms before."""
        short, medium = self.short[frames], self._earlier(frames)
        now, previous = self._values[frames], self._values[(frames - 1).clip(0)]
        scales = now, previous, short, widened(short, _REACH), medium
        return np.array([scale[:, ::step] for scale in scales])

    def _earlier(self, frames: Integers) -> NDArray[Any]:
        return np.asarray(self._medium[(frames - _MEDIUM_DELAY).clip(0)])


class Levels(NamedTuple):
    """One channel's (scales, frames, bins) magnitudes, and its (6, frames, bins) log ratios."""

    inverse_magnitudes: Floats
    ratios: Floats


class Powers(History):
    """Those of one channel."""

    def __init__(self, spectrum: Complexes) -> None:
        super().__init__(squared_magnitude(spectrum) + _TINY)
        self._floor = smoothed(np.log(self.short), _LONG)

    def levels(self, frames: Integers, step: int = 1) -> Levels:
        powers, floor = self.at(frames, step), self._floor[frames]
        now, previous, short, wide, medium = np.log(powers)
        around = (
            widened(logs, _REACH)[:, ::step] for logs in (np.log(self._earlier(frames)), floor)
        )
        ratios = np.array(
            [
                *(now - short, now - previous, short - medium, now - floor[:, ::step]),
                *(wide - past for past in around),
            ]
        )
        return Levels(1 / np.sqrt(powers), ratios.clip(-_LARGEST_LOG_RATIO, _LARGEST_LOG_RATIO))


def pair_context(
    cross: Complexes, first: Levels, second: Levels, spacing: float, step: int = 1
) -> tuple[Floats, Complexes]:
    """(CUES, frames, bins) and (PHASORS, frames, bins), from a cross-spectrum's `History.at`.

    All hold every `step`th bin.
    """
    frequencies = FREQUENCIES[::step]
    phasors = np.empty((PHASORS, *cross.shape[1:]), np.complex64)
    coherences = phasors[:-1]
    np.multiply(cross, first.inverse_magnitudes * second.inverse_magnitudes, coherences)
    # A phase of 0 is where diffuse sound pulls. Subtracting it undoes the bias towards broadside.
    phasors[-1] = abs(coherences[0])

    cues = np.empty((CUES, *cross.shape[1:]), np.float32)
    cues[0:5] = coherences.real
    cues[5:10] = abs(coherences.imag)
    cues[10:14] = coherences.imag[[0, 1, 3, 4]] * np.tanh(4 * coherences.imag[2])
    cues[14:17] = 4 * abs(coherences[2:]) - 3
    cues[17:23] = (first.ratios + second.ratios) / 4
    cues[23] = abs(first.ratios[3] - second.ratios[3]) / 2
    cues[24:27] = 2 * cues[[14, 19, 22]].mean(axis=2, keepdims=True)
    largest_phases = 2 * np.pi * frequencies * spacing / SPEED_OF_SOUND
    cues[27] = frequencies / 2000 - 1
    cues[28] = np.minimum(largest_phases, np.pi) - 1.5
    cues[29] = np.log(np.clip(largest_phases, 0.02, np.pi)) / 2
    return cues, phasors


def tempered[Scores: Any](scores: Scores, weights: Scores) -> Scores:
    """Summed votes as log probabilities. Neighbours err alike, so n votes are worth only √n."""
    return scores / (1 + weights / _INDEPENDENT_WEIGHT) ** 0.5  # type: ignore[no-any-return]
