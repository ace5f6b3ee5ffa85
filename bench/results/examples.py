"""The utterances on which two front-ends of a local run differ most, with their audio."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from arraybench.bench.results.entry import Entry
from arraybench.bench.tracks.references import References
from arraybench.bench.tracks.track import Text
from arraybench.validation import Record

INDEX = Path("examples", "index.json")
"""Within a track's folder. The audio lies beside it."""

_PER_PAIR = 3


class Clip(Record):
    """What one front-end made of an utterance. For `mono`, its first channel stands."""

    frontend: Text
    words: str
    audio: Annotated[str, Field(pattern=r"^\d+\.wav$")]


class Example(Record):
    utterance: str
    hearings: tuple[Clip, Clip]


class Examples(Record):
    format: Literal[1] = 1
    examples: tuple[Example, ...]


def telling_utterances(
    entries: list[Entry], references: References
) -> Iterator[tuple[str, tuple[Entry, Entry]]]:
    """For the best front-end against the first entry, `mono`, and against the worst of the rest."""
    mono, *others = entries
    others.sort(key=lambda entry: (entry.frontend.oracle, entry.counts.wer or 0))
    pairs = [(mono, others[0])] if others else []
    if len(others) > 1:
        pairs.append((max(others[1:], key=lambda entry: entry.counts.wer or 0), others[0]))
    for pair in pairs:
        first, second = (references.counts(entry.hypotheses[:1]) for entry in pair)
        gaps = {name: abs(first[name].errors - second[name].errors) for name in first}
        for name in sorted(gaps, key=gaps.__getitem__, reverse=True)[:_PER_PAIR]:
            if gaps[name]:
                yield name, pair
