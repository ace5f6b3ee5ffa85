"""How often the leaderboard's tests err, and how large a gain they find, by simulation.

    python tools/simulate_significance.py

Twenty entries meet 8,500 words, as at size `large`. Speakers differ in their error rates by a
log-normal factor of 0.6, each system suits each speaker by another of 0.15, and errors are Poisson.
"""

import numpy as np

from arraybench.bench.cli.terminal import print_table
from arraybench.bench.results.significance import Rates

ENTRIES, WORDS, WER, TRIALS = 20, 8500, 0.07, 2000


def verdicts(speakers: int, gain: float, random: np.random.Generator) -> tuple[bool, ...]:
    """Entry 0 is `mono`, and entry 1 has the gain.

    Gives whether any entry differs from `mono`, whether any pair differs, and whether entry 1 is
    found better against `mono`, in the ranks, and by `compare`.
    """
    words = np.broadcast_to(WORDS * random.dirichlet(np.full(speakers, 20)), (ENTRIES, speakers))
    rates = WER * random.lognormal(-0.18, 0.6, speakers) * random.lognormal(0, 0.15, words.shape)
    rates[1] *= 1 - gain
    board = Rates.of(random.poisson(rates * words)[:, None], words[:, None])
    others = np.arange(1, ENTRIES)
    against_mono, beats = board.better(0 * others, others), board.pairwise(range(ENTRIES))
    alone = board.better(np.array([0]), np.array([1]))
    return against_mono.any(), beats.any(), against_mono[0] > 0, beats[1, 0], alone[0] > 0


def main() -> None:
    random, rows = np.random.default_rng(0), []
    for speakers in 10, 30:
        false = np.mean([verdicts(speakers, 0, random)[:2] for _ in range(TRIALS)], axis=0)
        gains = np.arange(0.06, 0.7, 0.02)
        power = [np.mean([verdicts(speakers, g, random)[2:] for _ in range(300)], 0) for g in gains]
        found = [
            next((f"{g:.0%}" for g, p in zip(gains, column, strict=True) if p >= 0.8), "none")
            for column in np.transpose(power)
        ]
        rows.append((str(speakers), *(f"{rate:.1%}" for rate in false), *found))
    header = "Speakers", "False, against mono", "False, any pair", "Gain found against mono"
    print_table((*header, "in the ranks", "by compare"), rows)


if __name__ == "__main__":
    main()
