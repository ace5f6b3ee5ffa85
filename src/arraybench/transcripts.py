"""What counts as a word, and transcript files: Kaldi text, sclite's trn and HTK's MLF."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePath, PureWindowsPath
from typing import Literal

from arraybench.errors import UserError
from arraybench.files import read_text, write_text
from arraybench.htk_strings import STRING, quoted, unquoted
from arraybench.transcript_lines import Entry, is_trn, text_entries, trn_entries

Words = tuple[str, ...]
Format = Literal["text", "trn", "mlf"]

SILENCE = "sil"
SHORT_PAUSE = "sp"
_SENTENCE_MARKS = {"<s>", "</s>", "sent-start", "sent-end", "!enter", "!exit"}
_NOT_WORDS = {SILENCE, SHORT_PAUSE, "<sil>", "!sil", *_SENTENCE_MARKS}

# An apostrophe or a hyphen belongs inside a word, as does a point before a digit.
_BREAK = re.compile(r'[\s,;:"!?|\u2013\u2014\u2026\u060c\u3001\u3002\uff0c]|\.(?!\d)')
_BRACKETS = "()[]{}"

_MLF_MARK = "#!MLF!#"
_MLF_TOKEN = re.compile(rf"{STRING}|\S+")
_HTK_TICKS_PER_SECOND = 10_000_000


@dataclass(frozen=True)
class Label:
    """A recognized word or silence, with its span in seconds and its log likelihood."""

    name: str
    start: float
    end: float
    score: float


def spoken_words(texts: Iterable[str]) -> Words:
    """The words in some texts: in lower case, without punctuation, pauses or sentence marks."""
    return tuple(word for text in texts for token in text.split() for word in _words(token))


def read_transcripts(path: Path) -> dict[str, Words]:
    """The words of each utterance id, in the file's order."""
    text = _text(path)
    match _format(text):
        case "mlf":
            entries = _mlf_entries(text, path)
        case "trn":
            entries = list(trn_entries(text, path))
        case "text":
            entries = text_entries(text, path)
    transcripts: dict[str, Words] = {}
    for number, utterance, texts in entries:
        if utterance in transcripts:
            raise UserError(
                f"{path}, line {number}: '{utterance}' comes twice. "
                "Each transcript needs an id of its own."
            )
        transcripts[utterance] = spoken_words(texts)
    if not transcripts:
        raise UserError(f"{path} holds no transcripts. Give Kaldi text, trn or an MLF.")
    return transcripts


def read_sentences(path: Path) -> list[Words]:
    """The words on each line of a file without ids."""
    return [spoken_words([line]) for line in _text(path).splitlines()]


def transcript_format(path: Path) -> Format:
    return _format(_text(path))


def respelled_ids(
    transcripts: Mapping[str, Words], ids: Collection[str], files: Mapping[str, Path] | None = None
) -> dict[str, Words]:
    """The transcripts under the spelling of `ids`, wherever just one of those fits.

    Letter case may differ. An MLF's name that has folders fits the id, or the id's file, whose
    path ends in the same way.
    """
    paths = {name: PurePath(name) for name in ids if name not in transcripts}
    for name, file in (files or {}).items():
        if name in paths and name.endswith(file.stem):
            paths[name] = file.absolute().with_suffix("")
    theirs = _by_ending({key: PurePath(key) for key in transcripts if key not in ids})
    ours, names = _by_ending(paths), dict[str, str]()
    for ending in sorted(ours.keys() & theirs.keys(), key=len):  # The longest has the last say.
        if len(ours[ending]) == len(theirs[ending]) == 1:
            names[ours[ending][0]] = theirs[ending][0]
    spellings = {key: name for name, key in names.items()}
    return {spellings.get(key, key): words for key, words in transcripts.items()}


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


@lru_cache(maxsize=4096)
def _words(token: str) -> Words:
    token = unicodedata.normalize("NFC", token.lower()).replace("\u2019", "'")
    if token in _NOT_WORDS:
        return ()
    parts = _BREAK.split(re.sub("</?s>", " ", token))
    # Brackets stay, so that a note such as (laughs) cannot pass for a word that was said.
    marks = "".join(c for c in token if unicodedata.category(c)[0] == "P" and c not in _BRACKETS)
    words = (part.strip(marks) for part in parts)
    return tuple(word for word in words if word and word not in _NOT_WORDS)


def _text(path: Path) -> str:
    return read_text(path, advice="Give Kaldi text, trn, an MLF, or a sheet saved as CSV.")


def _format(text: str) -> Format:
    lines = {line.strip().upper() for line in text.splitlines()}
    return "mlf" if lines & {_MLF_MARK, "."} else "trn" if is_trn(text) else "text"


def _by_ending(paths: Mapping[str, PurePath]) -> dict[str, list[str]]:
    """The ids under each ending of their paths, which is joined as in `lists.ids_of`."""
    ids = defaultdict(list)
    for name, path in paths.items():
        for start in range(len(path.parts)):
            ids["_".join(path.parts[start:]).casefold()].append(name)
    return ids


def _mlf_entries(text: str, path: Path) -> list[Entry]:
    """An entry's id is its file's name, with its folders if that name comes twice."""
    entries = [(n, PureWindowsPath(name), words) for n, name, words in _mlf_files(text, path)]
    uses = Counter(file.stem for _, file, _ in entries)
    return [
        (number, (file.parent / file.stem).as_posix() if uses[file.stem] > 1 else file.stem, words)
        for number, file, words in entries
    ]


def _mlf_files(text: str, path: Path) -> Iterator[Entry]:
    lines = [(n, line.strip()) for n, line in enumerate(text.splitlines(), 1) if line.strip()]
    marks = [index for index, (_, line) in enumerate(lines) if line.upper() == _MLF_MARK]
    if not marks or any(line == "." for _, line in lines[: marks[0]]):
        raise UserError(f"{path} has the dots of an MLF, but not its first line, {_MLF_MARK}.")
    entry: Entry | None = None
    in_alternatives = False
    for number, line in lines[marks[0] :]:
        tokens = _MLF_TOKEN.findall(line)
        if line.upper() == _MLF_MARK:
            continue
        if entry is None:
            if len(tokens) != 1:
                raise UserError(f'{path}, line {number}: expected a name such as "*/id.lab".')
            entry, in_alternatives = (number, unquoted(line), []), False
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
        name = PureWindowsPath(entry[1]).stem
        raise UserError(f"{path}, line {entry[0]}: '{name}' lacks its closing line of '.'.")


def _label_name(path: Path, number: int, tokens: list[str]) -> str:
    """The name in `[start [end]] name [score]`."""
    times = 0
    while times < min(2, len(tokens) - 1) and tokens[times].isdecimal():
        times += 1
    name, *rest = tokens[times:]
    if len(rest) > 1 or (rest and not re.fullmatch(r"[-+.,\deE]+", rest[0])):
        raise UserError(
            f"{path}, line {number}: an MLF takes one word on each line. Of labels with several "
            "levels, keep only the words, as HVite does without -m and -f."
        )
    return unquoted(name)
