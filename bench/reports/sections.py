"""A leaderboard's sections, and their tables: one for each track, and a summary over the core."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from arraybench.bench.reports.tables import Table
from arraybench.bench.results.collection import TrackResults
from arraybench.bench.results.comparison import Comparison, with_interval
from arraybench.bench.results.entry import DIVISIONS, Entry
from arraybench.bench.results.overall import Row, counts_overall, overall_rows
from arraybench.bench.results.ranking import Board, Standing, boards
from arraybench.bench.results.significance import Estimate
from arraybench.bench.tracks.track import PROTOCOL, slug
from arraybench.errors import counted

Cells = Iterator[tuple[str, str]]
"""A row, as each column's title and text."""

_TEXT_COLUMNS = {"Rank", "Front-end", "Against mono", "Known by", "Author", "Status"}
_NO_GAIN = "?"


@dataclass(frozen=True)
class Section:
    """The boards of one track."""

    tracks: tuple[TrackResults, ...]
    reproduced: set[Path] | None = None
    """None for local runs, which have no status."""
    real_time: bool = False

    @property
    def name(self) -> str:
        return self.tracks[0].folder.name

    @property
    def title(self) -> str:
        return str(self.tracks[0].references.track)

    @property
    def about(self) -> str:
        references = self.tracks[0].references
        place = references.description.rstrip(".")
        return f"{place}. {references.summary}" if place else references.summary

    @cached_property
    def boards(self) -> list[Board]:
        return boards(self.tracks, self.real_time)

    @property
    def answer(self) -> str:
        """Who leads the first division, and by how much, in a sentence or two."""
        board = next(iter(self.boards), None)
        rivals = [s for s in board.standings if s.rank and s.against_mono] if board else []
        if not rivals or not (versus := rivals[0].against_mono):
            return "No front-end can be ranked against one microphone here."
        name, first = rivals[0].entry.title, rivals[0].rank
        if len(rivals) > 1:
            name += f", the best of {counted(len(rivals), 'front-end')},"
        if versus.verdict == "undecided" or not versus.reduction:
            return f"{name} does not differ significantly from one microphone."
        cut, more = versus.reduction.value, "fewer" if versus.verdict == "better" else "more"
        text = f"{name} makes {abs(cut):.0f} % {more} word errors than one microphone"
        text += f", a gain of {with_interval(versus.gain_db, ' dB')}." if versus.gain_db else "."
        if first and first.worst > first.place:
            text += " Its lead over some others is not significant."
        return text

    def only_real_time(self) -> Section:
        return replace(self, real_time=True)

    def tables(self, split_intervals: bool = False) -> dict[str, Table]:
        """By division. With `split_intervals`, each end has a column, as spreadsheets want."""
        return {board.division: self.table(board, split_intervals) for board in self.boards}

    def entries(self, division: str) -> list[Entry]:
        """Those of the rows of a division's table."""
        return [s.entry for b in self.boards if b.division == division for s in b.standings]

    def table(self, board: Board, split_intervals: bool = False) -> Table:
        rows = [dict(self._cells(standing, split_intervals)) for standing in board.standings]
        if not any(row["Block time (ms)"] for row in rows):
            rows = [{k: v for k, v in row.items() if k != "Block time (ms)"} for row in rows]
        return self._table(board.division, rows)

    def for_a_paper(self, table: Table) -> Table:
        """One of its tables, cut down to what fits one column of two."""

        def cell(row: dict[str, str], title: str) -> str:
            interval = row.get(f"{title.split()[0]} interval")
            return f"{row[title]} ({interval})" if interval and title != "WER" else row[title]

        titles = [t for t in ("Front-end", "WER", "Reduction", "Gain (dB)") if t in table.header]
        rows = (dict(zip(table.header, row, strict=True)) for row in table.rows)
        header = tuple(t + " (%)" * (t in {"WER", "Reduction"}) for t in titles)
        return Table(table.title, header, [tuple(cell(row, t) for t in titles) for row in rows])

    def _table(self, division: str, rows: Sequence[dict[str, str]]) -> Table:
        header = tuple(rows[0])
        return Table(
            f"{self.title}: {DIVISIONS[division].lower()}",
            header,
            [tuple(row.values()) for row in rows],
            frozenset(n for n, name in enumerate(header) if name in _TEXT_COLUMNS),
        )

    def _cells(self, standing: Standing, split_intervals: bool) -> Cells:
        entry, versus = standing.entry, standing.against_mono
        yield from _heading(entry, standing, split_intervals)
        yield from _compared(versus, split_intervals)
        yield from _figure("WER", standing.wer, split_intervals)
        yield "INS", f"{standing.insertions:.1f}"
        yield "DEL", f"{standing.deletions:.1f}"
        wait, speed, stream = standing.look_ahead_ms, standing.speed, entry.behaviour
        unknown = entry.frontend.oracle or entry.frontend.source.kind == "folder"
        yield "Look-ahead (ms)", str(wait) if wait is not None else "" if unknown else "whole"
        yield "Known by", "" if wait is None else "streaming" if stream.block_ms else "probe"
        yield (
            "Block time (ms)",
            f"{stream.block_time_ms:g} of {stream.block_ms:g}" if stream.block_ms else "",
        )
        yield "Speed", f"{speed:.{0 if speed >= 10 else 2}f}" if speed else ""
        if self.reproduced is not None:
            yield from (("Author", entry.author), ("Status", self._status(entry)))

    def _status(self, entry: Entry) -> str:
        if not entry.frontend.source.can_be_rerun:
            return "not reproducible"
        is_rerun = self.tracks[0].file_of(entry) in (self.reproduced or set())
        return "reproduced" if is_rerun else "self-reported"


class Summary(Section):
    """Front-ends by tracks. Its boards rank those that ran all the tracks of digits."""

    @property
    def name(self) -> str:
        return slug(self.title)

    @property
    def title(self) -> str:
        protocol = self.tracks[0].references.track.protocol
        return "Summary" if protocol == PROTOCOL else f"Summary, protocol {protocol}"

    @property
    def about(self) -> str:
        return (
            "Each cell is a gain in dB over one microphone, and is in brackets where it is not "
            "significant. The overall gain and the rank rest on the mean WER over the "
            f"{counted(len(self._counted), 'track')} of digits, so a front-end that lacks one of "
            "them has neither."
        )

    @property
    def answer(self) -> str:
        rows = next(iter(self._rows.values()), [])
        if lacking := sum(not row.standing and not row.entry.frontend.oracle for row in rows):
            others = counted(lacking, "other front-end")
            return f"{super().answer} That leaves out {others} with tracks still to run."
        return super().answer

    @cached_property
    def boards(self) -> list[Board]:
        return boards(self._counted, self.real_time)

    def tables(self, split_intervals: bool = False) -> dict[str, Table]:
        return {
            division: self._table(division, [dict(self._row(r, split_intervals)) for r in rows])
            for division, rows in self._rows.items()
        }

    def entries(self, division: str) -> list[Entry]:
        return [row.entry for row in self._rows[division]]

    def table(self, board: Board, split_intervals: bool = False) -> Table:
        return self.tables(split_intervals)[board.division]

    @property
    def _counted(self) -> list[TrackResults]:
        return list(filter(counts_overall, self.tracks))

    @cached_property
    def _rows(self) -> dict[str, list[Row]]:
        return overall_rows(self.tracks, self.boards, self.real_time)

    def _row(self, row: Row, split_intervals: bool) -> Cells:
        yield from _heading(row.entry, row.standing, split_intervals)
        yield from _compared(row.standing.against_mono if row.standing else None, split_intervals)
        for track, versus in zip(self.tracks, row.tracks, strict=True):
            title = track.references.track.short_name
            if split_intervals:
                yield from _figure(title, versus.gain_db if versus else None, split_intervals)
            else:
                yield title, gain_cell(versus) if versus else ""


def gain_cell(versus: Comparison) -> str:
    """The gain alone, in brackets where it is not significant."""
    gain = with_interval(versus.gain_db).partition(" (")[0] or _NO_GAIN
    gain = gain.replace("more than ", ">").replace("less than ", "<")
    return f"({gain})" if versus.verdict == "undecided" else gain


def _heading(entry: Entry, standing: Standing | None, split_intervals: bool) -> Cells:
    rank = standing.rank if standing else None
    unranked = "bound" if entry.frontend.oracle else ""
    yield "Rank", str(rank.place if rank and split_intervals else rank or unranked)
    if split_intervals:
        yield "Rank best", str(rank.best) if rank else ""
        yield "Rank worst", str(rank.worst) if rank else ""
    yield "Front-end", entry.title + entry.rate_note


def _figure(name: str, estimate: Estimate | None, split_intervals: bool, unit: str = "") -> Cells:
    numbers = vars(estimate).values() if estimate else [math.inf] * 3
    value, low, high = (f"{n:z.1f}" if math.isfinite(n) else "" for n in numbers)
    if split_intervals:
        yield from ((name + unit, value), (f"{name} low", low), (f"{name} high", high))
    else:
        yield name + unit, value or with_interval(estimate)
        yield f"{name} interval", f"{low} to {high}" if low and high else ""


def _compared(versus: Comparison | None, split_intervals: bool) -> Cells:
    yield from _figure("Gain", versus.gain_db if versus else None, split_intervals, " (dB)")
    yield from _figure("Reduction", versus.reduction if versus else None, split_intervals)
    yield "Against mono", _verdict(versus) if versus else ""


def _verdict(versus: Comparison) -> str:
    """It names the baseline where that is `mono` on some of the microphones."""
    verdict, is_usual = versus.cells()[2], versus.first.channels is None
    return verdict if is_usual else f"{verdict} (against {versus.first.title})"
