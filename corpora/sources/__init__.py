"""The built-in speech sources, one module each."""

import os
from pathlib import Path
from types import ModuleType

from arraybench.corpora.formats import read_corpus
from arraybench.corpora.sources import an4, arabic, audiomnist, fsdd, librispeech, synthetic
from arraybench.corpora.speech import Speech
from arraybench.errors import UserError, suggestion
from arraybench.progress import Progress, silent

SOURCES: dict[str, ModuleType] = {
    "synthetic": synthetic,
    "an4": an4,
    "arabic": arabic,
    "fsdd": fsdd,
    "audiomnist": audiomnist,
    "librispeech": librispeech,
}
"""Each has `read(folder)`, and all but `synthetic` have a `DOWNLOAD`."""


def load_speech(name: str | Path, progress: Progress = silent) -> Speech:
    """A built-in source, which is downloaded if the data folder lacks it, or a user's corpus."""
    if isinstance(name, Path) or name.lower() not in SOURCES:
        if not os.path.exists(name):  # noqa: PTH110 - this one takes any text without raising
            hint = suggestion(str(name), SOURCES)
            raise UserError(f"There is no speech source or path '{name}'. {hint}")
        return read_corpus(Path(name))
    source = SOURCES[name.lower()]
    folder = synthetic.FOLDER if source is synthetic else source.DOWNLOAD.folder(progress)
    speech: Speech = source.read(folder)
    if not speech.recordings:
        raise UserError(f"{folder} holds no recordings of '{name}'. Remove it to download them.")
    return speech
