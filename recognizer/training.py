"""The AURORA training recipe: 16 passes from a flat start, with the mixtures growing in stages."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from arraybench.arrays import Floats
from arraybench.errors import UserError, listing
from arraybench.progress import Progress, silent
from arraybench.recognizer.models import Hmm, Mixture, ModelSet
from arraybench.recognizer.reestimation import Example, batched, reestimate
from arraybench.transcripts import SHORT_PAUSE, SILENCE

WORD_STATES = 16
SILENCE_STATES = 3
MAX_TRELLIS = 50_000_000
"""Frames times states of one training utterance: about two minutes of continuous digits."""

_SELF_LOOP = 0.6
_VARIANCE_FLOOR = 0.01
_STEADY = 1e-12
"""A column is constant if its variance is at most this share of its power."""
_POWERS = (1e-24, 1e24)
"""The mean squares that single precision can score."""
_LEADING_SILENCE, _TRAILING_SILENCE = 25, 18
_SILENCE_JUMP = 0.2
_PAUSE_SELF_LOOP, _PAUSE_SKIP = 0.5, 0.3
_SPLIT_DEVIATIONS = 0.2


@dataclass(frozen=True)
class Stage:
    """Gaussians per state of the words and of `sil`, and the passes that train them."""

    word_gaussians: int
    silence_gaussians: int
    passes: int


SCHEDULE = (Stage(1, 1, 3), Stage(1, 2, 3), Stage(2, 3, 3), Stage(3, 6, 7))
"""`sp` and the jumps within `sil` join after the first stage."""


@dataclass(frozen=True)
class Training:
    """The outcome of `train`."""

    models: ModelSet
    log_likelihoods: tuple[float, ...]
    """Per frame, before each pass."""
    left_out: int
    """The number of utterances shorter than their models."""


def train(examples: Sequence[Example], *, jobs: int = 1, progress: Progress = silent) -> Training:
    """Train a model for each word of the transcripts. `jobs` does not change the result."""
    usable = _usable(examples)
    models = flat_start(usable)
    batches = batched(models, usable)
    passes = sum(stage.passes for stage in SCHEDULE)
    history: list[float] = []
    progress("Training", 0, passes)
    with threadpool_limits(1), ThreadPoolExecutor(jobs) as threads:
        for index, stage in enumerate(SCHEDULE):
            if index == 1:
                models = _with_pauses(models)
                batches = batched(models, usable)
            models = _grown(models, stage)
            for _ in range(stage.passes):
                models, statistics = reestimate(models, batches, threads.map)
                history.append(statistics.log_likelihood / max(statistics.frames, 1))
                progress("Training", len(history), passes)
    return Training(models, tuple(history), len(examples) - len(usable) + statistics.left_out)


def _usable(examples: Sequence[Example]) -> list[Example]:
    usable = []
    for example in examples:
        frames, states = len(example.features), WORD_STATES * len(example.words)
        if frames * states > MAX_TRELLIS:
            raise UserError(
                f"An utterance of {frames:,} frames and {len(example.words):,} words is too long "
                "to train on. Cut it into sentences."
            )
        if frames >= states + 2 * SILENCE_STATES:
            usable.append(example)
    vocabulary = {word for example in examples for word in example.words}
    if not vocabulary:
        raise UserError("The training transcripts hold no words.")
    if untrained := vocabulary - {word for example in usable for word in example.words}:
        raise UserError(
            f"Cannot train {listing(sorted(untrained))}: every utterance of theirs is shorter than "
            f"its models, which need {WORD_STATES} frames a word and {2 * SILENCE_STATES} more."
        )
    return usable


def flat_start(examples: Sequence[Example]) -> ModelSet:
    """Words start alike. `sil` starts from the utterances' ends, or words swallow the pauses."""
    overall = _with_wide_constants(_gaussian((example.features for example in examples), 0))
    floor = _VARIANCE_FLOOR * overall.variances[0]
    ends = (slice(_LEADING_SILENCE), slice(-_TRAILING_SILENCE, None))
    silence = _gaussian((example.features[end] for example in examples for end in ends), floor)

    hmms = {SILENCE: _left_to_right(0, SILENCE_STATES)}
    mixtures = [silence] * SILENCE_STATES
    for word in sorted({word for example in examples for word in example.words}):
        hmms[word] = _left_to_right(len(mixtures), WORD_STATES)
        mixtures += [overall] * WORD_STATES
    return ModelSet(hmms, tuple(mixtures), floor)


def _gaussian(pieces: Iterable[Floats], floor: Floats | float) -> Mixture:
    frames, total, squares = 0, np.zeros(1), np.zeros(1)
    for piece in pieces:
        precise = piece.astype(np.float64)
        frames += len(precise)
        total = total + precise.sum(axis=0)
        squares = squares + np.einsum("tc,tc->c", precise, precise)
    mean = total / frames
    return Mixture(np.ones(1), mean[None], np.maximum(squares / frames - mean**2, floor)[None])


def _with_wide_constants(overall: Mixture) -> Mixture:
    """Features may have any scale. A constant column gets a floor so high that it has no say."""
    powers = overall.variances + overall.means**2
    if powers.max() > _POWERS[1]:
        raise UserError(f"The features reach {powers.max() ** 0.5:.0e}. Scale them down.")
    constant = overall.variances <= _STEADY * powers + _POWERS[0]
    wide = np.maximum(powers, 1) / _VARIANCE_FLOOR
    return replace(overall, variances=np.where(constant, wide, overall.variances))


def _left_to_right(first_mixture: int, states: int) -> Hmm:
    transitions = np.diag([0, *[_SELF_LOOP] * states, 0])
    transitions += np.diag([1, *[1 - _SELF_LOOP] * states], k=1)
    return Hmm(tuple(range(first_mixture, first_mixture + states)), transitions)


def _with_pauses(models: ModelSet) -> ModelSet:
    """Let `sil` jump between its first and last state, and tie `sp` to its middle one."""
    silence = models.hmms[SILENCE]
    transitions = silence.transitions.copy()
    for source, target in (1, SILENCE_STATES), (SILENCE_STATES, 1):
        transitions[source] *= 1 - _SILENCE_JUMP
        transitions[source, target] = _SILENCE_JUMP
    pause = np.array(
        [[0, 1 - _PAUSE_SKIP, _PAUSE_SKIP], [0, _PAUSE_SELF_LOOP, 1 - _PAUSE_SELF_LOOP], [0, 0, 0]]
    )
    pauses = {
        SILENCE: Hmm(silence.states, transitions),
        SHORT_PAUSE: Hmm((silence.states[SILENCE_STATES // 2],), pause),
    }
    return replace(models, hmms={**models.hmms, **pauses})


def _grown(models: ModelSet, stage: Stage) -> ModelSet:
    silence = models.hmms[SILENCE].states
    mixtures = tuple(
        _split(mixture, stage.silence_gaussians if state in silence else stage.word_gaussians)
        for state, mixture in enumerate(models.mixtures)
    )
    return replace(models, mixtures=mixtures)


def _split(mixture: Mixture, gaussians: int) -> Mixture:
    """Halve the heaviest Gaussian, and move the halves apart, until there are enough."""
    while len(mixture.weights) < gaussians:
        heaviest = int(mixture.weights.argmax())
        rows = [*range(len(mixture.weights)), heaviest]
        mixture = Mixture(mixture.weights[rows], mixture.means[rows], mixture.variances[rows])
        step = _SPLIT_DEVIATIONS * np.sqrt(mixture.variances[heaviest])
        mixture.weights[[heaviest, -1]] /= 2
        mixture.means[heaviest] += step
        mixture.means[-1] -= step
    return mixture
