"""Word models as hmmlearn's `GMMHMM`."""

import numpy as np
from hmmlearn.hmm import GMMHMM

from arraybench.errors import UserError, unknown
from arraybench.recognizer.models import ModelSet


def to_hmmlearn(models: ModelSet, name: str) -> GMMHMM:
    """One model of the set. hmmlearn has no exit state, so each row is scaled to do without."""
    if name not in models.hmms:
        raise unknown("model", name, models.hmms)
    hmm = models.hmms[name]
    mixtures = [models.mixtures[state] for state in hmm.states]
    if len({len(mixture.weights) for mixture in mixtures}) > 1:
        raise UserError(f"hmmlearn needs equally many Gaussians in every state of '{name}'.")

    rows = hmm.transitions[:-1, 1:-1].copy()
    exit_only = np.flatnonzero(rows[1:].sum(axis=1) == 0)
    rows[exit_only + 1, exit_only] = 1
    rows /= rows.sum(axis=1, keepdims=True)

    exported = GMMHMM(
        len(mixtures), len(mixtures[0].weights), covariance_type="diag", init_params=""
    )
    exported.n_features = models.columns
    exported.startprob_, exported.transmat_ = rows[0], rows[1:]
    exported.weights_ = np.array([mixture.weights / mixture.weights.sum() for mixture in mixtures])
    exported.means_ = np.array([mixture.means for mixture in mixtures])
    exported.covars_ = np.array([mixture.variances for mixture in mixtures])
    return exported
