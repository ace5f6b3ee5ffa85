"""Entries ranked against each other, on one track or on the mean of several."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from arraybench.arrays import Flags
from arraybench.bench.results.collection import TrackResults, best_microphone
from arraybench.bench.results.entry import DIVISIONS, Entry
from arraybench.bench.results.significance import Estimate, Rates

REAL_TIME_MS = 100


@dataclass(frozen=True)
class Standing:
    """One system's line. It has an entry for each track."""

    entries: tuple[Entry, ...]
    rank: int | None
    """One more than the number of systems that are significantly better. None for a bound."""
    wer: Estimate
    reduction: Estimate | None
    against_mono: int
    """1 if significantly better than `mono`, -1 if significantly worse, or else 0."""

    @property
    def entry(self) -> Entry:
        return self.entries[0]

    @property
    def insertions(self) -> float:
        return fmean(e.counts.percent(e.counts.insertions) or 0 for e in self.entries)

    @property
    def deletions(self) -> float:
        return fmean(e.counts.percent(e.counts.deletions) or 0 for e in self.entries)

    @property
    def look_ahead_ms(self) -> int | None:
        known = [ms for e in self.entries if (ms := e.behaviour.look_ahead_ms) is not None]
        return max(known) if len(known) == len(self.entries) else None

    @property
    def is_real_time(self) -> bool:
        return _is_real_time(self.entries)

    @property
    def speed(self) -> float | None:
        return min((entry.speed for entry in self.entries if entry.speed), default=None)


@dataclass(frozen=True, eq=False)
class Board:
    """One division's standings, best first, with the bounds last."""

    division: str
    standings: list[Standing]
    beats: Flags
    """[i, j]: whether the i-th ranked standing is significantly better than the j-th."""


def boards(tracks: Sequence[TrackResults], real_time: bool = False) -> list[Board]:
    """A board for each division, of the systems that ran every track. `mono` stands in each."""
    by_system = [{entry.system: entry for entry in track.entries.values()} for track in tracks]
    systems = [
        tuple(entries[system] for entries in by_system)
        for system in by_system[0]
        if all(system in entries for entries in by_system)
    ]
    if real_time:
        systems = [s for s in systems if _is_real_time(s)]
    baselines = [system for system in systems if system[0].is_baseline]
    if len(tracks) == 1:
        bounds = (best_microphone(mono, tracks[0].references) for (mono,) in baselines)
        systems += [(bound,) for bound in bounds if bound]
    result = []
    for division in DIVISIONS:
        members = [s for s in systems if s[0].division == division and not s[0].is_baseline]
        if members or (division == "fixed" and len(baselines) == len(systems) > 0):
            channels = {None, *(system[0].channels for system in members)}
            monos = [s for s in baselines if s[0].channels in channels or division == "fixed"]
            result.append(_board(division, [*monos, *members], tracks))
    return result


def rates_of(systems: Sequence[Sequence[Entry]]) -> Rates:
    """Of systems that each have an entry for the same tracks. A speaker may be in several."""
    speakers = sorted({(e.track.speech, name) for e in systems[0] for name in e.speakers})
    columns = {speaker: column for column, speaker in enumerate(speakers)}
    errors, words = np.zeros((2, len(systems), len(systems[0]), len(speakers)))
    for row, system in enumerate(systems):
        for track, entry in enumerate(system):
            for name, counts in entry.speakers.items():
                place = row, track, columns[systems[0][track].track.speech, name]
                errors[place], words[place] = counts.errors, counts.words
    return Rates.of(errors, words)


def _is_real_time(system: Sequence[Entry]) -> bool:
    waits = (entry.behaviour.look_ahead_ms for entry in system)
    return all(wait is not None and wait <= REAL_TIME_MS for wait in waits)


def _board(
    division: str, systems: Collection[tuple[Entry, ...]], tracks: Sequence[TrackResults]
) -> Board:
    def order(system: tuple[Entry, ...]) -> tuple[bool, float, str]:
        return system[0].frontend.oracle, sum(e.counts.wer or 0 for e in system), system[0].title

    ordered = sorted(systems, key=order)
    rates = rates_of(ordered)
    ranked = [row for row, system in enumerate(ordered) if not system[0].frontend.oracle]
    beats = rates.pairwise(ranked)

    rows = {id(system[0]): row for row, system in enumerate(ordered)}
    monos = {row: rows.get(id(tracks[0].baseline(s[0]))) for row, s in enumerate(ordered)}
    pairs = {row: mono for row, mono in monos.items() if mono is not None and mono != row}
    verdicts = rates.better(np.array([*pairs.values()], int), np.array([*pairs], int))
    against_mono = dict(zip(pairs, verdicts.tolist(), strict=True))
    standings = [
        Standing(
            entries=system,
            rank=1 + int(beats[:, row].sum()) if row < len(ranked) else None,
            wer=rates.wer(row),
            reduction=rates.reduction(pairs[row], row) if row in pairs else None,
            against_mono=against_mono.get(row, 0),
        )
        for row, system in enumerate(ordered)
    ]
    return Board(division, standings, beats)
