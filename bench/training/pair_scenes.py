"""What localizers train on: two seconds of one microphone pair."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from arraybench.arrays import Floats
from arraybench.bench.training.material import heard, steady_noise, talk, through_real_microphones
from arraybench.bench.training.places import Place, random_place
from arraybench.corpora.backgrounds import BACKGROUNDS, diffuse_background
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


def pair_scene(clips: list[list[Floats]], random: np.random.Generator) -> PairScene:
    """In the paper's room its conditions hold. Elsewhere the SNRs are wider, and hardware errs."""
    place = _place(int(random.integers(_PLACES)))
    order, speech = random.permutation(2), clips[random.integers(len(clips))]
    responses = [place.responses[talker] for talker in order]
    dry = np.zeros((2, SAMPLES), np.float32)
    dry[0] = talk(speech, SAMPLES, random)
    snr_db = random.choice([5, 10, 15]) if place.is_the_papers else random.uniform(-5, 30)
    chance = random.random()
    if chance < (0.4 if place.is_the_papers else 0.05):
        dry[1] = talk(speech, SAMPLES, random) * 10 ** random.uniform(-0.5, 0)
    elif chance > 0.95 and not place.is_the_papers:  # People also test with a noise source.
        dry[0], snr_db = steady_noise(SAMPLES, random), max(snr_db, 15)

    audio: Floats = heard(dry[0], responses[0]) + heard(dry[1], responses[1])
    if not place.is_the_papers and random.random() < 0.2:  # One microphone is in a shadow.
        audio[random.integers(2)] *= 10 ** random.uniform(-0.6, 0)
    noise = diffuse_background(random.choice(BACKGROUNDS), place.positions, SAMPLES, speech, random)
    if not place.is_the_papers:
        noise += random.standard_normal(noise.shape, np.float32) * 10 ** random.uniform(-2.5, -1)
        if random.random() < 0.3:
            fan = heard(steady_noise(SAMPLES, random), responses[1])
            noise += fan * 10 ** random.uniform(-1, -0.1) / np.sqrt(power(fan))
    audio = at_snr(audio, noise, snr_db).sum(axis=0)
    if not place.is_the_papers and random.random() < 0.02:  # A dead microphone hisses.
        audio[1] = random.standard_normal(SAMPLES) * np.sqrt(power(audio)) * random.random()

    if not place.is_the_papers:
        audio = through_real_microphones(audio, random)
    audio *= 0.03 / np.sqrt(power(audio))
    spacing = float(np.linalg.norm(np.diff(place.positions, axis=0)))
    return PairScene(audio.astype(np.float32), dry, np.diff(place.delays[order])[:, 0], spacing)


@lru_cache(maxsize=_PLACES)
def _place(number: int) -> Place:
    return random_place(2, generator(number, "pair place"))
