"""Utterances in batches: plain data from which a worker makes their audio."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from arraybench.arrays import Floats
from arraybench.audio import resample
from arraybench.bench.running.cache import Cache, Item
from arraybench.coherence import mean_over_pairs, measured_coherence
from arraybench.corpora.environment import Environment
from arraybench.corpora.meadb import Generator, Scene
from arraybench.corpora.plan import Utterance
from arraybench.stft import Stft

RECORDED = "recorded"
"""The part, seat and situation of an utterance that an array really recorded."""

_COHERENCE_SAMPLES = 2048


@dataclass(frozen=True)
class Batch:
    key: str
    environment: Environment
    seed: int
    utterances: tuple[Utterance, ...]
    only: frozenset[str] | None = None
    """The ids of the utterances that are wanted, where not all are."""

    def scenes(self) -> Iterator[tuple[Utterance, Scene]]:
        generator = Generator(self.environment, self.seed)
        return ((u, generator.scene(u)) for u in self.utterances if self._wants(u))

    def mixtures(self) -> Iterator[tuple[Utterance, Floats]]:
        """Every front-end reads the test audio, so that is cached. Training audio is not."""
        if self.utterances[0].part == "train":
            return ((utterance, scene.mixture) for utterance, scene in self.scenes())
        pairs = zip(self.utterances, self.mixed().arrays, strict=True)
        return (pair for pair in pairs if self._wants(pair[0]))

    def mixed(self) -> Item:
        """All mixtures, with their measured SNRs and the noise's coherence as facts."""
        return Cache().fetch(
            self.key, self._read if self.utterances[0].part == RECORDED else self._mix
        )

    def _mix(self) -> Item:
        scenes = [scene for _, scene in replace(self, only=None).scenes()]
        snrs = [round(scene.snr_db, 2) for scene in scenes]
        return Item({"snrs": snrs, "coherence": _coherence(scenes)}, [s.mixture for s in scenes])

    def _read(self) -> Item:
        recordings = []
        for (recording,) in (utterance.recordings for utterance in self.utterances):
            audio, rate = recording.read()
            recordings.append(resample(self.environment.array.picked(audio, recording.path), rate))
        return Item({"snrs": [None] * len(recordings), "coherence": []}, recordings)

    def _wants(self, utterance: Utterance) -> bool:
        return self.only is None or utterance.id in self.only


def _coherence(scenes: list[Scene]) -> list[float]:
    """Of the start of each noise, all at one level."""
    starts = (scene.noise[:, :_COHERENCE_SAMPLES] for scene in scenes)
    noise = np.hstack([start / (start.std() + 1e-20) for start in starts])
    if len(noise) < 2:
        return []
    return list(mean_over_pairs(measured_coherence(Stft(128, 128).analyse(noise))).tolist())
