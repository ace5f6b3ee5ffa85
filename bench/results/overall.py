"""Front-ends across the core tracks: each one's gain on each, and its rank over those of digits."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from arraybench.bench.results.collection import TrackResults
from arraybench.bench.results.comparison import Comparison
from arraybench.bench.results.entry import DIVISIONS, Entry
from arraybench.bench.results.ranking import Board, Standing, is_real_time

_NOT_CORE = {"synthetic"}


@dataclass(frozen=True)
class Row:
    """One system's line."""

    entry: Entry
    standing: Standing | None
    """Over the tracks that count. None if it lacks one of them."""
    tracks: tuple[Comparison | None, ...]
    """Against `mono` on each track that it ran."""


def is_core(track: TrackResults) -> bool:
    return track.references.track.speech not in _NOT_CORE


def counts_overall(track: TrackResults) -> bool:
    """Other judges stand beside the rank, since they need an extra and refuse features."""
    return is_core(track) and not track.references.track.recognizer


def overall_rows(
    tracks: Sequence[TrackResults], boards: Sequence[Board], real_time: bool
) -> dict[str, list[Row]]:
    """For each division: the ranked systems, those that lack a track, and the bounds."""
    # The baseline stands on every board, and its row takes the rank in its own division.
    standings = {
        s.entry.system: s for b in boards for s in b.standings if s.entry.division == b.division
    }
    by_system = [{e.system: e for e in track.entries.values()} for track in tracks]
    rows: dict[str, list[Row]] = {division: [] for division in DIVISIONS}
    for system in dict.fromkeys(key for entries in by_system for key in entries):
        own = [entries.get(system) for entries in by_system]
        ran = [entry for entry in own if entry]
        if real_time and not is_real_time(ran):
            continue
        versus = (t.against_mono(e) if e else None for t, e in zip(tracks, own, strict=True))
        rows[ran[0].division].append(Row(ran[0], standings.get(system), tuple(versus)))
    return {division: sorted(some, key=_order) for division, some in rows.items() if some}


def _order(row: Row) -> tuple[bool, bool, float]:
    if row.standing:
        return row.entry.frontend.oracle, False, row.standing.wer.value
    cuts = [one.reduction.value for one in row.tracks if one and one.reduction]
    return row.entry.frontend.oracle, True, -fmean(cuts or [0])
