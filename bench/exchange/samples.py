"""The corpus as arrays, for training one's own networks."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from arraybench.arrays import Floats
from arraybench.bench.running.corpus import Corpus
from arraybench.errors import choice
from arraybench.frontends import Setup
from arraybench.transcripts import Words


@dataclass(frozen=True, eq=False)
class Sample:
    """One utterance with the truth about it. Signals are (channels, samples), at 8 kHz."""

    id: str
    speaker: str
    words: Words
    mixture: Floats
    speech: Floats
    noise: Floats
    delays: Floats
    """(channels,): seconds by which each hears the talker later than the average one."""
    setup: Setup


def samples(
    part: str = "train",
    *,
    speech: str | Path = "synthetic",
    environment: str | Path = "car",
    size: str = "paper",
    seed: int = 0,
) -> Iterator[Sample]:
    """The "train" or "dev" utterances of the dev split, one by one. No test speaker is in them.

    Another seed gives other strings, mouths and noise, so there is no end of data.
    """
    part = choice("part", part, ("train", "dev"))
    corpus = Corpus.plan(speech, environment, size, seed, split="dev")
    return (
        Sample(
            u.id,
            u.speaker,
            u.words,
            scene.mixture,
            scene.speech,
            scene.noise,
            scene.delays,
            corpus.setup,
        )
        for batch in (corpus.training if part == "train" else corpus.test)
        for u, scene in batch.scenes()
    )
