"""Which figures a report shows, with their captions."""

from collections.abc import Iterator
from dataclasses import dataclass

from matplotlib.figure import Figure

from arraybench.bench.reports import signal_figures
from arraybench.bench.reports.plotting import Styles
from arraybench.bench.reports.result_figures import ResultFigures
from arraybench.bench.reports.sections import Section, Summary
from arraybench.bench.reports.tables import Table
from arraybench.bench.results.entry import DIVISIONS, METRIC_TITLES
from arraybench.bench.results.ranking import Board
from arraybench.bench.tracks.references import References


@dataclass(frozen=True)
class Plate:
    name: str
    caption: str
    figure: Figure
    points: Table | None = None
    """What it plots, where no table on the page holds that."""


def result_plates(section: Section, styles: Styles) -> Iterator[Plate]:
    for board in section.boards:
        prefix = f"{DIVISIONS[board.division]}. " if len(section.boards) > 1 else ""
        figures = ResultFigures(board, section.tracks[0].references, styles)
        is_detailed = board is section.boards[0] and not isinstance(section, Summary)
        for name, caption, figure in _drawings(figures, is_detailed):
            points = figures.snr_points() if name == "wer-by-snr" else None
            if figure:
                yield Plate(f"{board.division}-{name}", prefix + caption, figure, points)
    if not isinstance(section, Summary) and (figure := _beam_patterns(section.boards, styles)):
        caption = (
            "Beam patterns of the fixed beamformers, measured with plane waves in the horizontal "
            "plane. The microphones' own directivity comes on top."
        )
        yield Plate("beam-patterns", caption, figure)


def corpus_plates(references: References) -> Iterator[Plate]:
    if figure := signal_figures.snr_histogram(references):
        yield Plate("snr", "The SNRs of the test utterances.", figure)
    if figure := signal_figures.noise_coherence(references):
        caption = (
            "The coherence of the noise, averaged over all pairs of microphones, against the sinc "
            "curve of a diffuse field."
        )
        yield Plate("coherence", caption, figure)


def _drawings(
    figures: ResultFigures, is_detailed: bool
) -> Iterator[tuple[str, str, Figure | None]]:
    yield (
        "reductions",
        "Reductions with their 95 % intervals. A filled point differs significantly from mono.",
        figures.reductions(),
    )
    yield (
        "significance",
        "All pairs. + means that the row is significantly better than the column, and a blank "
        "that the two do not differ significantly.",
        figures.significance(),
    )
    if not is_detailed:
        return
    some = figures.selection
    yield "wer-by-snr", f"WER against SNR, with 95 % intervals.{some}", figures.by_snr()
    yield "wer-by-situation", f"WER in each situation.{some}", figures.by_situation()
    yield "wer-by-speaker", f"WER of each speaker.{some}", figures.by_speaker()
    yield "confusions", f"The errors of {figures.best.title}.", figures.confusions()
    for name, title in METRIC_TITLES.items():
        yield f"wer-by-{name}", f"WER against {title}.", figures.by_metric(name)
    yield "costs", "WER against look-ahead and computing time.", figures.costs()


def _beam_patterns(boards: list[Board], styles: Styles) -> Figure | None:
    entries = (s.entry for board in boards for s in board.standings if not s.entry.is_mono)
    patterns = {e.title: e.behaviour.beam_pattern for e in entries if e.behaviour.beam_pattern}
    return signal_figures.beam_patterns(patterns, styles)
