"""Where a recording holds speech, and how loud that is."""

import numpy as np

from arraybench.arrays import Complexes, Flags, Floats

_FRAME = 160
_ACTIVE_RANGE = 10 ** (-30 / 10)
_MARGIN = 400
"""Samples kept around the active part, for weak consonants."""
_FADE = np.sin(np.linspace(0, np.pi / 2, 40, dtype=np.float32)) ** 2


def power(audio: Floats | Complexes) -> float:
    """The mean square over all channels and samples."""
    return float(np.vdot(audio, audio).real) / audio.size


def active_power(audio: Floats) -> float:
    """The mean square of (channels, samples) in the 20 ms frames within 30 dB of the loudest."""
    powers, active = _activity(audio)
    return float(powers[active].mean())


def speech_activity(signal: Floats) -> Flags:
    """For each sample of one clean channel, whether it counts as active speech."""
    active = np.repeat(_activity(signal[None])[1], _FRAME)[: len(signal)]
    return np.pad(active, (0, len(signal) - len(active)))


def without_silence(clip: Floats) -> Floats:
    """One channel without its silent ends, faded so that a cut makes no click."""
    frames = np.flatnonzero(_activity(clip[None])[1])
    clip = clip[max(frames[0] * _FRAME - _MARGIN, 0) : (frames[-1] + 1) * _FRAME + _MARGIN].copy()
    fade = _FADE[: len(clip)]
    clip[: len(fade)] *= fade
    clip[-len(fade) :] *= fade[::-1]
    return clip


def _activity(audio: Floats) -> tuple[Floats, Flags]:
    channels, samples = audio.shape
    length = min(_FRAME, samples)
    frames = audio[:, : samples // length * length].reshape(channels, -1, length)
    powers = np.einsum("ctn,ctn->t", frames, frames) / (channels * length)
    return powers, powers >= powers.max() * _ACTIVE_RANGE
