"""30 speakers saying the ten digits ten times, from the Arabic Speech Commands data set."""

from pathlib import Path

from arraybench.corpora.downloads import Download, github_archive
from arraybench.corpora.speech import DIGITS, Recording, Speech, audio_files, samples_digest

_ARCHIVE = github_archive(
    "abdulkaderghandoura/arabic-speech-commands-dataset", "72f3438212ff6cf8fbe5ae8068361840646429bd"
)
_DIGEST = "76ee3dec89b7ad385e8b016a9cfc4a9ed028aef1af352cf50b6cd4f25e81b4f0"


def read(folder: Path) -> Speech:
    recordings = tuple(
        Recording(f"{path.stem}_{word}", path.stem.partition("_")[0], (word,), path)
        for word in DIGITS
        for path in audio_files(folder, f"dataset/{word}/*_NO_*")
    )
    return Speech("arabic", recordings, has_true_words=False)


DOWNLOAD = Download(
    "arabic",
    _ARCHIVE,
    megabytes=430,
    patterns=("LICENSE*", *(f"dataset/{word}/*.wav" for word in DIGITS)),
    is_intact=lambda folder: samples_digest(read(folder).recordings) == _DIGEST,
)
