"""The Wiener post-filter of McCowan and Bourlard (2003), from the coherence of the noise.

With Γ = 0 it is Zelinski's (1988). Spectra are (channels, frames, bins), already aligned.
"""

from itertools import combinations
from typing import Literal

import numpy as np

from arraybench.arrays import Complexes, Floats
from arraybench.coherence import diffuse_coherence, measured_coherence
from arraybench.frontends.smoothing import smoothed

Coherence = Literal["theoretical", "estimated", "none"]

_NOISE_SHARE = 0.2
"""The quietest frames of an utterance, which stand for its noise."""


def postfilter_gains(
    aligned: Complexes,
    steering: Complexes,
    positions: Floats,
    frequencies: Floats,
    *,
    coherence: Coherence,
    cap: float,
    smoothing: float,
    floor: float,
) -> Floats:
    """W = mean over pairs of Ps(ij) / mean over channels of Pii, as (frames, bins).

    Ps(ij) = (Re Pij - Re Γij (Pii + Pjj) / 2) / (1 - Re Γij), with Re Γij at most `cap`.
    """
    if len(aligned) < 2:
        return np.ones(aligned.shape[1:], np.float32)
    powers = aligned.real**2 + aligned.imag**2
    unaligned = _noise_coherence(coherence, aligned, steering, positions, frequencies)
    pairs = list(combinations(range(len(aligned)), 2))
    speech = np.zeros(aligned.shape[1:], np.float32)
    for i, j in pairs:
        # Aligning the talker turns the phase of the noise too.
        turned = unaligned[:, i, j] * steering[i].conj() * steering[j]
        gamma = np.minimum(turned.real, cap).astype(np.float32)
        cross = (aligned[i] * aligned[j].conj()).real
        speech += (cross - gamma / 2 * (powers[i] + powers[j])) / (1 - gamma)
    speech = smoothed(speech / len(pairs), smoothing)
    total = smoothed(powers.mean(axis=0), smoothing)
    gains = np.divide(speech, total, out=np.ones_like(total), where=total > 1e-30)
    return np.asarray(gains.clip(floor, 1))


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
