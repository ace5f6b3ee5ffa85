"""Entries ranked against each other, on one track or on the mean of several."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from arraybench.arrays import Flags
from arraybench.bench.results.collection import TrackResults, best_microphone
from arraybench.bench.results.comparison import Baseline, Comparison, rates_of
from arraybench.bench.results.entry import DIVISIONS, Entry
from arraybench.bench.results.significance import Estimate, PairedTest, Rates

REAL_TIME_MS = 100


@dataclass(frozen=True)
class Rank:
    """The place by WER, and the best and worst place that the pairs' tests leave open."""

    place: int
    best: int
    worst: int

    def __str__(self) -> str:
        is_certain = self.best == self.worst
        return str(self.place) if is_certain else f"{self.place} ({self.best} to {self.worst})"


@dataclass(frozen=True)
class Standing:
    """One system's line. It has an entry for each track."""

    entries: tuple[Entry, ...]
    rank: Rank | None
    """None for a bound."""
    wer: Estimate
    against_mono: Comparison | None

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
        systems = [s for s in systems if is_real_time(s)]
    baselines = [system for system in systems if system[0].is_baseline]
    if len(tracks) == 1:
        bounds = (best_microphone(mono, tracks[0].references) for (mono,) in baselines)
        systems += [(bound,) for bound in bounds if bound]
    fitted = {id(mono[0]): Baseline(*mono) for mono in baselines}
    own = {id(system): (system[0], tracks[0].baseline(system[0])) for system in systems}
    against = {key: None if a is b else fitted.get(id(b)) for key, (a, b) in own.items()}
    result = []
    for division in DIVISIONS:
        members = [s for s in systems if s[0].division == division and not s[0].is_baseline]
        if members or (division == "fixed" and len(baselines) == len(systems) > 0):
            channels = {None, *(system[0].channels for system in members)}
            monos = [s for s in baselines if s[0].channels in channels or division == "fixed"]
            result.append(_board(division, [*monos, *members], against))
    return result


def is_real_time(system: Sequence[Entry]) -> bool:
    """A bound counts too, since it is not ranked."""
    waits = (entry.behaviour.look_ahead_ms for entry in system if not entry.frontend.oracle)
    return all(wait is not None and wait <= REAL_TIME_MS for wait in waits)


def _board(
    division: str, systems: Collection[tuple[Entry, ...]], monos: Mapping[int, Baseline | None]
) -> Board:
    def order(system: tuple[Entry, ...]) -> tuple[bool, float, str]:
        return system[0].frontend.oracle, sum(e.counts.wer or 0 for e in system), system[0].title

    ordered = sorted(systems, key=order)
    rates = Rates.stacked([rates_of(system) for system in ordered])
    ranked = rates[: sum(not system[0].frontend.oracle for system in ordered)]
    beats = PairedTest.of(ranked[None], ranked[:, None]).signs > 0

    def rank(row: int) -> Rank:
        place = 1 + int((ranked.whole < ranked.whole[row] - 1e-9).sum())
        return Rank(place, 1 + int(beats[:, row].sum()), len(beats) - int(beats[row].sum()))

    standings = [
        Standing(
            entries=system,
            rank=rank(row) if row < len(beats) else None,
            wer=rates[row].wer,
            against_mono=mono.compare(*system) if (mono := monos[id(system)]) else None,
        )
        for row, system in enumerate(ordered)
    ]
    return Board(division, standings, beats)
