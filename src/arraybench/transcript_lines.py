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
    if header and (
        table.separator != " " or len(header.cells) > 2 or _column_order(header, path)[0]
    ):
        return list(_named_columns(table, header, path))
    lines = {n: match for n, line in _lines(text) if (match := _TEXT_LINE.fullmatch(line))}
    if header:
        body = {row.line for row in _body(table, 0)}
        lines = {number: match for number, match in lines.items() if number in body}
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


def _column_order(header: Row, path: Path) -> tuple[int, int]:
    """The columns of the id and of the words."""
    text, *more = _columns(header.cells, _TEXT_COLUMN)
    if more:
        raise UserError(f"{path}, line {header.line}: keep only one column of words.")
    return _id_columns(header.cells)[0], text


def _body(table: Table, id_column: int) -> list[Row]:
    """The rows that are transcripts. A title above the header has a word where they have ids."""

    def has_word(row: Row) -> bool:
        return all(map(is_word_like, "".join(row.cells[id_column : id_column + 1]).split()[:1]))

    ids_are_words = all(map(has_word, table.rows))
    above = (r for r in table.above if not has_word(r) or (ids_are_words and len(r.cells) > 1))
    return [*above, *table.rows]


def _named_columns(table: Table, header: Row, path: Path) -> Iterator[Entry]:
    name, text = _column_order(header, path)
    for row in _body(table, name):
        cells = dict(enumerate(row.cells))
        lacks_separator = len(cells) == 1 and " " in cells[0]
        if len(cells) > len(header.cells) or not cells.get(name) or lacks_separator:
            raise UserError(f"{path}, line {row.line}: its cells do not fit the header.")
        yield row.line, cells[name], [cells.get(text, "")]


def _check_two_columns(lines: dict[int, re.Match[str]], path: Path) -> None:
    """Refuse speakers, times or scores beside the words. A cell for each word is no such thing."""
    cells = {}
    for number, match in lines.items():
        if match[2] and _columns([match[1]], _ID_COLUMNS[0]):
            raise UserError(f"{path}, line {number}: this header needs a column named text.")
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
