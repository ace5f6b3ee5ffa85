"""Forced alignment: which state of its transcript each frame belongs to."""

from arraybench.arrays import Floats, Integers
from arraybench.recognizer.emissions import Gaussians
from arraybench.recognizer.expectation import Statistics, Utterance
from arraybench.recognizer.models import ModelSet
from arraybench.recognizer.network import transcript_network
from arraybench.transcripts import Words


class Aligner:
    def __init__(self, models: ModelSet) -> None:
        self._models, self._gaussians = models, Gaussians.of(models)

    def states(self, features: Floats, words: Words) -> Integers | None:
        """Each frame's likeliest mixture of the model set. None if the utterance is too short."""
        utterance = Utterance(features, transcript_network(self._models, words))
        statistics = Statistics.empty(self._models, self._gaussians)
        statistics.add(utterance, self._models, self._gaussians)
        return None if statistics.left_out else utterance.likeliest_states
