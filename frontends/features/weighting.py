"""SNR-dependent waveform processing: stress the loud part of each pitch period."""

import numpy as np

from arraybench.arrays import Floats, Integers
from arraybench.frontends.features.framing import FRAME
from arraybench.kernels import kernel

_LEAST_ENERGY = 100
_SMOOTHING = 4
"""The energy contour sums this many samples to each side."""
_SHORTEST_PERIOD, _LONGEST_PERIOD = 25, 79
_ONSET = 4
"""A stressed stretch starts this many samples before its peak."""
_LOW, _HIGH = 0.4, 0.6
_PLACES = 256
"""A key is `height * _PLACES + rank`, so that one integer maximum finds a peak and breaks ties."""
_LARGEST_ENERGY = 2.0**50


@kernel
def weigh_frames(frames: Floats) -> None:
    """Scale the first FRAME samples of each row by 0.8, 1 or 1.2, in place."""
    energy, contour = np.empty(FRAME + 2 * _SMOOTHING, np.int64), np.empty(FRAME, np.int64)
    peaks, mask = np.empty(FRAME, np.int64), np.empty(FRAME + 1)
    for index in range(len(frames)):
        frame, total = frames[index], 0.0
        for n in range(FRAME):
            total += frame[n] * frame[n]
        if total < _LEAST_ENERGY:
            continue
        _teager_contour(frame, energy, contour)
        count = _find_peaks(contour, peaks)

        for n in range(FRAME):
            mask[n] = _LOW
        length = 0
        for peak in range(count):
            if peak + 1 < count:  # Four fifths of the period, rounded up. The last one repeats.
                length = (4 * (peaks[peak + 1] - peaks[peak]) + 4) // 5
            start = peaks[peak] - _ONSET
            stretch = mask[max(start, 0) : start + length]
            for n in range(len(stretch)):
                stretch[n] = _HIGH
        mask[FRAME] = mask[FRAME - 1]
        for n in range(FRAME):
            frame[n] *= mask[n] + mask[n + 1]


@kernel
def _teager_contour(frame: Floats, energy: Integers, contour: Integers) -> None:
    """The Teager energy in integers, smoothed. `energy` is scratch space."""
    last = FRAME - 1
    for n in range(FRAME - 2):
        energy[n + _SMOOTHING + 1] = _teager(frame[n], frame[n + 1], frame[n + 2])
    for n in range(_SMOOTHING + 1):
        energy[n] = _teager(frame[0], frame[0], frame[1])
        energy[n + _SMOOTHING + last] = _teager(frame[last - 1], frame[last], frame[last])
    for n in range(FRAME):
        total = 0
        for offset in range(2 * _SMOOTHING + 1):
            total += energy[n + offset]
        contour[n] = total


@kernel
def _teager(before: float, sample: float, after: float) -> int:
    return int(min(abs(sample * sample - before * after) / 4 + 0.5, _LARGEST_ENERGY))


@kernel
def _find_peaks(contour: Integers, peaks: Integers) -> int:
    """Put one peak per pitch period into `peaks`, in order, and return their number."""
    highest = _highest(contour, False)
    if contour[highest] == 0:
        return 0
    count, peak = 0, highest
    while peak > _SHORTEST_PERIOD:
        start = max(peak - _LONGEST_PERIOD, 0)
        peak = start + _highest(contour[start : peak - _SHORTEST_PERIOD + 1], False)
        for later in range(count, 0, -1):
            peaks[later] = peaks[later - 1]
        peaks[0], count = peak, count + 1
    peaks[count], count, peak = highest, count + 1, highest
    while peak + _SHORTEST_PERIOD < FRAME:
        start = peak + _SHORTEST_PERIOD
        peak = start + _highest(contour[start : peak + _LONGEST_PERIOD + 1], True)
        peaks[count], count = peak, count + 1
    return count


@kernel
def _highest(values: Integers, latest: bool) -> int:
    """The place of the largest value: the earliest on a tie, or the latest."""
    flip = 0 if latest else _PLACES - 1
    best = 0
    for place in range(len(values)):
        best = max(best, values[place] * _PLACES + (place ^ flip))
    return (best % _PLACES) ^ flip
