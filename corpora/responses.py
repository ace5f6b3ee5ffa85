"""Impulse responses, (channels, taps), and their use."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import scipy
lazy import pyroomacoustics

from arraybench.arrays import Floats
from arraybench.audio import NARROWBAND_RATE
from arraybench.corpora.cabin import Cabin
from arraybench.corpora.environment import Environment, Pattern
from arraybench.corpora.reverberation import reverberation_time
from arraybench.corpora.sounds import Sound
from arraybench.errors import UserError
from arraybench.geometry import SPEED_OF_SOUND, Point, distances

LATENCY = 40
"""Simulated responses start this many samples late, to fit their fractional delays."""

_RINGING = 100
"""Samples before the direct sound in which a resampled response is not yet silent."""
_DIRECT_SECONDS = 0.001
_DELAY_FFT, _OVERSAMPLING = 256, 16
_CALIBRATION_STEPS, _RT60_TOLERANCE = 3, 0.05


def simulate_responses(
    cabin: Cabin,
    source: Floats,
    positions: Floats,
    orientations: Floats,
    pattern: Pattern = "omni",
    order: int | None = None,
    absorption: float | None = None,
    rate: int = NARROWBAND_RATE,
) -> Floats:
    """By the image method. `order` limits the reflections, which else fill the reverberation.

    The walls' `absorption` is by default that of Sabine's formula.
    """
    # Threads would sum the images in an order that depends on their number.
    pyroomacoustics.constants.set("num_threads", 1)
    walls = pyroomacoustics.Material(absorption or cabin.shortest_rt60 / cabin.rt60)
    room = pyroomacoustics.ShoeBox(
        cabin.size,
        fs=rate,
        materials=walls,
        max_order=cabin.reflections if order is None else order,
    )
    room.add_source(source)
    cardioids = [pyroomacoustics.directivities.Cardioid(aim) for aim in orientations]
    room.add_microphone_array(positions.T, directivity=cardioids if pattern == "cardioid" else None)
    room.compute_rir()
    return stacked([response for (response,) in room.rir])


def stacked(responses: Sequence[Floats]) -> Floats:
    """Responses of different lengths, as (channels, taps)."""
    result = np.zeros((len(responses), max(map(len, responses))), np.float32)
    for row, response in zip(result, responses, strict=True):
        row[: len(response)] = response
    return result


def responses_in(environment: Environment, source: Point, rate: int) -> Floats:
    """From a point in an environment to its array."""
    array = environment.array
    microphones = _Microphones.of(array.positions, environment.orientations, array.pattern)
    return _remembered(*_walls(environment), source, microphones, rate)


def reference_response(environment: Environment, source: Point, rate: int) -> Floats | None:
    """(1, taps), from a point to the environment's reference microphone, if it has one."""
    reference = _reference_microphone(environment)
    return None if reference is None else _remembered(*_walls(environment), source, reference, rate)


def measured_responses(sound: Sound, rate: int) -> Floats:
    """A file's responses, with the gain that they have at its own rate.

    The silence before the sound arrives is cut, by as much from every channel.
    """
    return _read_responses(sound, rate, tuple(file.stat().st_mtime_ns for file in sound.files))


def direct_delays(responses: Floats, positions: Floats, rate: int) -> Floats:
    """Seconds by which the direct sound reaches each channel later than the average one."""
    spread = int(np.ceil(distances(positions).max() / SPEED_OF_SOUND * rate))
    start, reach = arrival(responses), round(_DIRECT_SECONDS * rate)
    direct = responses[:, max(start - reach, 0) : start + spread + reach]
    spectra = scipy.fft.rfft(direct * scipy.signal.windows.tukey(direct.shape[1]), _DELAY_FFT)
    cross = spectra * spectra[abs(direct).max(axis=1).argmax()].conj()
    cross[:, _DELAY_FFT * 9 // 20 :] = 0  # The band's edge is the resampler's, not the room's.
    correlations = np.fft.fftshift(scipy.fft.irfft(cross, _OVERSAMPLING * _DELAY_FFT), axes=1)
    delays = np.array([peak_position(row) for row in correlations]) / _OVERSAMPLING / rate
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
def _read_responses(sound: Sound, rate: int, _modified: tuple[int, ...]) -> Floats:
    responses = sound.whole(rate)
    if not responses.any():
        raise UserError(f"{sound.files[0]} is silent, so it is no response.")
    return responses[:, max(arrival(responses) - _RINGING, 0) :]


class _Microphones(NamedTuple):
    """In a form that a cache can take as a key."""

    positions: tuple[Point, ...]
    orientations: tuple[Point, ...]
    pattern: Pattern

    @classmethod
    def of(cls, positions: Floats, orientations: Floats, pattern: Pattern) -> _Microphones:
        points = (tuple((x, y, z) for x, y, z in a.tolist()) for a in (positions, orientations))
        return cls(next(points), next(points), pattern)


def _reference_microphone(environment: Environment) -> _Microphones | None:
    if (position := environment.reference_microphone) is None:
        return None
    return _Microphones.of(
        position[None], (environment.nominal_talker - position)[None], "cardioid"
    )


def _walls(environment: Environment) -> tuple[Cabin, float]:
    """The cabin and its absorption, which does not depend on the array."""
    if (cabin := environment.cabin) is None:
        raise ValueError("an environment without a cabin has measured responses only")
    if (reference := _reference_microphone(environment)) is None:
        return cabin, cabin.shortest_rt60 / cabin.rt60
    return cabin, _calibrated_absorption(cabin, tuple(environment.nominal_talker), reference)


@lru_cache(maxsize=16)
def _calibrated_absorption(cabin: Cabin, source: Point, microphones: _Microphones) -> float:
    """That with which the images decay in the cabin's RT60. Sabine's can miss it by half."""
    absorption = cabin.shortest_rt60 / cabin.rt60
    for _ in range(_CALIBRATION_STEPS):
        responses = _remembered(cabin, absorption, source, microphones, NARROWBAND_RATE)
        measured = reverberation_time(responses, NARROWBAND_RATE)
        if not measured or abs(measured / cabin.rt60 - 1) < _RT60_TOLERANCE:
            break
        absorption = 1 - (1 - absorption) ** (measured / cabin.rt60)
    return absorption


@lru_cache(maxsize=512)
def _remembered(
    cabin: Cabin, absorption: float, source: Point, microphones: _Microphones, rate: int
) -> Floats:
    positions, orientations, pattern = microphones
    placement = np.array(source), np.array(positions), np.array(orientations)
    return simulate_responses(cabin, *placement, pattern, absorption=absorption, rate=rate)
