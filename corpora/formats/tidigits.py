"""TIDIGITS: {train,test}/{man,woman}/SPEAKER/DIGITS{a,b}.wav. This has not met the real files."""

import re
from pathlib import Path

from arraybench.corpora.speech import DIGITS, PART_NAMES, Recording

_PATH = re.compile(r"(train|test)/(man|woman|boy|girl)/(\w+)/([1-9zo]+)[ab]\.(wav|sph|flac)")
_WORDS = {"z": "zero", "o": "oh", **{str(number): word for number, word in enumerate(DIGITS)}}


def read(folder: Path) -> list[Recording]:
    recordings = []
    for path in sorted(folder.glob("*/*/*/*")):
        if match := _PATH.fullmatch(path.relative_to(folder).as_posix().lower()):
            part, group, initials, digits, _ = match.groups()
            speaker, words = f"{group}_{initials}", tuple(_WORDS[digit] for digit in digits)
            name = f"{part}_{speaker}_{path.stem.lower()}"
            recordings.append(Recording(name, speaker, words, path, part=PART_NAMES[part]))
    return recordings
