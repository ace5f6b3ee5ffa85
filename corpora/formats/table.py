"""A CSV file with the columns path, speaker, text, and perhaps split."""

import os
import re
import unicodedata
from dataclasses import replace
from pathlib import Path

from arraybench.corpora.speech import PART_NAMES, Recording
from arraybench.errors import UserError
from arraybench.lists import find_file
from arraybench.tables import Row, readings
from arraybench.transcripts import spoken_words

SUFFIXES = {".csv", ".tsv"}
MANIFEST = "manifest.csv"

_NEEDED = ("path", "speaker", "text")
_COLUMNS = (*_NEEDED, "split")
_WORD_BREAK = re.compile(r'[\s,;"!?\0]|\.(?=\s|$)')


def read(path: Path) -> list[Recording]:
    for rows in readings(path):
        for index, row in enumerate(rows):
            header = [cell.lower() for cell in row.cells]
            if set(_NEEDED) <= set(header):
                if twice := [name for name in _COLUMNS if header.count(name) > 1]:
                    raise UserError(
                        f"{path}, line {row.line}: the column '{twice[0]}' comes twice."
                    )
                body = (
                    row for row in rows[index + 1 :] if [c.lower() for c in row.cells] != header
                )
                return _named([_recording(path, header, row) for row in body])
    raise UserError(f"{path} needs a header with the columns path, speaker and text.")


def _recording(path: Path, header: list[str], row: Row) -> Recording:
    place = f"{path}, line {row.line}"
    if len(row.cells) > len(header):
        raise UserError(f"{place} has more cells than the header. Put its text in quotes.")
    cells = dict.fromkeys(_COLUMNS, "") | dict(zip(header, row.cells, strict=False))
    if empty := [name for name in _COLUMNS if name in header and not cells[name]]:
        raise UserError(f"{place}: its {empty[0]} is empty.")
    if not (file := find_file(cells["path"], path.parent)):
        raise UserError(
            f"{place}: there is no file '{cells['path']}'. Paths are relative to the table."
        )
    if cells["split"] and cells["split"].lower() not in PART_NAMES:
        raise UserError(f"{place}: the split is train, dev or test, not '{cells['split']}'.")
    words = spoken_words(filter(None, _WORD_BREAK.split(cells["text"])))
    # Typed by hand, Anna and anna are one person, who must not be on both sides of a split.
    speaker = unicodedata.normalize("NFKC", cells["speaker"]).lower().rstrip(".")
    return Recording(
        file.stem, speaker, words, file.absolute(), part=PART_NAMES.get(cells["split"].lower())
    )


def _named(recordings: list[Recording]) -> list[Recording]:
    """A file's name is its id, unless other folders hold the same name."""
    if len({r.id for r in recordings}) == len(recordings):
        return recordings
    top = os.path.commonpath([recording.path.parent for recording in recordings])
    return [
        replace(r, id="_".join(r.path.relative_to(top).with_suffix("").parts)) for r in recordings
    ]
