"""The expectation step of Baum-Welch: how often each Gaussian and transition is used."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from arraybench.arrays import Floats, Integers
from arraybench.kernels import kernel
from arraybench.recognizer.emissions import Gaussians, relative_likelihood
from arraybench.recognizer.models import ModelSet
from arraybench.recognizer.network import NO_FACTOR, Arcs, Network

_SMALLEST_ALPHA = 1e-280
"""Smaller forward probabilities become 0, before they turn into slow denormal numbers."""
_SMALLEST_POSTERIOR = 1e-7
_SMALLEST_OCCUPATION = 1e-5
_NEVER = 2**40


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
    def empty(cls, models: ModelSet, gaussians: Gaussians) -> "Statistics":
        return cls(np.zeros(gaussians.coefficients.shape), np.zeros_like(models.transition_table))

    def __iadd__(self, other: "Statistics") -> "Statistics":
        self.moments += other.moments
        self.transitions += other.transitions
        self.log_likelihood += other.log_likelihood
        self.frames += other.frames
        self.left_out += other.left_out
        return self


def accumulate(
    statistics: Statistics,
    models: ModelSet,
    gaussians: Gaussians,
    network: Network,
    utterances: Sequence[Floats],
) -> None:
    """Add the statistics of utterances, each (frames, columns), that share one network."""
    gaussians = gaussians.of_states(network.states)
    probabilities = network.probabilities(models)
    remaining = _fewest_arcs_to_end(network.arcs)
    arc_counts = np.zeros_like(probabilities)
    for features in utterances:
        emissions = gaussians.emissions(features)
        alpha = np.zeros((len(features) + 1, len(network.node_states)))
        log_likelihood = _forward(
            network.arcs,
            probabilities,
            remaining,
            network.node_states,
            emissions.likelihoods,
            alpha,
        )
        if log_likelihood == -np.inf:
            statistics.left_out += 1
            continue
        spans = _backward(network.arcs, probabilities, alpha, arc_counts)
        _add_moments(
            alpha,
            spans,
            network.node_states,
            gaussians.bounds,
            gaussians.rows,
            emissions.scores,
            emissions.peaks,
            emissions.likelihoods,
            emissions.powers,
            statistics.moments,
        )
        statistics.log_likelihood += log_likelihood + emissions.peaks.sum(dtype=float)
        statistics.frames += len(features)
    arcs, columns = np.nonzero(network.factors != NO_FACTOR)
    np.add.at(statistics.transitions, network.factors[arcs, columns], arc_counts[arcs])


def likeliest_nodes(
    models: ModelSet, gaussians: Gaussians, network: Network, features: Floats
) -> Integers | None:
    """The node of highest posterior in each frame. None if no path fits."""
    arcs, probabilities = network.arcs, network.probabilities(models)
    likelihoods = gaussians.of_states(network.states).emissions(features).likelihoods
    alpha = np.zeros((len(features) + 1, len(network.node_states)))
    remaining = _fewest_arcs_to_end(arcs)
    if _forward(arcs, probabilities, remaining, network.node_states, likelihoods, alpha) == -np.inf:
        return None
    spans, nodes = (
        _backward(arcs, probabilities, alpha, 0 * probabilities),
        np.arange(alpha.shape[1]),
    )
    return np.asarray((alpha * (nodes >= spans[:, :1]) * (nodes < spans[:, 1:])).argmax(axis=1)[1:])


@kernel
def _fewest_arcs_to_end(arcs: Arcs) -> Integers:
    remaining = np.full(len(arcs.bounds) - 1, _NEVER)
    remaining[-1] = 0
    changed = True
    while changed:
        changed = False
        for arc in range(len(arcs.sources) - 1, -1, -1):
            if remaining[arcs.targets[arc]] + 1 < remaining[arcs.sources[arc]]:
                remaining[arcs.sources[arc]] = remaining[arcs.targets[arc]] + 1
                changed = True
    return remaining


@kernel
def _forward(
    arcs: Arcs,
    probabilities: Floats,
    remaining: Integers,
    node_states: Integers,
    likelihoods: Floats,
    alpha: Floats,
) -> float:
    """Fill the zeros of alpha[t] with P(node | t frames), and return ln P(all frames).

    Nodes too far from the end are left out, or a path that cannot finish might set the scale and
    push those that can below the smallest float.
    """
    frames, nodes = len(alpha) - 1, len(node_states)
    # Nearly all arcs stay or advance by one node. As two diagonals, they vectorise.
    stay, advance = np.zeros(nodes), np.zeros(nodes)
    jumps, jump_count = np.empty(len(probabilities), np.int64), 0
    for arc in range(arcs.bounds[nodes - 1]):
        source, target = arcs.sources[arc], arcs.targets[arc]
        if source == target:
            stay[target] = probabilities[arc]
        elif source + 1 == target:
            advance[target] = probabilities[arc]
        else:
            jumps[jump_count] = arc
            jump_count += 1

    alpha[0, 0] = 1
    log_likelihood = 0.0
    for frame in range(frames):
        before, after = alpha[frame], alpha[frame + 1]
        for node in range(nodes - 1):
            after[node + 1] = before[node + 1] * stay[node + 1] + before[node] * advance[node + 1]
        for arc in jumps[:jump_count]:
            after[arcs.targets[arc]] += before[arcs.sources[arc]] * probabilities[arc]
        total = 0.0
        for node in range(nodes):
            likelihood = likelihoods[np.uint64(node_states[node]), frame]
            after[node] *= likelihood if remaining[node] <= frames - frame else 0.0
            total += after[node]
        if total < _SMALLEST_ALPHA:
            return -np.inf
        for node in range(nodes):
            scaled = after[node] / total
            after[node] = scaled if scaled > _SMALLEST_ALPHA else 0.0
        log_likelihood += np.log(total)

    ending = 0.0
    for arc in range(arcs.bounds[nodes - 1], arcs.bounds[nodes]):
        ending += alpha[frames, arcs.sources[arc]] * probabilities[arc]
    return float(log_likelihood + np.log(ending))


@kernel
def _backward(arcs: Arcs, probabilities: Floats, alpha: Floats, arc_counts: Floats) -> Integers:
    """Turn alpha into the posteriors gamma, in place, and add up each arc's posterior.

    A node's posterior goes back along its arcs in proportion to what each brought to it. Unlike
    the beta recursion this needs no likelihoods, and it visits only the few probable nodes.
    It gives their (steps, 2) range in each row. Outside that, gamma is 0 and the row is stale.
    """
    nodes = alpha.shape[1]
    later, earlier = np.zeros(nodes), np.zeros(nodes)
    spans = np.empty((len(alpha), 2), np.int64)
    later[-1] = 1
    first = last = nodes - 1
    for step in range(len(alpha) - 1, -1, -1):
        row = alpha[step]
        targets = range(first, last + 1)
        first, last = nodes, 0
        for target in targets:
            posterior, later[target] = later[target], 0.0
            if posterior < _SMALLEST_POSTERIOR:
                continue
            inflow = 0.0
            for arc in range(arcs.bounds[target], arcs.bounds[target + 1]):
                inflow += row[arcs.sources[arc]] * probabilities[arc]
            for arc in range(arcs.bounds[target], arcs.bounds[target + 1]):
                source = arcs.sources[arc]
                share = posterior * (row[source] * probabilities[arc] / inflow)
                arc_counts[arc] += share
                earlier[source] += share
                first, last = min(first, source), max(last, source)
        spans[step, 0], spans[step, 1] = first, last + 1
        for node in range(first, last + 1):
            row[node] = earlier[node]
        later, earlier = earlier, later
    return spans


@kernel
def _add_moments(
    gamma: Floats,
    spans: Integers,
    node_states: Integers,
    bounds: Integers,
    rows: Integers,
    scores: Floats,
    peaks: Floats,
    likelihoods: Floats,
    powers: Floats,
    moments: Floats,
) -> None:
    for frame in range(len(powers)):
        posteriors, values = gamma[frame + 1], powers[frame]
        for node in range(spans[frame + 1, 0], spans[frame + 1, 1]):
            if posteriors[node] < _SMALLEST_OCCUPATION:
                continue
            state = node_states[node]
            scale = posteriors[node] / likelihoods[state, frame]
            for gaussian in range(bounds[state], bounds[state + 1]):
                occupation = scale * relative_likelihood(scores[gaussian, frame], peaks[frame])
                if occupation >= _SMALLEST_OCCUPATION:
                    sums = moments[rows[gaussian]]
                    for power in range(len(values)):
                        sums[power] += occupation * values[power]
