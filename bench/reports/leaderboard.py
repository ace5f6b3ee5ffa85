"""The leaderboard: a section for each track, and a summary over those with real speech."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from arraybench.bench.reports.tables import Table, as_markdown, markdown_text
from arraybench.bench.results.collection import TrackResults, track_folders
from arraybench.bench.results.entry import DIVISIONS
from arraybench.bench.results.official import is_official, official_tracks, reproduced_files
from arraybench.bench.results.ranking import Board, Standing, boards
from arraybench.bench.results.references import FILE_NAME
from arraybench.bench.results.significance import Estimate
from arraybench.files import read_text, write_text

LOMBARD = "No speech here was recorded in a car, so none has the Lombard effect."
METHOD = (
    "WER, INS, DEL and the reduction against mono are in percent, with 95 % intervals over "
    "speakers. A rank is one more than the number of entries that are significantly better, so "
    "many entries can share one. The tests are paired by speaker, and corrected for their number "
    "by Holm's method. Bounds know the truth and are not ranked. Speed is in times real time, on "
    "one core of the entrant's machine, without the features that follow a waveform."
)
_VERDICTS = {1: "better", 0: "undecided", -1: "worse"}
_HEADER = (
    *("Rank", "Front-end", "WER", "WER interval", "INS", "DEL", "Reduction"),
    *("Reduction interval", "Against mono", "Look-ahead (ms)", "Speed"),
)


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
        header: tuple[str, ...] = _HEADER
        rows = [self._row(standing, split_intervals) for standing in board.standings]
        if split_intervals:
            ends = ([h.replace("interval", end) for end in ("low", "high")] for h in header)
            header = tuple(name for pair in ends for name in dict.fromkeys(pair))
        if self.reproduced is not None:
            header += ("Author", "Status")
        text = {"Front-end", "Against mono", "Author", "Status"}
        columns = frozenset(n for n, name in enumerate(header) if name in text)
        return Table(f"{self.title}: {DIVISIONS[board.division].lower()}", header, rows, columns)

    def _row(self, standing: Standing, split_intervals: bool) -> tuple[str, ...]:
        def interval(estimate: Estimate | None) -> list[str]:
            known = estimate and math.isfinite(estimate.high - estimate.low)
            ends = (
                [f"{estimate.low:.1f}", f"{estimate.high:.1f}"] if estimate and known else ["", ""]
            )
            return ends if split_intervals else [" to ".join(filter(None, ends))]

        entry, reduction, speed = standing.entry, standing.reduction, standing.speed
        look_ahead = standing.look_ahead_ms
        unknown = entry.frontend.oracle or entry.frontend.source.kind == "folder"
        row = (
            str(standing.rank or "bound"),
            entry.title,
            f"{standing.wer.value:.1f}",
            *interval(standing.wer),
            f"{standing.insertions:.1f}",
            f"{standing.deletions:.1f}",
            f"{reduction.value:.1f}" if reduction else "",
            *interval(reduction),
            _VERDICTS[standing.against_mono] if reduction else "",
            str(look_ahead) if look_ahead is not None else "" if unknown else "whole",
            f"{speed:.{0 if speed >= 10 else 2}f}" if speed else "",
        )
        return row if self.reproduced is None else (*row, entry.author, self._status(standing))

    def _status(self, standing: Standing) -> str:
        if standing.entry.frontend.source.kind == "folder":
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
    sections = list(_summary(tracks, reproduced, real_time)) if is_official(folder) else []
    for track in tracks:
        references = track.references
        title, about = str(references.track), references.summary
        standings = boards([track], real_time)
        sections.append(Section(track.folder.name, title, about, (track,), standings, reproduced))
    return sections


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
        yield Section("summary", "Summary", about, real, boards(real, real_time), reproduced)
