"""The report: one HTML file that needs nothing else, and its tables and figures as files."""

import base64
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import jinja2

from arraybench.audio import read_audio
from arraybench.bench.reports import glossary, signal_figures, tables
from arraybench.bench.reports.judges import judge_tables
from arraybench.bench.reports.leaderboard import leaderboard
from arraybench.bench.reports.plates import Plate, corpus_plates, result_plates
from arraybench.bench.reports.plotting import FORMATS, Styles, rendered, save_figure, styles_for
from arraybench.bench.reports.sections import Section, Summary
from arraybench.bench.reports.summaries import metrics_table, papers_table, snr_table, study_tables
from arraybench.bench.results import storage
from arraybench.bench.results.collection import TrackResults, by_track, load_entry
from arraybench.bench.results.entry import DIVISIONS, Entry
from arraybench.bench.results.examples import INDEX, Clip, Examples
from arraybench.bench.results.ranking import REAL_TIME_MS, is_real_time
from arraybench.bench.results.studies import studies
from arraybench.errors import UserError, choice
from arraybench.files import write_text
from arraybench.progress import Progress, silent
from arraybench.recognizer.scoring import align


@dataclass(frozen=True)
class _View:
    """A section's tables and figures, of all its entries or of the real-time ones."""

    section: Section
    stem: str
    """Of its files' names."""
    further: list[tuple[str, str, tables.Table]]
    plates: list[Plate]
    files: dict[str, str]

    @classmethod
    def of(cls, section: Section, styles: Styles) -> _View:
        stem = section.name + ("-real-time" if section.real_time else "")
        further, plates = list(_further_tables(section)), list(result_plates(section, styles))
        files = {
            f"{stem}-{name}.{suffix}": write(table)
            for (name, _, table), (suffix, write) in product(further, tables.FORMATS.items())
        }
        for suffix, write in tables.FORMATS.items():
            for division, table in section.tables(split_intervals=suffix == "csv").items():
                fitted = section.for_a_paper(table) if suffix == "tex" else table
                files[f"{stem}-{division}.{suffix}"] = write(fitted)
        files |= {
            f"{stem}-{p.name}-points.csv": tables.as_csv(p.points) for p in plates if p.points
        }
        return cls(section, stem, further, plates, files)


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
    sections = _sections([folder] if isinstance(folder, str | Path | Entry) else list(folder))
    tracks = [section.tracks[0] for section in sections if not isinstance(section, Summary)]
    local = [section.tracks[0] for section in sections if section.reproduced is None]
    between = {
        "environments": [table for study in studies(local) for table in study_tables(study)],
        "recognizers": list(judge_tables(tracks)),
    }
    for (topic, some), (suffix, write) in product(between.items(), tables.FORMATS.items()):
        for number, table in enumerate(some if export else (), start=1):
            write_text(Path(export or "", f"{topic}-{number}.{suffix}"), write(table, True))

    styles, parts = styles_for(e for track in tracks for e in track.entries.values()), []
    for done, section in enumerate(sections):
        progress("Drawing the report", done, len(sections))
        views = [_View.of(section, styles)]
        if not all(is_real_time([e]) for track in section.tracks for e in track.entries.values()):
            views.append(_View.of(section.only_real_time(), styles))
        is_track = not isinstance(section, Summary)
        plates = list(corpus_plates(section.tracks[0].references)) if is_track else []
        if export:
            for plate in *views[0].plates, *plates:
                name = f"{section.name}-{plate.name}.{figure_format}"
                save_figure(plate.figure, Path(export, name))
            for name, text in views[0].files.items():
                write_text(Path(export, name), text)
        examples = list(_examples(section.tracks[0])) if is_track else []
        parts.append({"section": section, "views": views, "plates": plates, "examples": examples})
    is_made = any(not track.references.track.recordings for track in tracks)
    write_text(Path(out), _page(parts=parts, between=between, limits=glossary.LIMITS * is_made))


def _sections(given: list[str | Path | Entry]) -> list[Section]:
    folders = [one for one in given if not isinstance(one, Entry) and not Path(one).is_file()]
    entries = by_track(load_entry(one) for one in given if one not in folders)
    return [
        *(s for place in folders for s in leaderboard(place)),
        *(Section((t,)) for t in entries),
    ]


def _page(**content: object) -> str:
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "page"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters["picture"] = lambda figure: _data_url("image/svg+xml", rendered(figure, "svg"))
    pages.filters["file"] = lambda text: _data_url("text/plain", text.encode())
    return pages.get_template("report.html").render(
        **content,
        as_html=tables.as_html,
        divisions=DIVISIONS,
        glossary=glossary,
        real_time_ms=REAL_TIME_MS,
    )


def _further_tables(section: Section) -> Iterator[tuple[str, str, tables.Table]]:
    """Each with the name of its files and a note."""
    if isinstance(section, Summary) or not section.boards:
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
        "seconds": audio.shape[1] / rate,
        "kilohertz": rate // 2000,
        "audio": _data_url("audio/wav", (folder / clip.audio).read_bytes()),
        "spectrogram": _data_url("image/png", signal_figures.spectrogram_png(audio[0], rate)),
    }


def _data_url(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
