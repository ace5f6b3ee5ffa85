"""The named kinds of features."""

from collections.abc import Callable

import numpy as np

from arraybench.arrays import Floats
from arraybench.audio import NARROWBAND_RATE
from arraybench.errors import choice
from arraybench.frontends.features.afe import advanced_front_end
from arraybench.frontends.features.cepstrum import C0, LOG_ENERGY
from arraybench.frontends.features.framing import HOP
from arraybench.frontends.features.mfcc import plain_mfcc
from arraybench.frontends.features.phonetic import beside_afe, phonetic_features
from arraybench.frontends.features.server import combined_energy, with_derivatives

FRAME_PERIOD = HOP / NARROWBAND_RATE
PHONETIC = "phonetic"
"""The one kind that needs a network."""

_FULL_SCALE = 32768.0
"""The standards' thresholds are on the 16-bit scale."""
_LOUDEST = 1e12
"""Powers of louder samples overflow in single precision."""


def _afe(samples: Floats) -> Floats:
    return with_derivatives(combined_energy(advanced_front_end(samples).static))


def _afe_dropped(samples: Floats) -> Floats:
    output = advanced_front_end(samples)
    return with_derivatives(combined_energy(output.static))[output.speech_flags()]


def _mfcc(samples: Floats) -> Floats:
    return with_derivatives(plain_mfcc(samples)[:, [*range(C0), LOG_ENERGY]])


def _psf(samples: Floats) -> Floats:
    import python_speech_features as psf

    if not len(samples):
        return np.zeros((0, 39))
    static = psf.mfcc(samples, NARROWBAND_RATE, nfilt=23, nfft=256)
    velocity = psf.delta(static, 2)
    return np.hstack([static, velocity, psf.delta(velocity, 2)])


def _phonetic(samples: Floats) -> Floats:
    waveform = (samples / _FULL_SCALE).clip(-_LOUDEST, _LOUDEST)
    return beside_afe(phonetic_features(waveform.astype(np.float32)), _afe(samples))


FEATURE_KINDS: dict[str, Callable[[Floats], Floats]] = {
    "afe": _afe,
    "afe-dropped": _afe_dropped,
    "afe-static": lambda samples: advanced_front_end(samples).static,
    "mfcc": _mfcc,
    "mfcc-static": plain_mfcc,
    "psf": _psf,
    PHONETIC: _phonetic,
}


def extract_features(waveform: Floats, kind: str = "afe") -> Floats:
    """The float32 (frames, columns) features of one channel at 8 kHz, in ±1."""
    if waveform.ndim != 1:
        raise ValueError(f"features come from one channel, not from shape {waveform.shape}")
    samples = waveform.astype(np.float64) * _FULL_SCALE
    return FEATURE_KINDS[choice("feature kind", kind, FEATURE_KINDS)](samples).astype(np.float32)
