"""Transcript files: Kaldi text (an id and its words on each line) and HTK master label files."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from arraybench.errors import UserError
from arraybench.files import is_comment, read_text, write_text
from arraybench.htk_strings import STRING, quoted, unquoted

Words = tuple[str, ...]

SILENCE = "sil"
SHORT_PAUSE = "sp"
_NOT_WORDS = {SILENCE, SHORT_PAUSE, "<s>", "</s>"}

_MLF_MARK = "#!MLF!#"
_MLF_TOKEN = re.compile(rf"{STRING}|\S+")
_HTK_TICKS_PER_SECOND = 10_000_000
# Spreadsheets put commas, semicolons and quotes around the same ids and words.
_TEXT_TOKEN = re.compile(r'[^\s,;"]+')
_HEADER = re.compile(
    r"(id|key|file|name|utt(erance)?[ _-]?(id)?) "
    r"(text|words?|transcript(ion)?|reference|hypothesis)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Label:
    """A recognized word or silence, with its span in seconds and its log likelihood."""

    name: str
    start: float
    end: float
    score: float


def spoken_words(names: Iterable[str]) -> Words:
    """The names that are words, not pauses, in lower case and in one Unicode form."""
    words = (unicodedata.normalize("NFC", name).lower() for name in names)
    return tuple(word for word in words if word not in _NOT_WORDS)


def read_transcripts(path: Path) -> dict[str, Words]:
    """The words of each utterance id, in the file's order."""
    lines = [
        (number, line.strip())
        for number, line in enumerate(read_text(path).splitlines(), start=1)
        if line.strip()
    ]
    marks = [index for index, (_, line) in enumerate(lines) if line.upper() == _MLF_MARK]
    if not marks and any(line == "." for _, line in lines):
        raise UserError(f"{path} has the dots of an MLF, but not its first line, {_MLF_MARK}.")
    entries = _mlf_entries(path, lines[marks[0] :]) if marks else _text_entries(lines)
    transcripts: dict[str, Words] = {}
    for number, utterance, names in entries:
        if utterance in transcripts:
            raise UserError(f"{path}, line {number}: '{utterance}' comes twice. Keep one of them.")
        transcripts[utterance] = spoken_words(names)
    if not transcripts:
        raise UserError(f"{path} holds no transcripts. Give Kaldi text or an MLF.")
    return transcripts


def respelled_ids(transcripts: Mapping[str, Words], ids: Collection[str]) -> dict[str, Words]:
    """The transcripts under the letter case of `ids`, unless case alone tells two ids apart."""
    spellings = {name.casefold(): name for name in ids}
    respelled = {spellings.get(key.casefold(), key): words for key, words in transcripts.items()}
    unambiguous = len(spellings) == len(ids) and len(respelled) == len(transcripts)
    return respelled if unambiguous else dict(transcripts)


def write_mlf(path: Path, utterances: Mapping[str, Sequence[Label]]) -> None:
    """Write recognition results as HVite does."""

    def line(label: Label) -> str:
        start, end = (round(time * _HTK_TICKS_PER_SECOND) for time in (label.start, label.end))
        return f"{start} {end} {_mlf_name(label.name)} {label.score:.6f}"

    _write_entries(path, {f"{name}.rec": map(line, labels) for name, labels in utterances.items()})


def write_word_mlf(path: Path, transcripts: Mapping[str, Words]) -> None:
    """Write transcripts without times, as HTK trains from."""
    _write_entries(
        path, {f"{name}.lab": map(_mlf_name, words) for name, words in transcripts.items()}
    )


def _write_entries(path: Path, entries: Mapping[str, Iterable[str]]) -> None:
    lines = (line for name, rows in entries.items() for line in (quoted(f"*/{name}"), *rows, "."))
    write_text(path, "\n".join([_MLF_MARK, *lines, ""]))


def _mlf_name(name: str) -> str:
    return name if name.isalpha() else quoted(name)


def _text_entries(lines: list[tuple[int, str]]) -> Iterator[tuple[int, str, list[str]]]:
    rows = [(number, _TEXT_TOKEN.findall(line)) for number, line in lines if not is_comment(line)]
    headers = [index for index, (_, row) in enumerate(rows) if _HEADER.fullmatch(" ".join(row))]
    # What stands above a header is a title.
    for number, row in rows[headers[0] + 1 if headers else 0 :]:
        if row:
            yield number, row[0], row[1:]


def _mlf_entries(path: Path, lines: list[tuple[int, str]]) -> Iterator[tuple[int, str, list[str]]]:
    entry: tuple[int, str, list[str]] | None = None
    in_alternatives = False
    for number, line in lines:
        tokens = _MLF_TOKEN.findall(line)
        if line.upper() == _MLF_MARK:
            continue
        if entry is None:
            if len(tokens) != 1:
                raise UserError(f'{path}, line {number}: expected a name such as "*/id.lab".')
            entry, in_alternatives = (number, PureWindowsPath(unquoted(line)).stem, []), False
        elif line == ".":
            yield entry
            entry = None
        elif re.search(r"""\.(lab|rec)["']?$""", line, re.IGNORECASE):
            break
        elif line == "///":  # Of an N-best list, the best comes first.
            in_alternatives = True
        elif not in_alternatives:
            entry[2].append(_label_name(path, number, tokens))
    if entry is not None:
        raise UserError(f"{path}, line {entry[0]}: '{entry[1]}' lacks its closing line of '.'.")


def _label_name(path: Path, number: int, tokens: list[str]) -> str:
    """The name in `[start [end]] name [score]`."""
    times = 0
    while times < min(2, len(tokens) - 1) and tokens[times].isdecimal():
        times += 1
    name, *rest = tokens[times:]
    if len(rest) > 1 or (rest and not re.fullmatch(r"[-+.,\deE]+", rest[0])):
        raise UserError(f"{path}, line {number}: an MLF takes one word on each line.")
    return unquoted(name)
