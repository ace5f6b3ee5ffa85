"""The 204 English connected-digit utterances of Carnegie Mellon University's AN4."""

import re
from pathlib import Path

from arraybench.corpora.downloads import Download, github_archive
from arraybench.corpora.speech import DIGITS, Recording, Speech, audio_files, samples_digest
from arraybench.errors import UserError
from arraybench.files import read_text
from arraybench.transcripts import spoken_words

_DIGEST = "643a8a2289e76adf7444e64733f07765f880e29e87b6c98b7c04aa1c5c21860d"
_VOCABULARY = {*DIGITS, "oh"}
_TRANSCRIPT = re.compile(r"^(.*)\((\w+-(\w+)-\w+)\)", re.MULTILINE)


def read(folder: Path) -> Speech:
    paths = {path.stem: path for path in audio_files(folder, "wav/*/*/*")}
    recordings = []
    for part in "train", "test":
        transcripts = read_text(folder / "etc" / f"an4_{part}.transcription")
        for text, name, speaker in _TRANSCRIPT.findall(transcripts):
            words = spoken_words(text.split())
            if words and _VOCABULARY.issuperset(words):
                if name not in paths:
                    raise UserError(f"{folder} lacks the audio of {name}. Copy the data set again.")
                recordings.append(Recording(name, speaker, words, paths[name]))
    sexes = {recording.speaker: recording.speaker[0] for recording in recordings}
    return Speech("an4", tuple(recordings), sexes)


DOWNLOAD = Download(
    "an4",
    github_archive("cmusphinx/an4", "b567d132f43304e70a2b2eca6077f22255311812"),
    megabytes=65,
    patterns=("LICENSE", "etc/*.transcription", "wav/*/*/*.wav"),
    is_intact=lambda folder: samples_digest(read(folder).recordings) == _DIGEST,
)
