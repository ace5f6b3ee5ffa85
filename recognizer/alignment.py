"""Forced alignment: which state of its transcript each frame belongs to."""

from arraybench.arrays import Floats, Integers
from arraybench.recognizer.emissions import Gaussians
from arraybench.recognizer.forward_backward import likeliest_nodes
from arraybench.recognizer.models import ModelSet
from arraybench.recognizer.network import transcript_network
from arraybench.transcripts import Words


class Aligner:
    def __init__(self, models: ModelSet) -> None:
        self._models, self._gaussians = models, Gaussians.of(models)

    def states(self, features: Floats, words: Words) -> Integers | None:
        """Each frame's likeliest mixture of the model set. None if the utterance is too short."""
        network = transcript_network(self._models, words)
        nodes = likeliest_nodes(self._models, self._gaussians, network, features)
        return None if nodes is None else network.states[network.node_states[nodes]]
