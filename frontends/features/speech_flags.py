"""The Advanced Front-End's voice activity detector for frame dropping.

It reads the first Wiener stage, whose gains rise where there is speech. The constants are those
of ES 202 050.
"""

import numpy as np

from arraybench.arrays import Flags, Floats
from arraybench.frontends.features.wiener import MEL_SMOOTHING, FirstStage
from arraybench.kernels import kernel

_START_UP_STEPS = 14
_LEAD = 4
"""Frame m is judged by step m + 4."""
_WINDOW = 7


def speech_flags(stage: FirstStage) -> Flags:
    """One flag for each frame that the front-end gives."""
    bands = stage.gains @ MEL_SMOOTHING
    cues = (
        whole_band_cue(bands.sum(axis=1) ** 2 - 3)
        | low_band_cue(bands[:, 1:4].mean(axis=1))
        | spread_cue(stage.gains[:, :-1].var(axis=1))
        | (stage.speech_runs > 4)
    )
    return with_hangover(cues[_LEAD:])


def whole_band_cue(values: Floats) -> Flags:
    """Fires on a rise of the summed gains. A jump during the start-up ends it: that is speech."""
    start_up, mean = 0, 0.0
    for value in values[:_START_UP_STEPS].tolist():
        mean = 1.1 * (mean * start_up + value) / (start_up + 1)
        if mean and value / mean > 2.5:
            break
        start_up += 1
    return _exceeds_tracker(values, values[0], start_up, 0.75, 0.5, 1.65)


def low_band_cue(gains: Floats) -> Flags:
    """Fires on a rise of the gains around the pitch."""
    values = np.convolve(gains, [0.75, 0.25])[:-1]
    return _exceeds_tracker(values, 0.0, _START_UP_STEPS, 0.75, 0.5, 3.25)


def spread_cue(variances: Floats) -> Flags:
    """Fires when the gains vary over frequency, as harmonics make them."""
    return _exceeds_tracker(variances, 0.0, _START_UP_STEPS, 0.85, 0.25, 1.65)


def with_hangover(cues: Flags) -> Flags:
    """Flag runs of three or more cues, a little before they start and for a while after them."""
    # Past the end, the last window repeats.
    past_end = np.pad(cues, (_WINDOW, 0))[-_WINDOW:]
    flags = np.empty(len(cues), bool)
    _hold(np.concatenate([cues, past_end]), flags)
    return flags


@kernel
def _exceeds_tracker(
    values: Floats, tracker: float, start_up: int, near: float, low: float, threshold: float
) -> Flags:
    """Compare each value with a tracker of the noise's, which starts at the largest early one."""
    fired = np.empty(len(values), np.bool_)
    for step in range(len(values)):
        value = values[step]
        if step < start_up:
            tracker = max(tracker, value)
        if near * tracker < value < 1.5 * tracker:
            tracker = 0.8 * tracker + 0.2 * value
        if value <= low * tracker:
            tracker = 0.97 * tracker + 0.03 * value
        fired[step] = value > threshold * tracker
    return fired


@kernel
def _hold(cues: Flags, flags: Flags) -> None:
    long_timer, short_timer, long_hold = 0, 0, 23
    for frame in range(len(flags)):
        run = longest = 0
        for offset in range(_WINDOW):
            run = run + 1 if cues[frame + offset] else 0
            longest = max(longest, run)
        if longest >= 4:
            long_timer = long_hold
            if frame <= 24:  # Speech this early has spoilt the noise estimate, so play safe.
                long_hold = 50
        if longest >= 3:
            short_timer = 5
        else:
            long_timer, short_timer = max(long_timer - 1, 0), max(short_timer - 1, 0)
        flags[frame] = long_timer > 0 or short_timer > 0
