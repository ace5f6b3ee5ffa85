"""Diffuse babble, machine and car noise of many kinds, for training networks and testing them."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import scipy

from arraybench.arrays import Complexes, Floats
from arraybench.audio import NARROWBAND_RATE
from arraybench.corpora.environment import Noise
from arraybench.corpora.levels import power
from arraybench.corpora.noise import (
    drift,
    magnitude_response,
    make_diffuse,
    noise_length,
    running_speech,
)

Background = Literal["babble", "machine", "car"]
BACKGROUNDS: tuple[Background, ...] = ("babble", "machine", "car")

_BABBLE_TALKERS = 5
"""For each channel."""


def diffuse_background(
    kind: Background,
    positions: Floats,
    samples: int,
    speech: Sequence[Floats],
    random: np.random.Generator,
    rate: int = NARROWBAND_RATE,
) -> Floats:
    """(channels, samples) of unit power. Babble is made of the clips in `speech`."""
    length = noise_length(samples)
    spectra = make_diffuse(
        independent_spectra(kind, len(positions), length, speech, random, rate), positions, rate
    )
    noise = scipy.fft.irfft(spectra, length)[:, :samples]
    noise *= drift(random.uniform(0, 3), samples, random, rate)
    if kind == "machine":
        beat = np.arange(samples) * random.uniform(1, 12) / rate + random.random()
        noise *= 1 + random.uniform(0, 1.5) * np.exp(-8 * (beat % 1))
    return np.asarray(noise / np.sqrt(power(noise)), np.float32)


def independent_spectra(
    kind: Background,
    count: int,
    length: int,
    speech: Sequence[Floats],
    random: np.random.Generator,
    rate: int = NARROWBAND_RATE,
) -> Complexes:
    """(count, length / 2) spectra of noises of one kind that are alike but unrelated."""
    if kind == "babble":
        voices = [
            np.sum(
                [running_speech(speech, length, 0.1, random, rate) for _ in range(_BABBLE_TALKERS)],
                0,
            )
            for _ in range(count)
        ]
        levelled = np.array(voices) / np.std(voices, axis=1, keepdims=True)
        return np.ascontiguousarray(scipy.fft.rfft(levelled)[:, :-1])

    frequencies = np.arange(length // 2, dtype=np.float32) * (rate / length)
    corners = [random.uniform(40, 300), random.uniform(500, 4000)]
    if kind == "machine":
        corners = [200 * 40 ** random.random()]
    shape = Noise(field="diffuse", highpass_hz=random.uniform(20, 150), corners_hz=tuple(corners))
    response = magnitude_response(shape, frequencies) * random_colouring(frequencies, 4, random)
    if kind == "machine":
        hum = np.cos(np.pi * frequencies / random.uniform(50, 400)) ** 400
        response *= 1 + random.uniform(0, 6) * hum
    draws = random.random((count, length), np.float32) - 0.5
    return np.asarray(draws.view(np.complex64) * response, np.complex64)


def random_colouring(frequencies: Floats, decibels: float, random: np.random.Generator) -> Floats:
    """Gains that wander by up to `decibels` from one octave to the next."""
    octaves = 62.5 * 2.0 ** np.arange(7)
    gains = 10 ** (random.uniform(-decibels, decibels, len(octaves)) / 20)
    return np.interp(frequencies, octaves, gains).astype(np.float32)
