"""An on-line MVDR beamformer guided by one network's mask, and post-filtered by another's.

Both networks see only beams and their residuals, so they serve any number of microphones.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from arraybench.arrays import Complexes, Floats
from arraybench.frontends.beamforming import weights
from arraybench.frontends.beamforming.covariances import (
    BLOCK,
    apply,
    bands,
    covariance,
    inner,
    loaded,
    per_frame,
    times,
)
from arraybench.frontends.beamforming.health import reliability
from arraybench.frontends.networks.inference import SHIPPED, Weights, part_of, recurrent
from arraybench.smoothing import smoothed
from arraybench.stft import Stft, squared_magnitude

WEIGHTS = SHIPPED / "masks.npz"
STFT = Stft(256, 256, tapered=True)
BINS = STFT.fft_size // 2 + 1
GUIDE_CUES, POSTFILTER_CUES = 3, 5
POSTFILTER_LOOK_AHEAD = 3
"""Frames."""

TRUST = 0.3

_NOISE_MEMORY, _SPEECH_MEMORY = 0.99, 0.999
_LOADING = 0.01
_LEVEL_MEMORY = 0.995
_TINY = np.float32(1e-12)


@dataclass(frozen=True, eq=False)
class Beam:
    """A beamformer's (frames, bins) output, and the power in the channels that it leaves over."""

    output: Complexes
    residual: Floats

    @classmethod
    def of(
        cls, output: Complexes, spectra: Complexes, talker: Complexes, trusted: Floats
    ) -> "Beam":
        rest = spectra - talker * output
        return cls(output, (trusted * squared_magnitude(rest)).sum(axis=0) / trusted.sum(axis=0))


@dataclass(frozen=True, eq=False)
class GuidedMvdr:
    """From aligned spectra to a speech mask, to MVDR weights. Each step runs when it is needed."""

    spectra: Complexes
    network: Weights

    @cached_property
    def trusted(self) -> Floats:
        return reliability(self.spectra)

    @cached_property
    def plain(self) -> Beam:
        """The mean of the channels that can be trusted."""
        mean = (self.trusted * self.spectra).sum(axis=0) / self.trusted.sum(axis=0)
        return Beam.of(mean, self.spectra, np.ones(1, np.complex64), self.trusted)

    @cached_property
    def guide_cues(self) -> Floats:
        """(frames, GUIDE_CUES, bins)."""
        level = _log_power(self.plain.output)
        floor = smoothed(level, _LEVEL_MEMORY)
        spatial = np.log(self.plain.residual + _TINY) - level
        return _stacked(level - floor.mean(axis=1, keepdims=True), level - floor, spatial + 3)

    @cached_property
    def mask(self) -> Floats:
        """Of the speech, as (frames, bins)."""
        return network_mask(self.network, "guide", self.guide_cues)

    def beam(self, spectra: Complexes) -> Complexes:
        """The beamformer's output for these spectra, or for their speech or noise alone."""
        return apply(self._solution[0], spectra)

    def postfilter_cues(self) -> tuple[Complexes, Floats]:
        """The beamformer's output, and (frames, POSTFILTER_CUES, bins)."""
        talker, noise_left = (per_frame(part, len(self.mask)) for part in self._solution[1:])
        beam = Beam.of(self.beam(self.spectra), self.spectra, talker, self.trusted)
        level = _log_power(beam.output)
        cues = _stacked(
            level - smoothed(level.mean(axis=1, keepdims=True), _LEVEL_MEMORY),
            level - np.log(abs(noise_left[0].real) + _TINY),
            np.log(beam.residual + _TINY) - level + 2,
            2 * (level - _log_power(self.plain.output)),
            8 * self.mask - 2,
        )
        return beam.output, cues

    @cached_property
    def _solution(self) -> list[Complexes]:
        """The MVDR weights, the talker's steering vector, and the power of the noise left."""
        parts = []
        for band, speech, noise in psds(self.spectra, self.mask, (1 - self.mask) ** 2, _LOADING):
            expected = (self.trusted[:, ::BLOCK, band] > 0).transpose(1, 2, 0).astype(np.complex64)
            talker = weights.transfer_function(speech, noise, expected, TRUST) * expected
            filters = weights.mvdr(noise, talker)
            parts.append((filters, talker, inner(filters, times(noise, filters))))
        return [np.concatenate(part, axis=1) for part in zip(*parts, strict=True)]


def psds(
    spectra: Complexes, speech_mask: Floats, noise_mask: Floats, loading: float, online: bool = True
) -> Iterator[tuple[slice, Complexes, Complexes]]:
    """Band by band, the spatial covariances of the speech and, loaded, of the noise."""
    noise_memory, speech_memory = (_NOISE_MEMORY, _SPEECH_MEMORY) if online else (None, None)
    for band in bands(spectra):
        squared = speech_mask[:, band] ** 2
        # A weighted mean knows nothing of how much speech there was, so the mask's mean scales it.
        amount = (
            smoothed(squared, _SPEECH_MEMORY)[::BLOCK] if online else squared.mean(axis=0)[None]
        )
        speech = covariance(spectra[..., band], squared, speech_memory) * amount[..., None, None]
        noise = covariance(spectra[..., band], noise_mask[:, band], noise_memory)
        yield band, speech, loaded(noise, loading)


def network_mask(network: Weights, name: str, cues: Floats, look_ahead: int = 0) -> Floats:
    """(frames, bins). Each bin's own cues also go straight to its output, which keeps harmonics."""
    own = part_of(network, name)
    later = np.pad(cues.reshape(len(cues), -1), ((0, look_ahead), (0, 0)), mode="edge")
    logits = recurrent(own, later)[look_ahead:] + (own["direct"] * cues).sum(axis=1)
    return np.asarray(scipy.special.expit(logits))


def _log_power(spectra: Complexes) -> Floats:
    return np.asarray(np.log(squared_magnitude(spectra) + _TINY))


def _stacked(*cues: Floats) -> Floats:
    return np.asarray(np.stack(cues, axis=1, dtype=np.float32).clip(-12, 12) / 3)
