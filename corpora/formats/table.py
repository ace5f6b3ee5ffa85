"""A CSV file with the columns path, speaker and text, and perhaps split, situation and snr_db."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from arraybench.audio import channel_files
from arraybench.corpora.formats.export import Exported
from arraybench.corpora.speech import PART_NAMES, Recording
from arraybench.errors import UserError
from arraybench.files import read_text, write_text
from arraybench.lists import find_file, ids_of
from arraybench.tables import Row, csv_text, number_in, parse_table
from arraybench.transcripts import spoken_words

SUFFIXES = {".csv", ".tsv"}
MANIFEST = "manifest.csv"

_NEEDED = ("path", "speaker", "text")
_FILLED = (*_NEEDED, "split")
_COLUMNS = (*_FILLED, "situation", "snr_db")
_CHANNEL_PATTERN = re.compile(r"[ ._-]*(ch(annel)?|mic)?[ ._-]*([*?]|\[.*?\])+", re.IGNORECASE)


def read(path: Path) -> list[Recording]:
    text = read_text(path, advice="Save the sheet as CSV.")
    table = parse_table(text, path, lambda cells: set(_NEEDED) <= set(map(str.lower, cells)))
    if not table.header:
        raise UserError(f"{path} needs a header with the columns path, speaker and text.")
    header = ["_".join(re.findall(r"\w+", cell.lower())) for cell in table.header.cells]
    if twice := [name for name in _COLUMNS if header.count(name) > 1]:
        raise UserError(f"{path}, line {table.header.line}: the column '{twice[0]}' comes twice.")
    rows = [*(row for row in table.above if len(row.cells) >= len(_NEEDED)), *table.rows]
    recordings = [_recording(path, header, row) for row in rows]
    names = ids_of([r.path.parent / f"{r.id}{r.path.suffix}" for r in recordings])
    return [replace(r, id=name) for r, name in zip(recordings, names, strict=True)]


def write(path: Path, utterances: Iterable[Exported]) -> None:
    rows = [
        {
            "path": item.files[0],
            "speaker": item.utterance.speaker,
            "text": " ".join(item.utterance.words),
            "split": item.utterance.part,
            "id": item.utterance.id,
            "situation": item.utterance.situation,
            "snr_db": f"{item.snr_db:.2f}",
            **item.images,
            **{f"delay_{channel}": f"{delay:.9f}" for channel, delay in enumerate(item.delays)},
        }
        for item in utterances
    ]
    header = list(rows[0])
    write_text(path, csv_text([header, *([row.get(key, "") for key in header] for row in rows)]))


def _recording(path: Path, header: list[str], row: Row) -> Recording:
    place = f"{path}, line {row.line}"
    if len(row.cells) > len(header):
        raise UserError(f"{place} has more cells than the header. Put its text in quotes.")
    cells = dict.fromkeys(_COLUMNS, "") | dict(zip(header, row.cells, strict=False))
    if empty := [name for name in _FILLED if name in header and not cells[name]]:
        raise UserError(f"{place}: its {empty[0]} is empty.")
    if cells["split"] and cells["split"].lower() not in PART_NAMES:
        raise UserError(f"{place}: the split is train, dev or test, not '{cells['split']}'.")
    snr_db = number_in(cells["snr_db"].lower().removesuffix("db"))
    if snr_db is None and cells["snr_db"].lower() not in {"", "inf", "nan"}:
        raise UserError(f"{place}: snr_db is a number or empty, not '{cells['snr_db']}'.")
    name, (first, *further) = _files(cells["path"], path.parent, place)
    return Recording(
        name,
        # Typed by hand, Anna and anna are one person, who must not be on both sides of a split.
        unicodedata.normalize("NFKC", cells["speaker"]).lower().rstrip("."),
        spoken_words([cells["text"]]),
        first,
        part=PART_NAMES.get(cells["split"].lower()),
        further_channels=tuple(further),
        situation=cells["situation"].lower() or None,
        snr_db=snr_db,
    )


def _files(cell: str, folder: Path, place: str) -> tuple[str, list[Path]]:
    """A recording's name, and its file or the channels' files that a pattern matches."""
    if file := find_file(cell, folder):
        return file.stem, [file.absolute()]
    pattern = folder / cell.replace("\\", "/")
    if not _CHANNEL_PATTERN.search(pattern.name):
        raise UserError(f"{place}: there is no file '{cell}'. Paths are relative to the table.")
    try:
        return _CHANNEL_PATTERN.sub("", pattern.stem) or pattern.parent.name, channel_files(pattern)
    except (UserError, ValueError) as error:
        raise UserError(f"{place}: {error}") from None
