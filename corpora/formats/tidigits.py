"""TIDIGITS: {train,test}/{man,woman}/SPEAKER/DIGITS{a,b}.wav. This has not met the real files."""

import re
from pathlib import Path

from arraybench.corpora.speech import DIGITS, PART_NAMES, Recording

_PATH = re.compile(r"(train|test)/(man|woman|boy|girl)/(\w+)/([1-9zo]+)[ab]\.(wav|sph|flac)")
_DEEPEST_TREE = 3
"""Folders between the root and `train`, as in tidigits/data/adults."""
_WORDS = {"z": "zero", "o": "oh", **{str(number): word for number, word in enumerate(DIGITS)}}


def read(folder: Path) -> list[Recording]:
    recordings = []
    patterns = ("*/" * depth + "*/*/*/*" for depth in range(_DEEPEST_TREE + 1))
    for path in sorted(path for pattern in patterns for path in folder.glob(pattern)):
        if match := _PATH.fullmatch("/".join(path.parts[-4:]).lower()):
            part, group, initials, digits, _ = match.groups()
            speaker, words = f"{group}_{initials}", tuple(_WORDS[digit] for digit in digits)
            name = f"{part}_{speaker}_{path.stem.lower()}"
            recordings.append(Recording(name, speaker, words, path, part=PART_NAMES[part]))
    return recordings
