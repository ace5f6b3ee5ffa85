"""101 espeak-ng voices saying the ten digits twice. Embedded, and no stand-in for real speech."""

import csv
from pathlib import Path

from arraybench.corpora.speech import Recording, Speech
from arraybench.files import read_text

FOLDER = Path(__file__).parent.parent / "voices"
_CAVEAT = (
    "These voices are synthetic, so the figures say little about real speech. "
    "For recorded people: arraybench run --speech an4 (or arabic)."
)


def read(folder: Path) -> Speech:
    rows = csv.DictReader(read_text(folder / "index.csv").splitlines())
    recordings = tuple(
        Recording(
            id=f"{row['speaker']}-{row['start']}",
            speaker=row["speaker"],
            words=(row["word"],),
            path=folder / f"{row['speaker']}.flac",
            start=int(row["start"]),
            stop=int(row["stop"]),
        )
        for row in rows
    )
    sexes = {recording.speaker: recording.speaker[0] for recording in recordings}
    return Speech("synthetic", recordings, sexes, _CAVEAT)
