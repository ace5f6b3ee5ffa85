"""The tables that answer a run's questions. The terminal and the report both show them."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from arraybench.bench.reports.sections import gain_cell
from arraybench.bench.reports.tables import Table
from arraybench.bench.results.collection import TrackResults, best_microphone
from arraybench.bench.results.comparison import (
    Baseline,
    Comparison,
    metric_change,
    metric_mean,
    with_interval,
)
from arraybench.bench.results.entry import METRIC_TITLES, Entry
from arraybench.bench.results.studies import Study
from arraybench.bench.tracks.references import References
from arraybench.recognizer.scoring import ErrorCounts

BAND_DB = 5
PAPERS_SNRS = (0, 20)

_COMPARED = ("Reduction (%)", "Gain (dB)", "Verdict")
_MOST_BANDS = 12
_PAPERS_TABLE = {"mono": (8.4, 1.1, 2.4), "das": (6.9, 1.0, 1.7), "das-postfilter": (7.0, 1.9, 1.3)}
"""WER, INS and DEL in Table 2 of Höge et al., on AURORA 3 German in their car."""


def track_table(track: TrackResults, reference: Baseline) -> Table:
    """A run's answer. The track's first entry is `mono`."""
    entries, rows = list(track.entries.values()), list[tuple[str, ...]]()
    for entry in filter(None, [*entries, best_microphone(entries[0], track.references)]):
        comparison = None if entry is reference.entry else reference.compare(entry)
        rows.append((_name(entry), *_rates(entry.counts), *_compared(comparison)))
    title = f"{track.references.track}. Against {reference.entry.title}:"
    return Table(title, ("Front-end", "WER", "INS", "DEL", *_COMPARED), rows, frozenset({0, 6}))


def metrics_table(entries: Sequence[Entry], reference: Entry) -> Table | None:
    """The signal measures beside the WER, and how far each is from the reference entry's."""
    names = [name for name in METRIC_TITLES if any(name in entry.metrics for entry in entries)]

    def cells(entry: Entry, name: str) -> tuple[str, str]:
        mean, digits = metric_mean(entry, name), 3 if name == "stoi" else 1
        change = None if entry is reference else metric_change(reference, entry, name)
        return "" if mean is None else f"{mean:z.{digits}f}", with_interval(change, digits=digits)

    rows: list[tuple[str, ...]] = [
        (_name(entry), _rates(entry.counts)[0], *(c for name in names for c in cells(entry, name)))
        for entry in entries
    ]
    header = "Front-end", "WER", *(x for name in names for x in (METRIC_TITLES[name], "Change"))
    title = (
        f"Signal measures against the noise-free speech, and their change from {reference.title}:"
    )
    return Table(title, header, rows) if names else None


def study_tables(study: Study) -> Iterator[Table]:
    """The environments against the first one, and then each against each."""
    title, numbers = study.entries[0].title, [str(n + 1) for n in range(len(study.entries))]
    rows: list[tuple[str, ...]] = [
        (number, entry.track.environment, _rates(entry.counts)[0], *_compared(pair))
        for number, entry, pair in zip(
            numbers, study.entries, [None, *study.comparisons[0][1:]], strict=True
        )
    ]
    header = "", "Environment", "WER", *_COMPARED
    yield Table(f"{title} in each environment, against the first:", header, rows, frozenset({1, 5}))
    if len(numbers) > 2:
        columns = (
            ["" if p.first is p.second else gain_cell(p) for p in column]
            for column in study.comparisons
        )
        yield Table(
            f"{title}: each row's gain in dB over each column, in brackets if not significant.",
            ("", *numbers),
            list(zip(numbers, *columns, strict=True)),
        )


def snr_table(entries: Sequence[Entry], references: References) -> Table | None:
    """WER by SNR band, from clean to noisy as in AURORA's tables, and over its 0 to 20 dB."""
    snrs = {name: reference.snr_db for name, reference in references.utterances.items()}
    known = {name: snr for name, snr in snrs.items() if snr is not None}
    if len(known) < len(snrs):
        return None
    width = BAND_DB * (
        1 + int(max(known.values()) - min(known.values())) // (BAND_DB * _MOST_BANDS)
    )
    top = max(known.values()) - 0.001  # The highest SNR closes the last band, and opens no new one.
    bands = defaultdict(list)
    for name, snr in known.items():
        bands[int(min(snr, top) // width * width)].append(name)
    groups = {f"{low} to {low + width} dB": bands[low] for low in sorted(bands, reverse=True)}
    if papers := _in_papers_range(references):
        groups["{} to {} dB".format(*PAPERS_SNRS)] = papers
    groups["All"] = list(known)

    def row(entry: Entry) -> tuple[str, ...]:
        total = _totals(entry, references)
        return _name(entry), *(_rates(total(names))[0] for names in groups.values())

    return Table("WER in percent by SNR", ("Front-end", *groups), list(map(row, entries)))


def papers_table(track: TrackResults) -> Table | None:
    """The paper's three systems on our utterances in its range of SNRs, beside its own figures."""
    ours = {entry.title: entry for entry in track.entries.values()}
    names = [] if track.references.track.recognizer else _in_papers_range(track.references)
    rows = [
        (name, *_rates(_totals(ours[name], track.references)(names)), *map(str, theirs))
        for name, theirs in _PAPERS_TABLE.items()
        if name in ours and names
    ]
    header = "Front-end", "WER", "INS", "DEL", "Paper's WER", "Paper's INS", "Paper's DEL"
    return Table("From 0 to 20 dB, beside the paper", header, rows) if rows else None


def _in_papers_range(references: References) -> list[str]:
    low, high = PAPERS_SNRS
    snrs = ((name, reference.snr_db) for name, reference in references.utterances.items())
    return [name for name, snr in snrs if snr is not None and low <= snr <= high]


def _totals(entry: Entry, references: References) -> Callable[[list[str]], ErrorCounts]:
    counts = references.counts(entry.hypotheses)
    return lambda names: sum((counts[name] for name in names), ErrorCounts())


def _name(entry: Entry) -> str:
    return entry.title + entry.rate_note + (" (bound)" if entry.frontend.oracle else "")


def _rates(counts: ErrorCounts) -> list[str]:
    """WER, INS and DEL."""
    rates = map(counts.percent, (counts.errors, counts.insertions, counts.deletions))
    return ["-" if rate is None else f"{rate:.1f}" for rate in rates]


def _compared(comparison: Comparison | None) -> tuple[str, str, str]:
    return comparison.cells() if comparison else ("", "", "")
