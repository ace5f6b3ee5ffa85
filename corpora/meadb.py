"""The multi-channel environment adapted database: speech through responses, plus noise."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from arraybench.arrays import Floats
from arraybench.audio import SAMPLE_RATE
from arraybench.corpora.environment import Environment
from arraybench.corpora.levels import active_power, power, without_silence
from arraybench.corpora.noise import situation_noise
from arraybench.corpora.plan import Utterance
from arraybench.corpora.responses import convolve, responses_in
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
        environment = self._environment
        mouth, gains = self._talker(utterance)
        clean = clean_signal(utterance, self._word)
        heard = convolve(clean, gains * responses_in(environment, tuple(mouth)))

        samples = utterance.lead + len(clean) + round(environment.mixing.tail * SAMPLE_RATE)
        speech = np.zeros((len(heard), samples), np.float32)
        heard = heard[:, : samples - utterance.lead]
        speech[:, utterance.lead : utterance.lead + heard.shape[1]] = heard
        noises = environment.situations[utterance.situation]
        noise = gains * situation_noise(environment, noises, samples, self._seed, utterance.id)

        # One gain for all channels keeps their differences in level.
        speech *= np.sqrt(SPEECH_POWER / active_power(speech))
        noise *= np.sqrt(SPEECH_POWER / 10 ** (utterance.snr_db / 10) / power(noise))
        return Scene(speech, noise, arrival_delays(environment.array.positions, mouth))

    def _talker(self, utterance: Utterance) -> tuple[Floats, Floats]:
        """The mouth's position and the (channels, 1) gains. Each speaker has a car of their own."""
        seat, array = self._environment.seats[utterance.seat], self._environment.array
        random = generator(self._seed, utterance.speaker, "talker")
        mouth = seat.mouth + random.uniform(-1, 1, 3) * seat.spread
        decibels = random.uniform(-0.5, 0.5, (len(array.layout), 1)) * array.gain_spread_db
        return mouth, (10 ** (decibels / 20)).astype(np.float32)


def _trimmed(recording: Recording) -> Floats:
    return without_silence(recording.load())


def clean_signal(utterance: Utterance, word: Callable[[Recording], Floats] = _trimmed) -> Floats:
    """What the speaker says, as (samples,), with no room and no noise."""
    if utterance.gaps is None:
        return utterance.recordings[0].load()
    pairs = zip(utterance.gaps, utterance.recordings, strict=True)
    pieces = ((np.zeros(gap, np.float32), word(recording)) for gap, recording in pairs)
    return np.concatenate([piece for pair in pieces for piece in pair])
