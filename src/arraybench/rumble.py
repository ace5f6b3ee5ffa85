"""Offsets and rumble: what lies below 50 Hz is neither speech nor noise to a recognizer."""

from functools import lru_cache

import numpy as np
import scipy

from arraybench.arrays import Floats

_STOP_HZ, _PASS_HZ = 50, 75
_MARGIN_SECONDS = 0.1


def rumble_filter(frequencies: Floats) -> Floats:
    """The gain at each frequency: 0 up to 50 Hz, and 1 from 75 Hz on."""
    rise = ((frequencies - _STOP_HZ) / (_PASS_HZ - _STOP_HZ)).clip(0, 1)
    return np.asarray(np.sin(np.pi / 2 * rise) ** 2, np.float32)


def without_rumble(audio: Floats, rate: int) -> Floats:
    """(..., samples) audio through that filter, with no delay."""
    samples, margin = audio.shape[-1], round(_MARGIN_SECONDS * rate)
    length = int(scipy.fft.next_fast_len(samples + 2 * margin, real=True) or 0)
    centred = audio - audio.mean(axis=-1, keepdims=True)
    # Mirrored through its end points, a rumble goes on smoothly, so its ends make no click.
    widths = [(0, 0)] * (audio.ndim - 1) + [(margin, length - samples - margin)]
    spectra = scipy.fft.dct(np.pad(centred, widths, "reflect", reflect_type="odd"))
    gains = _low_gains(length, rate)
    spectra[..., : len(gains)] *= gains
    return np.asarray(scipy.fft.idct(spectra)[..., margin : margin + samples])


@lru_cache(maxsize=512)
def _low_gains(length: int, rate: int) -> Floats:
    return rumble_filter(np.arange(0, _PASS_HZ, rate / 2 / length))
