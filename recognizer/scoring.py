"""Word errors, counted as HTK's HResults or NIST's sclite counts them."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Literal

lazy import jiwer

from arraybench.errors import UserError, listing
from arraybench.transcripts import spoken_words

Alignment = Literal["htk", "sclite", "levenshtein"]
Pair = tuple[str | None, str | None]
"""A reference word and what it was recognized as. None marks an insertion or a deletion."""

_DIAGONAL, _DELETION, _INSERTION = range(3)
_RULES = {
    "htk": (10, 7, (_DIAGONAL, _DELETION, _INSERTION)),
    "sclite": (4, 3, (_DIAGONAL, _INSERTION, _DELETION)),
}
"""The cost of a substitution, that of a gap, and the order in which moves win a tie."""
MAX_WORD_PAIRS = 10**8
"""Reference words times hypothesis words of one utterance."""


@dataclass(frozen=True)
class ErrorCounts:
    """Reference words and the errors made on them. Counts add with `+`; rates are in percent."""

    words: int = 0
    substitutions: int = 0
    deletions: int = 0
    insertions: int = 0

    def __post_init__(self) -> None:
        if min(self.substitutions, self.deletions, self.insertions) < 0:
            raise ValueError("error counts cannot be negative")
        if self.substitutions + self.deletions > self.words:
            raise ValueError("there cannot be more substitutions and deletions than words")

    def __add__(self, other: ErrorCounts) -> ErrorCounts:
        return ErrorCounts(
            self.words + other.words,
            self.substitutions + other.substitutions,
            self.deletions + other.deletions,
            self.insertions + other.insertions,
        )

    @property
    def errors(self) -> int:
        return self.substitutions + self.deletions + self.insertions

    @property
    def wer(self) -> float | None:
        """The word error rate; None without reference words."""
        return self.percent(self.errors)

    def percent(self, count: int) -> float | None:
        """A count as a share of the reference words; None without any."""
        return 100 * count / self.words if self.words else None


def align(
    reference: Sequence[str], hypothesis: Sequence[str], rules: Literal["htk", "sclite"] = "htk"
) -> list[Pair]:
    """The cheapest alignment, by the costs of HResults or of sclite."""
    substitution, gap, preference = _RULES[rules]
    costs = [gap * column for column in range(len(hypothesis) + 1)]
    moves = [bytes([_INSERTION] * len(costs))]
    for word in reference:
        above, costs, row = costs, [costs[0] + gap], bytearray([_DELETION])
        for column, guess in enumerate(hypothesis):
            diagonal = above[column] + substitution * (word != guess)
            by_move = diagonal, above[column + 1] + gap, costs[column] + gap
            move = min(preference, key=by_move.__getitem__)
            costs.append(by_move[move])
            row.append(move)
        moves.append(bytes(row))

    pairs: list[Pair] = []
    words, guesses = list(reference), list(hypothesis)
    while words or guesses:
        move = moves[len(words)][len(guesses)]
        pairs.append(
            (
                None if move == _INSERTION else words.pop(),
                None if move == _DELETION else guesses.pop(),
            )
        )
    return pairs[::-1]


def count_errors(
    reference: Sequence[str], hypothesis: Sequence[str], alignment: Alignment = "htk"
) -> ErrorCounts:
    """The errors in one utterance. Pauses, punctuation and letter case are ignored."""
    words, guesses = (
        [word.casefold() for word in spoken_words(names)] for names in (reference, hypothesis)
    )
    if words == guesses:
        return ErrorCounts(len(words))
    if alignment == "levenshtein":
        output = jiwer.process_words(" ".join(words), " ".join(guesses))
        return ErrorCounts(len(words), output.substitutions, output.deletions, output.insertions)
    if len(words) * len(guesses) > MAX_WORD_PAIRS:
        raise UserError(
            f"An utterance of {len(words):,} words is too long for this alignment. "
            "Cut it up, or use --alignment levenshtein."
        )
    pairs = align(words, guesses, alignment)
    return ErrorCounts(
        len(words),
        substitutions=sum(None not in pair and pair[0] != pair[1] for pair in pairs),
        deletions=sum(guess is None for _, guess in pairs),
        insertions=sum(word is None for word, _ in pairs),
    )


def score(
    references: Mapping[str, Sequence[str]],
    hypotheses: Mapping[str, Sequence[str]],
    alignment: Alignment = "htk",
) -> ErrorCounts:
    """The errors summed over utterances, whose ids must be the same on both sides."""
    check_same_ids(references.keys(), hypotheses.keys())
    counts = (count_errors(words, hypotheses[key], alignment) for key, words in references.items())
    return sum(counts, ErrorCounts())


def check_same_ids(references: Set[str], hypotheses: Set[str]) -> None:
    """No utterance may drop out of a score."""
    faults = [
        f"{fault}: {listing(sorted(ids))}."
        for fault, ids in (
            ("No hypothesis for", references - hypotheses),
            ("No reference for", hypotheses - references),
        )
        if ids
    ]
    if faults:
        raise UserError(" ".join([*faults, "Both sides must list the same utterance ids."]))
