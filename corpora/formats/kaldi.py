"""Kaldi data folders: wav.scp, text, utt2spk and perhaps segments. No entry is ever run."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

from arraybench.audio import audio_shape
from arraybench.corpora.formats.export import Exported
from arraybench.corpora.speech import PART_NAMES, Part, Recording
from arraybench.errors import UserError, listing
from arraybench.files import is_comment, read_text, write_text
from arraybench.lists import read_list
from arraybench.transcripts import read_transcripts, respelled_ids

_OVERSHOOT = 0.5
"""Seconds by which a segment may end after its file, as in Kaldi."""


def is_corpus(folder: Path) -> bool:
    return (folder / "wav.scp").is_file() or any(folder.glob("*/wav.scp"))


def read(folder: Path) -> list[Recording]:
    """One data folder, or a folder of those with train, dev or test in their names."""
    parts = {folder: None} if (folder / "wav.scp").is_file() else _parts(folder)
    return [recording for path, part in parts.items() for recording in _read_part(path, part)]


def write(folder: Path, utterances: Sequence[Exported]) -> None:
    """A data folder for each part, sorted as Kaldi's validate_data_dir.sh demands."""
    for part in {item.utterance.part for item in utterances}:
        items = {i.utterance.id: i for i in utterances if i.utterance.part == part}
        speakers = {name: items[name].utterance.speaker for name in sorted(items)}
        if spaced := [speaker for speaker in speakers.values() if len(speaker.split()) > 1]:
            raise UserError(f"Kaldi takes no space in a speaker's name. Rename '{spaced[0]}'.")
        # Speakers must sort as their utterances do, but ann-marie-test0 precedes ann-test0.
        if list(speakers.values()) != sorted(speakers.values()):
            speakers = {name: f"{speaker}-{part}" for name, speaker in speakers.items()}
        own = defaultdict(list)
        for name, speaker in speakers.items():
            own[speaker].append(name)
        tables = {
            "wav.scp": {name: str(folder / item.files[0]) for name, item in items.items()},
            "text": {name: " ".join(item.utterance.words) for name, item in items.items()},
            "utt2spk": speakers,
            "spk2utt": {speaker: " ".join(names) for speaker, names in own.items()},
        }
        for file, rows in tables.items():
            lines = (f"{key} {rows[key]}\n" for key in sorted(rows))
            write_text(folder / part / file, "".join(lines))


def read_speakers(path: Path, utterances: Collection[str]) -> dict[str, str]:
    """An utt2spk file, which must cover the utterances."""
    speakers = {name: speaker for name, (speaker,) in _fields(path, "speaker").items()}
    _check_covered(path, utterances, speakers)
    return speakers


def _parts(folder: Path) -> dict[Path, Part | None]:
    """A folder named test is the test set. Without one, a single one like test_clean is."""
    named: dict[Part | None, list[Path]] = defaultdict(list)
    for path in sorted(file.parent for file in folder.glob("*/wav.scp")):
        words = [word for word in re.findall("[a-z]+", path.name.lower()) if word in PART_NAMES]
        named[PART_NAMES[words[-1]] if words else None].append(path)  # train_dev is a dev set.
    unnamed, parts = named.pop(None, []), dict[Path, Part | None]()
    if unnamed and not {"train", "test"} <= named.keys():
        raise UserError(
            f"{folder}: cannot tell what {listing(path.name for path in unnamed)} is for. "
            "Name the data folders train, dev and test, or give just one of them."
        )
    for part, paths in named.items():
        exact = [path for path in paths if path.name.lower() in PART_NAMES]
        if len(paths) > 1 and not exact:
            raise UserError(
                f"{folder} has several {part} sets: {listing(path.name for path in paths)}. "
                f"Rename the one to use to '{part}', or link it under that name."
            )
        parts |= dict.fromkeys(exact or paths, part)
    return parts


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
    for name, (recording, *times) in _fields(path, "recording", "start", "end").items():
        if recording not in files:
            raise UserError(f"{path}: '{name}' lies in '{recording}', which wav.scp lacks.")
        _, frames, rate = shapes[recording]
        try:
            start, stop = (round(float(time.replace(",", ".")) * rate) for time in times)
        except ValueError, OverflowError:
            start = stop = 0
        stop = frames if stop == -rate else stop
        if not 0 <= start < min(stop, frames) or stop > frames + _OVERSHOOT * rate:
            raise UserError(
                f"{path}: '{name}' needs a start and an end in seconds, inside its file."
            )
        spans[name] = files[recording], start, min(stop, frames)
    return spans


def _fields(path: Path, *columns: str) -> dict[str, list[str]]:
    rows: dict[str, list[str]] = {}
    for number, line in enumerate(read_text(path).splitlines(), start=1):
        if line.strip() and not is_comment(line):
            name, *fields = line.split()
            if len(fields) != len(columns) or name in rows:
                raise UserError(
                    f"{path}, line {number}: expected a new id and then only: {', '.join(columns)}."
                    + (" A fifth column, the channel, is not read." if len(fields) == 4 else "")
                )
            rows[name] = fields
    return rows


def _check_covered(path: Path, wanted: Collection[str], given: Collection[str]) -> None:
    if missing := [name for name in wanted if name not in given]:
        raise UserError(f"{path} has no entry for: {listing(missing)}.")
