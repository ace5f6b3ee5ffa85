"""How often the paired test errs, and how large a reduction it finds, by simulation.

    python tools/simulate_significance.py

Two entries meet 8,500 words, as at size `large`. Speakers differ in their error rates by a
log-normal factor of 0.6, each system suits each speaker by another of 0.15, and errors are Poisson.
"""

import numpy as np

from arraybench.bench.cli.terminal import print_table
from arraybench.bench.results.significance import PairedTest, Rates

WORDS, WER, TRIALS = 8500, 0.2, 20_000


def verdicts(speakers: int, reduction: float, random: np.random.Generator) -> np.ndarray:
    """For each trial: 1 if the second entry is found better, -1 if worse, or 0."""
    words = WORDS * random.dirichlet(np.full(speakers, 20), TRIALS)
    shared = WER * words * random.lognormal(-0.18, 0.6, words.shape)
    expected = (
        shared * left * random.lognormal(0, 0.15, words.shape) for left in (1, 1 - reduction)
    )
    pair = (Rates.of(range(speakers), random.poisson(mean), words) for mean in expected)
    return PairedTest.of(*pair).signs


def main() -> None:
    random, rows = np.random.default_rng(0), []
    for speakers in 10, 30:
        false = verdicts(speakers, 0, random).astype(bool).mean()
        reductions = np.arange(0.05, 0.7, 0.01)
        found = next(r for r in reductions if (verdicts(speakers, r, random) > 0).mean() >= 0.8)
        rows.append((str(speakers), f"{false:.1%}", f"{found:.0%}"))
    print_table(("Speakers", "Equal, but called different", "Found 80 % of the time"), rows)


if __name__ == "__main__":
    main()
