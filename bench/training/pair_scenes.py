"""What localizers train on: two seconds of one microphone pair."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from arraybench.arrays import Floats
from arraybench.audio import NARROWBAND_RATE
from arraybench.bench.training.material import (
    Material,
    as_recorded,
    heard,
    steady_noise,
    through_real_microphones,
)
from arraybench.bench.training.places import ANYWHERE, FOR_PAPERS_PAIR, Mixture, Place, random_place
from arraybench.corpora.backgrounds import BACKGROUNDS, Background, diffuse_background
from arraybench.corpora.levels import at_snr, power
from arraybench.seeding import generator

SAMPLES = 2**14
_PLACES = 3000


@dataclass(frozen=True, eq=False)
class PairScene:
    audio: Floats
    """(2, SAMPLES)."""
    dry: Floats
    """(2 talkers, SAMPLES), in time with the audio. The second talker is often silent."""
    lags: Floats
    """(2 talkers,): seconds by which the second microphone hears each later than the first."""
    spacing: float


def papers_scene(material: Material, random: np.random.Generator) -> PairScene:
    """One talker and the paper's pair, in diffuse noise, in the paper's room or another place."""
    place, seat = _place(int(random.integers(_PLACES)), FOR_PAPERS_PAIR), int(random.integers(2))
    dry = np.zeros((2, SAMPLES), np.float32)
    dry[seat] = material.talk(SAMPLES, NARROWBAND_RATE, random)
    noise = _background(random.choice(BACKGROUNDS), place, material, random)
    audio = at_snr(heard(dry[seat], place.responses[seat]), noise, random.uniform(5, 30)).sum(0)
    return _recorded(audio, dry, place, random)


def pair_scene(material: Material, random: np.random.Generator) -> PairScene:
    """Any pair, at wider SNRs, with other sources of sound and with hardware that errs."""
    place, (seat, other) = _place(int(random.integers(_PLACES)), ANYWHERE), random.permutation(2)
    dry = np.zeros((2, SAMPLES), np.float32)
    dry[seat] = as_recorded(
        material.talk(SAMPLES, NARROWBAND_RATE, random), NARROWBAND_RATE, random
    )
    kind: Background = random.choice(BACKGROUNDS)
    snr_db = random.uniform(-3, 30)
    if place.kind == "cabin" and random.random() < 0.7:
        kind, snr_db = "car", random.triangular(-13, -7, 20)
    if (chance := random.random()) < 0.04:
        dry[other] = material.talk(SAMPLES, NARROWBAND_RATE, random) * 10 ** random.uniform(-0.7, 0)
    elif chance > 0.96:  # People also test with a noise source.
        dry[seat], snr_db = steady_noise(SAMPLES, random), max(snr_db, 15)

    audio: Floats = heard(dry[0], place.responses[0]) + heard(dry[1], place.responses[1])
    if random.random() < 0.1:  # One microphone is in a shadow.
        audio[random.integers(2)] *= 10 ** random.uniform(-0.6, 0)
    noise = _background(kind, place, material, random)
    noise += random.standard_normal(noise.shape, np.float32) * 10 ** random.uniform(-3, -1)
    if random.random() < 0.4:
        fan = heard(steady_noise(SAMPLES, random), place.responses[other])
        noise += fan * 10 ** random.uniform(-1, -0.1) / np.sqrt(power(fan))
    audio = at_snr(audio, noise, snr_db).sum(axis=0)
    if random.random() < 0.02:  # A dead microphone hisses.
        audio[1] = random.standard_normal(SAMPLES) * np.sqrt(power(audio)) * random.random()
    return _recorded(audio, dry, place, random)


def _background(
    kind: Background, place: Place, material: Material, random: np.random.Generator
) -> Floats:
    return diffuse_background(
        kind, place.positions, SAMPLES, material.babble(NARROWBAND_RATE), random
    )


def _recorded(audio: Floats, dry: Floats, place: Place, random: np.random.Generator) -> PairScene:
    if random.random() < 0.5:
        audio = through_real_microphones(audio, random)
    audio = (audio * (0.03 / np.sqrt(power(audio)))).astype(np.float32)
    spacing = float(np.linalg.norm(np.diff(place.positions, axis=0)))
    return PairScene(audio, dry, np.diff(place.delays)[:, 0], spacing)


@lru_cache(maxsize=_PLACES)
def _place(number: int, mixture: Mixture) -> Place:
    return random_place(2, mixture, generator(number, "pair place"))
