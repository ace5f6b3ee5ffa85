"""Talkers made of the training voices, and the flaws of what records them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from arraybench.arrays import Floats
from arraybench.audio import NARROWBAND_RATE, resample
from arraybench.bench.training.voices import RATE, Voice
from arraybench.corpora.backgrounds import independent_spectra, random_colouring
from arraybench.corpora.levels import active_power
from arraybench.corpora.responses import LATENCY, arrival, convolve
from arraybench.seeding import generator

_SPEEDS = np.arange(0.8, 1.16, 0.025)
"""Playing speech faster or slower makes other voices of it."""
_BABBLE_CLIPS = 400
_CUT_SECONDS, _CUT_REACH = 0.02, 6


@dataclass(frozen=True, eq=False)
class Material:
    """Each source's voices. The sources get equal shares."""

    sources: list[list[Voice]]

    def talk(self, samples: int, rate: int, random: np.random.Generator) -> Floats:
        """Someone saying sentences or single words, most often after a silence of up to 0.8 s."""
        voice, speed = self._voice(random), random.choice(_SPEEDS)
        spoken = np.zeros(round(samples * speed * RATE / rate) + RATE // 100, np.float32)
        longest, start = random.choice([0.7, 4]), max(round(random.uniform(-0.1, 0.8) * RATE), 0)
        while start < len(spoken):
            seconds = random.uniform(0.3, longest)
            piece = _piece(voice[random.integers(len(voice))], seconds, random)
            spoken[start : start + len(piece)] = piece[: len(spoken) - start]
            start += len(piece) + round(0.6 * random.random() ** 2 * RATE)
        return resample(spoken, round(RATE * speed), rate)[:samples]

    def babble(self, rate: int) -> list[Floats]:
        """Clips of many voices."""
        return self._babble[rate]

    @cached_property
    def _babble(self) -> dict[int, list[Floats]]:
        random = generator(0, "babble")
        voices = (self._voice(random) for _ in range(_BABBLE_CLIPS))
        clips = [voice[random.integers(len(voice))] for voice in voices]
        return {RATE: clips, NARROWBAND_RATE: [resample(clip, RATE) for clip in clips]}

    def _voice(self, random: np.random.Generator) -> Voice:
        source = self.sources[random.integers(len(self.sources))]
        return source[random.integers(len(source))]


def as_recorded(speech: Floats, rate: int, random: np.random.Generator) -> Floats:
    """As another corpus might hold it: coloured, muffled, cut off at either end, or echoing."""
    frequencies = np.fft.rfftfreq(len(speech), 1 / rate).astype(np.float32)
    tilt = (1 + (frequencies / 1000) ** 2) ** (random.triangular(-9, 0, 4) / 12)  # dB per octave
    low_cut = frequencies**2 / (frequencies**2 + (300 * random.random() ** 3 + 20) ** 2)
    response = tilt * low_cut * random_colouring(frequencies, 5, random)
    if random.random() < 0.2:
        response /= 1 + (frequencies / random.uniform(3000, 7500)) ** 24
    spectrum = scipy.fft.rfft(speech) * response
    if random.random() < 0.25:
        taps = round(random.uniform(0.15, 0.6) * rate)
        tail = random.standard_normal(taps) * 10 ** (-3 * np.arange(taps) / taps)
        tail *= 10 ** random.uniform(-0.9, -0.1) / np.linalg.norm(tail)
        spectrum *= 1 + scipy.fft.rfft(tail.astype(np.float32), len(speech))
    return np.asarray(scipy.fft.irfft(spectrum, len(speech)), np.float32)


def through_real_microphones(
    audio: Floats, random: np.random.Generator, rate: int = NARROWBAND_RATE
) -> Floats:
    """Each channel of (..., channels, samples) gets its own low cut, and ripples in gain and phase.

    Without this, a network trusts phases at low frequencies that no two real microphones share.
    """
    frequencies = np.fft.rfftfreq(audio.shape[-1], 1 / rate).astype(np.float32)
    quality = random.uniform(0.2, 1)
    responses = [
        1j
        * frequencies
        / (1j * frequencies + 1 + quality * random.uniform(0, 100))
        * random_colouring(frequencies, 2 * quality, random)
        * np.exp(1j * np.log(random_colouring(frequencies, quality, random)))  # up to 7 degrees
        * 10 ** random.uniform(-0.1, 0.1)
        for _ in range(audio.shape[-2])
    ]
    spectra = scipy.fft.rfft(audio) * np.array(responses, np.complex64)
    return np.asarray(scipy.fft.irfft(spectra, audio.shape[-1]))


def heard(signal: Floats, responses: Floats) -> Floats:
    """A signal at the microphones, less the time that it travels, so that labels stay in time."""
    if not signal.any():
        return np.zeros((len(responses), len(signal)), np.float32)
    start = max(arrival(responses), LATENCY)
    return convolve(signal, responses)[:, start : start + len(signal)]


def steady_noise(samples: int, random: np.random.Generator, rate: int = NARROWBAND_RATE) -> Floats:
    (spectrum,) = independent_spectra("machine", 1, samples, [], random, rate)
    noise = scipy.fft.irfft(spectrum, samples)
    return np.asarray(noise / noise.std())


def clatter(samples: int, rate: int, random: np.random.Generator) -> Floats:
    """Knocks and clinks at random times."""
    envelope = np.zeros(samples, np.float32)
    for start in random.integers(samples, size=random.integers(1, 12)):
        decay = np.arange(samples - start, dtype=np.float32) / (rate * random.uniform(0.003, 0.08))
        envelope[start:] += random.random() * np.exp(-decay.clip(max=20))
    return np.asarray(envelope * steady_noise(samples, random, rate))


def quiet_stretch(frames: Floats, length: int, random: np.random.Generator) -> tuple[int, int]:
    """The start and stop of about so many (frames, samples) of 20 ms, cut where they are quiet."""

    def quietest_near(place: int) -> int:
        near = frames[max(place - _CUT_REACH, 0) : place + _CUT_REACH]
        return max(place - _CUT_REACH, 0) + int(np.einsum("tn,tn->t", near, near).argmin())

    if len(frames) <= length:
        return 0, len(frames)
    place = int(random.integers(len(frames) - length))
    return quietest_near(place), quietest_near(place + length) + 1


def _piece(clip: Floats, seconds: float, random: np.random.Generator) -> Floats:
    """About so long a part of a clip, at a level of its own."""
    frame = round(_CUT_SECONDS * RATE)
    frames = clip[: len(clip) // frame * frame].reshape(-1, frame)
    frames = frames[slice(*quiet_stretch(frames, round(seconds / _CUT_SECONDS), random))]
    piece, fade = frames.flatten(), np.linspace(0, 1, frame, dtype=np.float32)
    piece[:frame] *= fade
    piece[-frame:] *= fade[::-1]
    # A piece that fell into a pause stays quiet.
    level = np.sqrt(max(active_power(piece[None], RATE), 0.3))
    return piece * np.float32(10 ** random.uniform(-0.35, 0) / level)
