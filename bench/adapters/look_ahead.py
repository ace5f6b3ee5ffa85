"""How far a front-end looks ahead, found by changing the future and seeing what changes before it.

A filter's look-ahead shows at any cut. A decision, such as a delay or a reference channel, changes
only when most of its evidence does. So the future is also replaced near the start, in several ways
and on a real mixture. If that reaches further back than the filters do, no figure is safe.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from arraybench.arrays import Floats, Integers
from arraybench.seeding import generator

_STEADY_CUTS = np.arange(15000, 18000, 331) / 8000
"""Seconds. The odd step meets every part of a front-end's blocks."""
_EARLY_CUTS = (0.005, 0.012, 0.025, 0.04, 0.06, 0.08, 0.1, 0.2, 0.3, 0.7, 1.5)
_THOROUGH_CUTS = (0.14, 0.45, 1.0)
"""Each of these gets every kind of future, and on a real mixture every other kind."""
_SECONDS = 3.0
_LONGEST = 1.0
_FAINT, _CLEAR = 1e-4, 2e-3
"""Differences, as shares of the louder output's RMS. Smaller ones are rounding. How far a filter's
faint tail shows depends on the signal, so only a clear one counts as a decision."""
_BLOCK_PHASE, _RINGING = 0.3, 0.002
"""By this share of it, and these seconds, a filter's reach may vary from cut to cut."""


@dataclass(frozen=True, eq=False)
class Variant:
    """Some audio with another future."""

    audio: Floats
    original: int
    """The number of the audio that it is made from."""
    cut: float
    is_steady: bool


def variants(originals: Sequence[Floats], rate: int) -> Iterator[Variant]:
    """The first original is made-up audio of three seconds, and any other a real mixture."""
    kinds = len(_FUTURES)
    for number, audio in enumerate(originals):
        plan = [
            (cut, kind)
            for turn, cut in enumerate(_THOROUGH_CUTS)
            for kind in (range(turn % 2, kinds, 2) if number else range(kinds))
        ]
        if not number:
            plan += [(cut, n % 2) for n, cut in enumerate(_EARLY_CUTS)]
            plan += [(cut, 0) for cut in _STEADY_CUTS]
        for cut, kind in plan:
            start = round(cut * rate)
            if start < audio.shape[1]:
                future = _FUTURES[kind](audio)[:, : audio.shape[1] - start]
                changed = np.hstack([audio[:, :start], future.astype(np.float32)])
                yield Variant(changed, number, start / rate, cut >= _STEADY_CUTS[0])


def real_probe(mixture: Floats, rate: int) -> Floats:
    return mixture[:, : round(_SECONDS * rate)]


def look_ahead_ms(
    plain: Sequence[Floats], changed: Sequence[tuple[Variant, Floats]], hop: float, lag: float
) -> int | None:
    """From the outputs for the originals and for their variants. None stands for the whole.

    `hop` is the seconds between two rows of an output, and `lag` those by which it is late.
    """
    reaches, clear_reaches = np.array(
        [v.cut - hop * _first_changes(plain[v.original], out) for v, out in changed]
    ).T
    steady = max(reach for reach, (v, _) in zip(reaches, changed, strict=True) if v.is_steady)
    if clear_reaches.max() > max(steady, 0) * (1 + _BLOCK_PHASE) + max(_RINGING, hop):
        return None
    # An output that comes late makes its listener wait as long as one that looks ahead.
    wait = max(max(reaches.max(), 0) + max(lag, 0), -steady)
    return round(1000 * wait) if wait < _LONGEST else None


def delay(output: Floats, reference: Floats) -> int:
    """The samples by which a waveform lags behind the speech in it."""
    size = 2 * len(reference)
    cross = scipy.fft.rfft(output, size) * scipy.fft.rfft(reference, size).conj()
    lag = int(abs(scipy.fft.irfft(cross / np.sqrt(abs(cross) + 1e-20))).argmax())
    return lag if lag < len(reference) else lag - size


def rms(signal: Floats) -> float:
    return float(np.linalg.norm(signal.astype(float)) / np.sqrt(max(signal.size, 1)))


def _first_changes(before: Floats, after: Floats) -> Integers:
    """The samples or frames of the first faint difference, and of the first clear one."""
    length, level = min(len(before), len(after)), max(rms(before), rms(after))
    difference = abs(before[:length] - after[:length])
    rows = (np.nonzero(difference > share * level)[0] for share in (_FAINT, _CLEAR))
    return np.array([some.min(initial=length) for some in rows])


def _loud_from_the_side(audio: Floats) -> Floats:
    """One source at full scale, which reaches each channel two samples after the one before."""
    source = audio[0, ::-1] + _hiss(audio)[0] * audio.std()
    source /= abs(source).max() + 1e-9
    return np.array([np.roll(source, 2 * n) for n in range(len(audio))])


def _nearly_silent(audio: Floats) -> Floats:
    return 0.01 * audio[::-1, ::-1]


def _loud_from_the_other_side(audio: Floats) -> Floats:
    return 0.3 * _loud_from_the_side(audio)[::-1]


def _best_at_the_first(audio: Floats) -> Floats:
    """From channel to channel, the speech falls and the hiss rises."""
    shares = np.linspace(0, 1, len(audio))[:, None]
    return np.asarray(3 * (1 - shares) * audio[0, ::-1] + shares * audio.std() * _hiss(audio))


def _best_at_the_last(audio: Floats) -> Floats:
    return _best_at_the_first(audio)[::-1]


def _only_at_the_ends(audio: Floats) -> Floats:
    """The inner channels, which usually agree best with all others, hear only hiss."""
    future = _loud_from_the_side(audio)
    future[1:-1] = future.std() * _hiss(audio)[1:-1]
    return future


def _hiss(audio: Floats) -> Floats:
    return generator(0, "probe hiss").standard_normal(audio.shape, np.float32)


_FUTURES: tuple[Callable[[Floats], Floats], ...] = (
    _loud_from_the_side,
    _nearly_silent,
    _loud_from_the_other_side,
    _best_at_the_first,
    _best_at_the_last,
    _only_at_the_ends,
)
