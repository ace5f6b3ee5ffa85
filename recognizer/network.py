"""Models joined end to end into one network of states."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from arraybench.arrays import Floats, Integers
from arraybench.recognizer.models import ModelSet
from arraybench.transcripts import SHORT_PAUSE, SILENCE, Words

NO_FACTOR = -1


class Arcs(NamedTuple):
    """Arcs sorted by target. Those into node n are the entries bounds[n] to bounds[n + 1]."""

    sources: Integers
    targets: Integers
    bounds: Integers


@dataclass(frozen=True, eq=False)
class Network:
    """Nodes 1 to N emit. Node 0 is the start and node N + 1 is the end, and they don't."""

    states: Integers
    """The distinct mixtures that the nodes use."""
    node_states: Integers
    """(N + 2,): each node's place in `states`."""
    arcs: Arcs
    factors: Integers
    """(arcs, up to 3): the entries of the transition table whose product is an arc's probability.

    An arc between models is an exit, perhaps a skipped `sp`, and an entry.
    """

    def probabilities(self, models: ModelSet) -> Floats:
        """Each arc's probability under models of the topology that the network was built from."""
        factors = models.transition_table[self.factors]
        return np.asarray(factors.prod(axis=1, where=self.factors != NO_FACTOR))


def transcript_network(models: ModelSet, words: Words) -> Network:
    """`sil`, the words with `sp` between them where the models have one, and `sil`."""
    pause = [SHORT_PAUSE] if SHORT_PAUSE in models.hmms else []
    return chain(
        models,
        [SILENCE, *[name for word in words for name in (*pause, word)][len(pause) :], SILENCE],
    )


def chain(models: ModelSet, names: Sequence[str]) -> Network:
    """The network that passes through the named models in order."""
    arcs: list[tuple[int, int, tuple[int, ...]]] = []
    mixtures: list[int] = []
    # The nodes from which the next model can be entered, each with the transitions on the way.
    ways_in: list[tuple[int, tuple[int, ...]]] = [(0, ())]
    for name in names:
        hmm, offset = models.hmms[name], len(mixtures)
        size, first_slot = len(hmm.transitions), models.transition_slots[name].start
        ways_out = []
        for place in np.flatnonzero(hmm.transitions).tolist():
            source, target = divmod(place, size)
            for node, factors in ways_in if source == 0 else [(offset + source, ())]:
                if target == size - 1:
                    ways_out.append((node, (*factors, first_slot + place)))
                else:
                    arcs.append((node, offset + target, (*factors, first_slot + place)))
        mixtures += hmm.states
        ways_in = ways_out
    end = len(mixtures) + 1
    arcs += [(node, end, factors) for node, factors in ways_in]

    arcs.sort(key=lambda arc: arc[1])
    sources, targets, products = zip(*arcs, strict=True)
    width = max(map(len, products))
    states, node_states = np.unique([mixtures[0], *mixtures, mixtures[0]], return_inverse=True)
    return Network(
        states,
        node_states,
        Arcs(np.array(sources), np.array(targets), np.searchsorted(targets, np.arange(end + 2))),
        np.array([product + (NO_FACTOR,) * (width - len(product)) for product in products]),
    )
