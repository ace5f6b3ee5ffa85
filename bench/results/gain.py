"""The gain in dB: how much less noise the baseline would need to make as few errors as a system.

The baseline's error rate against SNR is fitted with a floor plus a logistic curve. Moved along that
curve, the baseline becomes a row of systems, one for each shift. The gain is the shift that ties
with the system, and its interval holds the shifts that the paired test cannot tell from it. At a
shift of 0 that is the test behind the verdict, so the two always agree.
"""

from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np
import scipy

from arraybench.arrays import Floats, Integers
from arraybench.bench.results.significance import Estimate, Rates, tying_step

_SHIFTS = np.arange(-150, 151) / 10
"""In dB. Further out, a curve rests on SNRs that no test set has."""
_BIN_DB = 0.5
_LEAST_RANGE_DB = 5
_ITERATIONS = 40
_START = np.array([np.log(0.03), 0, -0.8, np.log(3)])
"""ln floor, ln height, the midpoint in tens of dB, and ln width in dB."""
_PRIOR_PRECISION = np.diag([0.1, 2, 0.1, 0.5])
"""Weak, but it settles what the data leave open, such as the height of a curve seen by its foot."""
_LONGEST_STEP = 0.5


def shifted_rates(
    speakers: Sequence[Hashable], speaker: Integers, snrs: Floats, words: Floats, errors: Floats
) -> Rates | None:
    """The baseline at each shift, from each utterance's speaker number, SNR and counts.

    None where there is no curve to fit. A shift counts for at most half the range of the SNRs.
    """
    if len(speakers) < 2 or np.ptp(snrs) < _LEAST_RANGE_DB or not errors.any():
        return None
    steps, column = np.unique(np.rint(snrs / _BIN_DB), return_inverse=True)
    binned = np.zeros((2, len(speakers), len(steps)))
    np.add.at(binned.transpose(1, 2, 0), (speaker, column), np.column_stack([words, errors]))
    own = Rates.of(speakers, binned[1].sum(axis=1), binned[0].sum(axis=1))

    # All speakers, and then all but each one.
    said, wrong = binned.sum(axis=1, keepdims=True) - np.pad(binned, ((0, 0), (1, 0), (0, 0)))
    curves = _fitted(steps * _BIN_DB, said, wrong)
    reach = np.ptp(snrs) / 2
    moved = (_rates(curves, steps * _BIN_DB + shift)[0] for shift in _SHIFTS.clip(-reach, reach))
    expected = np.array([np.einsum("rs,rs->r", said, rates) for rates in moved])
    factors = expected / expected[len(_SHIFTS) // 2].clip(1e-12)
    return replace(own, whole=own.whole * factors[:, 0], without=own.without * factors[:, 1:])


def gain_db(shifted: Rates, system: Rates) -> Estimate | None:
    """Its value is infinite where only one end is known, as in "more than 9 dB"."""
    gain = tying_step(_SHIFTS, shifted, system)
    reach = float(_SHIFTS[1:][np.diff(shifted.whole) != 0].max(initial=0))
    if np.isinf(gain.high):
        return Estimate(np.inf, min(gain.low, reach), np.inf) if gain.low > 0 else None
    if np.isinf(gain.low):
        return Estimate(-np.inf, -np.inf, max(gain.high, -reach)) if gain.high < 0 else None
    return gain


def _rates(curves: Floats, snrs: Floats) -> tuple[Floats, Floats, Floats]:
    """Errors per word as (curves, snrs), the logistic's value, and its argument."""
    floor, height, width = (np.exp(curves[:, n, None]) for n in (0, 1, 3))
    argument = (10 * curves[:, 2, None] - snrs) / width
    logistic = scipy.special.expit(argument)
    return floor + height * logistic, logistic, argument


def _fitted(snrs: Floats, words: Floats, errors: Floats) -> Floats:
    """(rows, 4) curves for (rows, snrs) counts, by Fisher scoring of their Poisson likelihood."""
    curves = np.tile(_START, (len(words), 1))
    for _ in range(_ITERATIONS):
        rates, logistic, argument = _rates(curves, snrs)
        floor, height, _, width = np.exp(curves.T[..., None])
        slope = height * logistic * (1 - logistic)
        gradients = np.stack(
            np.broadcast_arrays(floor, height * logistic, 10 * slope / width, -slope * argument), 2
        )
        score = np.einsum("rs,rsi->ri", errors / rates - words, gradients)
        score -= (curves - _START) @ _PRIOR_PRECISION
        information = (gradients * (words / rates)[..., None]).swapaxes(1, 2) @ gradients
        step = np.linalg.solve(information + _PRIOR_PRECISION, score[..., None])[..., 0]
        # Short steps keep it from overshooting while it is far off.
        curves += step / (1 + abs(step).max(axis=1, keepdims=True) / _LONGEST_STEP)
    return curves
