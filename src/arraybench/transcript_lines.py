"""Transcripts with an utterance on each line: Kaldi text, tables, and sclite's trn."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

from arraybench.errors import UserError
from arraybench.files import is_comment
from arraybench.tables import Row, Table, parse_table

Entry = tuple[int, str, list[str]]
"""A line's number, its utterance's id, and the texts that hold its words."""

# CMU Sphinx writes a score after the id.
_TRN_LINE = re.compile(r"(.*)\(\s*([^\s()]+)(?: -?\d+)?\s*\)")
# Spreadsheets put separators and quotes around the same ids and words.
_TEXT_LINE = re.compile(r'[\s,;|"]*([^\s,;|"]+)"? *([\t,;|]?)(.*)')
_ID_COLUMNS = (r"(utt(erance)?[ _-]?)?id|utt(erance)?|key", r"name|file[ _-]?(name)?|path|audio")
_TEXT_COLUMN = r"text|words?|labels?|sentence|transcript(ion)?|ref(erence)?|hyp(othesis)?"
_DECIMAL = re.compile(r"(?<![^\s,;|])-?\d+\.\d+(?![^\s,;|])")


def is_trn(text: str) -> bool:
    """Whether most lines end with an id in round brackets."""
    lines = [line for _, line in _lines(text)]
    return 2 * sum(bool(_TRN_LINE.fullmatch(line)) for line in lines) > len(lines)


def is_word_like(name: str) -> bool:
    """Ids are single letters, or hold a digit or a mark that words lack."""
    letters = re.sub(r"['\u2019]|^\W+|\W+$", "", name)
    return len(letters) > 1 and letters.isalpha()


def trn_entries(text: str, path: Path) -> Iterator[Entry]:
    for number, line in _lines(text):
        if not (match := _TRN_LINE.fullmatch(line)):
            raise UserError(f"{path}, line {number}: a line of trn ends with its id, as in (a-1).")
        if "{" in match[1]:
            raise UserError(f"{path}, line {number}: of alternatives in {{ / }}, keep only one.")
        yield number, match[2], [match[1]]


def text_entries(text: str, path: Path, *, strict: bool = True) -> list[Entry]:
    """Lines of an id and its words, or the two columns that a header names.

    `strict` refuses further columns that no header names.
    """
    table = parse_table(text, path, _is_header)
    header = table.header
    if header and (len(header.cells) > 2 or _columns(header.cells, _TEXT_COLUMN) == [0]):
        return list(_named_columns(table, header, path))

    lines = {n: match for n, line in _lines(text) if (match := _TEXT_LINE.fullmatch(line))}
    if header:
        kept = {row.line for row in table.rows}
        # A title starts with a word. Where ids do so too, it cannot be told from a transcript.
        has_plain_ids = any(not is_word_like(lines[n][1]) for n in kept & lines.keys())
        for number in {row.line for row in table.above} & lines.keys():
            if not (has_plain_ids and is_word_like(lines[number][1])):
                kept.add(number)
        lines = {number: match for number, match in lines.items() if number in kept}
    if strict:
        _check_two_columns(lines, path)
    return [(number, match[1], [match[3]]) for number, match in lines.items()]


def _lines(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(map(str.strip, text.splitlines()), start=1):
        if line and not is_comment(line) and not line.startswith(";; "):
            yield number, line


def _columns(cells: list[str], names: str) -> list[int]:
    return [n for n, cell in enumerate(cells) if re.fullmatch(names, cell, re.IGNORECASE)]


def _id_columns(cells: list[str]) -> list[int]:
    return [n for names in _ID_COLUMNS for n in _columns(cells, names)]


def _is_header(cells: list[str]) -> bool:
    """A transcript may say "name" and "text", but then it starts with an id."""
    starts_with_name = not re.search(r"\d", cells[0]) and len(cells[0]) != 1
    return starts_with_name and bool(_columns(cells, _TEXT_COLUMN) and _id_columns(cells))


def _named_columns(table: Table, header: Row, path: Path) -> Iterator[Entry]:
    name, (text, *more) = _id_columns(header.cells)[0], _columns(header.cells, _TEXT_COLUMN)
    if more or table.separator == " ":
        raise UserError(
            f"{path}, line {header.line}: cannot tell which column holds the words. "
            "Keep one column of text, with tabs or commas between the columns."
        )
    for row in [*(row for row in table.above if len(row.cells) > 1), *table.rows]:
        cells = dict(enumerate(row.cells))
        if len(cells) > len(header.cells) or not cells.get(name):
            raise UserError(f"{path}, line {row.line}: its cells do not fit the header.")
        yield row.line, cells[name], [cells.get(text, "")]


def _check_two_columns(lines: dict[int, re.Match[str]], path: Path) -> None:
    """Refuse speakers, times or scores beside the words. A cell for each word is no such thing."""
    cells = {}
    for number, match in lines.items():
        row = next(csv.reader([match[3]], delimiter=match[2] or "\t", skipinitialspace=True))
        cells[number] = [cell for cell in row if cell.strip()]
    is_grid = len({len(row) for row in cells.values()}) == 1
    decimals = [number for number, match in lines.items() if _DECIMAL.search(match[3])]
    for number, row in cells.items():
        has_column = len(row) > 1 and (is_grid or any(len(cell.split()) > 1 for cell in row))
        if has_column or (2 * len(decimals) > len(lines) and number == decimals[0]):
            raise UserError(
                f"{path}, line {number}: there is a column besides the id and the words. Remove "
                "it, or name the columns in a header such as 'id,text,speaker'."
            )
