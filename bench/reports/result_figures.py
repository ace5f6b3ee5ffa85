"""Figures of word errors."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TypeVar

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from arraybench.bench.reports.plotting import (
    COLOURS,
    MARKERS,
    plain_log_ticks,
    short,
    styled_figure,
)
from arraybench.bench.reports.summaries import BAND_DB
from arraybench.bench.results.comparison import metric_mean
from arraybench.bench.results.entry import METRIC_TITLES
from arraybench.bench.results.ranking import REAL_TIME_MS, Board, Standing
from arraybench.bench.tracks.references import Reference, References
from arraybench.corpora.speech import DIGITS
from arraybench.recognizer.scoring import ErrorCounts, align

_MOST_LINES = 6
_MOST_POINTS = 40
_MOST_WORDS = 15
_WER = "Word error rate (%)"

Key = TypeVar("Key", str, float)


class ResultFigures:
    """Of one board. Where many lines would blur, it shows `mono`, `das` and the best."""

    def __init__(self, board: Board, references: References) -> None:
        self._board, self._references = board, references
        ranked = [standing.entry for standing in board.standings if standing.rank]
        anchors = [entry for entry in ranked if entry.is_baseline] + [
            entry for entry in ranked if entry.title == "das"
        ]
        best = [entry for entry in ranked if all(entry is not anchor for anchor in anchors)]
        self._shown = [*anchors, *best][:_MOST_LINES]
        self.best = (ranked or [board.standings[0].entry])[0]

    def reductions(self) -> Figure | None:
        standings = [s for s in self._board.standings if s.against_mono][:_MOST_POINTS]
        if not standings:
            return None
        with styled_figure(height=0.9 + 0.21 * max(len(standings), 4)) as figure:
            axes = figure.subplots()
            for row, standing in enumerate(standings):
                if (versus := standing.against_mono) and (gain := versus.reduction):
                    colour = COLOURS[1] if standing.rank else COLOURS[-1]
                    axes.plot([gain.low, gain.high], [row, row], color=colour, linewidth=1.2)
                    fill = "white" if versus.verdict == "undecided" else colour
                    axes.plot(gain.value, row, "o", color=colour, markerfacecolor=fill)
            axes.axvline(0, color=COLOURS[0], linewidth=0.8)
            axes.set_yticks(range(len(standings)), [short(s.entry.title) for s in standings])
            axes.set(xlabel="Reduction of WER against mono (%)", ylim=(len(standings) - 0.4, -0.6))
            axes.grid(axis="x")
        return figure

    def by_snr(self) -> Figure | None:
        if any(reference.snr_db is None for reference in self._references.utterances.values()):
            return None
        snrs = [reference.snr_db or 0 for reference in self._references.utterances.values()]
        top = max(snrs) - 0.01  # The highest SNR closes the last step, and opens no new one.
        with styled_figure() as figure:
            axes = figure.subplots()
            for style, (name, wers) in enumerate(
                self._grouped(lambda r: (min(r.snr_db or 0, top) // BAND_DB + 0.5) * BAND_DB)
            ):
                steps = sorted(wers)
                axes.plot(steps, [wers[step] for step in steps], marker=MARKERS[style], label=name)
            axes.set(xlabel="SNR (dB)", ylabel=_WER, ylim=(0, None))
            axes.grid()
            axes.legend()
        return figure

    def by_situation(self) -> Figure | None:
        return self._by_category(lambda reference: reference.situation, "Situation")

    def by_speaker(self) -> Figure | None:
        return self._by_category(lambda reference: reference.speaker, "Speaker")

    def significance(self) -> Figure | None:
        beats = self._board.beats[:_MOST_POINTS, :_MOST_POINTS]
        if len(beats) < 2:
            return None
        names = [short(standing.entry.title) for standing in self._board.standings[: len(beats)]]
        with styled_figure(height=max(2.4, 0.8 + 0.2 * len(beats))) as figure:
            axes = figure.subplots()
            colours = ListedColormap([COLOURS[2], "#f1f1f1", COLOURS[1]])
            verdicts = beats.astype(int) - beats.T
            axes.pcolormesh(
                verdicts, cmap=colours, vmin=-1, vmax=1, edgecolors="white", linewidth=1
            )
            for row, column in np.argwhere(verdicts):
                sign = "+" if beats[row, column] else "\N{MINUS SIGN}"
                axes.text(column + 0.5, row + 0.5, sign, color="white", ha="center", va="center")
            middles, numbers = np.arange(len(names)) + 0.5, range(1, len(names) + 1)
            axes.set_xticks(middles, [str(number) for number in numbers], fontsize=7)
            axes.set_yticks(
                middles, [f"{name}  {n}" for n, name in zip(numbers, names, strict=True)]
            )
            axes.set(ylim=(len(names), 0), frame_on=False)
            axes.tick_params(length=0)
        return figure

    def confusions(self) -> Figure:
        pairs: Counter[tuple[str | None, str | None]] = Counter()
        for words in self.best.hypotheses:
            for name, reference in self._references.utterances.items():
                if words.get(name, "") != reference.words:
                    pairs.update(align(reference.words.split(), words.get(name, "").split()))
        errors = {pair: count for pair, count in pairs.items() if pair[0] != pair[1]}
        involved = Counter(word for pair in Counter(errors).elements() for word in pair if word)
        words_shown = sorted(
            (word for word, _ in involved.most_common(_MOST_WORDS)), key=_word_order
        )
        places = [*words_shown, None]
        counts = np.array([[errors.get((said, heard), 0) for heard in places] for said in places])
        with styled_figure(height=3.6) as figure:
            axes = figure.subplots()
            axes.pcolormesh(
                counts**0.5, cmap="Blues", vmin=0, vmax=1.6 * max(counts.max(), 1) ** 0.5
            )
            for row, column in np.argwhere(counts):
                count = str(counts[row, column])
                axes.text(column + 0.5, row + 0.5, count, ha="center", va="center", fontsize=7)
            middles, names = np.arange(len(places)) + 0.5, [short(word) for word in words_shown]
            axes.set_xticks(middles, [*names, "deleted"], rotation=45, ha="right")
            axes.set_yticks(middles, [*names, "inserted"])
            axes.set(xlabel="Recognized", ylabel="Said", ylim=(len(places), 0), frame_on=False)
            axes.tick_params(length=0)
        return figure

    def costs(self) -> Figure | None:
        standings = [s for s in self._board.standings if s.rank and s.speed][:_MOST_POINTS]
        if not standings:
            return None
        waits = [s.look_ahead_ms for s in standings]
        longest = 100 * -(-max([REAL_TIME_MS, *filter(None, waits)]) // 100)
        whole = 1.3 * longest
        with styled_figure(height=3.2 + 0.17 * (len(standings) // 2)) as figure:
            left, right = figure.subplots(1, 2, sharey=True, gridspec_kw={"wspace": 0.12})
            self._points(left, standings, [whole if wait is None else wait for wait in waits])
            self._points(right, standings, [1000 / (s.speed or 1) for s in standings])
            left.axvline(REAL_TIME_MS, color=COLOURS[-1], linewidth=0.8, linestyle="--")
            ticks = [0, longest // 2, longest]
            left.set_xticks([*ticks, whole], [*map(str, ticks), "whole"])
            left.set(xlabel="Look-ahead (ms)", ylabel=_WER)
            right.set(xlabel="Computing (ms per second)", xscale="log")
            plain_log_ticks(right)
            names = [short(standing.entry.title) for standing in standings]
            figure.legend(right.lines, names, loc="outside lower center", ncols=2)
        return figure

    def by_metric(self, name: str) -> Figure | None:
        """Whether a signal measure orders the front-ends as the WER does."""
        means = ((s, metric_mean(s.entry, name)) for s in self._board.standings if s.rank)
        points = [(standing, mean) for standing, mean in means if mean is not None][:_MOST_POINTS]
        if len(points) < 2:
            return None
        with styled_figure(height=3.2 + 0.17 * (len(points) // 2)) as figure:
            axes, (standings, places) = figure.subplots(), zip(*points, strict=True)
            self._points(axes, standings, places)
            axes.set(xlabel=METRIC_TITLES[name], ylabel=_WER)
            names = [short(standing.entry.title) for standing in standings]
            figure.legend(axes.lines, names, loc="outside lower center", ncols=2)
        return figure

    @cached_property
    def _counts(self) -> list[dict[str, ErrorCounts]]:
        return [self._references.counts(entry.hypotheses) for entry in self._shown]

    def _grouped(self, group: Callable[[Reference], Key]) -> list[tuple[str, dict[Key, float]]]:
        lines = []
        for entry, counts in zip(self._shown, self._counts, strict=True):
            totals: dict[Key, ErrorCounts] = defaultdict(ErrorCounts)
            for name, reference in self._references.utterances.items():
                totals[group(reference)] += counts[name]
            lines.append(
                (short(entry.title), {key: total.wer or 0 for key, total in totals.items()})
            )
        return lines

    def _by_category(self, group: Callable[[Reference], str], label: str) -> Figure | None:
        lines = self._grouped(group)
        if not lines or len(lines[0][1]) < 2:
            return None
        order = sorted(lines[0][1], key=lines[0][1].__getitem__)
        with styled_figure() as figure:
            axes = figure.subplots()
            for style, (name, wers) in enumerate(lines):
                places = np.arange(len(order)) + 0.5 * ((style + 0.5) / len(lines) - 0.5)
                size = 5 if len(order) < 15 else 3
                axes.plot(places, [wers[key] for key in order], MARKERS[style], ms=size, label=name)
            named = len(order) <= 12
            names = [short(key) for key in order] if named else []
            axes.set_xticks(range(len(names)), names, rotation=0 if len(names) < 6 else 45)
            axes.set(xlabel=f"{label}, by the WER of {lines[0][0]}", ylabel=_WER, ylim=(0, None))
            axes.grid(axis="y")
            figure.legend(loc="outside upper center", ncols=3)
        return figure

    @staticmethod
    def _points(axes: Axes, standings: Sequence[Standing], places: Sequence[float]) -> None:
        for index, (standing, place) in enumerate(zip(standings, places, strict=True), start=1):
            marker = MARKERS[(index + index // len(COLOURS)) % len(MARKERS)]
            axes.plot(place, standing.wer.value, marker, color=COLOURS[index % len(COLOURS)])
        axes.grid()


def _word_order(word: str) -> tuple[int, str]:
    return DIGITS.index(word) if word in DIGITS else len(DIGITS), word
