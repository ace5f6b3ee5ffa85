"""Measuring impulse responses with a periodic excitation: an MLS, as in the paper, or a sweep.

The player and the recorder need no common clock or start. The repetitions show the recorder's
drift, and once that is undone, their mean is the excitation circularly convolved with the response.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import scipy

from arraybench.arrays import Flags, Floats, Integers
from arraybench.audio import resample
from arraybench.corpora.responses import arrival, peak_position
from arraybench.errors import UserError

Kind = Literal["sweep", "mls"]

REPEATS = 6
"""The first fills the room, and the last leaves room for a recording that stops early."""

_LEVEL = 0.5
_LOWEST_FREQUENCY = 30
_REGULARISATION = 1e-5
_LARGEST_DRIFT = 1e-3
_OVERSAMPLING = 16
_PRE_ROLL = 0.01
"""Seconds kept before the direct sound."""
_LEAST_PEAK_DB = 25
_LARGEST_DELAY = 0.02
"""Seconds between the microphones of one array: twice the time that sound takes to cross 3 m."""


@dataclass(frozen=True, eq=False)
class Measurement:
    responses: Floats
    """(channels, taps) at the excitation's rate. Those of the array are all shifted alike."""
    drift_ppm: float
    """By how much the recorder's clock ran faster than the player's."""
    error_db: Floats
    """(channels,): the noise in each response against its energy, from the repetitions' scatter."""
    apart: Flags
    """(channels,): which arrive too early or late for the array, and were shifted on their own."""


def excitation(kind: Kind, rate: int, seconds: float) -> Floats:
    """REPEATS periods of at least `seconds` each."""
    bits = max(int(np.ceil(np.log2(seconds * rate + 1))), 8)
    if kind == "mls":
        period = 2.0 * scipy.signal.max_len_seq(bits)[0] - 1
    else:
        # Built from its group delay, an exponential sweep joins up with itself smoothly.
        frequencies = np.fft.rfftfreq(2**bits, 1 / rate).clip(_LOWEST_FREQUENCY)
        arrivals = np.log(frequencies / _LOWEST_FREQUENCY) / np.log(rate / 2 / _LOWEST_FREQUENCY)
        spectrum = np.exp(-2j * np.pi * np.cumsum(0.05 + 0.9 * arrivals)) / np.sqrt(frequencies)
        spectrum[-1] = abs(spectrum[-1])
        period = np.fft.irfft(spectrum)
    return np.tile(_LEVEL * period / abs(period).max(), REPEATS).astype(np.float32)


def recover_responses(played: Floats, recording: Floats, rate: int, taps: int) -> Measurement:
    """From the (samples,) excitation and a (channels, samples) recording at its nominal rate."""
    length = len(played) // REPEATS
    period = played[:length].astype(float)
    if (
        len(played) % REPEATS
        or length < 255
        or not np.allclose(played.reshape(REPEATS, -1), period, atol=1e-3)
    ):
        raise UserError("The excitation is not as `arraybench excitation` wrote it.")
    if taps > length:
        raise UserError("The responses cannot be longer than one period of the excitation.")
    spectrum = scipy.fft.rfft(period)
    powers = abs(spectrum) ** 2
    inverse = spectrum.conj() / (powers + _REGULARISATION * powers.mean())

    def responses_of(audio: Floats, start: int) -> Floats:
        """(channels, repetitions, length), from the steady repetitions."""
        steady = audio[:, start + length : start + (REPEATS - 1) * length]
        if steady.shape[1] < (REPEATS - 2) * length:
            raise UserError("The recording ends before the excitation does. Record all of it.")
        repetitions = steady.reshape(len(audio), -1, length)
        return np.asarray(scipy.fft.irfft(scipy.fft.rfft(repetitions) * inverse, length))

    audio = recording.astype(float)
    start, ratio = _start(period, audio), 1.0
    for _ in range(3):  # Drift smears the responses from which it is read, less so each time.
        corrected = _stretched(audio, ratio)
        repetitions = responses_of(corrected, round(start / ratio))
        ratio *= 1 + _slip(repetitions) / length
    repetitions = responses_of(_stretched(audio, ratio), round(start / ratio))

    mean = repetitions.mean(axis=1)
    arrivals = _arrivals(mean, round(_LARGEST_DELAY * rate))
    kept = (arrivals[:, None] - round(_PRE_ROLL * rate) + np.arange(taps)) % length
    responses = np.take_along_axis(mean, kept, axis=1)
    scatter = np.take_along_axis(repetitions.var(axis=1, ddof=1), kept, axis=1)
    noise = scatter.sum(axis=1) / repetitions.shape[1]
    error_db = 10 * np.log10((noise + 1e-30) / ((responses**2).sum(axis=1) + 1e-30))
    apart = arrivals != np.quantile(arrivals, 0.5, method="higher")
    return Measurement(responses.astype(np.float32), (ratio - 1) * 1e6, error_db, apart)


def _arrivals(responses: Floats, reach: int) -> Integers:
    """(channels,): where the direct sound lies in circular responses.

    Channels that hear it within `reach` samples of one another share the arrival, which keeps their
    delays. A playback loop or a processed channel has its own, and so moves no microphone.
    """
    length, magnitudes = responses.shape[1], abs(responses)
    floors = 10 ** (_LEAST_PEAK_DB / 20) * np.median(magnitudes, axis=1)
    heard = np.flatnonzero(magnitudes.max(axis=1) > floors)
    if not len(heard):
        raise UserError("The excitation is not in the recording, or far too quiet. Play it louder.")

    def first(channels: Integers) -> int:
        peak = int(magnitudes[channels].max(axis=0).argmax())
        search = np.arange(peak - length // 8, peak + 1)
        return int(search[arrival(responses[channels][:, search % length])])

    own = np.array([first(channel) for channel in heard[:, None]])
    apart = (own[:, None] - own + length // 2) % length - length // 2
    count, groups = scipy.sparse.csgraph.connected_components(abs(apart) <= reach)
    shared = np.array([first(heard[groups == group]) for group in range(count)])
    shared = shared[0] + (shared - shared[0] + length // 2) % length - length // 2
    arrivals = np.full(len(responses), shared[np.bincount(groups).argmax()])
    arrivals[heard] = shared[groups]
    return arrivals


def _start(period: Floats, audio: Floats) -> int:
    """Where the excitation begins: the place from which all its repetitions follow."""
    loudest = audio[audio.std(axis=1).argmax()]
    match = scipy.signal.correlate(loudest, period, method="fft")[len(period) - 1 :] ** 2
    # Drift moves and smears the later peaks.
    reach = round(REPEATS * _LARGEST_DRIFT * len(period)) + 1
    nearby = np.pad(scipy.ndimage.uniform_filter1d(match, 2 * reach), (0, REPEATS * len(period)))
    return int(
        np.sum([nearby[n * len(period) :][: len(match)] for n in range(REPEATS)], 0).argmax()
    )


def _slip(repetitions: Floats) -> float:
    """The samples by which each repetition comes later than the one before."""
    length = repetitions.shape[2]
    spectra = scipy.fft.rfft(repetitions)
    cross = (spectra[:, 1:] * spectra[:, :-1].conj()).sum(axis=(0, 1))
    size, reach = _OVERSAMPLING * length, round(_OVERSAMPLING * _LARGEST_DRIFT * length) + 2
    correlation = scipy.fft.irfft(cross, size)[np.arange(-reach, reach + 1)]
    return float(peak_position(correlation) - reach) / _OVERSAMPLING


def _stretched(audio: Floats, ratio: float) -> Floats:
    """The audio as a clock `ratio` times slower would have sampled it."""
    if ratio == 1:
        return audio
    # A resampler's filter takes the top of the band, so it works at twice the rate.
    doubled = scipy.signal.resample(audio, 2 * audio.shape[1], axis=1)
    return resample(doubled, 2e4 * ratio, 2e4)[:, ::2]
