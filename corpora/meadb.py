"""The multi-channel environment adapted database: speech through responses, plus noise."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from arraybench.arrays import Floats
from arraybench.audio import SAMPLE_RATE
from arraybench.corpora.environment import Environment, Fault
from arraybench.corpora.levels import active_power, power, without_silence
from arraybench.corpora.noise import NoiseMaker
from arraybench.corpora.plan import Utterance
from arraybench.corpora.responses import (
    convolve,
    direct_delays,
    measured_responses,
    reference_response,
    responses_in,
    stacked,
)
from arraybench.corpora.speech import Recording
from arraybench.geometry import arrival_delays
from arraybench.seeding import generator

SPEECH_POWER = 10 ** (-30 / 10)
"""Active speech is 30 dB below full scale, which leaves room for its peaks and the noise."""


@dataclass(frozen=True, eq=False)
class Scene:
    """An utterance at the microphones. Signals are (channels, samples)."""

    speech: Floats
    noise: Floats
    delays: Floats
    """(channels,): seconds by which the direct sound comes later than at the average channel."""

    @property
    def mixture(self) -> Floats:
        return self.speech + self.noise

    @property
    def snr_db(self) -> float:
        """Active speech against noise, over all channels."""
        return float(10 * np.log10(active_power(self.speech) / power(self.noise)))


class Generator:
    """Makes the audio of planned utterances. Each depends on the seed and on itself alone."""

    def __init__(self, environment: Environment, seed: int) -> None:
        self._environment = environment
        self._seed = seed
        # Strings reuse their speaker's words, and utterances come sorted by speaker.
        self._word = lru_cache(maxsize=1024)(_trimmed)

    def scene(self, utterance: Utterance) -> Scene:
        environment, mixing = self._environment, self._environment.mixing
        responses, delays, gains = self._car(utterance)
        clean = clean_signal(utterance, self._word)
        samples = utterance.lead + len(clean) + round(mixing.tail * SAMPLE_RATE)
        heard = convolve(clean, responses)[:, : samples - utterance.lead]
        images = np.zeros((len(heard), samples), np.float32)
        images[:, utterance.lead : utterance.lead + heard.shape[1]] = heard
        speech, at_reference = np.split(images, [len(gains)])

        chatter = [self._word(recording) for recording in utterance.chatter]
        maker = NoiseMaker(environment, samples, self._seed, utterance.id, utterance.part, chatter)
        noise = maker.total(environment.situations[utterance.situation])

        # One gain for all channels keeps their differences in level.
        if utterance.snr_db is None:
            speech_gain = 10 ** ((mixing.speech_level_db or 0) / 10) / active_power(clean[None])
            noise_gain = 1.0
        else:
            speech_gain = SPEECH_POWER / active_power(at_reference if len(at_reference) else speech)
            noise_gain = SPEECH_POWER / 10 ** (utterance.snr_db / 10) / noise.reference_power
        scene = Scene(
            speech * (gains * speech_gain**0.5), noise.audio * (gains * noise_gain**0.5), delays
        )
        if utterance.fault is not None:
            self._break(scene, environment.faults[utterance.fault], maker, utterance)
        return scene

    def _car(self, utterance: Utterance) -> tuple[Floats, Floats, Floats]:
        """Responses, true delays, and (channels, 1) gains. Each speaker has a car of their own.

        The response of the reference microphone, if there is one, follows those of the array.
        """
        seat, array = self._environment.seats[utterance.seat], self._environment.array
        random = generator(self._seed, utterance.speaker, "talker")
        place = random.uniform(-1, 1, 3)
        decibels = random.uniform(-0.5, 0.5, (len(array.layout), 1)) * array.gain_spread_db
        gains = (10 ** (decibels / 20)).astype(np.float32)
        if seat.responses:
            sounds = seat.responses[utterance.situation]
            responses = measured_responses(sounds[int((place[0] + 1) / 2 * len(sounds))])
            return responses, direct_delays(responses, array.positions), gains
        mouth = seat.mouth + place * seat.spread
        responses = responses_in(self._environment, tuple(mouth))
        if (reference := reference_response(self._environment, tuple(mouth))) is not None:
            responses = stacked([*responses, *reference])
        return responses, arrival_delays(array.positions, mouth), gains

    def _break(self, scene: Scene, fault: Fault, maker: NoiseMaker, utterance: Utterance) -> None:
        speech_power = active_power(scene.speech)
        gain = 10 ** (generator(self._seed, utterance.id, "fault").uniform(*fault.gain_db) / 20)
        scene.speech[fault.microphone] *= gain
        scene.noise[fault.microphone] *= gain
        if fault.noise:
            added = maker.total({"fault": fault.noise}).audio[fault.microphone]
            scene.noise[fault.microphone] += added * np.sqrt(speech_power)


def _trimmed(recording: Recording) -> Floats:
    return without_silence(recording.load())


def clean_signal(utterance: Utterance, word: Callable[[Recording], Floats] = _trimmed) -> Floats:
    """What the speaker says, as (samples,), with no room and no noise."""
    if utterance.gaps is None:
        return utterance.recordings[0].load()
    pairs = zip(utterance.gaps, utterance.recordings, strict=True)
    pieces = ((np.zeros(gap, np.float32), word(recording)) for gap, recording in pairs)
    return np.concatenate([piece for pair in pieces for piece in pair])
