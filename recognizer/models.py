"""A set of hidden Markov models whose states are mixtures of diagonal Gaussians."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from arraybench.arrays import Floats
from arraybench.transcripts import SHORT_PAUSE, SILENCE


@dataclass(frozen=True, eq=False)
class Mixture:
    """A state's output density: weights (gaussians,), means and variances (gaussians, columns)."""

    weights: Floats
    means: Floats
    variances: Floats

    @property
    def log_normalisers(self) -> Floats:
        """ln((2π)ⁿ |Σ|) of each Gaussian, which HTK calls GCONST."""
        return np.asarray(np.log(2 * np.pi * self.variances).sum(axis=1))


@dataclass(frozen=True, eq=False)
class Hmm:
    """One model. `states` index the set's mixtures, so that models can share a state.

    `transitions` is (states + 2, states + 2). As in HTK, its first and last states emit nothing:
    they are the entry and the exit.
    """

    states: tuple[int, ...]
    transitions: Floats


@dataclass(frozen=True, eq=False)
class ModelSet:
    """The models of the words, of `sil` and, where there is one, of `sp`."""

    hmms: Mapping[str, Hmm]
    mixtures: tuple[Mixture, ...]
    variance_floor: Floats

    @property
    def words(self) -> list[str]:
        return sorted(self.hmms.keys() - {SILENCE, SHORT_PAUSE})

    @property
    def columns(self) -> int:
        """The length of a feature vector."""
        return len(self.variance_floor)

    @cached_property
    def transition_table(self) -> Floats:
        """All transition matrices, flattened and joined in the order of `hmms`."""
        return np.concatenate([hmm.transitions.ravel() for hmm in self.hmms.values()])

    @cached_property
    def transition_slots(self) -> dict[str, slice]:
        """Where each model's matrix lies in `transition_table`."""
        slots, start = {}, 0
        for name, hmm in self.hmms.items():
            slots[name] = slice(start, start + hmm.transitions.size)
            start += hmm.transitions.size
        return slots
