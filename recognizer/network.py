"""Models joined end to end into one network of states."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from arraybench.arrays import Floats, Integers
from arraybench.kernels import kernel
from arraybench.recognizer.models import ModelSet
from arraybench.transcripts import SHORT_PAUSE, SILENCE, Words

NO_FACTOR = -1

_NEVER = 2**40


class Network(NamedTuple):
    """Nodes 1 to N emit. Node 0 is the start and node N + 1 is the end, and they don't.

    Arcs are sorted by target. Those into node n are the entries bounds[n] to bounds[n + 1].
    """

    states: Integers
    """(N + 2,): each node's mixture. Those of the start and the end are never used."""
    remaining: Integers
    """(N + 2,): the fewest arcs from each node to the end."""
    sources: Integers
    targets: Integers
    bounds: Integers
    factors: Integers
    """(arcs, up to 3): the entries of the transition table whose product is an arc's probability.

    An arc between models is an exit, perhaps a skipped `sp`, and an entry.
    """


@kernel
def arc_probabilities(factors: Integers, transition_table: Floats) -> Floats:
    """Under models of the topology that the network was built from."""
    probabilities = np.empty(len(factors))
    for arc in range(len(factors)):
        probabilities[arc] = 1
        for column in range(factors.shape[1]):
            if factors[arc, column] != NO_FACTOR:
                probabilities[arc] *= transition_table[factors[arc, column]]
    return probabilities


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
    network = Network(
        np.array([mixtures[0], *mixtures, mixtures[0]]),
        np.full(end + 1, _NEVER),
        np.array(sources),
        np.array(targets),
        np.searchsorted(targets, np.arange(end + 2)),
        np.array([product + (NO_FACTOR,) * (width - len(product)) for product in products]),
    )
    _count_arcs_to_end(network.sources, network.targets, network.remaining)
    return network


@kernel
def _count_arcs_to_end(sources: Integers, targets: Integers, remaining: Integers) -> None:
    remaining[-1], changed = 0, True
    while changed:
        changed = False
        for arc in range(len(sources) - 1, -1, -1):
            if remaining[targets[arc]] + 1 < remaining[sources[arc]]:
                remaining[sources[arc]], changed = remaining[targets[arc]] + 1, True
