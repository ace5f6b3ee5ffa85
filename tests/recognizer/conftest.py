import numpy as np
import pytest

from arraybench.recognizer.models import Hmm, Mixture, ModelSet


@pytest.fixture(scope="session")
def random_models():
    """Builds small model sets in which any state may follow any other."""

    def build(random, names=("sil", "one", "two"), columns=3):
        hmms, mixtures = {}, []
        for name in names:
            states = int(random.integers(1, 5))
            transitions = np.zeros((states + 2, states + 2))
            transitions[0, 1:-1] = random.dirichlet(np.ones(states))
            transitions[1:-1, 1:] = random.dirichlet(np.ones(states + 1), states)
            hmms[name] = Hmm(tuple(range(len(mixtures), len(mixtures) + states)), transitions)
            mixtures += [
                Mixture(
                    random.dirichlet([2, 2]),
                    random.normal(size=(2, columns)),
                    random.uniform(0.3, 2, (2, columns)),
                )
                for _ in range(states)
            ]
        return ModelSet(hmms, tuple(mixtures), np.full(columns, 1e-3))

    return build
