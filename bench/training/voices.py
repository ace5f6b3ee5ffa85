"""Speech without transcripts, by voice: what the phonetic network learns from.

It holds none of the benchmark's digit recordings, and no speaker of a test or dev split.
"""

from collections import defaultdict
from pathlib import Path

import numpy as np

from arraybench.arrays import Floats
from arraybench.audio import NARROWBAND_RATE, read_audio, resample
from arraybench.corpora.levels import active_power, without_silence
from arraybench.corpora.sources import SOURCES, an4, arabic, load_speech
from arraybench.corpora.speech import AUDIO_SUFFIXES
from arraybench.corpora.splits import split_speakers
from arraybench.errors import UserError
from arraybench.progress import Progress
from arraybench.seeding import generator

Voice = list[Floats]
"""Clips at unit level, without silent ends."""

DEFAULT_SOURCES = ("an4", "arabic")

_MOST_SAMPLES = 80 * 60 * NARROWBAND_RATE
"""Of one source."""
_CLIP_SAMPLES = (NARROWBAND_RATE // 5, 25 * NARROWBAND_RATE)


def load_voices(source: str, progress: Progress) -> list[Voice]:
    """Of `an4` or `arabic`, or of a folder of audio in which each subfolder is one voice."""
    name = source.lower()
    files = built_in_files(name, progress) if name in SOURCES else _found(source)
    voices, room = defaultdict(list), _MOST_SAMPLES
    for number in generator(0, "voices").permutation(len(files)):
        speaker, path = files[number]
        try:
            audio, rate = read_audio(path)
        except UserError:  # Collections of prompts hold empty files, and no result rests on one.
            continue
        signal = resample(audio[0], rate)
        if len(signal) >= _CLIP_SAMPLES[0] and signal.any():
            clip = without_silence(signal)[: _CLIP_SAMPLES[1]]
            voices[speaker].append(clip / np.float32(np.sqrt(active_power(clip[None]))))
            room -= len(clip)
        if room < 0:
            break
    if not voices:
        raise UserError(f"'{source}' holds no speech in WAV, FLAC or Ogg files.")
    return [voices[speaker] for speaker in sorted(voices)]


def built_in_files(name: str, progress: Progress) -> list[tuple[str, Path]]:
    """The speaker and the path of each recording that the network may hear."""
    digits = load_speech(name, progress)
    if name == "an4":
        others = an4.read(an4.DOWNLOAD.folder(progress), digits_only=False)
    elif name == "arabic":
        others = arabic.read_commands(arabic.COMMANDS.folder(progress))
    else:
        raise UserError(f"'{name}' holds only digits. Name an4, arabic or folders of speech.")
    speakers, benchmarked = split_speakers(digits, "dev")[0], set(digits.recordings)
    return [
        (r.speaker, r.path)
        for r in others.recordings
        if r.speaker in speakers and r not in benchmarked
    ]


def _found(folder: str) -> list[tuple[str, Path]]:
    paths = sorted(Path(folder).rglob("*"))
    return [(str(p.parent), p) for p in paths if p.suffix.lower() in (*AUDIO_SUFFIXES, ".ogg")]
