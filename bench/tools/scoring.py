"""Scoring one transcript file against another."""

from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from arraybench.errors import UserError, choice
from arraybench.files import read_text
from arraybench.recognizer.scoring import Alignment, ErrorCounts, count_errors, score
from arraybench.transcript_lines import is_word_like, text_entries
from arraybench.transcripts import (
    read_sentences,
    read_transcripts,
    respelled_ids,
    spoken_words,
    transcript_format,
)


def score_files(
    reference: str | Path,
    hypothesis: str | Path,
    alignment: str | None = None,
    *,
    ids: bool | None = None,
) -> ErrorCounts:
    """The errors of a hypothesis file. Each file is Kaldi text, trn, an MLF, or a table.

    Args:
        alignment: By default sclite's if a file is trn, and else HTK's.
        ids: Whether lines of plain text start with an id. Without ids, lines pair up in order.
            By default they must have ids that do not look like words.
    """
    paths = Path(reference), Path(hypothesis)
    formats = set(map(transcript_format, paths))
    alignment = alignment or ("sclite" if "trn" in formats else "htk")
    alignment = choice("alignment", alignment, get_args(Alignment))
    if ids is False:
        if formats != {"text"}:
            raise UserError("An MLF or a trn file has ids. Leave out --no-ids.")
        return _score_lines(*paths, alignment)
    if ids is None and formats == {"text"} and _may_lack_ids(paths):
        raise UserError(
            f"The lines of {reference} and {hypothesis} start with words, where ids are expected. "
            "Add --no-ids to pair them line by line, or --ids if those words are ids."
        )
    references = read_transcripts(paths[0])
    hypotheses = respelled_ids(read_transcripts(paths[1]), references)
    try:
        return score(references, hypotheses, alignment)
    except UserError as error:
        raise UserError(f"{hypothesis} against {reference}: {error}") from None


def _score_lines(reference: Path, hypothesis: Path, alignment: Alignment) -> ErrorCounts:
    said, heard = read_sentences(reference), read_sentences(hypothesis)
    if len(said) != len(heard):
        raise UserError(
            f"{reference} has {len(said)} lines, but {hypothesis} has {len(heard)}. "
            "Without ids, an utterance with no words needs an empty line."
        )
    counts = (count_errors(*pair, alignment) for pair in zip(said, heard, strict=True))
    return sum(counts, ErrorCounts())


def _may_lack_ids(paths: Sequence[Path]) -> bool:
    """Whether half of the would-be ids look like words, or also stand among the words."""
    entries = [
        entry for path in paths for entry in text_entries(read_text(path), path, strict=False)
    ]
    words = set(spoken_words(text for _, _, texts in entries for text in texts))
    has_only_numerals = all(word.isdecimal() for word in words)
    doubtful = sum(
        is_word_like(name) or name.lower() in words or (has_only_numerals and name.isdecimal())
        for _, name, _ in entries
    )
    return 2 * doubtful >= len(entries) > 0
