"""Audio with which any front-end can be tried out, for any array."""

import numpy as np
import scipy

from arraybench.arrays import Floats
from arraybench.audio import read_audio, resample
from arraybench.corpora.levels import at_snr
from arraybench.corpora.noise import make_diffuse, noise_length
from arraybench.corpora.sources import synthetic
from arraybench.frontends import Oracle, Setup
from arraybench.frontends.beamforming.steering import steering_vectors
from arraybench.seeding import generator

_SECONDS, _LEAD, _TAIL = 3, 0.5, 0.3
_SNR_DB = 15
_VOICES = ("m030", "f003")


def probe_scene(setup: Setup, voice: int = 0) -> tuple[Floats, Oracle]:
    """Three seconds of digits from the nominal talker, in free field and diffuse noise."""
    rate, samples = setup.sample_rate, noise_length(_SECONDS * setup.sample_rate)
    (spoken,), own_rate = read_audio(synthetic.FOLDER / f"{_VOICES[voice]}.flac")
    spoken = np.pad(resample(spoken, own_rate, rate), (round(_LEAD * rate), 0))
    frequencies = np.fft.rfftfreq(samples, 1 / rate)
    spectrum = scipy.fft.rfft(spoken[: samples - round(_TAIL * rate)], samples)
    speech = scipy.fft.irfft(spectrum * steering_vectors(setup.nominal_delays, frequencies))
    draws = generator(voice, "probe").standard_normal((len(speech), samples), np.float32)
    coloured = draws.view(np.complex64) / np.hypot(frequencies[:-1], 300)
    noise = scipy.fft.irfft(make_diffuse(coloured, setup.positions, rate), samples)
    speech, noise = at_snr(speech, noise, _SNR_DB, rate)
    return speech + noise, Oracle(setup.nominal_delays, speech, noise)
