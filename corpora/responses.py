"""Impulse responses, (channels, taps), and their use."""

from functools import lru_cache

import numpy as np
import scipy

from arraybench.arrays import Floats
from arraybench.audio import SAMPLE_RATE
from arraybench.corpora.cabin import Cabin
from arraybench.corpora.environment import Environment, Pattern
from arraybench.corpora.sounds import Sound
from arraybench.errors import UserError
from arraybench.geometry import SPEED_OF_SOUND, Point, distances

LATENCY = 40
"""Simulated responses start this many samples late, to fit their fractional delays."""

_RINGING = 100
"""Samples before the direct sound in which a resampled response is not yet silent."""
_DIRECT_REACH = 8
_DELAY_FFT, _OVERSAMPLING = 256, 16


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
    if environment.cabin is None:
        raise ValueError("an environment without a cabin has measured responses only")
    array = environment.array
    placement = (_points(array.positions), _points(environment.orientations))
    return _remembered(environment.cabin, source, *placement, array.pattern)


def measured_responses(sound: Sound) -> Floats:
    """A file's responses at 8 kHz, with the gain that they have at its own rate.

    The silence before the sound arrives is cut, by as much from every channel.
    """
    return _read_responses(sound, tuple(file.stat().st_mtime_ns for file in sound.files))


def direct_delays(responses: Floats, positions: Floats) -> Floats:
    """Seconds by which the direct sound reaches each channel later than the average one."""
    spread = int(np.ceil(distances(positions).max() / SPEED_OF_SOUND * SAMPLE_RATE))
    start = arrival(responses)
    direct = responses[:, max(start - _DIRECT_REACH, 0) : start + spread + _DIRECT_REACH]
    spectra = scipy.fft.rfft(direct * scipy.signal.windows.tukey(direct.shape[1]), _DELAY_FFT)
    cross = spectra * spectra[abs(direct).max(axis=1).argmax()].conj()
    cross[:, _DELAY_FFT * 9 // 20 :] = 0  # The band's edge is the resampler's, not the room's.
    correlations = np.fft.fftshift(scipy.fft.irfft(cross, _OVERSAMPLING * _DELAY_FFT), axes=1)
    delays = np.array([peak_position(row) for row in correlations]) / _OVERSAMPLING / SAMPLE_RATE
    return np.asarray(delays - delays.mean())


def peak_position(values: Floats) -> float:
    """Where the largest value lies, between samples, by a parabola through three of them."""
    place = int(values[1:-1].argmax()) + 1
    before, peak, after = values[place - 1 : place + 2]
    curvature = before - 2 * peak + after
    return place + (float((before - after) / (2 * curvature)) if curvature < 0 else 0.0)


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


@lru_cache(maxsize=256)
def _read_responses(sound: Sound, _modified: tuple[int, ...]) -> Floats:
    responses = sound.whole() * np.float32(sound.rate / SAMPLE_RATE)
    if not responses.any():
        raise UserError(f"{sound.files[0]} is silent, so it is no response.")
    return responses[:, max(arrival(responses) - _RINGING, 0) :]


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
