"""Digests of audio. Samples are decoded again only when one of their files has been touched."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

from arraybench.audio import audio_digest
from arraybench.bench.cache.keys import code_key, file_stamp, key
from arraybench.bench.cache.store import Cache, Item
from arraybench.corpora.environment import Environment
from arraybench.corpora.speech import Recording, samples_digest


def speech_digest(recordings: Sequence[Recording]) -> str:
    files = dict.fromkeys(file for recording in recordings for file in recording.files)
    return _remembered(partial(samples_digest, recordings), recordings, files)


def sound_digests(environment: Environment) -> list[str]:
    uses = [sound.files for sound in environment.sounds]
    digests = {
        files: _remembered(partial(audio_digest, files), files, files) for files in set(uses)
    }
    return [digests[files] for files in uses]


def _remembered(digest: Callable[[], str], subject: object, files: Iterable[Path]) -> str:
    name = key(code_key("corpora"), subject, list(map(file_stamp, files)))
    return str(Cache().fetch(name, lambda: Item(digest())).facts)
