"""Which speakers train the recognizer, and which ones test it."""

from collections.abc import Iterable
from typing import Literal

from arraybench.corpora.speech import Speech
from arraybench.errors import UserError, listing

Split = Literal["test", "dev"]


def split_speakers(speech: Speech, split: Split) -> tuple[list[str], list[str]]:
    """The training and the held-out speakers, in order.

    Within each sex, every third speaker is a test speaker. The dev split leaves those alone, and
    holds out every fourth of the others.
    """
    speakers = {recording.speaker for recording in speech.recordings}
    training, held_out = _hold_out(speech, speakers, every=3)
    if split == "dev":
        training, held_out = _hold_out(speech, training, every=4)
    if not held_out:
        raise UserError(
            f"'{speech.name}' has too few speakers for a {split} split: "
            f"{listing(sorted(speakers))}. The test split takes every third speaker of a sex, "
            "and dev every fourth of the rest."
        )
    return training, held_out


def _hold_out(speech: Speech, speakers: Iterable[str], every: int) -> tuple[list[str], list[str]]:
    by_sex: dict[str | None, list[str]] = {}
    for speaker in sorted(speakers):
        by_sex.setdefault(speech.sexes.get(speaker), []).append(speaker)
    held_out = {speaker for group in by_sex.values() for speaker in group[every - 1 :: every]}
    return sorted(set(speakers) - held_out), sorted(held_out)
