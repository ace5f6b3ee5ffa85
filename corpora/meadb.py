"""The multi-channel environment adapted database: speech through responses, plus noise."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from arraybench.arrays import Floats
from arraybench.corpora.environment import Environment, Fault
from arraybench.corpora.levels import active_power, mixing_gains, power, without_silence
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


@dataclass(frozen=True, eq=False)
class Scene:
    """An utterance at the microphones. Signals are (channels, samples)."""

    speech: Floats
    noise: Floats
    delays: Floats
    """(channels,): seconds by which the direct sound comes later than at the average channel."""
    rate: int

    @property
    def mixture(self) -> Floats:
        return self.speech + self.noise

    @property
    def snr_db(self) -> float:
        """Active speech against noise, over all channels."""
        return float(10 * np.log10(active_power(self.speech, self.rate) / power(self.noise)))


class Generator:
    """Makes the audio of planned utterances. Each depends on the seed and on itself alone."""

    def __init__(self, environment: Environment, seed: int, rate: int) -> None:
        self._environment, self._seed, self._rate = environment, seed, rate
        # Strings reuse their speaker's words, and utterances come sorted by speaker.
        self._word = lru_cache(maxsize=1024)(_trimmed)

    def scene(self, utterance: Utterance) -> Scene:
        environment, mixing, rate = self._environment, self._environment.mixing, self._rate
        responses, delays, gains = self._car(utterance)
        clean, lead = clean_signal(utterance, rate, self._word), round(utterance.lead * rate)
        samples = lead + len(clean) + round(mixing.tail * rate)
        heard = convolve(clean, responses)[:, : samples - lead]
        images = np.zeros((len(heard), samples), np.float32)
        images[:, lead : lead + heard.shape[1]] = heard
        speech, at_reference = np.split(images, [len(gains)])

        chatter = [self._word(recording, rate) for recording in utterance.chatter]
        maker = NoiseMaker(
            environment, rate, samples, self._seed, utterance.id, utterance.part, chatter
        )
        noise = maker.total(environment.situations[utterance.situation])

        # One gain for all channels keeps their differences in level.
        if utterance.snr_db is None:
            level = 10 ** ((mixing.speech_level_db or 0) / 10)
            speech_gain, noise_gain = (level / active_power(clean[None], rate)) ** 0.5, 1.0
        else:
            spoken = active_power(at_reference if len(at_reference) else speech, rate)
            speech_gain, noise_gain = mixing_gains(spoken, noise.reference_power, utterance.snr_db)
        scene = Scene(
            speech * (gains * speech_gain), noise.audio * (gains * noise_gain), delays, rate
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
            responses = measured_responses(
                sounds[int((place[0] + 1) / 2 * len(sounds))], self._rate
            )
            return responses, direct_delays(responses, array.positions, self._rate), gains
        mouth = seat.mouth + place * seat.spread
        responses = responses_in(self._environment, tuple(mouth), self._rate)
        if (
            reference := reference_response(self._environment, tuple(mouth), self._rate)
        ) is not None:
            responses = stacked([*responses, *reference])
        return responses, arrival_delays(array.positions, mouth), gains

    def _break(self, scene: Scene, fault: Fault, maker: NoiseMaker, utterance: Utterance) -> None:
        speech_power = active_power(scene.speech, self._rate)
        gain = 10 ** (generator(self._seed, utterance.id, "fault").uniform(*fault.gain_db) / 20)
        scene.speech[fault.microphone] *= gain
        scene.noise[fault.microphone] *= gain
        if fault.noise:
            added = maker.total({"fault": fault.noise}).audio[fault.microphone]
            scene.noise[fault.microphone] += added * np.sqrt(speech_power)


def _trimmed(recording: Recording, rate: int) -> Floats:
    return without_silence(recording.load(rate), rate)


def clean_signal(
    utterance: Utterance, rate: int, word: Callable[[Recording, int], Floats] = _trimmed
) -> Floats:
    """What the speaker says, as (samples,), with no room and no noise."""
    if utterance.gaps is None:
        return utterance.recordings[0].load(rate)
    pairs = zip(utterance.gaps, utterance.recordings, strict=True)
    pieces = ((np.zeros(round(gap * rate), np.float32), word(one, rate)) for gap, one in pairs)
    return np.concatenate([piece for pair in pieces for piece in pair])
