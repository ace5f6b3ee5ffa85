"""A grammar of models is one large HMM. hmmlearn scores that one, by its own algorithms."""

import numpy as np
import pytest
from hmmlearn.base import BaseHMM
from hypothesis import given
from hypothesis import strategies as st

from arraybench.recognizer.decoding import Decoder
from arraybench.recognizer.emissions import Gaussians
from arraybench.recognizer.export import to_hmmlearn
from arraybench.recognizer.reestimation import Example, batched, reestimate

seeds = st.integers(0, 10**6)


class Flattened(BaseHMM):
    """Its observations are log likelihoods. Its rows need not sum to 1, as ours don't."""

    def _check(self):
        pass

    def _compute_log_likelihood(self, scores):
        return scores


def flatten(models, names, links, features):
    """The HMM, its observations, and each state's place in `names`. It ends in the last one."""
    matrices = [models.hmms[name].transitions for name in names]
    owners = np.repeat(np.arange(len(names)), [len(matrix) - 2 for matrix in matrices])
    hmm = Flattened(len(owners))
    hmm.startprob_, hmm.transmat_ = np.zeros(len(owners)), np.zeros((len(owners), len(owners)))
    hmm.startprob_[owners == 0] = matrices[0][0, 1:-1]
    for place, matrix in enumerate(matrices):
        hmm.transmat_[np.ix_(owners == place, owners == place)] = matrix[1:-1, 1:-1]
    for left, right in links:
        across = np.outer(matrices[left][1:-1, -1], matrices[right][0, 1:-1])
        hmm.transmat_[np.ix_(owners == left, owners == right)] = across
    scores = np.hstack([to_hmmlearn(models, n)._compute_log_likelihood(features) for n in names])
    scores[-1, owners < len(names) - 1] = -np.inf
    scores[-1, owners == len(names) - 1] += np.log(matrices[-1][1:-1, -1])
    return hmm, scores, owners


@given(seeds)
def test_state_likelihoods_agree(random_models, seed):
    random = np.random.default_rng(seed)
    models, features = random_models(random), random.normal(size=(20, 3))
    ours = Gaussians.of(models).log_likelihoods(features)
    for name, hmm in models.hmms.items():
        exported = to_hmmlearn(models, name)
        assert np.isfinite(exported.score(features))
        theirs = exported._compute_log_likelihood(features)
        np.testing.assert_allclose(ours[list(hmm.states)].T, theirs, rtol=1e-5)


@given(seeds)
def test_forward_likelihoods_and_occupations_agree(random_models, seed):
    random = np.random.default_rng(seed)
    models, features = random_models(random), random.normal(size=(30, 3))
    names = ["sil", "two", "one", "two", "sil"]
    hmm, scores, _ = flatten(models, names, [(n, n + 1) for n in range(4)], features)
    likelihood, posteriors = hmm.score_samples(np.maximum(scores, -1e30))

    _, statistics = reestimate(models, batched(models, [Example(features, tuple(names[1:-1]))]))
    assert statistics.log_likelihood == pytest.approx(likelihood, rel=1e-6)
    states = [state for name in names for state in models.hmms[name].states]
    occupations = statistics.moments[:, 0].reshape(-1, 2).sum(axis=1)
    np.testing.assert_allclose(occupations, np.bincount(states, posteriors.sum(axis=0)), atol=1e-3)


@given(seeds, st.sampled_from([10, 40, 700]))
def test_viterbi_paths_agree(random_models, seed, frames):
    random = np.random.default_rng(seed)
    models, features = random_models(random), random.normal(size=(frames, 3))
    # Each word stands twice, so that its repetition shows in the path as a change of model.
    names = ["sil", "one", "two", "one", "two", "sil"]
    links = [(a, b) for a in range(5) for b in range(1, 6) if a != b and (a, b) != (0, 5)]
    hmm, scores, owners = flatten(models, names, links, features)
    likelihood, path = hmm.decode(np.maximum(scores, -1e30))
    starts = np.flatnonzero(np.diff(owners[path], prepend=-1))

    labels = Decoder(models).decode(features, frame_period=1)
    assert [(label.name, label.start) for label in labels] == [
        (names[owners[path[start]]], start) for start in starts
    ]
    assert sum(label.score for label in labels) == pytest.approx(likelihood, rel=1e-6)
