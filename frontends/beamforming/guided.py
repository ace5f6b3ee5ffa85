"""An on-line MVDR beamformer guided by one network's mask, and post-filtered by another's.

Both networks see only beams and their residuals, so they serve any number of microphones.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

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
from arraybench.frontends.beamforming.health import reliability, sensitivities
from arraybench.frontends.beamforming.masks import cautious
from arraybench.frontends.networks.inference import Weights
from arraybench.frontends.networks.masking import BINS, network_mask, pooled, spread, stacked
from arraybench.smoothing import smoothed
from arraybench.stft import Stft, squared_magnitude

STFT = Stft(256, 256, tapered=True)
TRUST = 0.3

_NOISE_MEMORY, _SPEECH_MEMORY = 0.99, 0.999
_GUIDED_NOISE_MEMORY, _GUIDED_TRUST, _GUIDED_REACH = 0.997, 0.05, 2
"""A network's mask is surer than one from the level, so the estimates rely on it more."""
_LOADING, _FIRST_LOADING = 0.002, 4
_LEVEL_MEMORY, _SNR_MEMORY = 0.995, 0.7
_TINY = np.float32(1e-12)


@dataclass(frozen=True, eq=False)
class Beam:
    """A beamformer's (frames, bins) output, and the power in the channels that it leaves over."""

    output: Complexes
    residual: Floats

    @classmethod
    def of(cls, output: Complexes, spectra: Complexes, talker: Complexes, trusted: Floats) -> Beam:
        rest = spectra - talker * output
        return cls(output, (trusted * squared_magnitude(rest)).sum(axis=0) / trusted.sum(axis=0))

    @cached_property
    def level(self) -> Floats:
        return _pooled_log(squared_magnitude(self.output))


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
        level = self.plain.level
        floor = smoothed(level, _LEVEL_MEMORY)
        spatial = _pooled_log(self.plain.residual) - level
        return stacked(level - _narrowband_mean(floor), level - floor, spatial + 3)

    @cached_property
    def mask(self) -> Floats:
        """Of the speech, as (frames, bins)."""
        return spread(network_mask(self.network, "guide", self.guide_cues), self.spectra.shape[2])

    def beam(self, spectra: Complexes) -> Complexes:
        """The beamformer's output for these spectra, or for their speech or noise alone."""
        return apply(self._solution[0], spectra)

    @cached_property
    def adapted(self) -> Beam:
        talker = per_frame(self._solution[1], len(self.mask))
        return Beam.of(self.beam(self.spectra), self.spectra, talker, self.trusted)

    @cached_property
    def postfilter_cues(self) -> Floats:
        level, (noise_left,) = self.adapted.level, per_frame(self._solution[2], len(self.mask))
        log_snr = level - _pooled_log(abs(noise_left.real))
        snr = np.exp(log_snr.clip(max=12))
        return stacked(
            level - smoothed(_narrowband_mean(level), _LEVEL_MEMORY),
            log_snr,
            _pooled_log(self.adapted.residual) - level + 2,
            2 * (level - self.plain.level),
            8 * pooled(self.mask) - 2,
            2 * np.log1p(snr) - 2,
            3 * np.log1p(smoothed(snr, _SNR_MEMORY)) - 3,
        )

    def postfiltered(self, floor: float) -> Complexes:
        """The beam, with gains from `floor` to 1."""
        if floor == 1:
            return self.beam(self.spectra)
        mask = network_mask(self.network, "postfilter", self.postfilter_cues)
        return (floor + (1 - floor) * spread(mask, self.spectra.shape[2])) * self.adapted.output

    @cached_property
    def _solution(self) -> list[Complexes]:
        """The MVDR weights, the talker's steering vector, and the power of the noise left."""
        gains, parts = sensitivities(self.spectra[..., :BINS], BLOCK)[:, None], []
        # Weights from a few frames would cancel those very frames, and the noise would fade in.
        frames = 1 + BLOCK * np.arange(len(gains), dtype=np.float32)[:, None, None]
        loading = _LOADING + _FIRST_LOADING / frames**2
        noise_mask = cautious(self.mask, _GUIDED_REACH)
        for band, speech, noise in psds(
            self.spectra, self.mask, noise_mask, loading, noise_memory=_GUIDED_NOISE_MEMORY
        ):
            alive = (self.trusted[:, ::BLOCK, band] > 0).transpose(1, 2, 0)
            expected = (alive * gains).astype(np.complex64)
            talker = weights.transfer_function(speech, noise, expected, _GUIDED_TRUST) * alive
            filters = weights.mvdr(noise, talker)
            parts.append((filters, talker, inner(filters, times(noise, filters))))
        return [np.concatenate(part, axis=1) for part in zip(*parts, strict=True)]


def psds(
    spectra: Complexes,
    speech_mask: Floats,
    noise_mask: Floats,
    loading: float | Floats,
    online: bool = True,
    noise_memory: float = _NOISE_MEMORY,
) -> Iterator[tuple[slice, Complexes, Complexes]]:
    """Band by band, the spatial covariances of the speech and, loaded, of the noise."""
    of_noise, of_speech = (noise_memory, _SPEECH_MEMORY) if online else (None, None)
    for band in bands(spectra):
        squared = speech_mask[:, band] ** 2
        # A weighted mean knows nothing of how much speech there was, so the mask's mean scales it.
        amount = (
            smoothed(squared, _SPEECH_MEMORY)[::BLOCK] if online else squared.mean(axis=0)[None]
        )
        speech = covariance(spectra[..., band], squared, of_speech) * amount[..., None, None]
        noise = covariance(spectra[..., band], noise_mask[:, band], of_noise)
        yield band, speech, loaded(noise, loading)


def _pooled_log(powers: Floats) -> Floats:
    return np.asarray(np.log(pooled(powers) + _TINY))


def _narrowband_mean(levels: Floats) -> Floats:
    """Up to 4 kHz, so that it is the same at every rate."""
    return np.asarray(levels[:, :BINS].mean(axis=1, keepdims=True))
