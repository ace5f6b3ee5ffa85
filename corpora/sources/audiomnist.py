"""AudioMNIST: 60 speakers saying the ten English digits 50 times. A download of about 1 GB."""

from pathlib import Path

from arraybench.corpora.downloads import Download, github_archive
from arraybench.corpora.speech import Speech, numbered_digits

_WOMEN = {"12", "26", "28", "36", "43", "47", "52", "56", "57", "58", "59", "60"}
_RECORDINGS = 30_000


def read(folder: Path) -> Speech:
    recordings = numbered_digits(folder, "data/*")
    speakers = {recording.speaker for recording in recordings}
    return Speech("audiomnist", recordings, {s: "f" if s in _WOMEN else "m" for s in speakers})


DOWNLOAD = Download(
    "audiomnist",
    github_archive("soerenab/AudioMNIST", "630d7dab4c040882834de6fa21baf9a60372accd"),
    megabytes=1000,
    patterns=("LICENSE", "data/*/*.wav"),
    # No digest of its samples is known, so the archive's own checksums and this count stand in.
    is_intact=lambda folder: len(read(folder).recordings) == _RECORDINGS,
)
