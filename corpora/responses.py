"""Impulse responses, (channels, taps), and their use."""

from functools import lru_cache

import numpy as np
import scipy

from arraybench.arrays import Floats
from arraybench.audio import SAMPLE_RATE
from arraybench.corpora.environment import Cabin, Environment, Pattern, Point

LATENCY = 40
"""Simulated responses start this many samples late, to fit their fractional delays."""


def simulate_responses(
    cabin: Cabin,
    source: Floats,
    positions: Floats,
    orientations: Floats,
    pattern: Pattern = "omni",
    order: int | None = None,
) -> Floats:
    """By the image method. `order` limits the reflections, which else fill the reverberation."""
    import pyroomacoustics

    # Threads would sum the images in an order that depends on their number.
    pyroomacoustics.constants.set("num_threads", 1)
    walls = pyroomacoustics.Material(cabin.shortest_rt60 / cabin.rt60)
    room = pyroomacoustics.ShoeBox(
        cabin.size,
        fs=SAMPLE_RATE,
        materials=walls,
        max_order=cabin.reflections if order is None else order,
    )
    room.add_source(source)
    cardioids = [pyroomacoustics.directivities.Cardioid(aim) for aim in orientations]
    room.add_microphone_array(positions.T, directivity=cardioids if pattern == "cardioid" else None)
    room.compute_rir()
    taps = max(len(response) for (response,) in room.rir)
    padded = [np.pad(response, (0, taps - len(response))) for (response,) in room.rir]
    return np.array(padded, np.float32)


def responses_in(environment: Environment, source: Point) -> Floats:
    """From a point in an environment to its array."""
    array = environment.array
    placement = (_points(array.positions), _points(environment.orientations))
    return _remembered(environment.cabin, source, *placement, array.pattern)


def convolve(signal: Floats, responses: Floats) -> Floats:
    """A (samples,) signal as each channel hears it: (channels, samples + taps - 1)."""
    length = len(signal) + responses.shape[1] - 1
    size = scipy.fft.next_fast_len(length, real=True)
    spectra = scipy.fft.rfft(responses, size) * scipy.fft.rfft(signal, size)
    return np.asarray(scipy.fft.irfft(spectra, size)[:, :length])


def arrival(responses: Floats) -> int:
    """The sample at which the direct sound reaches the first of the channels."""
    magnitudes = abs(responses).max(axis=0)
    return int(np.argmax(magnitudes > magnitudes.max() / 3))


def _points(rows: Floats) -> tuple[Point, ...]:
    return tuple((x, y, z) for x, y, z in rows.tolist())


@lru_cache(maxsize=256)
def _remembered(
    cabin: Cabin,
    source: Point,
    positions: tuple[Point, ...],
    orientations: tuple[Point, ...],
    pattern: Pattern,
) -> Floats:
    return simulate_responses(
        cabin, np.array(source), np.array(positions), np.array(orientations), pattern
    )
