"""Audio with which any front-end can be tried out, for any array."""

import numpy as np
import scipy

from arraybench.arrays import Floats
from arraybench.audio import SAMPLE_RATE, read_audio
from arraybench.corpora.levels import active_power, power
from arraybench.corpora.meadb import SPEECH_POWER
from arraybench.corpora.noise import make_diffuse, noise_length
from arraybench.corpora.sources import synthetic
from arraybench.frontends import Oracle, Setup
from arraybench.frontends.steering import steering_vectors
from arraybench.seeding import generator

_SAMPLES = noise_length(3 * SAMPLE_RATE)
_LEAD, _TAIL = 4000, 2400
_NOISE_POWER = SPEECH_POWER / 10 ** (15 / 10)
_VOICES = ("m030", "f003")


def probe_scene(setup: Setup, voice: int = 0) -> tuple[Floats, Oracle]:
    """Three seconds of digits from the nominal talker, in free field and diffuse noise."""
    spoken, _ = read_audio(synthetic.FOLDER / f"{_VOICES[voice]}.flac", 0, _SAMPLES - _LEAD - _TAIL)
    frequencies = np.fft.rfftfreq(_SAMPLES, 1 / SAMPLE_RATE)
    spectrum = scipy.fft.rfft(np.pad(spoken[0], (_LEAD, _TAIL)))
    speech = scipy.fft.irfft(spectrum * steering_vectors(setup.nominal_delays, frequencies))
    draws = generator(voice, "probe").standard_normal((len(speech), _SAMPLES), np.float32)
    coloured = draws.view(np.complex64) / np.hypot(frequencies[:-1], 300)
    noise = scipy.fft.irfft(make_diffuse(coloured, setup.positions), _SAMPLES)
    speech *= np.sqrt(SPEECH_POWER / active_power(speech))
    noise *= np.sqrt(_NOISE_POWER / power(noise))
    return speech + noise, Oracle(setup.nominal_delays, speech, noise)
