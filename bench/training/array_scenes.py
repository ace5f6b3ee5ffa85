"""What the mask networks train on: three seconds of an array, mostly in cars, at 8 or 16 kHz."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import scipy

from arraybench.arrays import Floats
from arraybench.audio import NARROWBAND_RATE
from arraybench.bench.training.material import (
    Material,
    as_recorded,
    clatter,
    heard,
    steady_noise,
    through_real_microphones,
)
from arraybench.bench.training.places import IN_CARS, Place, random_place
from arraybench.corpora.backgrounds import Background, diffuse_background, independent_spectra
from arraybench.corpora.bandwidth import WIDEBAND_RATE
from arraybench.corpora.levels import SPEECH_POWER, at_snr, power
from arraybench.corpora.noise import drift, running_speech
from arraybench.geometry import SPEED_OF_SOUND, arrival_delays
from arraybench.seeding import generator

_SECONDS = 3.072
_PLACES = 1400
_RATES = (NARROWBAND_RATE, NARROWBAND_RATE, NARROWBAND_RATE, WIDEBAND_RATE, WIDEBAND_RATE)
_COUNTS = (1, 1, 2, 2, 3, 3, 3, 4, 4, 4, 4, 4, 4, 4, 4, 4, 6)
_KINDS: tuple[Background, ...] = ("car", "car", "car", "car", "machine", "babble", "babble")
_DISTINCT_SINE = 0.4
"""A second talker is one to suppress only if the array can tell the two apart."""
_ELSEWHERE = 0.12
"""The share of scenes whose only talker is not where the array expects one."""


@dataclass(frozen=True, eq=False)
class ArrayScene:
    speech: Floats
    noise: Floats
    nominal_delays: Floats
    """Towards a point up to 10 cm, or a tenth of the distance, from the expected mouth."""
    rate: int


def array_scene(material: Material, random: np.random.Generator) -> ArrayScene:
    place, seat = _place(int(random.integers(_PLACES))), int(random.random() < _ELSEWHERE)
    rate, kind = place.rate, _KINDS[random.integers(len(_KINDS))]
    dry = as_recorded(material.talk(round(_SECONDS * rate), rate, random), rate, random)
    speech = heard(dry, place.responses[seat])
    noise = _noise(kind, place, seat, material.babble(rate), random)
    snr_db = random.triangular(-13 if kind == "car" else -10, -5, 25)
    images = at_snr(speech, noise, snr_db, rate)
    if random.random() < 0.25:
        images = through_real_microphones(images, random, rate)
    images *= 10 ** (random.uniform(-1, 1, (len(speech), 1)) * 0.2 * random.random() ** 3)
    if len(speech) > 2 and random.random() < 0.2:
        _break(images[:, random.integers(len(speech))], rate, random)
    mouth = place.talkers[0]
    error = 0.1 * max(float(np.linalg.norm(mouth - place.positions[0])), 0.8)
    nominal = mouth + error * random.uniform(-1, 1, 3)
    return ArrayScene(images[0], images[1], arrival_delays(place.positions, nominal), rate)


@lru_cache(maxsize=_PLACES)
def _place(number: int) -> Place:
    count, rate = _COUNTS[number % len(_COUNTS)], _RATES[number % len(_RATES)]
    return random_place(count, IN_CARS, generator(number, "array place"), rate)


def _noise(
    kind: Background, place: Place, seat: int, words: list[Floats], random: np.random.Generator
) -> Floats:
    """Diffuse noise and wind, and what comes from the place where the talker is not."""
    rate, samples, other_place = place.rate, round(_SECONDS * place.rate), place.responses[1 - seat]
    noise = diffuse_background(kind, place.positions, samples, words, random, rate)
    wind = independent_spectra("car", len(noise), samples, [], random, rate)
    others: list[tuple[Floats, float]] = [(scipy.fft.irfft(wind, samples), random.uniform(-35, -8))]
    aperture = np.linalg.norm(place.positions[-1] - place.positions[0])
    apart = np.ptp(place.delays[0] - place.delays[1]) * SPEED_OF_SOUND > _DISTINCT_SINE * aperture
    if apart and not seat and random.random() < 0.35:
        chatter = running_speech(words, samples, 0.3, random, rate)[:: random.choice([1, -1])]
        others.append((heard(chatter, other_place), random.uniform(-5, 12)))
    elif random.random() < 0.7:
        others.append(
            (heard(steady_noise(samples, random, rate), other_place), random.uniform(-22, 0))
        )
    if random.random() < (0.6 if kind == "babble" else 0.1):
        others.append((heard(clatter(samples, rate, random), other_place), random.uniform(-20, -3)))
    for other, decibels in others:
        noise += other * np.sqrt(10 ** (decibels / 10) / (power(other) + 1e-20))
    return noise


def _break(microphone: Floats, rate: int, random: np.random.Generator) -> None:
    """Make one microphone's (speech and noise, samples) dead, or add hiss or gusts to it."""
    if random.random() < 0.3:
        microphone *= 10 ** random.uniform(-5, -1.5)
        return
    kind: Background = "car" if random.random() < 0.5 else "machine"
    samples = microphone.shape[1]
    (added,) = scipy.fft.irfft(independent_spectra(kind, 1, samples, [], random, rate), samples)
    added *= drift(random.uniform(0, 12), samples, random, rate)
    microphone[1] += added * np.sqrt(SPEECH_POWER * 10 ** random.uniform(-1.5, 1.5) / power(added))
