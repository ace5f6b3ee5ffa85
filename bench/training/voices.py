"""The speech that networks learn from, by voice. No track uses a speaker of the default sources."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from arraybench.arrays import Floats
from arraybench.audio import audio_digest, read_audio, resample
from arraybench.corpora.downloads import Download, github_archive
from arraybench.corpora.levels import active_power, without_silence
from arraybench.corpora.sources import SOURCES, load_speech
from arraybench.corpora.speech import AUDIO_SUFFIXES
from arraybench.corpora.splits import split_speakers
from arraybench.errors import UserError
from arraybench.progress import Progress
from arraybench.seeding import generator

RATE = 16000
Voice = list[Floats]
"""Clips at that rate and at unit level, without silent ends."""

_DIGESTS = {
    "librispeech-train": "058a4fde5c42c89715069fac99da618e4c42779720f7756f61f21bb1363267cb",
    "speechocean762": "2ccf245212077efd971cd3e0dfa883ddae39bbf26f16c52aaf3d3035a966f6f9",
}
DOWNLOADS = {
    "librispeech-train": Download(
        "librispeech-train",
        "https://www.openslr.org/resources/31",
        megabytes=332,
        patterns=("LICENSE.TXT", "*/*/*/*.flac"),
        is_intact=lambda folder: _digest(folder) == _DIGESTS["librispeech-train"],
        archives={"train-clean-5.tar.gz": None},
    ),
    "speechocean762": Download(
        "speechocean762",
        github_archive("jimbozhang/speechocean762", "613968e3b0b789fc33936fb5eba1973176ba7d11"),
        megabytes=520,
        patterns=("README.md", "WAVE/*/*.WAV"),
        is_intact=lambda folder: _digest(folder) == _DIGESTS["speechocean762"],
    ),
}
"""LibriSpeech's train-clean-5, and English by 250 speakers of Mandarin, half of them children."""

_SHORTEST, _LONGEST = 0.2, 25
"""Seconds of a clip."""


def load_voices(source: str, minutes: float, progress: Progress) -> list[Voice]:
    """At most so many minutes of a download, of a corpus, or of a folder of audio.

    A corpus gives only speakers outside its test and dev splits. Each subfolder is one voice.
    """
    files, voices, room = _files(source, progress), defaultdict(list), minutes * 60 * RATE
    for done, number in enumerate(generator(0, "voices").permutation(len(files))):
        progress(f"Reading {source}", done, len(files))
        speaker, load = files[number]
        try:
            signal = load(RATE)
        except UserError:  # Collections of prompts hold empty files, and no result rests on one.
            continue
        if len(signal) >= _SHORTEST * RATE and signal.any():
            clip = without_silence(signal, RATE)[: _LONGEST * RATE]
            voices[speaker].append(clip / np.float32(np.sqrt(active_power(clip[None], RATE))))
            room -= len(clip)
        if room < 0:
            break
    if not voices:
        raise UserError(f"'{source}' holds no speech in WAV, FLAC or Ogg files.")
    return [voices[speaker] for speaker in sorted(voices)]


def _files(source: str, progress: Progress) -> list[tuple[str, Callable[[int], Floats]]]:
    """The speaker of each recording, and what loads it at a rate."""
    name = source.lower()
    if name in SOURCES:
        speech = load_speech(name, progress)
        speakers, _ = split_speakers(speech, "dev")
        return [(r.speaker, r.load) for r in speech.recordings if r.speaker in speakers]
    folder = DOWNLOADS[name].folder(progress) if name in DOWNLOADS else Path(source)
    return [(str(path.parent), partial(_first_channel, path)) for path in _audio_in(folder)]


def _first_channel(path: Path, rate: int) -> Floats:
    audio, own_rate = read_audio(path)
    return resample(audio[0], own_rate, rate)


def _audio_in(folder: Path) -> list[Path]:
    return sorted(p for p in folder.rglob("*") if p.suffix.lower() in (*AUDIO_SUFFIXES, ".ogg"))


def _digest(folder: Path) -> str:
    return audio_digest(_audio_in(folder))
