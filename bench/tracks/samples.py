"""The corpus as arrays, for training one's own networks."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from arraybench.arrays import Floats
from arraybench.bench.tracks.corpus import Corpus
from arraybench.bench.tracks.track import Track, TrackOptions
from arraybench.errors import UserError, choice
from arraybench.frontends import Setup
from arraybench.transcripts import Words


@dataclass(frozen=True, eq=False)
class Sample:
    """One utterance with the truth about it. Signals are (channels, samples)."""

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
    part: str = "train", *, environment: str | Path = "car", **track: Unpack[TrackOptions]
) -> Iterator[Sample]:
    """The "train" or "dev" utterances of the dev split, one by one. No test speaker is in them.

    Another seed gives other strings, mouths and noise, so there is no end of data.
    """
    part = choice("part", part, ("train", "dev"))
    corpus = Corpus.plan(Track.of(environment, **track).model_copy(update={"split": "dev"}))
    if part == "train" and not corpus.training:
        raise UserError(f"'{corpus.track.speech}' has no training set. Take its part 'dev'.")
    return (
        Sample(u.id, u.speaker, u.words, s.mixture, s.speech, s.noise, s.delays, corpus.setup)
        for batch in (corpus.training if part == "train" else corpus.test)
        for u, s in batch.scenes()
    )
