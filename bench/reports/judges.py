"""Whether two recognizers put the same front-ends in the same order."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import scipy

from arraybench.bench.reports.tables import Table
from arraybench.bench.results.collection import TrackResults
from arraybench.bench.results.entry import Entry

_FEWEST_FOR_RANKS = 3


def judge_tables(tracks: Sequence[TrackResults]) -> Iterator[Table]:
    """For each two tracks with one environment and other recognizers, their common front-ends."""
    for pair in combinations(tracks, 2):
        first, second = (track.references.track for track in pair)
        if first.judge == second.judge or any(
            getattr(first, key) != getattr(second, key)
            for key in ("environment", "split", "protocol")
        ):
            continue
        ours, theirs = map(_waveform_entries, pair)
        common = sorted(ours.keys() & theirs.keys(), key=lambda name: ours[name].counts.wer or 0)
        if len(common) < 2:
            continue
        columns = [[entries[name] for name in common] for entries in (ours, theirs)]
        cells = [_cells(track, entries) for track, entries in zip(pair, columns, strict=True)]
        names = (
            f"{t.judge} on {t.speech}: {x}" for t in (first, second) for x in ("WER", "gain (dB)")
        )
        yield Table(
            f"{first} against {second}. {_agreement(*columns)}",
            ("Front-end", *names),
            [(entry.title, *a, *b) for entry, a, b in zip(columns[0], *cells, strict=True)],
        )


def _waveform_entries(track: TrackResults) -> dict[tuple[object, ...], Entry]:
    """Those that went through the track's own recognizer, and are no bound."""
    return {
        entry.system: entry
        for entry in track.entries.values()
        if entry.division == "fixed" and not entry.frontend.oracle
    }


def _cells(track: TrackResults, entries: list[Entry]) -> list[tuple[str, str]]:
    gains = (versus.cells()[1] if (versus := track.against_mono(e)) else "" for e in entries)
    return [(f"{e.counts.wer or 0:.1f}", gain) for e, gain in zip(entries, gains, strict=True)]


def _agreement(first: list[Entry], second: list[Entry]) -> str:
    wers = [[entry.counts.wer or 0 for entry in entries] for entries in (first, second)]
    if len(first) < _FEWEST_FOR_RANKS or min(len(set(column)) for column in wers) < 2:
        return "A rank correlation takes three front-ends, whose WERs are not all equal."
    correlation = scipy.stats.spearmanr(wers[0], wers[1]).statistic
    return f"Spearman's rank correlation is {correlation:z.2f}, over {len(first)} front-ends."
