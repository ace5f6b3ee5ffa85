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
from arraybench.bench.training.material import Material, as_recorded, clatter, heard, quiet_stretch
from arraybench.bench.training.places import IN_CARS, random_place
from arraybench.bench.training.teacher import STEP, TeacherClip
from arraybench.bench.training.voices import Voice
from arraybench.corpora.backgrounds import Background, diffuse_background, random_colouring
from arraybench.corpora.levels import at_snr, power
from arraybench.corpora.noise import running_speech
from arraybench.frontends.beamforming import guided
from arraybench.frontends.features import phonetic
from arraybench.frontends.networks.inference import Weights
from arraybench.frontends.networks.learning import Recipe, tensor
from arraybench.frontends.networks.masking import load_masks
from arraybench.frontends.networks.phonetic_learning import Phonetic, altered_bands, whitened
from arraybench.progress import Progress
from arraybench.recognizer.conditioning import conditioned
from arraybench.seeding import generator

_BATCHES, _BATCH, _FRAMES = 100, 40, 240
_SAMPLES = 3 * NARROWBAND_RATE
"""Enough for the frames at nearly any tempo."""
_LONGEST_PIECES = (35, 100)
"""Steps. Sentences come as words or as phrases, so that there is little to learn by heart."""
_ENHANCED = 0.35
"""The share of examples that pass through the shipped post-filter, as they do in `mcafe`."""
_SPEEDS = (0.84, 0.88, 0.92, 0.96, 1, 1, 1.04, 1.08, 1.12)
_PLACES = 300
_TALKS, _NOISES = 2000, 200
"""Made anew in each round."""
_KINDS: tuple[Background, ...] = ("car", "car", "car", "car", "machine", "babble")


class Distillation:
    """What the network is taught. Small sources and voices get more than their share."""

    def __init__(self, material: Material, progress: Progress) -> None:
        sources = material.sources
        self._voices = teacher.listen([voice for source in sources for voice in source], progress)
        self._clips = material.babble(NARROWBAND_RATE)
        shares = np.concatenate([_shares(source) for source in sources])
        self._shares = shares / shares.sum()

    def recipe(self, width: int, rounds: int) -> Recipe:
        network = Phonetic(width, teacher.COLUMNS)

        def losses(random: np.random.Generator) -> Iterator[torch.Tensor]:
            talks = self._talks(_TALKS, random)
            for batch in random.permutation(_BATCHES * _BATCH).reshape(_BATCHES, -1) % _TALKS:
                examples = (_example(talks[number], random) for number in batch)
                steps, targets = (tensor(part, network) for part in zip(*examples, strict=True))
                yield torch.nn.functional.mse_loss(network(steps), targets.float())

        return Recipe(network, losses, rounds, 3e-3, network.hidden_matrices())

    def finished(self, network: Weights) -> Weights:
        """With the few outputs that the recognizer gets, in place of the teacher's many."""
        random = generator(0, "whitening")
        return whitened(network, (talk.audio for talk in self._talks(_TALKS // 2, random)))

    def _talks(self, talks: int, random: np.random.Generator) -> list[_Talk]:
        noises = [_noise(self._clips, random) for _ in range(_NOISES)]
        chosen = random.choice(len(self._voices), talks, p=self._shares)
        return [_Talk.of(self._voices[number], noises, random) for number in chosen]


@dataclass(frozen=True, eq=False)
class _Talk:
    """Speech as the recognizer gets it, played at some speed, and the targets at its own speed."""

    audio: Floats
    speed: float
    targets: Floats

    @classmethod
    def of(
        cls, voice: list[TeacherClip], noises: list[Floats], random: np.random.Generator
    ) -> _Talk:
        speed = random.choice(_SPEEDS)
        dry, targets = _pieces(voice, round(speed * _SAMPLES / STEP) + 1, random)
        dry = resample(dry, round(NARROWBAND_RATE * speed))[:_SAMPLES]
        speech = heard(
            as_recorded(dry, NARROWBAND_RATE, random), _response(int(random.integers(_PLACES)))
        )
        noise = np.roll(noises[random.integers(len(noises))], random.integers(_SAMPLES))
        audio = at_snr(speech, noise[None], random.triangular(-11, -1, 32)).sum(axis=0)
        if random.random() < _ENHANCED:
            mvdr = guided.GuidedMvdr(guided.STFT.analyse(audio), load_masks())
            spectrum = mvdr.postfiltered(random.uniform(0.15, 0.4))
            audio = guided.STFT.synthesise(spectrum[None], _SAMPLES)
        return cls(conditioned(audio[0]), speed, targets)


def _shares(source: list[Voice]) -> Floats:
    lengths = np.array([sum(map(len, voice)) for voice in source])
    return np.asarray(np.sqrt(lengths) / np.sqrt(lengths).sum() * lengths.sum() ** 0.2)


def _example(talk: _Talk, random: np.random.Generator) -> tuple[Floats, Floats]:
    bands, frames = altered_bands(talk.audio, random)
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
    place, longest = int(random.integers(5, 30)), int(random.choice(_LONGEST_PIECES))
    while place < steps:
        clip = voice[random.integers(len(voice))]
        start, stop = quiet_stretch(
            clip.audio.reshape(-1, STEP), int(random.integers(15, longest)), random
        )
        length = stop - start
        piece, room = slice(start, start + min(length, steps - place)), slice(place, place + length)
        audio[room] = clip.audio.reshape(-1, STEP)[piece] * 10 ** random.uniform(-0.3, 0)
        targets[room] = clip.targets[piece]
        place += length + int(25 * random.random() ** 2)
    return audio.ravel(), targets


@lru_cache(maxsize=_PLACES)
def _response(number: int) -> Floats:
    return random_place(1, IN_CARS, generator(number, "phonetic place")).responses[0]


def _noise(clips: list[Floats], random: np.random.Generator) -> Floats:
    """Of unit power, as a beamformer may leave it: coloured, and at times with a faint talker."""
    kind = _KINDS[random.integers(len(_KINDS))]
    (noise,) = diffuse_background(kind, np.zeros((1, 3)), _SAMPLES, clips, random)
    colour = random_colouring(np.fft.rfftfreq(_SAMPLES, 1 / NARROWBAND_RATE), 5, random)
    noise = scipy.fft.irfft(scipy.fft.rfft(noise) * colour)
    noise /= np.sqrt(power(noise))
    if random.random() < 0.1:
        noise += random.uniform(0.1, 0.7) * running_speech(clips, _SAMPLES, 0.4, random)
    if random.random() < 0.15:
        noise += random.uniform(0.2, 2) * clatter(_SAMPLES, NARROWBAND_RATE, random)
    return np.asarray(noise * (0.6 if kind == "babble" else 1))
