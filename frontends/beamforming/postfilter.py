"""The Wiener post-filter of McCowan and Bourlard (2003), from the coherence of the noise.

With Γ = 0 it is Zelinski's (1988). Spectra are (channels, frames, bins), already aligned.
"""

from dataclasses import dataclass
from itertools import combinations
from typing import Annotated, Literal

import numpy as np
from annotated_types import Interval

from arraybench.arrays import Complexes, Floats
from arraybench.coherence import diffuse_coherence, measured_coherence
from arraybench.smoothing import smoothed
from arraybench.stft import squared_magnitude

Coherence = Literal["theoretical", "estimated", "none"]
Gain = Annotated[float, Interval(ge=0, le=1)]
BelowOne = Annotated[float, Interval(ge=0, lt=1)]

_NOISE_SHARE = 0.2
"""The quietest frames of an utterance, which stand for its noise."""


@dataclass(frozen=True)
class Postfilter:
    """The defaults were the best on the dev split. A lower floor distorts more than it removes."""

    coherence: Coherence = "theoretical"
    floor: float = 0.8
    smoothing: float = 0.8
    """The memory of the recursive estimates of the spectral densities."""
    cap: float = 0.99
    """On the real part of the coherence, which tends to 1 at low frequencies."""

    def gains(
        self, aligned: Complexes, steering: Complexes, positions: Floats, frequencies: Floats
    ) -> Floats:
        """W = mean over pairs of Ps(ij) / mean over channels of Pii, as (frames, bins).

        Ps(ij) = (Re Pij - Re Γij (Pii + Pjj) / 2) / (1 - Re Γij).
        """
        if len(aligned) < 2:
            return np.ones(aligned.shape[1:], np.float32)
        powers = squared_magnitude(aligned)
        unaligned = _noise_coherence(self.coherence, aligned, steering, positions, frequencies)
        unaligned = unaligned.astype(np.complex64)
        pairs = list(combinations(range(len(aligned)), 2))
        speech: Floats = np.zeros(aligned.shape[1:], np.float32)
        for i, j in pairs:
            # Aligning the talker turns the phase of the noise too.
            turned = unaligned[:, i, j] * steering[i].conj() * steering[j]
            gamma = np.minimum(turned.real, self.cap)
            cross = (aligned[i] * aligned[j].conj()).real
            speech += (cross - gamma / 2 * (powers[i] + powers[j])) / (1 - gamma)
        speech = smoothed(speech / len(pairs), self.smoothing)
        total = smoothed(powers.mean(axis=0), self.smoothing)
        gains = np.divide(speech, total, out=np.ones_like(total), where=total > 1e-30)
        return np.asarray(gains.clip(self.floor, 1))


def _noise_coherence(
    kind: Coherence, aligned: Complexes, steering: Complexes, positions: Floats, frequencies: Floats
) -> Floats | Complexes:
    """(bins, channels, channels), of the noise as the microphones hear it."""
    if kind == "theoretical":
        return diffuse_coherence(positions, frequencies)
    if kind == "none":
        return np.zeros((len(frequencies), len(aligned), len(aligned)))
    order = np.argsort((abs(aligned) ** 2).sum(axis=(0, 2)))
    quietest = order[: max(round(_NOISE_SHARE * len(order)), 1)]
    return measured_coherence((aligned * steering)[:, quietest])
