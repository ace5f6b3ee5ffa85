"""The named kinds of features."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
lazy import python_speech_features as psf

from arraybench.arrays import Floats
from arraybench.audio import NARROWBAND_RATE
from arraybench.errors import UserError, choice
from arraybench.frontends.features.afe import advanced_front_end
from arraybench.frontends.features.cepstrum import C0, LOG_ENERGY
from arraybench.frontends.features.framing import HOP
from arraybench.frontends.features.mfcc import plain_mfcc
from arraybench.frontends.features.phonetic import WEIGHTS, beside_afe, phonetic_features
from arraybench.frontends.features.server import combined_energy, with_derivatives
from arraybench.frontends.networks.inference import load_weights
from arraybench.settings import parse_settings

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
    if not len(samples):
        return np.zeros((0, 39))
    static = psf.mfcc(samples, NARROWBAND_RATE, nfilt=23, nfft=256)
    velocity = psf.delta(static, 2)
    return np.hstack([static, velocity, psf.delta(velocity, 2)])


def _phonetic(samples: Floats, weights: Path = WEIGHTS) -> Floats:
    waveform = (samples / _FULL_SCALE).clip(-_LOUDEST, _LOUDEST)
    learnt = phonetic_features(waveform.astype(np.float32), load_weights(weights))
    return beside_afe(learnt, _afe(samples))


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
    name, weights = parse_kind(kind)
    features = _phonetic(samples, weights) if weights else FEATURE_KINDS[name](samples)
    return features.astype(np.float32)


@cache
def parse_kind(text: str) -> tuple[str, Path | None]:
    """The name of a kind, and the file in `phonetic[weights=FILE.npz]`."""
    name, (settings, *others) = parse_settings(text)
    name = choice("feature kind", name, FEATURE_KINDS)
    if others or (settings and (name, *dict(settings)) != (PHONETIC, "weights")):
        raise UserError(f"'{text}': only {PHONETIC} takes a setting, which is weights=FILE.npz.")
    return name, Path(settings[0][1]) if settings else None


def checked_kind(text: str) -> str:
    """A kind as results spell it, if it exists."""
    name, weights = parse_kind(text)
    if weights and "first.weight" not in load_weights(weights):
        raise UserError(f"{weights} holds another network than the {PHONETIC} one.")
    return f"{name}[weights={weights}]" if weights else name
