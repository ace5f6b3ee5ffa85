"""Recordings with a known direction, made from test speakers, responses and diffuse noise."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from arraybench.arrays import Flags, Floats
from arraybench.audio import NARROWBAND_RATE
from arraybench.corpora import r3vival
from arraybench.corpora.backgrounds import BACKGROUNDS, diffuse_background
from arraybench.corpora.cabin import Cabin
from arraybench.corpora.environment_files import load_environment
from arraybench.corpora.levels import at_snr, speech_activity, without_silence
from arraybench.corpora.meadb import clean_signal
from arraybench.corpora.plan import Utterance, plan_utterances
from arraybench.corpora.responses import arrival, convolve, simulate_responses
from arraybench.corpora.sources import load_speech
from arraybench.corpora.speech import Recording
from arraybench.corpora.splits import Split, split_speakers
from arraybench.progress import Progress
from arraybench.seeding import generator

WIDEST_ANGLE = 60

_ANGLES = range(-WIDEST_ANGLE, WIDEST_ANGLE + 1, 30)
_TAIL = 0.3
_BABBLE_CLIPS = 20


@dataclass(frozen=True, eq=False)
class Trial:
    """Audio at 8 kHz, and the truth about it."""

    group: str
    audio: Floats
    positions: Floats
    azimuth: float
    speaking: Flags | None
    """For each sample, where that is known."""


@dataclass(frozen=True)
class Mix:
    """The plain data from which a worker makes one utterance's trials, one for each SNR."""

    number: int
    utterance: Utterance
    babble: tuple[Recording, ...]
    measured: Path | None
    """The folder of the measured responses. Without it, the room is simulated."""
    microphones: int
    snrs: tuple[float, ...]
    by_angle: bool = False

    def trials(self) -> list[Trial]:
        random = generator(self.number, self.utterance.id, "trial")
        positions, responses, azimuth = self._room(random)
        lead, tail = (round(seconds * NARROWBAND_RATE) for seconds in (self.utterance.lead, _TAIL))
        dry = np.pad(clean_signal(self.utterance, NARROWBAND_RATE), (lead, tail))
        start = arrival(responses)
        speech = convolve(dry, responses)[:, start : start + len(dry)]
        clips = [without_silence(recording.load()) for recording in self.babble]
        clips = [clip / clip.std() for clip in clips]
        kind = BACKGROUNDS[self.number % len(BACKGROUNDS)]
        noise = diffuse_background(kind, positions, len(dry), clips, random)
        speaking = speech_activity(dry)
        return [
            Trial(
                f"{snr:g} dB", at_snr(speech, noise, snr).sum(axis=0), positions, azimuth, speaking
            )
            for snr in self.snrs
        ]

    def _room(self, random: np.random.Generator) -> tuple[Floats, Floats, float]:
        if self.measured:
            angle = r3vival.angle_on_the_line
            sources = [
                source for source in r3vival.SOURCES if abs(angle(source[0])) <= WIDEST_ANGLE
            ]
            source = sources[self.number % len(sources)]
            responses = r3vival.line_responses(self.measured, *source)
            return (
                r3vival.POSITIONS[: self.microphones],
                responses[: self.microphones],
                angle(source[0]),
            )

        # By mirror images alone, unlike the rooms of training.
        size = random.uniform([4.5, 4.5, 2.5], [8, 7, 3.5])
        cabin = Cabin(size=tuple(size), rt60=random.uniform(0.2, 0.6))
        centre = size * random.uniform([0.2, 0.45, 0.35], [0.45, 0.55, 0.5])
        steps = np.arange(self.microphones) - (self.microphones - 1) / 2
        positions = centre + np.outer(steps, [0, random.uniform(0.03, 0.05), 0])
        azimuth = random.uniform(-WIDEST_ANGLE, WIDEST_ANGLE)
        if self.by_angle:
            azimuth = _ANGLES[self.number % len(_ANGLES)]
        direction = np.array([np.cos(np.radians(azimuth)), np.sin(np.radians(azimuth)), 0])
        mouth = centre + random.uniform(1, 2) * direction
        return (
            positions,
            simulate_responses(cabin, mouth, positions, np.ones_like(positions)),
            azimuth,
        )


def plan_mixes(
    speech: Sequence[str],
    split: Split,
    utterances: int,
    measured: Path | None,
    microphones: int,
    snrs: Sequence[float],
    progress: Progress,
) -> list[Mix]:
    """The benchmark's own held-out utterances, in equal shares from each source."""
    plans = []
    for name in speech:
        source = load_speech(name, progress)
        speakers = split_speakers(source, split)[1]
        count = max(utterances, 2 * _BABBLE_CLIPS)
        plan = plan_utterances(source, speakers, load_environment("car"), split, count, seed=0)
        plans.append([plan[n] for n in generator(0, "trial order").permutation(count)])
    mixes = []
    for number in range(utterances):
        plan = plans[number * len(plans) // utterances]
        others = [u.recordings[0] for u in plan if u.speaker != plan[number].speaker]
        babble = tuple((others or plan[number].recordings)[:_BABBLE_CLIPS])
        mixes.append(Mix(number, plan[number], babble, measured, microphones, tuple(snrs)))
    return mixes
