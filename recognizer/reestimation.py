"""One pass of embedded Baum-Welch: models are trained on whole utterances, with no alignment."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from arraybench.arrays import Floats
from arraybench.recognizer.emissions import Gaussians
from arraybench.recognizer.expectation import Statistics, Utterance
from arraybench.recognizer.models import Mixture, ModelSet
from arraybench.recognizer.network import transcript_network
from arraybench.transcripts import Words

_BATCH_FRAMES = 40_000
"""Batches don't depend on the number of threads, and so neither does the order of the sums."""
_LEAST_OCCUPATION = 1e-3
_LEAST_WEIGHT = 1e-5


@dataclass(frozen=True, eq=False)
class Example:
    """A training utterance: its (frames, columns) features and its words."""

    features: Floats
    words: Words


Batch = list[Utterance]


def batched(models: ModelSet, examples: Iterable[Example]) -> list[Batch]:
    """The examples with their networks. These serve until the models' topology changes."""
    by_words = defaultdict(list)
    for example in examples:
        by_words[example.words].append(example.features)
    batches: list[Batch] = []
    frames = _BATCH_FRAMES
    for words, utterances in by_words.items():
        network = transcript_network(models, words)
        for features in utterances:
            if frames >= _BATCH_FRAMES:
                batches.append([])
                frames = 0
            batches[-1].append(Utterance(features, network))
            frames += len(features)
    return batches


def reestimate(
    models: ModelSet,
    batches: Sequence[Batch],
    mapper: Callable[[Any, Any], Iterator[Statistics]] = map,
) -> tuple[ModelSet, Statistics]:
    """Better models, and the statistics under the given ones. `mapper` may be a thread pool's."""
    gaussians = Gaussians.of(models)

    def expect(batch: Batch) -> Statistics:
        statistics = Statistics.empty(models, gaussians)
        for utterance in batch:
            statistics.add(utterance, models, gaussians)
        return statistics

    total = Statistics.empty(models, gaussians)
    # The kernels compile on first use. In this thread, Ctrl-C can stop that.
    first = batches[0][0]
    expect([Utterance(first.features, first.network)])
    for statistics in mapper(expect, batches):
        total += statistics

    mixtures = tuple(
        _maximised_mixture(mixture, moments, gaussians.centre, models.variance_floor)
        for mixture, moments in zip(
            models.mixtures, np.split(total.moments, gaussians.bounds[1:-1]), strict=True
        )
    )
    hmms = {}
    for name, hmm in models.hmms.items():
        counts = total.transitions[models.transition_slots[name]].reshape(hmm.transitions.shape)
        sums = counts.sum(axis=1, keepdims=True)
        transitions = np.divide(counts, sums, out=hmm.transitions.copy(), where=sums > 0)
        hmms[name] = replace(hmm, transitions=transitions)
    return ModelSet(hmms, mixtures, models.variance_floor), total


def _maximised_mixture(old: Mixture, moments: Floats, centre: Floats, floor: Floats) -> Mixture:
    """A Gaussian with almost no data keeps its parameters and a small weight."""
    occupation = moments[:, :1]
    seen = occupation >= _LEAST_OCCUPATION
    if not seen.any():
        return old
    means, squares = np.hsplit(moments[:, 1:] / np.where(seen, occupation, 1), 2)
    weights = np.maximum(occupation[:, 0] / occupation.sum(), _LEAST_WEIGHT)
    return Mixture(
        weights / weights.sum(),
        np.where(seen, means + centre, old.means),
        np.where(seen, np.maximum(squares - means**2, floor), old.variances),
    )
