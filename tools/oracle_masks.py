"""Ideal masks on one microphone, and a gain with an offset: probes of the recognizer's fairness."""

import numpy as np

from arraybench.arrays import Floats
from arraybench.frontends import Oracle, Setup, frontend
from arraybench.frontends.methods.delay_and_sum import delay_and_sum
from arraybench.stft import Stft

STFT = Stft(256, 256, tapered=True)


@frontend("ideal-mask", oracle=["speech", "noise"])
def ideal_mask(audio: Floats, setup: Setup, oracle: Oracle, *, binary: bool = False) -> Floats:
    """The ideal ratio mask, or the ideal binary one, on the microphone of `oracle-clean`."""
    nearest = setup.nearest_microphone
    speech, noise = abs(STFT.analyse(np.array([oracle.speech, oracle.noise])[:, nearest])) ** 2
    mask = speech > noise if binary else np.sqrt(speech / (speech + noise + 1e-30))
    return STFT.synthesise(mask * STFT.analyse(audio[nearest]), audio.shape[1])


@frontend("scaled-das")
def scaled_das(audio: Floats, setup: Setup, *, gain: float = 1, offset: float = 0) -> Floats:
    """Delay-and-sum at another level."""
    return gain * delay_and_sum(audio, setup) + offset
