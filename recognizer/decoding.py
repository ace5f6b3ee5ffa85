"""Connected-word Viterbi decoding by token passing, with no beam and no language model.

The grammar is `sil`, one or more words, `sil`. Its units are the two silences and each word with
its `sp`. A token is the best path into a node. It remembers the frame at which it entered its
unit, and each frame remembers the best word that ended there, which is enough to trace back.
"""

from typing import NamedTuple

import numpy as np

from arraybench.arrays import Floats, Integers
from arraybench.errors import UserError
from arraybench.kernels import kernel
from arraybench.recognizer.emissions import Gaussians
from arraybench.recognizer.models import ModelSet
from arraybench.recognizer.network import arc_probabilities, chain
from arraybench.transcripts import SHORT_PAUSE, SILENCE, Label

_BLOCK_FRAMES = 256
"""Frames scored at once, so that memory does not grow with frames times Gaussians."""

# The grammar's junctions. They emit nothing, and are numbered before the nodes that do.
_START, _AFTER_SILENCE, _AFTER_WORD, _END = range(4)
_JUNCTIONS = 4

_Index = np.uint32
"""Unsigned, so that kernels need not test each index for counting from the end."""


class _Grammar(NamedTuple):
    """Log probabilities of staying in a node and of coming from the one before, and other arcs.

    The `jumps` lead into emitting nodes, and the `exits` from those into junctions.
    """

    states: Integers
    stay: Floats
    advance: Floats
    jumps: Integers
    jump_scores: Floats
    exits: Integers
    exit_scores: Floats


class _Trace(NamedTuple):
    """For each frame boundary and junction: the best path's score, last node and that unit's entry.

    An entry is `boundary * _JUNCTIONS + junction`: an index into these flat arrays.
    """

    scores: Floats
    nodes: Integers
    entries: Integers


class Decoder:
    """Recognizes strings of a model set's words."""

    def __init__(self, models: ModelSet) -> None:
        if SILENCE not in models.hmms or not models.words:
            raise UserError(f"Decoding needs a model named '{SILENCE}' and at least one word.")
        self._columns = models.columns
        self._gaussians = Gaussians.of(models)
        self._grammar, self._node_names = _word_loop(models)

    def decode(self, features: Floats, frame_period: float = 0.01) -> list[Label]:
        """The best path through (frames, columns) features; empty if they are too short for any.

        A word's span and score include its `sp`.
        """
        if features.shape[1] != self._columns:
            raise UserError(
                f"The features have {features.shape[1]} columns, but the models {self._columns}. "
                "Decode the kind of features that the models were trained on."
            )
        size = (len(features) + 1) * _JUNCTIONS
        trace = _Trace(np.full(size, -np.inf), np.zeros(size, np.int64), np.zeros(size, np.int64))
        scores = np.full(len(self._node_names), -np.inf)
        scores[_START] = trace.scores[_START] = 0
        entries = np.arange(len(scores))
        for start in range(0, len(features), _BLOCK_FRAMES):
            fits = self._gaussians.log_likelihoods(features[start : start + _BLOCK_FRAMES])
            _pass_tokens(self._grammar, fits, start, scores, entries, trace)

        labels = []
        end = len(features) * _JUNCTIONS + _END
        while end != _START and trace.scores[end] > -np.inf:
            entry = int(trace.entries[end])
            span = (place // _JUNCTIONS * frame_period for place in (entry, end))
            score = float(trace.scores[end] - trace.scores[entry])
            labels.append(Label(self._node_names[trace.nodes[end]], next(span), next(span), score))
            end = entry
        return labels[::-1]


def _word_loop(models: ModelSet) -> tuple[_Grammar, list[str]]:
    pause = [SHORT_PAUSE] if SHORT_PAUSE in models.hmms else []
    units = [
        ([_START], [SILENCE], _AFTER_SILENCE),
        *(([_AFTER_SILENCE, _AFTER_WORD], [word, *pause], _AFTER_WORD) for word in models.words),
        ([_AFTER_WORD], [SILENCE], _END),
    ]
    states, names = [0] * _JUNCTIONS, [""] * _JUNCTIONS
    arcs: list[tuple[int, int, float]] = []
    for junctions_in, sequence, junction_out in units:
        network, offset = chain(models, sequence), len(states) - 1
        end = len(network.states) - 1
        for source, target, score in zip(
            network.sources.tolist(),
            network.targets.tolist(),
            np.log(arc_probabilities(network.factors, models.transition_table)).tolist(),
            strict=True,
        ):
            if (source, target) == (0, end):
                raise UserError(f"The model '{sequence[0]}' can be skipped. Only `sp` may be.")
            for node in junctions_in if source == 0 else [offset + source]:
                arcs.append((node, junction_out if target == end else offset + target, score))
        states += network.states[1:-1].tolist()
        names += [sequence[0]] * (end - 1)

    pairs, scores = np.array([arc[:2] for arc in arcs]), np.array([arc[2] for arc in arcs])
    sources, targets = pairs.T
    exits = targets < _JUNCTIONS
    stays, advances = (~exits & (targets - sources == step) for step in (0, 1))
    jumps = ~(exits | stays | advances)
    stay, advance = np.full((2, len(states)), -np.inf)
    stay[targets[stays]], advance[targets[advances]] = scores[stays], scores[advances]
    mixtures, pairs = np.array(states, _Index), pairs.astype(_Index)
    grammar = _Grammar(
        mixtures, stay, advance, pairs[jumps], scores[jumps], pairs[exits], scores[exits]
    )
    return grammar, names


@kernel
def _pass_tokens(
    grammar: _Grammar,
    log_likelihoods: Floats,
    first_frame: int,
    scores: Floats,
    entries: Integers,
    trace: _Trace,
) -> None:
    """Move each node's token, a score and an entry, through a block of frames."""
    states, stay, advance, jumps, jump_scores, exits, exit_scores = grammar
    best_scores, best_nodes, best_entries = trace
    nodes = len(scores)
    new_scores, new_entries = np.empty(nodes), np.empty(nodes, np.int64)
    for frame in range(log_likelihoods.shape[1]):
        for node in range(nodes - 1):
            staying, advancing = scores[node + 1] + stay[node + 1], scores[node] + advance[node + 1]
            here, before = entries[node + 1], entries[node]
            new_scores[node + 1] = advancing if advancing > staying else staying
            new_entries[node + 1] = before if advancing > staying else here
        for arc in range(len(jumps)):
            source, target = jumps[arc, 0], jumps[arc, 1]
            jumping, held = scores[source] + jump_scores[arc], new_scores[target]
            new_entries[target] = entries[source] if jumping > held else new_entries[target]
            new_scores[target] = jumping if jumping > held else held
        for node in range(nodes):
            scores[node] = new_scores[node] + log_likelihoods[states[node], frame]
        for node in range(nodes):
            entries[node] = new_entries[node]

        boundary = (first_frame + frame + 1) * _JUNCTIONS
        for arc in range(len(exits)):
            source, place = exits[arc, 0], np.uint64(boundary) + exits[arc, 1]
            if scores[source] + exit_scores[arc] > best_scores[place]:
                best_scores[place] = scores[source] + exit_scores[arc]
                best_nodes[place], best_entries[place] = source, entries[source]
        for junction in range(_JUNCTIONS):
            scores[junction] = best_scores[boundary + junction]
            entries[junction] = boundary + junction
