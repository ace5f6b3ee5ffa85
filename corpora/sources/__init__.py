"""The built-in speech sources, one module each."""

from types import ModuleType

from arraybench.corpora.sources import an4, arabic, audiomnist, fsdd, synthetic
from arraybench.corpora.speech import Speech
from arraybench.errors import UserError, choice
from arraybench.progress import Progress, silent

SOURCES: dict[str, ModuleType] = {
    "synthetic": synthetic,
    "an4": an4,
    "arabic": arabic,
    "fsdd": fsdd,
    "audiomnist": audiomnist,
}
"""Each has `read(folder)`, and all but `synthetic` have a `DOWNLOAD`."""


def load_speech(name: str, progress: Progress = silent) -> Speech:
    """A source by its name. It is downloaded if the data folder lacks it."""
    source = SOURCES[choice("speech source", name, SOURCES)]
    folder = synthetic.FOLDER if source is synthetic else source.DOWNLOAD.folder(progress)
    speech: Speech = source.read(folder)
    if not speech.recordings:
        raise UserError(f"{folder} holds no recordings of '{name}'. Remove it to download them.")
    return speech
