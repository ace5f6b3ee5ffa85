"""What the mask networks train on: three seconds of an array, mostly in cars."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import scipy

from arraybench.arrays import Floats
from arraybench.audio import NARROWBAND_RATE
from arraybench.bench.training.material import heard, steady_noise, talk, through_real_microphones
from arraybench.bench.training.places import Place, random_place
from arraybench.corpora.backgrounds import (
    Background,
    diffuse_background,
    independent_spectra,
    random_colouring,
)
from arraybench.corpora.levels import SPEECH_POWER, at_snr, power
from arraybench.corpora.noise import drift, running_speech
from arraybench.geometry import SPEED_OF_SOUND, arrival_delays
from arraybench.seeding import generator

SAMPLES = 3 * 2**13

_PLACES = 1200
_COUNTS = (1, 2, 2, 3, 3, 4, 4, 4, 4, 4, 4, 4, 4, 6)
_KINDS: tuple[Background, ...] = ("car", "car", "car", "car", "machine", "babble")
_DISTINCT_SINE = 0.4
"""A second talker is one to suppress only if the array can tell the two apart."""


@dataclass(frozen=True, eq=False)
class ArrayScene:
    speech: Floats
    noise: Floats
    nominal_delays: Floats
    """Towards a point up to 10 cm, or a tenth of the distance, from the mouth."""


def array_scene(clips: list[list[Floats]], random: np.random.Generator) -> ArrayScene:
    place, words = _place(int(random.integers(_PLACES))), clips[random.integers(len(clips))]
    frequencies = np.fft.rfftfreq(SAMPLES, 1 / NARROWBAND_RATE)
    dry = scipy.fft.rfft(talk(words, SAMPLES, random)) * random_colouring(frequencies, 5, random)
    speech = heard(scipy.fft.irfft(dry), place.responses[0])
    images = at_snr(speech, _noise(place, words, random), random.uniform(-4, 22))
    if random.random() < 0.35:
        images = through_real_microphones(images, random)
    images *= 10 ** (random.uniform(-1, 1, (len(speech), 1)) * 0.2 * random.random() ** 3)
    if len(speech) > 2 and random.random() < 0.15:
        _break(images[:, random.integers(len(speech))], random)
    mouth = place.talkers[0]
    error = 0.1 * max(float(np.linalg.norm(mouth - place.positions[0])), 0.8)
    nominal = mouth + error * random.uniform(-1, 1, 3)
    return ArrayScene(images[0], images[1], arrival_delays(place.positions, nominal))


@lru_cache(maxsize=_PLACES)
def _place(number: int) -> Place:
    return random_place(
        _COUNTS[number % len(_COUNTS)], generator(number, "array place"), in_cars=True
    )


def _noise(place: Place, words: list[Floats], random: np.random.Generator) -> Floats:
    kind = _KINDS[random.integers(len(_KINDS))]
    noise = diffuse_background(kind, place.positions, SAMPLES, words, random)
    wind = scipy.fft.irfft(independent_spectra("car", len(noise), SAMPLES, [], random), SAMPLES)
    others: list[tuple[Floats, float]] = [(wind, random.uniform(-35, -8))]
    aperture = np.linalg.norm(place.positions[-1] - place.positions[0])
    apart = np.ptp(place.delays[0] - place.delays[1]) * SPEED_OF_SOUND > _DISTINCT_SINE * aperture
    if apart and random.random() < 0.45:
        chatter = running_speech(words, SAMPLES, 0.4, random)[:: random.choice([1, -1])]
        others.append((heard(chatter, place.responses[1]), random.uniform(-5, 15)))
    elif random.random() < 0.7:
        others.append(
            (heard(steady_noise(SAMPLES, random), place.responses[1]), random.uniform(-22, 0))
        )
    for other, decibels in others:
        noise += other * np.sqrt(10 ** (decibels / 10) / power(other))
    return noise


def _break(microphone: Floats, random: np.random.Generator) -> None:
    """Make one microphone's (speech and noise, samples) dead, or add hiss or gusts to it."""
    if random.random() < 0.3:
        microphone *= 10 ** random.uniform(-5, -1.5)
        return
    kind: Background = "car" if random.random() < 0.5 else "machine"
    (added,) = scipy.fft.irfft(independent_spectra(kind, 1, SAMPLES, [], random), SAMPLES)
    added *= drift(random.uniform(0, 12), SAMPLES, random)
    microphone[1] += added * np.sqrt(SPEECH_POWER * 10 ** random.uniform(-1.5, 1.5) / power(added))
