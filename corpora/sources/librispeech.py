"""519 read English sentences by 80 speakers, chosen from LibriSpeech's clean test and dev sets."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from arraybench.audio import audio_shape
from arraybench.corpora.downloads import Download
from arraybench.corpora.speech import Part, Recording, Speech, audio_files, samples_digest
from arraybench.errors import UserError
from arraybench.files import read_text
from arraybench.transcripts import Words, spoken_words

_DIGEST = "365451885881b542a8bb6bfe48edc3e6a69cda1c551151bc71fc51b85d04895e"
_SUBSETS: dict[str, tuple[Part, int]] = {"test-clean": ("test", 10), "dev-clean": ("dev", 3)}
"""Each one's part, and how many utterances each of its speakers gives."""
_SHORTEST, _LONGEST = 3, 10
"""Seconds."""


def read(folder: Path) -> Speech:
    """Each speaker's first utterances of a fitting length, from the whole sets or a selection."""
    recordings = (
        Recording(path.stem, path.parent.parent.name, _words(path), path, part=part)
        for path, part in _selection(folder)
    )
    return Speech("librispeech", tuple(recordings), is_reused=False)


def _selection(folder: Path) -> Iterator[tuple[Path, Part]]:
    for subset, (part, count) in _SUBSETS.items():
        for speaker in sorted(folder.glob(f"{subset}/*")):
            # Ids are ordered as text, so chapter 157963 comes before 31957.
            paths = sorted(audio_files(speaker, "*/*"), key=lambda path: path.stem)
            yield from ((path, part) for path in islice(filter(_fits, paths), count))


def _fits(path: Path) -> bool:
    _, samples, rate = audio_shape(path)
    return _SHORTEST * rate <= samples <= _LONGEST * rate


def _words(path: Path) -> Words:
    transcripts = path.with_name(f"{path.stem.rpartition('-')[0]}.trans.txt")
    for line in read_text(transcripts).splitlines():
        name, _, text = line.partition(" ")
        if name == path.stem:
            return spoken_words(text.split())
    raise UserError(f"{transcripts} lacks the words of {path.stem}. Copy the data set again.")


def _unselected(folder: Path) -> set[Path]:
    return set(audio_files(folder, "*/*/*/*")) - {path for path, _ in _selection(folder)}


DOWNLOAD = Download(
    "librispeech",
    "https://www.openslr.org/resources/12",
    megabytes=684,
    patterns=("LICENSE.TXT", "*/*/*/*.flac", "*/*/*/*.trans.txt"),
    is_intact=lambda folder: samples_digest(read(folder).recordings) == _DIGEST,
    archives={
        "test-clean.tar.gz": "39fde525e59672dc6d1551919b1478f724438a95aa55f874b576be21967e6c23",
        "dev-clean.tar.gz": "76f87d090650617fca0cac8f88b9416e0ebf80350acb97b343a85fa903728ab3",
    },
    surplus=_unselected,
)
