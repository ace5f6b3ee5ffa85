"""The expectation step of Baum-Welch: how often each Gaussian and transition is used."""

from dataclasses import dataclass

import numpy as np

from arraybench.arrays import Floats, Integers
from arraybench.kernels import kernel
from arraybench.recognizer.emissions import (
    Emissions,
    Gaussians,
    of_states,
    relative_likelihood,
    score,
)
from arraybench.recognizer.forward_backward import backward, forward
from arraybench.recognizer.models import ModelSet
from arraybench.recognizer.network import NO_FACTOR, Network, arc_probabilities

_SMALLEST_OCCUPATION = 1e-5
_BAND_FRAMES = 32
"""Frames that share a range of nodes."""
_BAND_MARGIN = 1
_FIRST, _LIKELIEST, _LAST = range(3)


class Utterance:
    """(frames, columns) features, the network of their words, and their course through it.

    A pass visits only the band of nodes that were not hopeless in the pass before. That is about a
    third of them. It is pruning, so the sums differ a little from the whole trellis's.
    """

    def __init__(self, features: Floats, network: Network) -> None:
        self.features, self.network = np.require(features, np.float32, ("C", "W")), network
        self.course = np.empty((len(features), 3), np.int32)
        """For each frame, the first, the likeliest and the last node of the band."""
        self.forget_course()

    @property
    def likeliest_states(self) -> Integers:
        return self.network.states[self.course[:, _LIKELIEST]]

    def forget_course(self) -> None:
        self.course[:] = 0, 0, len(self.network.states)


@dataclass
class Statistics:
    """Sums over utterances. They add with `+=`."""

    moments: Floats
    """(gaussians, 1 + 2 columns): the sums of 1, x and x², weighted by occupation."""
    transitions: Floats
    """The expected count of each entry of the transition table."""
    log_likelihood: float = 0.0
    frames: int = 0
    left_out: int = 0
    """Utterances that no path through their models fits."""

    @classmethod
    def empty(cls, models: ModelSet, gaussians: Gaussians) -> Statistics:
        return cls(np.zeros(gaussians.coefficients.shape), np.zeros_like(models.transition_table))

    def __iadd__(self, other: Statistics) -> Statistics:
        self.moments += other.moments
        self.transitions += other.transitions
        self.log_likelihood += other.log_likelihood
        self.frames += other.frames
        self.left_out += other.left_out
        return self

    def add(self, utterance: Utterance, models: ModelSet, gaussians: Gaussians) -> None:
        """Count an utterance, and renew its course."""
        given = utterance.network, models.transition_table, gaussians, utterance.features
        found = utterance.course, self.moments, self.transitions
        if (log_likelihood := _expect(*given, *found)) == -np.inf:
            utterance.forget_course()
            log_likelihood = _expect(*given, *found)
        if log_likelihood == -np.inf:
            self.left_out += 1
        else:
            self.log_likelihood += log_likelihood
            self.frames += len(utterance.features)


@kernel
def _expect(
    network: Network,
    transition_table: Floats,
    gaussians: Gaussians,
    features: Floats,
    course: Integers,
    moments: Floats,
    transitions: Floats,
) -> float:
    """ln P(features). Where that is finite, it renews the course and adds to the two sums."""
    nodes, own = len(network.states), of_states(gaussians, network.states)
    emissions = score(own, features, _band(course, nodes), _BAND_FRAMES)
    probabilities = arc_probabilities(network.factors, transition_table)
    trellis, counts = np.zeros((len(features) + 1, nodes)), np.zeros(len(probabilities))
    log_likelihood = forward(network, probabilities, emissions, trellis)
    if log_likelihood == -np.inf:
        return log_likelihood

    spans = backward(network, probabilities, trellis, counts)
    for arc in range(len(counts)):
        for column in range(network.factors.shape[1]):
            if network.factors[arc, column] != NO_FACTOR:
                transitions[network.factors[arc, column]] += counts[arc]
    _add_moments(trellis, spans, emissions, own.bounds, network.states, gaussians.bounds, moments)
    for frame in range(len(course)):
        first = best = spans[frame + 1, 0]
        for node in range(first, spans[frame + 1, 1]):
            best = node if trellis[frame + 1, node] > trellis[frame + 1, best] else best
        course[frame, _FIRST], course[frame, _LIKELIEST] = first, best
        course[frame, _LAST] = spans[frame + 1, 1] - 1
    return log_likelihood


@kernel
def _band(course: Integers, nodes: int) -> Integers:
    """For each block of frames, the range of emitting nodes that holds the course."""
    band = np.empty((-(-len(course) // _BAND_FRAMES), 2), np.int64)
    for block in range(len(band)):
        first, last = nodes, 0
        for frame in range(block * _BAND_FRAMES, min((block + 1) * _BAND_FRAMES, len(course))):
            first, last = min(first, course[frame, _FIRST]), max(last, course[frame, _LAST])
        band[block, 0] = max(first - _BAND_MARGIN, 1)
        band[block, 1] = min(last + _BAND_MARGIN + 1, nodes - 1)
    return band


@kernel
def _add_moments(
    gamma: Floats,
    spans: Integers,
    emissions: Emissions,
    node_bounds: Integers,
    node_states: Integers,
    state_bounds: Integers,
    moments: Floats,
) -> None:
    """Share each node's posterior between its Gaussians."""
    _, powers, scores, peaks, likelihoods = emissions
    block = column = 0
    for step in range(1, len(gamma)):
        for node in range(spans[step, 0], spans[step, 1]):
            if gamma[step, node] < _SMALLEST_OCCUPATION:
                continue
            scale = gamma[step, node] / likelihoods[block, node, column]
            for gaussian in range(node_bounds[node], node_bounds[node + 1]):
                fit = relative_likelihood(scores[block, gaussian, column], peaks[block, column])
                if scale * fit >= _SMALLEST_OCCUPATION:
                    row = state_bounds[node_states[node]] + gaussian - node_bounds[node]
                    for power in range(powers.shape[2]):
                        moments[row, power] += scale * fit * powers[block, column, power]
        block, column = (block, column + 1) if column + 1 < peaks.shape[1] else (block + 1, 0)
