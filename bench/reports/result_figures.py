"""Figures of word errors."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import astuple
from functools import cached_property
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from arraybench.bench.reports.plotting import (
    COLOURS,
    Styles,
    plain_log_ticks,
    short,
    style_of,
    styled_figure,
)
from arraybench.bench.reports.summaries import BAND_DB
from arraybench.bench.reports.tables import Table
from arraybench.bench.results.comparison import metric_mean
from arraybench.bench.results.entry import METRIC_TITLES, Entry
from arraybench.bench.results.ranking import REAL_TIME_MS, Board, Standing
from arraybench.bench.results.significance import Estimate, Rates
from arraybench.bench.tracks.references import Reference, References
from arraybench.corpora.speech import DIGITS
from arraybench.recognizer.scoring import align

_MOST_LINES = 6
_MOST_POINTS = 40
_MOST_WORDS = 15
_WER = "Word error rate (%)"


class ResultFigures:
    """Of one board. Where many lines would blur, it shows `mono`, `das` and the best."""

    def __init__(self, board: Board, references: References, styles: Styles) -> None:
        self._board, self._references, self._styles = board, references, styles
        ranked = [standing.entry for standing in board.standings if standing.rank]
        anchors = [entry for entry in ranked if entry.is_baseline] + [
            entry for entry in ranked if entry.title == "das"
        ]
        best = [entry for entry in ranked if all(entry is not anchor for anchor in anchors)]
        self._shown = [*anchors, *best][:_MOST_LINES]
        self._ranked = ranked
        self.best = (ranked or [board.standings[0].entry])[0]

    @property
    def selection(self) -> str:
        """For a caption, if some entries are left out of the figures that have a line for each."""
        shown, ranked = len(self._shown), len(self._ranked)
        which = (
            f" It shows {shown} of the {ranked} ranked entries: the baselines, das and the best."
        )
        return which if shown < ranked else ""

    def reductions(self) -> Figure | None:
        standings = [s for s in self._board.standings if s.against_mono][:_MOST_POINTS]
        if not standings:
            return None
        with styled_figure(height=0.6 + 0.16 * max(len(standings), 4)) as figure:
            axes = figure.subplots()
            for row, standing in enumerate(standings):
                if (versus := standing.against_mono) and (gain := versus.reduction):
                    style = self._style(standing.entry)
                    axes.plot([gain.low, gain.high], [row, row], color=style["color"])
                    fill = "white" if versus.verdict == "undecided" else style["color"]
                    axes.plot(gain.value, row, **style, markerfacecolor=fill)
            axes.axvline(0, color=COLOURS[0], linewidth=0.8)
            axes.set_yticks(range(len(standings)), [short(s.entry.title) for s in standings])
            axes.set(xlabel="Reduction of WER (%)", ylim=(len(standings) - 0.4, -0.6))
            axes.grid(axis="x")
        return figure

    def by_snr(self) -> Figure | None:
        if not self._bands:
            return None
        with styled_figure(height=2.8) as figure:
            axes = figure.subplots()
            for number, entry in enumerate(self._shown):
                wers, low, high = np.array([astuple(e) for e in self._by_snr(entry)]).T
                aside = BAND_DB * 0.06 * (number - (len(self._shown) - 1) / 2)
                axes.errorbar(
                    np.array(self._bands) + BAND_DB / 2 + aside,
                    wers,
                    np.nan_to_num([wers - low, high - wers], posinf=0),
                    **self._style(entry),
                    elinewidth=0.6,
                    label=short(entry.title),
                )
            axes.set(xlabel="SNR (dB)", ylabel=_WER, ylim=(0, None))
            axes.grid()
            axes.legend()
        return figure

    def snr_points(self) -> Table:
        """Those of `by_snr`, for every entry."""
        rows: list[tuple[str, ...]] = [
            (entry.title, str(low), str(low + BAND_DB), *(f"{n:.2f}" for n in astuple(wer)))
            for entry in (standing.entry for standing in self._board.standings)
            for low, wer in zip(self._bands, self._by_snr(entry), strict=True)
        ]
        header = "Front-end", "SNR from (dB)", "SNR to (dB)", "WER", "WER low", "WER high"
        return Table("WER against SNR", header, rows)

    def by_situation(self) -> Figure | None:
        return self._by_category(lambda reference: reference.situation, "Situation")

    def by_speaker(self) -> Figure | None:
        return self._by_category(lambda reference: reference.speaker, "Speaker")

    def significance(self) -> Figure | None:
        beats = self._board.beats[:_MOST_POINTS, :_MOST_POINTS]
        if not beats.any():
            return None
        names = [short(standing.entry.title) for standing in self._board.standings[: len(beats)]]
        with styled_figure(height=max(1.2, 0.4 + 0.15 * len(beats))) as figure:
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
            axes.set_xticks(middles, [str(number) for number in numbers], fontsize=6)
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
        with styled_figure(height=2.8) as figure:
            axes = figure.subplots()
            axes.pcolormesh(
                counts**0.5, cmap="Blues", vmin=0, vmax=1.6 * max(counts.max(), 1) ** 0.5
            )
            for row, column in np.argwhere(counts):
                count = str(counts[row, column])
                axes.text(column + 0.5, row + 0.5, count, ha="center", va="center", fontsize=5.5)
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
        whole = 1.5 * longest
        with styled_figure(height=2.4 + 0.14 * (len(standings) // 2)) as figure:
            left, right = figure.subplots(1, 2, sharey=True, gridspec_kw={"wspace": 0.12})
            self._points(left, standings, [whole if wait is None else wait for wait in waits])
            self._points(right, standings, [1000 / (s.speed or 1) for s in standings])
            left.axvline(REAL_TIME_MS, color=COLOURS[-1], linewidth=0.8, linestyle="--")
            ticks = [0, longest // 2, longest]
            left.set_xticks([*ticks, whole], [*map(str, ticks), "whole"])
            left.set(xlabel="Look-ahead (ms)", ylabel=_WER)
            right.set(xlabel="Computing (ms/s)", xscale="log")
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
        with styled_figure(height=2.4 + 0.14 * (len(points) // 2)) as figure:
            axes, (standings, places) = figure.subplots(), zip(*points, strict=True)
            self._points(axes, standings, places)
            axes.set(xlabel=METRIC_TITLES[name], ylabel=_WER)
            names = [short(standing.entry.title) for standing in standings]
            figure.legend(axes.lines, names, loc="outside lower center", ncols=2)
        return figure

    def _style(self, entry: Entry) -> dict[str, Any]:
        return style_of(entry.title, self._styles)

    @cached_property
    def _snr_floors(self) -> list[int]:
        """Where each utterance's band of SNRs starts. Empty unless all SNRs are known."""
        snrs = np.array([r.snr_db for r in self._references.utterances.values()], float)
        if np.isnan(snrs).any():
            return []
        # The highest SNR closes the last band, and opens no new one.
        return [int(snr // BAND_DB * BAND_DB) for snr in snrs.clip(max=snrs.max() - 0.001)]

    @cached_property
    def _bands(self) -> list[int]:
        return sorted(set(self._snr_floors))

    def _by_snr(self, entry: Entry) -> list[Estimate]:
        if not self._bands:
            return []
        speakers = [reference.speaker for reference in self._references.utterances.values()]
        speaker = np.searchsorted(self._references.speakers, speakers)
        totals = np.zeros((len(self._bands), len(self._references.speakers), 2))
        band = np.searchsorted(self._bands, self._snr_floors)
        np.add.at(totals, (band, speaker), entry.utterance_errors)
        heard = (counts[counts[:, 0] > 0] for counts in totals)
        return [Rates.of(range(len(own)), own[:, 1], own[:, 0]).wer for own in heard]

    def _by_category(self, group: Callable[[Reference], str], label: str) -> Figure | None:
        groups = [group(reference) for reference in self._references.utterances.values()]
        keys, columns = np.unique(groups, return_inverse=True)
        if not self._shown or len(keys) < 2:
            return None
        totals = np.zeros((len(self._shown), len(keys), 2))
        for own, entry in zip(totals, self._shown, strict=True):
            np.add.at(own, columns, entry.utterance_errors)
        wers = 100 * totals[..., 1] / totals[..., 0].clip(1)
        order = np.argsort(wers[0], kind="stable")
        with styled_figure(height=2.7) as figure:
            axes, size = figure.subplots(), 4 if len(keys) < 15 else 2.2
            for number, (entry, own) in enumerate(zip(self._shown, wers, strict=True)):
                places = np.arange(len(keys)) + 0.5 * ((number + 0.5) / len(wers) - 0.5)
                style = self._style(entry)
                axes.plot(places, own[order], **style, ls="", ms=size, label=short(entry.title))
            names = [short(key) for key in keys[order]] if len(keys) <= 12 else []
            axes.set_xticks(range(len(names)), names, rotation=0 if len(names) < 5 else 90)
            first = short(self._shown[0].title)
            axes.set(xlabel=f"{label}, by the WER of {first}", ylabel=_WER, ylim=(0, None))
            axes.grid(axis="y")
            figure.legend(loc="outside upper center", ncols=2)
        return figure

    def _points(self, axes: Axes, standings: Sequence[Standing], places: Sequence[float]) -> None:
        for standing, place in zip(standings, places, strict=True):
            axes.plot(place, standing.wer.value, **self._style(standing.entry), linestyle="")
        axes.grid()


def _word_order(word: str) -> tuple[int, str]:
    return DIGITS.index(word) if word in DIGITS else len(DIGITS), word
