"""Kaldi data folders: wav.scp, text, utt2spk and perhaps segments. No entry is ever run."""

from collections.abc import Collection
from pathlib import Path

from arraybench.audio import audio_shape
from arraybench.corpora.speech import PART_NAMES, Part, Recording
from arraybench.errors import UserError, listing
from arraybench.files import is_comment, read_text
from arraybench.lists import read_list
from arraybench.transcripts import read_transcripts, respelled_ids

_OVERSHOOT = 0.5
"""Seconds by which a segment may end after its file, as in Kaldi."""


def is_corpus(folder: Path) -> bool:
    return (folder / "wav.scp").is_file() or bool(_parts(folder))


def read(folder: Path) -> list[Recording]:
    """One data folder, or a folder of those named train, dev and test."""
    parts = {folder: None} if (folder / "wav.scp").is_file() else _parts(folder)
    return [recording for path, part in parts.items() for recording in _read_part(path, part)]


def read_speakers(path: Path, utterances: Collection[str]) -> dict[str, str]:
    """An utt2spk file, which must cover the utterances."""
    speakers = {name: speaker for name, (speaker,) in _fields(path, 1).items()}
    _check_covered(path, utterances, speakers)
    return speakers


def _parts(folder: Path) -> dict[Path, Part | None]:
    found = (path.parent for path in sorted(folder.glob("*/wav.scp")))
    return {
        path: PART_NAMES[path.name.lower()] for path in found if path.name.lower() in PART_NAMES
    }


def _read_part(folder: Path, part: Part | None) -> list[Recording]:
    files = read_list(folder / "wav.scp")
    spans: dict[str, tuple[Path, int, int | None]] = {n: (f, 0, None) for n, f in files.items()}
    if (folder / "segments").exists():
        spans = _segments(folder / "segments", files)
    words = respelled_ids(read_transcripts(folder / "text"), spans)
    _check_covered(folder / "text", spans, words)
    _check_covered(folder / "wav.scp", words, spans)
    speakers = read_speakers(folder / "utt2spk", spans)
    return [
        Recording(name, speakers[name], words[name], *span, part) for name, span in spans.items()
    ]


def _segments(path: Path, files: dict[str, Path]) -> dict[str, tuple[Path, int, int | None]]:
    shapes = {name: audio_shape(file) for name, file in files.items()}
    spans: dict[str, tuple[Path, int, int | None]] = {}
    for name, (recording, *times) in _fields(path, 3).items():
        if recording not in files:
            raise UserError(f"{path}: '{name}' lies in '{recording}', which wav.scp lacks.")
        _, frames, rate = shapes[recording]
        try:
            start, stop = (round(float(time.replace(",", ".")) * rate) for time in times)
        except (ValueError, OverflowError):
            start = stop = 0
        stop = frames if stop == -rate else stop
        if not 0 <= start < min(stop, frames) or stop > frames + _OVERSHOOT * rate:
            raise UserError(
                f"{path}: '{name}' needs a start and an end in seconds, inside its file."
            )
        spans[name] = files[recording], start, min(stop, frames)
    return spans


def _fields(path: Path, count: int) -> dict[str, list[str]]:
    rows: dict[str, list[str]] = {}
    for number, line in enumerate(read_text(path).splitlines(), start=1):
        if line.strip() and not is_comment(line):
            name, *fields = line.split()
            if len(fields) != count or name in rows:
                raise UserError(
                    f"{path}, line {number}: expected a new id and {count} more fields."
                )
            rows[name] = fields
    return rows


def _check_covered(path: Path, wanted: Collection[str], given: Collection[str]) -> None:
    if missing := [name for name in wanted if name not in given]:
        raise UserError(f"{path} has no entry for: {listing(missing)}.")
