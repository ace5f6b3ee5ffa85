"""Refresh the shipped standings, and what the docs take from the code and from the results.

python tools/update_docs.py
"""

import json
import re
from pathlib import Path

from arraybench.bench.reports.leaderboard import leaderboard, tracks_in
from arraybench.bench.reports.sections import Section
from arraybench.bench.reports.tables import Table, as_markdown
from arraybench.bench.results import shipped
from arraybench.bench.results.comparison import with_interval
from arraybench.bench.results.entry import DIVISIONS, Entry
from arraybench.bench.results.official import reproduced_files
from arraybench.bench.results.ranking import Standing
from arraybench.bench.tracks.track import Track
from arraybench.files import read_text, write_text

ROOT = Path(__file__).parent.parent
ROWS = (
    *("mono", "das", "das-postfilter", "pdas-das", "superdirective", "mvdr", "mcafe + afe"),
    *("mcafe + phonetic", "tandem + own features", "oracle-clean"),
)


def headline() -> str:
    """For each division: the overall gain, and the WERs in the car under both judges."""
    summary, *sections = leaderboard(ROOT / "results")
    in_car = [
        s for s in sections if s.tracks[0] in summary.tracks and _track(s).environment == "car"
    ]
    wers = [_standings(section) for section in in_car]
    judges = (
        f"{'Whisper' if track.recognizer else 'HMM'}, {track.speech}"
        for track in map(_track, in_car)
    )
    header = ("Front-end", "Overall gain (dB)", *judges)

    def cells(standing: Standing) -> tuple[str, ...]:
        entry, versus = standing.entry, standing.against_mono
        rates = (
            f"{one[entry.system].wer.value:.1f}" if entry.system in one else "" for one in wers
        )
        return entry.title, with_interval(versus.gain_db) if versus else "", *rates

    named = {standing.entry.title: standing for standing in _standings(summary).values()}
    tables = (
        (title, [cells(named[name]) for name in ROWS if named[name].entry.division == division])
        for division, title in DIVISIONS.items()
    )
    return "\n".join(f"**{t}**\n\n{as_markdown(Table('', header, rows))}" for t, rows in tables)


def _track(section: Section) -> Track:
    return section.tracks[0].references.track


def _standings(section: Section) -> dict[object, Standing]:
    return {s.entry.system: s for b in section.boards for s in b.standings}


def current_texts() -> dict[Path, str]:
    """What each generated file should hold."""
    table = re.compile(r"(?<=<!-- headline -->\n).*(?=<!-- /headline -->)", re.DOTALL)
    return {
        ROOT / "README.md": table.sub(lambda _: headline(), read_text(ROOT / "README.md")),
        ROOT / "docs" / "entry.schema.json": json.dumps(Entry.model_json_schema(), indent=1) + "\n",
    }


if __name__ == "__main__":
    for path, text in current_texts().items():
        write_text(path, text)
    results = ROOT / "results"
    shipped.FILE.write_bytes(shipped.packed(tracks_in(results), reproduced_files(results)))
