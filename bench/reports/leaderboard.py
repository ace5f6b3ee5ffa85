"""The leaderboard of a folder of results, or the official one that the package carries."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from arraybench.bench.reports.glossary import LIMITS, TERMS
from arraybench.bench.reports.sections import Section, Summary
from arraybench.bench.reports.tables import as_markdown, markdown_text
from arraybench.bench.results.collection import TrackResults, track_folders
from arraybench.bench.results.entry import DIVISIONS, Entry
from arraybench.bench.results.official import is_official, official_tracks, reproduced_files
from arraybench.bench.results.overall import counts_overall, is_core
from arraybench.bench.results.shipped import shipped_tracks
from arraybench.bench.tracks.references import FILE_NAME
from arraybench.files import read_text, write_text


def leaderboard(folder: str | Path | None = None, *, real_time: bool = False) -> list[Section]:
    """The standings in a folder of results. `real_time` ranks entries within 100 ms only.

    By default they are those in `results`, or where there is none, the official ones as shipped.
    """
    if folder is None and not Path("results").is_dir():
        return _sections(*shipped_tracks(), real_time)
    folder = Path(folder or "results")
    return _sections(
        tracks_in(folder), reproduced_files(folder) if is_official(folder) else None, real_time
    )


def tracks_in(folder: Path) -> list[TrackResults]:
    folders = [path for path in track_folders(folder) if (path / FILE_NAME).is_file()]
    if is_official(folder):
        folders = [folder / name for name in official_tracks(folder) if folder / name in folders]
    return [track for track in map(TrackResults.load, folders) if track.entries]


def official_standings(entries: Sequence[Entry]) -> Iterator[str]:
    """For each entry on an official track, where it would stand. With the whole core, overall."""
    entries = [e for e in entries if not e.is_baseline and not e.frontend.oracle]
    if not any(entry.track.could_be_official for entry in entries):
        return
    official, _ = shipped_tracks()
    for system in dict.fromkeys(entry.system for entry in entries):
        own = {e.fingerprint: e for e in entries if e.system == system}
        joined = [
            t.joined_by(own[key]) for t in official if (key := t.references.fingerprint) in own
        ]
        sections = [Section((track,)) for track in joined]
        if 1 < sum(map(counts_overall, joined)) == sum(map(counts_overall, official)):
            sections.append(Summary(tuple(filter(is_core, joined))))
        yield from (_standing(system, section) for section in sections)


def write_leaderboard(folder: Path) -> None:
    """Rebuild the README of the official results."""
    path, page = folder / "README.md", leaderboard_page(leaderboard(folder))
    if not path.is_file() or read_text(path) != page:  # Only looking needs no right to write.
        write_text(path, page)


def leaderboard_page(sections: Sequence[Section]) -> str:
    lines = ["# Leaderboard\n", *(f"{markdown_text(s.answer)}\n" for s in sections[:1])]
    for section in sections:
        lines += [f"## {markdown_text(section.title)}\n", f"{markdown_text(section.about)}\n"]
        for division, table in section.tables().items():
            lines += [f"### {DIVISIONS[division]}\n", as_markdown(table)]
    lines += [
        "## How to read it\n",
        *(f"- **{term}.** {meaning}" for term, meaning in TERMS.items()),
        f"\n{LIMITS} `arraybench leaderboard` writes this page from the entries beside it. "
        "[CONTRIBUTING.md](../CONTRIBUTING.md) says how to add one.\n",
    ]
    return "\n".join(lines)


def _sections(
    tracks: list[TrackResults], reproduced: set[Path] | None, real_time: bool
) -> list[Section]:
    """The newest protocol first. Official results start with their summary."""
    sections: list[Section] = []
    for protocol in sorted({track.references.track.protocol for track in tracks}, reverse=True):
        own = [track for track in tracks if track.references.track.protocol == protocol]
        if reproduced is not None and sum(map(counts_overall, own)) > 1:
            sections.append(Summary(tuple(filter(is_core, own)), reproduced, real_time))
        sections += (Section((track,), reproduced, real_time) for track in own)
    return sections


def _standing(system: object, section: Section) -> str:
    (board,) = (b for b in section.boards if any(s.entry.system == system for s in b.standings))
    ranked = [standing for standing in board.standings if standing.rank]
    own = next(standing for standing in ranked if standing.entry.system == system)
    place = (
        "Overall"
        if isinstance(section, Summary)
        else f"On {section.tracks[0].references.track.short_name}"
    )
    leader = "" if own is ranked[0] else f" {ranked[0].entry.title} leads."
    return (
        f"{place}, {own.entry.title} would have the official rank {own.rank} of {len(ranked)}."
        + leader
    )
