"""Scoring one transcript file against another."""

from pathlib import Path

from arraybench.errors import UserError, choice
from arraybench.recognizer.scoring import Alignment, ErrorCounts, score
from arraybench.transcripts import read_transcripts, respelled_ids


def score_files(
    reference: str | Path, hypothesis: str | Path, alignment: Alignment = "htk"
) -> ErrorCounts:
    """The errors of a hypothesis file. Each file is Kaldi text or an MLF."""
    alignment = choice("alignment", alignment, ("htk", "levenshtein"))
    references = read_transcripts(Path(reference))
    hypotheses = respelled_ids(read_transcripts(Path(hypothesis)), references)
    try:
        return score(references, hypotheses, alignment)
    except UserError as error:
        raise UserError(f"{hypothesis} against {reference}: {error}") from None
