"""The speech that networks train on, and the flaws of the microphones that hear it."""

from collections.abc import Sequence

import numpy as np
import scipy

from arraybench.arrays import Floats
from arraybench.audio import NARROWBAND_RATE, resample
from arraybench.corpora.backgrounds import independent_spectra, random_colouring
from arraybench.corpora.levels import active_power, without_silence
from arraybench.corpora.noise import running_speech
from arraybench.corpora.responses import LATENCY, arrival, convolve
from arraybench.corpora.sources import an4, load_speech
from arraybench.corpora.splits import split_speakers
from arraybench.progress import Progress

DEFAULT_SPEECH = ("an4", "arabic", "fsdd")

_SPEEDS = np.arange(0.85, 1.2, 0.025)
"""Playing speech faster or slower makes other voices of it."""


def training_clips(
    sources: Sequence[str], progress: Progress, any_words: bool = False
) -> list[list[Floats]]:
    """Each source's recordings at unit level, from speakers in neither a test nor a dev split.

    `any_words` adds the utterances of AN4 that are not digits.
    """
    clips = []
    for name in sources:
        speech = load_speech(name, progress)
        speakers, _ = split_speakers(speech, "dev")
        if any_words and name == "an4":
            speech = an4.read(an4.DOWNLOAD.folder(progress), digits_only=False)
        trimmed = (without_silence(r.load()) for r in speech.recordings if r.speaker in speakers)
        clips.append([clip / np.float32(np.sqrt(active_power(clip[None]))) for clip in trimmed])
    return clips


def talk(clips: Sequence[Floats], samples: int, random: np.random.Generator) -> Floats:
    """Someone talking, most often after a silence of up to 0.8 s."""
    speed = random.choice(_SPEEDS)
    spoken = running_speech(clips, round(1.25 * samples), random.uniform(0.1, 0.8), random)
    spoken = resample(spoken, round(NARROWBAND_RATE * speed))
    lead = max(round(random.uniform(-0.2, 0.8) * NARROWBAND_RATE), 0)
    return np.pad(spoken, (lead, 0))[:samples]


def through_real_microphones(audio: Floats, random: np.random.Generator) -> Floats:
    """Each channel of (..., channels, samples) gets its own low cut, and ripples in gain and phase.

    Without this, a network trusts phases at low frequencies that no two real microphones share.
    """
    frequencies = np.fft.rfftfreq(audio.shape[-1], 1 / NARROWBAND_RATE)
    quality = random.uniform(0.2, 1)
    responses = [
        1j
        * frequencies
        / (1j * frequencies + 1 + quality * random.uniform(0, 100))
        * random_colouring(frequencies, 2 * quality, random)
        * np.exp(1j * np.log(random_colouring(frequencies, quality, random)))  # up to 7 degrees
        * 10 ** random.uniform(-0.1, 0.1)
        for _ in range(audio.shape[-2])
    ]
    spectra = scipy.fft.rfft(audio) * np.array(responses, np.complex64)
    return np.asarray(scipy.fft.irfft(spectra, audio.shape[-1]))


def heard(signal: Floats, responses: Floats) -> Floats:
    """A signal at the microphones, less the time that it travels, so that labels stay in time."""
    if not signal.any():
        return np.zeros((len(responses), len(signal)), np.float32)
    start = max(arrival(responses), LATENCY)
    return convolve(signal, responses)[:, start : start + len(signal)]


def steady_noise(samples: int, random: np.random.Generator) -> Floats:
    (spectrum,) = independent_spectra("machine", 1, samples, [], random)
    noise = scipy.fft.irfft(spectrum, samples)
    return np.asarray(noise / noise.std())
