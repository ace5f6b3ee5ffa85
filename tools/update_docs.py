"""Refresh the shipped standings, and what the docs take from the code and from the results.

python tools/update_docs.py
"""

import json
import re
from pathlib import Path

from arraybench.bench.reports.leaderboard import leaderboard, tracks_in
from arraybench.bench.reports.tables import Table, as_markdown
from arraybench.bench.results import shipped
from arraybench.bench.results.comparison import with_interval
from arraybench.bench.results.entry import Entry
from arraybench.bench.results.official import reproduced_files
from arraybench.bench.results.ranking import Standing
from arraybench.bench.tracks.track import PROTOCOL
from arraybench.files import read_text, write_text

ROOT = Path(__file__).parent.parent
SPEECH = ("an4", "arabic", "synthetic")
ROWS = ("mono", "das", "das-postfilter", "pdas-das", "mvdr", "mcafe + phonetic", "oracle-clean")


def headline() -> str:
    standings = {
        (track.speech, standing.entry.title): standing
        for section in leaderboard(ROOT / "results")
        if len(section.tracks) == 1
        and (track := section.tracks[0].references.track).environment == "car"
        and track.protocol == PROTOCOL
        for board in section.boards
        for standing in board.standings
    }

    def cells(standing: Standing | None) -> tuple[str, str]:
        if not standing:
            return "", ""
        versus = standing.against_mono
        return f"{standing.wer.value:.1f}", with_interval(versus.gain_db) if versus else ""

    header = ("Front-end", *(title for speech in SPEECH for title in (speech, "Gain (dB)")))
    rows = [
        (name, *(cell for s in SPEECH for cell in cells(standings.get((s, name))))) for name in ROWS
    ]
    return as_markdown(Table("", header, rows))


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
