"""The forward-backward algorithm: how probable each node of a network is in each frame."""

import numpy as np

from arraybench.arrays import Floats, Integers
from arraybench.kernels import kernel
from arraybench.recognizer.emissions import Emissions
from arraybench.recognizer.network import Network

_SMALLEST_ALPHA = 1e-280
"""Smaller forward probabilities become 0, before they turn into slow denormal numbers."""
_SMALLEST_POSTERIOR = 1e-40
"""So low that a rival alignment, which may win in the next pass, stays in that pass's band."""


@kernel
def forward(network: Network, probabilities: Floats, emissions: Emissions, alpha: Floats) -> float:
    """Fill the zeros of alpha[t] with P(node | t frames), and return ln P(all frames).

    Nodes too far from the end are left out, or a path that cannot finish might set the scale and
    push those that can below the smallest float.
    """
    band, _, _, peaks, likelihoods = emissions
    frames, nodes = len(alpha) - 1, len(network.states)
    # Nearly all arcs stay or advance by one node. As two diagonals, they vectorise.
    stay, advance = np.zeros(nodes), np.zeros(nodes)
    jumps, jump_count = np.empty(len(probabilities), np.int64), 0
    for arc in range(network.bounds[nodes - 1]):
        source, target = network.sources[arc], network.targets[arc]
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
        block, column = divmod(frame, peaks.shape[1])
        first, stop = np.uint64(band[block, 0]), np.uint64(band[block, 1])
        before, after = alpha[frame], alpha[frame + 1]
        for node in range(first, stop):
            after[node] = before[node] * stay[node] + before[node - np.uint64(1)] * advance[node]
        for index in range(jump_count):
            arc = jumps[index]
            if band[block, 0] <= network.targets[arc] < band[block, 1]:
                after[network.targets[arc]] += before[network.sources[arc]] * probabilities[arc]
        total = 0.0
        for node in range(first, stop):
            can_finish = network.remaining[node] <= frames - frame
            after[node] *= likelihoods[block, node, column] if can_finish else 0.0
            total += after[node]
        if total < _SMALLEST_ALPHA:
            return -np.inf
        for node in range(first, stop):
            scaled = after[node] / total
            after[node] = scaled if scaled > _SMALLEST_ALPHA else 0.0
        log_likelihood += np.log(total) + peaks[block, column]

    ending = 0.0
    for arc in range(network.bounds[nodes - 1], network.bounds[nodes]):
        ending += alpha[frames, network.sources[arc]] * probabilities[arc]
    return float(log_likelihood + np.log(ending))


@kernel
def backward(
    network: Network, probabilities: Floats, alpha: Floats, arc_counts: Floats
) -> Integers:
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
            for arc in range(network.bounds[target], network.bounds[target + 1]):
                inflow += row[network.sources[arc]] * probabilities[arc]
            for arc in range(network.bounds[target], network.bounds[target + 1]):
                source = network.sources[arc]
                share = posterior * (row[source] * probabilities[arc] / inflow)
                arc_counts[arc] += share
                earlier[source] += share
                first, last = min(first, source), max(last, source)
        spans[step, 0], spans[step, 1] = first, last + 1
        for node in range(first, last + 1):
            row[node] = earlier[node]
        later, earlier = earlier, later
    return spans
