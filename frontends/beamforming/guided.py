"""An on-line MVDR beamformer guided by one network's mask, and post-filtered by another's.

Both networks see only beams and their residuals, so they serve any number of microphones.
"""

from dataclasses import dataclass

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
from arraybench.frontends.networks import SHIPPED, Weights, part_of, recurrent
from arraybench.frontends.smoothing import smoothed
from arraybench.stft import Stft, squared_magnitude

WEIGHTS = SHIPPED / "masks.npz"
STFT = Stft(256, 256, tapered=True)
BINS = STFT.fft_size // 2 + 1
GUIDE_CUES, POSTFILTER_CUES = 3, 5
POSTFILTER_LOOK_AHEAD = 3
"""Frames."""

NOISE_MEMORY, SPEECH_MEMORY = 0.99, 0.999
LOADING = 1e-3
TRUST = 0.3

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
class Listening:
    """Aligned spectra, with what is known of them before any network runs."""

    spectra: Complexes
    trusted: Floats
    plain: Beam
    """The mean of the channels that can be trusted."""

    @classmethod
    def of(cls, spectra: Complexes) -> "Listening":
        trusted = reliability(spectra)
        mean = (trusted * spectra).sum(axis=0) / trusted.sum(axis=0)
        return cls(spectra, trusted, Beam.of(mean, spectra, np.ones(1, np.complex64), trusted))

    def guide_cues(self) -> Floats:
        """(frames, GUIDE_CUES, bins)."""
        level = _log_power(self.plain.output)
        floor = smoothed(level, _LEVEL_MEMORY)
        spatial = np.log(self.plain.residual + _TINY) - level
        return _stacked(level - floor.mean(axis=1, keepdims=True), level - floor, spatial + 3)

    def speech_mask(self, network: Weights) -> Floats:
        """(frames, bins)."""
        return network_mask(network, "guide", self.guide_cues())

    def beamformer(
        self, mask: Floats, loading: float = LOADING
    ) -> tuple[Complexes, Complexes, Complexes]:
        """The MVDR weights that a speech mask leads to, the talker's vector, and the noise left."""
        parts = []
        for band in bands(self.spectra):
            spectra, presence = self.spectra[..., band], mask[:, band]
            noise = loaded(covariance(spectra, (1 - presence) ** 2, NOISE_MEMORY), loading)
            speech = speech_covariance(spectra, presence, SPEECH_MEMORY)
            expected = (self.trusted[:, ::BLOCK, band] > 0).transpose(1, 2, 0).astype(np.complex64)
            talker = weights.transfer_function(speech, noise, expected, TRUST) * expected
            filters = weights.mvdr(noise, talker)
            parts.append((filters, talker, inner(filters, times(noise, filters))))
        filters, talker, left = (np.concatenate(part, axis=1) for part in zip(*parts, strict=True))
        return filters, talker, left

    def postfilter_cues(
        self, mask: Floats, filters: Complexes, talker: Complexes, noise_left: Complexes
    ) -> tuple[Complexes, Floats]:
        """The beamformer's output, and (frames, POSTFILTER_CUES, bins)."""
        frames = len(mask)
        beam = Beam.of(
            apply(filters, self.spectra), self.spectra, per_frame(talker, frames), self.trusted
        )
        left = per_frame(noise_left, frames)[0].real
        level = _log_power(beam.output)
        cues = _stacked(
            level - smoothed(level.mean(axis=1, keepdims=True), _LEVEL_MEMORY),
            level - np.log(abs(left) + _TINY),
            np.log(beam.residual + _TINY) - level + 2,
            2 * (level - _log_power(self.plain.output)),
            8 * mask - 2,
        )
        return beam.output, cues


def speech_covariance(spectra: Complexes, mask: Floats, memory: float | None) -> Complexes:
    """A weighted mean knows nothing of how much speech there was, so the mask's mean scales it."""
    squared = mask**2
    amount = squared.mean(axis=0)[None] if memory is None else smoothed(squared, memory)[::BLOCK]
    return np.asarray(covariance(spectra, squared, memory) * amount[..., None, None])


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
