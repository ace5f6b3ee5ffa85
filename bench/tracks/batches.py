"""Utterances in batches: plain data from which a worker makes their audio."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from arraybench.arrays import Floats
from arraybench.audio import resample
from arraybench.coherence import mean_over_pairs, measured_coherence
from arraybench.corpora.environment import Environment
from arraybench.corpora.meadb import Generator, Scene
from arraybench.corpora.plan import Utterance
from arraybench.frontends import Setup
from arraybench.stft import Stft

RECORDED = "recorded"
"""The part and seat of an utterance that an array really recorded."""

_COHERENCE_SECONDS = 0.256


@dataclass(frozen=True, eq=False)
class Batch:
    key: str
    environment: Environment
    setup: Setup
    seed: int
    utterances: tuple[Utterance, ...]
    start: int
    """How many utterances of its set come before it."""

    def scenes(self, ids: Collection[str] = ()) -> Iterator[tuple[Utterance, Scene]]:
        """Of all utterances, or of those with some ids."""
        generator = Generator(self.environment, self.seed, self.setup.sample_rate)
        return ((u, generator.scene(u)) for u in self.utterances if not ids or u.id in ids)

    def measured_mixtures(self) -> tuple[dict[str, Any], list[Floats]]:
        """Their SNRs and the noise's coherence, where those can be measured, and the mixtures."""
        if self.utterances[0].part == RECORDED:
            facts = {"snrs": [None] * len(self.utterances), "coherence": []}
            return facts, [self._recorded(utterance) for utterance in self.utterances]
        scenes = [scene for _, scene in self.scenes()]
        snrs = [round(scene.snr_db, 2) for scene in scenes]
        return {"snrs": snrs, "coherence": _coherence(scenes)}, [scene.mixture for scene in scenes]

    def _recorded(self, utterance: Utterance) -> Floats:
        (recording,) = utterance.recordings
        audio, rate = recording.read()
        picked = self.environment.array.picked(audio, recording.path)
        return resample(picked, rate, self.setup.sample_rate)


def _coherence(scenes: list[Scene]) -> list[float]:
    """Of the start of each noise, all at one level."""
    starts = (scene.noise[:, : round(_COHERENCE_SECONDS * scene.rate)] for scene in scenes)
    noise = np.hstack([start / (start.std() + 1e-20) for start in starts])
    if len(noise) < 2:
        return []
    return list(mean_over_pairs(measured_coherence(Stft(128, 128).analyse(noise))).tolist())
