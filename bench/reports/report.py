"""The report: one HTML file that needs nothing else, and its tables and figures as files."""

import base64
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path

import jinja2
from matplotlib.figure import Figure

from arraybench.audio import read_audio
from arraybench.bench.reports import signal_figures, tables
from arraybench.bench.reports.judges import judge_tables
from arraybench.bench.reports.leaderboard import (
    LOMBARD,
    METHOD,
    Section,
    leaderboard,
    track_section,
)
from arraybench.bench.reports.plotting import FORMATS, rendered, save_figure
from arraybench.bench.reports.result_figures import ResultFigures
from arraybench.bench.reports.summaries import metrics_table, papers_table, snr_table, study_tables
from arraybench.bench.results import storage
from arraybench.bench.results.collection import TrackResults, by_track, load_entry
from arraybench.bench.results.entry import DIVISIONS, METRIC_TITLES, Entry
from arraybench.bench.results.examples import INDEX, Clip, Examples
from arraybench.bench.results.ranking import REAL_TIME_MS, Board
from arraybench.bench.results.studies import studies
from arraybench.errors import UserError, choice
from arraybench.files import write_text
from arraybench.progress import Progress, silent
from arraybench.recognizer.scoring import align


@dataclass(frozen=True)
class _Plate:
    name: str
    caption: str
    figure: Figure


def report(
    folder: str | Path | Entry | Iterable[str | Path | Entry] = "results",
    out: str | Path = "report.html",
    *,
    export: str | Path | None = None,
    figure_format: str = "pdf",
    progress: Progress = silent,
) -> None:
    """Write the report on a folder of results, on some tracks' folders, or on some entries.

    `export` names a folder that gets each table as Markdown, CSV and LaTeX, and each figure.
    """
    figure_format = choice("figure format", figure_format, FORMATS)
    if Path(out).suffix.lower() not in {".html", ".htm"}:
        raise UserError(f"The report is an .html file, not {out}. For tables, use --export.")
    given = [folder] if isinstance(folder, str | Path | Entry) else list(folder)
    folders = [one for one in given if not isinstance(one, Entry) and not Path(one).is_file()]
    entries = by_track(load_entry(one) for one in given if one not in folders)
    sections = [*(s for place in folders for s in leaderboard(place)), *map(track_section, entries)]
    parts = []
    local = [section.tracks[0] for section in sections if section.reproduced is None]
    between = {
        "environments": [table for study in studies(local) for table in study_tables(study)],
        "recognizers": list(judge_tables([s.tracks[0] for s in sections if len(s.tracks) == 1])),
    }
    for (topic, some), (suffix, write) in product(between.items(), tables.FORMATS.items()):
        for number, table in enumerate(some if export else (), start=1):
            write_text(Path(export or "", f"{topic}-{number}.{suffix}"), write(table, True))
    for done, section in enumerate(sections):
        progress("Drawing the report", done, len(sections))
        further = list(_further_tables(section))
        plates, exports = list(_plates(section)), dict(_table_files(section))
        for (name, _, table), (suffix, write) in product(further, tables.FORMATS.items()):
            exports[f"{section.name}-{name}.{suffix}"] = write(table)
        if export:
            for plate in plates:
                save_figure(
                    plate.figure, Path(export, f"{section.name}-{plate.name}.{figure_format}")
                )
            for name, text in exports.items():
                write_text(Path(export, name), text)
        pictures = [
            (p.caption, _data_url("image/svg+xml", rendered(p.figure, "svg"))) for p in plates
        ]
        parts.append(
            {
                "section": section,
                "pictures": pictures,
                "downloads": {n: _data_url("text/plain", t.encode()) for n, t in exports.items()},
                "further": further,
                "examples": list(_examples(section.tracks[0])) if len(section.tracks) == 1 else [],
            }
        )
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "page"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = pages.get_template("report.html").render(
        parts=parts,
        between=between,
        as_html=tables.as_html,
        divisions=DIVISIONS,
        method=METHOD,
        lombard=LOMBARD,
        real_time_ms=REAL_TIME_MS,
    )
    write_text(Path(out), page)


def _table_files(section: Section) -> Iterator[tuple[str, str]]:
    for board in section.boards:
        for suffix, write in tables.FORMATS.items():
            table = section.table(board, split_intervals=suffix == "csv")
            yield f"{section.name}-{board.division}.{suffix}", write(table)


def _plates(section: Section) -> Iterator[_Plate]:
    references = section.tracks[0].references
    candidates: list[tuple[str, str, Figure | None]] = []
    for board in section.boards:
        candidates += _board_plates(section, board)
    if len(section.tracks) == 1:
        entries = (entry for entry in section.tracks[0].entries.values() if not entry.is_mono)
        patterns = {e.title: e.behaviour.beam_pattern for e in entries if e.behaviour.beam_pattern}
        candidates += [
            (
                "beam-patterns",
                "Beam patterns of the fixed beamformers, measured with plane waves in the "
                "horizontal plane. The microphones' own directivity comes on top.",
                signal_figures.beam_patterns(patterns),
            ),
            ("snr", "The SNRs of the test utterances.", signal_figures.snr_histogram(references)),
            (
                "coherence",
                "The coherence of the noise, averaged over all pairs of microphones, against the "
                "sinc curve of a diffuse field.",
                signal_figures.noise_coherence(references),
            ),
        ]
    return (_Plate(name, caption, figure) for name, caption, figure in candidates if figure)


def _board_plates(section: Section, board: Board) -> Iterator[tuple[str, str, Figure | None]]:
    figures = ResultFigures(board, section.tracks[0].references)
    drawings: dict[str, tuple[str, Callable[[], Figure | None]]] = {
        "reductions": (
            "Reductions with their 95 % intervals. A filled point differs significantly from mono.",
            figures.reductions,
        ),
        "significance": (
            "All pairs. + means that the row is significantly better than the column.",
            figures.significance,
        ),
    }
    if len(section.tracks) == 1 and board is section.boards[0]:
        drawings |= {
            "wer-by-snr": ("WER against SNR.", figures.by_snr),
            "wer-by-situation": ("WER in each situation.", figures.by_situation),
            "wer-by-speaker": ("WER of each speaker.", figures.by_speaker),
            "confusions": (f"The errors of {figures.best.title}.", figures.confusions),
            **{
                f"wer-by-{name}": (f"WER against {title}.", partial(figures.by_metric, name))
                for name, title in METRIC_TITLES.items()
            },
            "costs": ("WER against look-ahead and computing time.", figures.costs),
        }
    for name, (caption, draw) in drawings.items():
        prefix = f"{DIVISIONS[board.division]}. " if len(section.boards) > 1 else ""
        yield f"{board.division}-{name}", prefix + caption, draw()


def _further_tables(section: Section) -> Iterator[tuple[str, str, tables.Table]]:
    """Each with the name of its files and a note."""
    if len(section.tracks) > 1:
        return
    (track,), standings = section.tracks, (s for board in section.boards for s in board.standings)
    entries = list({id(standing.entry): standing.entry for standing in standings}.values())
    if table := snr_table(entries, track.references):
        yield "wer-by-snr", "In a simulated cabin, SNRs are the reference microphone's.", table
    if (mono := track.baseline(entries[0])) and (table := metrics_table(entries, mono)):
        yield "metrics", "Each front-end's delay and gain are taken out first.", table
    if table := papers_table(track):
        note = "Table 2 of Höge et al. is on other data: German digits from AURORA 3, in their car."
        yield "paper", f"{note} Compare the pattern, not the figures.", table


def _examples(track: TrackResults) -> Iterator[dict[str, object]]:
    index = track.folder / INDEX
    for example in storage.load(index, Examples).examples if index.exists() else ():
        if reference := track.references.utterances.get(example.utterance):
            clips = [_clip(clip, reference.words, index.parent) for clip in example.hearings]
            yield {"id": example.utterance, "reference": reference, "clips": clips}


def _clip(clip: Clip, said: str, folder: Path) -> dict[str, object]:
    audio, rate = read_audio(folder / clip.audio)
    return {
        "frontend": clip.frontend,
        "pairs": align(said.split(), clip.words.split()),
        "audio": _data_url("audio/wav", (folder / clip.audio).read_bytes()),
        "spectrogram": _data_url("image/png", signal_figures.spectrogram_png(audio[0], rate)),
    }


def _data_url(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
