"""The leaderboard: a section for each track, and a summary over those with real speech."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from arraybench.bench.reports.tables import Table, as_markdown, markdown_text
from arraybench.bench.results.collection import TrackResults, track_folders
from arraybench.bench.results.comparison import with_interval
from arraybench.bench.results.entry import DIVISIONS
from arraybench.bench.results.official import is_official, official_tracks, reproduced_files
from arraybench.bench.results.ranking import Board, Standing, boards
from arraybench.bench.results.significance import Estimate
from arraybench.bench.tracks.references import FILE_NAME
from arraybench.bench.tracks.track import PROTOCOL, slug
from arraybench.files import read_text, write_text

LOMBARD = "No speech here was recorded in a car, so none has the Lombard effect."
METHOD = (
    "WER, INS, DEL and the reduction against mono are in percent, with 95 % intervals over "
    "speakers. The gain is how much less noise one microphone would need to do as well. Each "
    "verdict is that of its own pair, tested by speaker at 5 %, so among many equal entries one in "
    "twenty will look different. A rank is the place by WER, with the places that those tests "
    "leave open. Bounds know the truth and are not ranked. A look-ahead is proved by streaming, "
    "or else probed. A block time is the 99th percentile. Speed is in times real time, on one "
    "core of the entrant's machine, without the features that follow a waveform."
)
_TEXT_COLUMNS = {"Rank", "Front-end", "Against mono", "Known by", "Author", "Status"}


@dataclass(frozen=True)
class Section:
    """The boards of one track, or of the mean over several."""

    name: str
    title: str
    about: str
    tracks: tuple[TrackResults, ...]
    boards: list[Board]
    reproduced: set[Path] | None
    """None for local runs, which have no status."""

    def table(self, board: Board, split_intervals: bool = False) -> Table:
        """With `split_intervals`, each end has a column, as spreadsheets want."""
        rows = [dict(self._cells(standing, split_intervals)) for standing in board.standings]
        if not any(row["Block time (ms)"] for row in rows):
            rows = [{k: v for k, v in row.items() if k != "Block time (ms)"} for row in rows]
        header = tuple(rows[0])
        return Table(
            f"{self.title}: {DIVISIONS[board.division].lower()}",
            header,
            [tuple(row.values()) for row in rows],
            frozenset(n for n, name in enumerate(header) if name in _TEXT_COLUMNS),
        )

    def _cells(self, standing: Standing, split_intervals: bool) -> Iterator[tuple[str, str]]:
        def figure(name: str, estimate: Estimate | None, unit: str = "") -> list[tuple[str, str]]:
            numbers = vars(estimate).values() if estimate else [math.inf] * 3
            value, low, high = (f"{n:z.1f}" if math.isfinite(n) else "" for n in numbers)
            if split_intervals:
                return [(name + unit, value), (f"{name} low", low), (f"{name} high", high)]
            interval = f"{low} to {high}" if low and high else ""
            return [(name + unit, value or with_interval(estimate)), (f"{name} interval", interval)]

        entry, rank, versus = standing.entry, standing.rank, standing.against_mono
        yield "Rank", str(rank.place if rank and split_intervals else rank or "bound")
        if split_intervals:
            yield "Rank best", str(rank.best) if rank else ""
            yield "Rank worst", str(rank.worst) if rank else ""
        yield "Front-end", entry.title + entry.rate_note
        yield from figure("WER", standing.wer)
        yield "INS", f"{standing.insertions:.1f}"
        yield "DEL", f"{standing.deletions:.1f}"
        yield from figure("Reduction", versus.reduction if versus else None)
        yield from figure("Gain", versus.gain_db if versus else None, " (dB)")
        yield "Against mono", versus.cells()[2] if versus else ""
        wait, speed = standing.look_ahead_ms, standing.speed
        unknown = entry.frontend.oracle or entry.frontend.source.kind == "folder"
        yield "Look-ahead (ms)", str(wait) if wait is not None else "" if unknown else "whole"
        stream = entry.behaviour
        yield "Known by", "" if wait is None else "streaming" if stream.block_ms else "probe"
        yield (
            "Block time (ms)",
            f"{stream.block_time_ms:g} of {stream.block_ms:g}" if stream.block_ms else "",
        )
        yield "Speed", f"{speed:.{0 if speed >= 10 else 2}f}" if speed else ""
        if self.reproduced is not None:
            yield from (("Author", entry.author), ("Status", self._status(standing)))

    def _status(self, standing: Standing) -> str:
        if not standing.entry.frontend.source.can_be_rerun:
            return "not reproducible"
        files = set(map(TrackResults.file_of, self.tracks, standing.entries))
        return "reproduced" if files <= (self.reproduced or set()) else "self-reported"


def leaderboard(folder: str | Path = "results", *, real_time: bool = False) -> list[Section]:
    """The standings in a folder of results. `real_time` keeps entries within 100 ms only."""
    folder = Path(folder)
    folders = [path for path in track_folders(folder) if (path / FILE_NAME).is_file()]
    reproduced = reproduced_files(folder) if is_official(folder) else None
    if is_official(folder):
        folders = [folder / name for name in official_tracks(folder) if folder / name in folders]
    tracks = [track for track in map(TrackResults.load, folders) if track.entries]
    sections: list[Section] = []
    for protocol in sorted({track.references.track.protocol for track in tracks}, reverse=True):
        own = [track for track in tracks if track.references.track.protocol == protocol]
        sections += _summary(own, reproduced, real_time) if is_official(folder) else ()
        sections += (track_section(track, reproduced, real_time) for track in own)
    return sections


def track_section(
    track: TrackResults, reproduced: set[Path] | None = None, real_time: bool = False
) -> Section:
    title, about = str(track.references.track), track.references.summary
    return Section(
        track.folder.name, title, about, (track,), boards([track], real_time), reproduced
    )


def write_leaderboard(folder: Path) -> None:
    """Rebuild the README of the official results."""
    path, page = folder / "README.md", leaderboard_page(leaderboard(folder))
    if not path.is_file() or read_text(path) != page:  # Only looking needs no right to write.
        write_text(path, page)


def leaderboard_page(sections: Sequence[Section]) -> str:
    lines = [
        "# Leaderboard\n",
        "`arraybench leaderboard` writes this page from the entries beside it. "
        "[CONTRIBUTING.md](../CONTRIBUTING.md) says how to add one.\n",
        f"{METHOD} {LOMBARD}\n",
    ]
    for section in sections:
        lines += [f"## {markdown_text(section.title)}\n", f"{markdown_text(section.about)}\n"]
        for board in section.boards:
            lines += [f"### {DIVISIONS[board.division]}\n", as_markdown(section.table(board))]
    return "\n".join(lines)


def _summary(
    tracks: list[TrackResults], reproduced: set[Path] | None, real_time: bool
) -> Iterator[Section]:
    real = tuple(track for track in tracks if track.references.track.speech != "synthetic")
    if len(real) > 1:
        names = (f"{t.references.track.speech} in {t.references.track.environment}" for t in real)
        about = (
            f"The mean over the real-speech tracks, of entries that ran all: {', '.join(names)}."
        )
        protocol = real[0].references.track.protocol
        title = "Summary" if protocol == PROTOCOL else f"Summary, protocol {protocol}"
        yield Section(slug(title), title, about, real, boards(real, real_time), reproduced)
