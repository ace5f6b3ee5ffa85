"""The recipe of the phonetic network: from noisy, altered speech to the teacher's targets."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import scipy
import torch

from arraybench.arrays import Floats
from arraybench.audio import NARROWBAND_RATE, resample
from arraybench.bench.training import teacher
from arraybench.bench.training.material import heard
from arraybench.bench.training.places import random_place
from arraybench.bench.training.teacher import STEP, TeacherClip
from arraybench.bench.training.voices import Voice
from arraybench.corpora.backgrounds import Background, diffuse_background, random_colouring
from arraybench.corpora.levels import active_power, mixing_gains, power
from arraybench.corpora.noise import running_speech
from arraybench.frontends.features import phonetic
from arraybench.frontends.networks.inference import Weights
from arraybench.frontends.networks.learning import Recipe, tensor
from arraybench.frontends.networks.phonetic_learning import Phonetic, altered_bands, whitened
from arraybench.progress import Progress
from arraybench.seeding import generator

_BATCHES, _BATCH, _FRAMES = 100, 40, 240
_SAMPLES = 3 * NARROWBAND_RATE
"""Enough for the frames at nearly any tempo."""
_LONGEST_PIECE = 80
"""Steps. Sentences come in pieces, so that there is little to learn by heart."""
_SPEEDS = (0.88, 0.92, 0.96, 1, 1, 1.04, 1.08, 1.12)
_PLACES = 300
_TALKS, _NOISES = 2000, 200
"""Made anew in each round, and combined at random."""
_KINDS: tuple[Background, ...] = ("car", "car", "car", "machine", "machine", "babble")


class Distillation:
    """What the network is taught. Small sources and voices get more than their share."""

    def __init__(self, sources: list[list[Voice]], progress: Progress) -> None:
        self._voices = teacher.listen([voice for source in sources for voice in source], progress)
        self._clips = [clip.audio for voice in self._voices for clip in voice]
        shares = np.concatenate([_shares(source) for source in sources])
        self._shares = shares / shares.sum()

    def recipe(self, width: int, rounds: int) -> Recipe:
        network = Phonetic(width, teacher.COLUMNS)

        def losses(random: np.random.Generator) -> Iterator[torch.Tensor]:
            noises, talks = self._material(_TALKS, random)
            for batch in random.permutation(_BATCHES * _BATCH).reshape(_BATCHES, -1) % _TALKS:
                examples = (_example(talks[number], noises, random) for number in batch)
                steps, targets = (tensor(part, network) for part in zip(*examples, strict=True))
                yield torch.nn.functional.mse_loss(network(steps), targets.float())

        return Recipe(network, losses, rounds, 3e-3, network.hidden_matrices())

    def finished(self, network: Weights) -> Weights:
        """With the few outputs that the recognizer gets, in place of the teacher's many."""
        random = generator(0, "whitening")
        noises, talks = self._material(_TALKS // 2, random)
        return whitened(network, (talk.in_noise(noises, random) for talk in talks))

    def _material(
        self, talks: int, random: np.random.Generator
    ) -> tuple[list[Floats], list["_Talk"]]:
        noises = [_noise(self._clips, random) for _ in range(_NOISES)]
        chosen = random.choice(len(self._voices), talks, p=self._shares)
        return noises, [_Talk.of(self._voices[number], random) for number in chosen]


@dataclass(frozen=True, eq=False)
class _Talk:
    """Speech at a microphone, played at some speed, and the targets at the original speed."""

    speech: Floats
    speed: float
    targets: Floats

    @classmethod
    def of(cls, voice: list[TeacherClip], random: np.random.Generator) -> "_Talk":
        speed = random.choice(_SPEEDS)
        dry, targets = _pieces(voice, round(speed * _SAMPLES / STEP) + 1, random)
        dry = resample(dry, round(NARROWBAND_RATE * speed))[:_SAMPLES]
        speech = heard(dry, _response(int(random.integers(_PLACES))))
        return cls(speech[0], speed, targets)

    def in_noise(self, noises: list[Floats], random: np.random.Generator) -> Floats:
        noise = np.roll(noises[random.integers(len(noises))], random.integers(_SAMPLES))
        gains = mixing_gains(active_power(self.speech[None]), 1, random.triangular(-3, 8, 35))
        return np.asarray(gains[0] * self.speech + gains[1] * noise)


def _shares(source: list[Voice]) -> Floats:
    lengths = np.array([sum(map(len, voice)) for voice in source])
    return np.asarray(np.sqrt(lengths) / np.sqrt(lengths).sum() * lengths.sum() ** 0.2)


def _example(
    talk: _Talk, noises: list[Floats], random: np.random.Generator
) -> tuple[Floats, Floats]:
    bands, frames = altered_bands(talk.in_noise(noises, random), random)
    rows = np.minimum(np.arange(_FRAMES), len(frames) - 1)
    places = frames[rows] * (talk.speed * phonetic.STFT.hop / STEP)
    before, after = (
        talk.targets[np.minimum(rounded(places).astype(int), len(talk.targets) - 1)]
        for rounded in (np.floor, np.ceil)
    )
    return phonetic.in_steps(bands[rows]), (before + after) / 2


def _pieces(
    voice: list[TeacherClip], steps: int, random: np.random.Generator
) -> tuple[Floats, Floats]:
    """Pieces of clips with pauses between them, and their targets."""
    audio = np.zeros((steps, STEP), np.float32)
    targets = np.zeros((steps, teacher.COLUMNS), np.float32)
    place = int(random.integers(5, 30))
    while place < steps:
        clip = voice[random.integers(len(voice))]
        length = min(len(clip.targets), _LONGEST_PIECE)
        start = random.integers(len(clip.targets) - length + 1)
        piece, room = slice(start, start + min(length, steps - place)), slice(place, place + length)
        audio[room] = clip.audio.reshape(-1, STEP)[piece] * 10 ** random.uniform(-0.4, 0)
        targets[room] = clip.targets[piece]
        place += length + int(20 * random.random() ** 2)
    return audio.ravel(), targets


@lru_cache(maxsize=_PLACES)
def _response(number: int) -> Floats:
    return random_place(1, generator(number, "phonetic place"), in_cars=True).responses[0]


def _noise(clips: list[Floats], random: np.random.Generator) -> Floats:
    """Of unit power, as a beamformer may leave it: coloured, and at times with a faint talker."""
    kind = _KINDS[random.integers(len(_KINDS))]
    (noise,) = diffuse_background(kind, np.zeros((1, 3)), _SAMPLES, clips, random)
    colour = random_colouring(np.fft.rfftfreq(_SAMPLES, 1 / NARROWBAND_RATE), 5, random)
    noise = scipy.fft.irfft(scipy.fft.rfft(noise) * colour)
    noise /= np.sqrt(power(noise))
    if random.random() < 0.1:
        noise += random.uniform(0.1, 0.7) * running_speech(clips, _SAMPLES, 0.4, random)
    return np.asarray(noise * (0.5 if kind == "babble" else 1))
