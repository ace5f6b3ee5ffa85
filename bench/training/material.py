"""The speech that networks train on, and the flaws of the microphones that hear it."""

from collections.abc import Sequence

import numpy as np
import scipy

from arraybench.arrays import Floats
from arraybench.audio import SAMPLE_RATE, resample
from arraybench.corpora.backgrounds import random_colouring, running_speech
from arraybench.corpora.levels import active_power, without_silence
from arraybench.corpora.sources import load_speech
from arraybench.corpora.splits import split_speakers
from arraybench.progress import Progress

DEFAULT_SPEECH = ("an4", "arabic", "fsdd")

_SPEEDS = np.arange(0.85, 1.2, 0.025)
"""Playing speech faster or slower makes other voices of it."""


def training_clips(sources: Sequence[str], progress: Progress) -> list[list[Floats]]:
    """Each source's recordings at unit level, from speakers in neither a test nor a dev split."""
    clips = []
    for name in sources:
        speech = load_speech(name, progress)
        speakers, _ = split_speakers(speech, "dev")
        trimmed = (without_silence(r.load()) for r in speech.recordings if r.speaker in speakers)
        clips.append([clip / np.float32(np.sqrt(active_power(clip[None]))) for clip in trimmed])
    return clips


def talk(clips: Sequence[Floats], samples: int, random: np.random.Generator) -> Floats:
    """Someone talking, most often after a silence of up to 0.8 s."""
    speed = random.choice(_SPEEDS)
    spoken = running_speech(clips, round(1.25 * samples), random.uniform(0.1, 0.8), random)
    spoken = resample(spoken, round(SAMPLE_RATE * speed))
    lead = max(round(random.uniform(-0.2, 0.8) * SAMPLE_RATE), 0)
    return np.pad(spoken, (lead, 0))[:samples]


def through_real_microphones(audio: Floats, random: np.random.Generator) -> Floats:
    """Each channel gets a low-frequency roll-off, and ripples in gain and phase, of its own.

    Without this, a network trusts phases at low frequencies that no two real microphones share.
    """
    frequencies = np.fft.rfftfreq(audio.shape[1], 1 / SAMPLE_RATE)
    quality = random.uniform(0.2, 1)
    responses = [
        1j
        * frequencies
        / (1j * frequencies + 1 + quality * random.uniform(0, 100))
        * random_colouring(frequencies, 2 * quality, random)
        * np.exp(1j * np.log(random_colouring(frequencies, quality, random)))  # up to 7 degrees
        * 10 ** random.uniform(-0.1, 0.1)
        for _ in audio
    ]
    spectra = scipy.fft.rfft(audio) * np.array(responses, np.complex64)
    return np.asarray(scipy.fft.irfft(spectra, audio.shape[1]))
