"""A user's own corpus: a Kaldi folder, an HTK list, a TIDIGITS tree or a CSV file."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from arraybench.corpora.formats import htk, kaldi, table, tidigits
from arraybench.corpora.speech import DIGITS, Recording, Speech, quoting
from arraybench.errors import UserError, listing
from arraybench.lists import check_file_names

MAX_VOCABULARY = 500


def read_corpus(path: Path) -> Speech:
    """The corpus at a path, whose form tells its format."""
    recordings = _recordings(path.absolute())
    if not recordings:
        raise UserError(f"{path} holds no recordings.")
    if twice := [name for name, count in Counter(r.id for r in recordings).items() if count > 1]:
        raise UserError(f"{path}: these recordings come twice: {listing(twice)}.")
    check_file_names({recording.speaker for recording in recordings})
    return Speech(path.resolve().stem, tuple(recordings))


def check_vocabulary(path: object, recordings: Sequence[Recording]) -> None:
    """For the HMM. Each spelling gets a model of its own, so a word needs one, and a note none."""
    vocabulary = {word for recording in recordings for word in recording.words}
    if len(vocabulary) > MAX_VOCABULARY:
        raise UserError(
            f"{path} has {len(vocabulary):,} different words. Whole-word models suit a small "
            f"vocabulary, and the limit is {MAX_VOCABULARY}. Try --recognizer whisper."
        )
    if noted := [r for r in recordings if any("(" in word for word in r.words)]:
        raise UserError(f"{path} has notes among its words, in {quoting(noted)}. Remove them.")

    numerals = {word for word in vocabulary if word.isdecimal()}
    numbered = [r for r in recordings if numerals.intersection(r.words)]
    in_english = {DIGITS[int(digit)] for numeral in numerals for digit in numeral} & vocabulary
    # In other languages, the sign is that few speakers have numerals.
    are_few = 0 < 2 * len({r.speaker for r in numbered}) <= len({r.speaker for r in recordings})
    if in_english or are_few:
        raise UserError(
            f"{path} writes numbers as words, but as numerals in {quoting(numbered)}. "
            "Write them in one way."
        )


def _recordings(path: Path) -> list[Recording]:
    if path.name == "wav.scp":
        return kaldi.read(path.parent)
    if path.suffix.lower() in {".xlsx", ".xls", ".ods"}:
        raise UserError(f"{path} is a spreadsheet. Save it as CSV.")
    if path.is_file():
        return table.read(path) if path.suffix.lower() in table.SUFFIXES else htk.read(path)
    if kaldi.is_corpus(path):
        return kaldi.read(path)
    for name, reader in (table.MANIFEST, table), (htk.DESCRIPTION, htk):
        if (path / name).is_file():
            return list(reader.read(path / name))
    if recordings := tidigits.read(path):
        return recordings
    raise UserError(
        f"{path} is neither a Kaldi folder (with wav.scp) nor a TIDIGITS tree. "
        "For a CSV file or an HTK list, name the file."
    )
