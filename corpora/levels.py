"""Where a recording holds speech, and how loud that is."""

import numpy as np

from arraybench.arrays import Complexes, Flags, Floats
from arraybench.audio import NARROWBAND_RATE

SPEECH_POWER = 10 ** (-30 / 10)
"""Active speech is 30 dB below full scale, which leaves room for its peaks and the noise."""

_FRAME, _FADE = 0.02, 0.005
_MARGIN = 0.05
"""Seconds kept around the active part, for weak consonants."""
_ACTIVE_RANGE = 10 ** (-30 / 10)


def power(audio: Floats | Complexes) -> float:
    """The mean square over all channels and samples."""
    return float(np.vdot(audio, audio).real) / audio.size


def active_power(audio: Floats, rate: int = NARROWBAND_RATE) -> float:
    """The mean square of (channels, samples) in the 20 ms frames within 30 dB of the loudest."""
    powers, active = _activity(audio, rate)
    return float(powers[active].mean())


def mixing_gains(speech_power: float, noise_power: float, snr_db: float) -> tuple[float, float]:
    """Those that bring active speech to its usual level, and noise to an SNR against it."""
    wanted_noise = SPEECH_POWER / 10 ** (snr_db / 10)
    return (SPEECH_POWER / (speech_power + 1e-30)) ** 0.5, (wanted_noise / noise_power) ** 0.5


def at_snr(speech: Floats, noise: Floats, snr_db: float, rate: int = NARROWBAND_RATE) -> Floats:
    """The two (channels, samples) signals at those gains, as (2, channels, samples)."""
    speech_gain, noise_gain = mixing_gains(active_power(speech, rate), power(noise), snr_db)
    return np.array([speech * speech_gain, noise * noise_gain], np.float32)


def speech_activity(signal: Floats, rate: int = NARROWBAND_RATE) -> Flags:
    """For each sample of one clean channel, whether it counts as active speech."""
    active = np.repeat(_activity(signal[None], rate)[1], round(_FRAME * rate))[: len(signal)]
    return np.pad(active, (0, len(signal) - len(active)))


def without_silence(clip: Floats, rate: int = NARROWBAND_RATE) -> Floats:
    """One channel without its silent ends, faded so that a cut makes no click."""
    start, stop = np.flatnonzero(_activity(clip[None], rate)[1])[[0, -1]] * _FRAME + [0, _FRAME]
    clip = clip[max(round((start - _MARGIN) * rate), 0) : round((stop + _MARGIN) * rate)].copy()
    fade = (
        np.sin(np.linspace(0, np.pi / 2, round(_FADE * rate), dtype=np.float32))[: len(clip)] ** 2
    )
    clip[: len(fade)] *= fade
    clip[-len(fade) :] *= fade[::-1]
    return clip


def _activity(audio: Floats, rate: int) -> tuple[Floats, Flags]:
    channels, samples = audio.shape
    length = min(round(_FRAME * rate), samples)
    frames = audio[:, : samples // length * length].reshape(channels, -1, length)
    powers = np.einsum("ctn,ctn->t", frames, frames) / (channels * length)
    return powers, powers >= powers.max() * _ACTIVE_RANGE
