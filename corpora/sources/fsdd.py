"""The Free Spoken Digit Dataset: six English speakers, which is too few to rank front-ends."""

from pathlib import Path

from arraybench.corpora.downloads import Download, github_archive
from arraybench.corpora.speech import Speech, numbered_digits, samples_digest

_DIGEST = "af77493a75ca718011f2fde649eeb936931ff35c660dea0aa8db9bdc19ce10a1"
_CAVEAT = (
    "FSDD has six speakers, and its errors come mostly from their differences, not from noise."
)


def read(folder: Path) -> Speech:
    return Speech("fsdd", numbered_digits(folder, "recordings"), caveat=_CAVEAT)


DOWNLOAD = Download(
    "fsdd",
    github_archive(
        "Jakobovski/free-spoken-digit-dataset", "26eb9aaf76e81b692f806f9140c2d2777410d7a1"
    ),
    megabytes=17,
    patterns=("README.md", "recordings/*.wav"),
    is_intact=lambda folder: samples_digest(read(folder).recordings) == _DIGEST,
)
