"""Which speakers train the recognizer, and which ones test it."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import combinations
from typing import Literal

from arraybench.corpora.speech import Part, Speech
from arraybench.errors import UserError, listing

Split = Literal["test", "dev"]


def split_speakers(speech: Speech, split: Split) -> tuple[list[str], list[str]]:
    """The training and the held-out speakers, in order.

    A corpus's own split is kept. Else, within each sex, every third speaker is a test speaker.
    The dev split leaves those alone, and holds out every fourth of the others.
    """
    parts: dict[Part | None, set[str]] = defaultdict(set)
    for recording in speech.recordings:
        parts[recording.part].add(recording.speaker)
    speakers = {recording.speaker for recording in speech.recordings}
    if parts[None] and parts[None] != speakers:
        raise UserError(f"'{speech.name}' gives a split to only some recordings. Give all one.")
    names: tuple[Part, ...] = ("train", "dev", "test")
    for first, second in combinations(names, 2):
        check_disjoint(
            parts[first], parts[second], f"the {first} and {second} sets of '{speech.name}'"
        )

    if parts["test"] and parts["train"]:
        training, held_out = sorted(parts["train"]), sorted(parts["test"])
    elif parts["dev"] and parts["train"]:
        training, held_out = sorted(parts["train"]), []
    else:
        training, held_out = _hold_out(speech, speakers, every=3)
    if split == "dev" and parts["dev"] and parts["train"]:
        held_out = sorted(parts["dev"])
    elif split == "dev":
        training, held_out = _hold_out(speech, training, every=4)
    if not held_out and parts["dev"] and parts["train"]:
        raise UserError(f"'{speech.name}' has no test set. Add one, or use --split dev.")
    if not held_out:
        raise UserError(
            f"'{speech.name}' has too few speakers for a {split} split: "
            f"{listing(sorted(speakers))}. The test split takes every third speaker of a sex, "
            "and dev every fourth of the rest."
        )
    return training, held_out


def speakers_without_training(speech: Speech, split: Split, is_built_in: bool) -> list[str]:
    """Where nothing trains: a corpus's own part, or all of a user's speakers."""
    parts = {recording.part for recording in speech.recordings}
    if split in parts or (split == "test" and parts == {None} and not is_built_in):
        return sorted({r.speaker for r in speech.recordings if r.part in {split, None}})
    if parts == {None} and not is_built_in:
        raise UserError(
            f"All of '{speech.name}' is the test set. For --split dev, give it a split."
        )
    return split_speakers(speech, split)[1]


def check_disjoint(first: Iterable[str], second: Iterable[str], where: str) -> None:
    """A recognizer that has heard a test speaker would flatter every result."""
    if both := {name.lower() for name in first} & {name.lower() for name in second}:
        raise UserError(f"These speakers are in both {where}: {listing(sorted(both))}.")


def _hold_out(speech: Speech, speakers: Iterable[str], every: int) -> tuple[list[str], list[str]]:
    by_sex: dict[str | None, list[str]] = {}
    for speaker in sorted(speakers):
        by_sex.setdefault(speech.sexes.get(speaker), []).append(speaker)
    held_out = {speaker for group in by_sex.values() for speaker in group[every - 1 :: every]}
    return sorted(set(speakers) - held_out), sorted(held_out)
