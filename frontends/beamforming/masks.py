"""Where speech is, as (frames, bins) from 0 to 1, without a network."""

import numpy as np
import scipy

from arraybench.arrays import Complexes, Floats
from arraybench.frontends.beamforming.covariances import covariance, loaded
from arraybench.kernels import kernel
from arraybench.smoothing import widened
from arraybench.stft import squared_magnitude

_SPEECH_SNR = 10 ** (15 / 10)
_NOISE_MEMORY, _PRESENCE_MEMORY, _STUCK = 0.8, 0.9, 0.99
_START_FRAMES = 10
"""Taken as noise."""
_MIXTURE_ITERATIONS = 5


def presence(spectrum: Complexes) -> Floats:
    """The on-line speech presence probability of Gerkmann and Hendriks (2012)."""
    probabilities = np.ascontiguousarray(abs(spectrum) ** 2, np.float32)
    _track_presence(probabilities)
    return probabilities


def spatial_mixture(
    spectra: Complexes, start: Floats, iterations: int = _MIXTURE_ITERATIONS
) -> Floats:
    """EM for two complex angular central Gaussians per bin (Ito, Araki and Nakatani, 2016).

    Starting from a mask of the speech fixes which class is the speech, in every bin.
    """
    directions = spectra / (np.linalg.norm(spectra, axis=0) + np.float32(1e-20))
    by_bin = np.ascontiguousarray(directions.transpose(2, 0, 1))
    speech, forms = start.clip(0.01, 0.99), np.ones((2, *start.shape), np.float32)
    for _ in range(iterations):
        scores = []
        for index, posterior in enumerate((speech, 1 - speech)):
            (shape,) = loaded(covariance(directions, posterior / forms[index]), 1e-5)
            factor = np.linalg.cholesky(shape.astype(complex))
            whitened = np.linalg.inv(factor).astype(np.complex64) @ by_bin
            forms[index] = squared_magnitude(whitened).sum(axis=1).T + 1e-10
            log_determinant = 2 * np.log(np.einsum("fii->fi", factor).real).sum(axis=1)
            prior = np.log(posterior.mean(axis=0) + 1e-10)
            scores.append(
                (prior - log_determinant).astype(np.float32) - len(spectra) * np.log(forms[index])
            )
        speech = scipy.special.expit(scores[0] - scores[1])
    return speech


def cautious(mask: Floats, reach: int = 4) -> Floats:
    """A mask of noise that also shuns the neighbours of speech, which would cancel the talker."""
    return np.asarray((1 - np.maximum(mask, widened(mask, reach))) ** 4)


@kernel
def _track_presence(values: Floats) -> None:
    """Turn powers into probabilities, in place."""
    noise, lasting = np.zeros(values.shape[1]), np.zeros(values.shape[1])
    for frame in range(len(values)):
        for b in range(len(noise)):
            power, probability = values[frame, b], 0.0
            if frame < _START_FRAMES:
                noise[b] += (power - noise[b]) / (frame + 1)
            else:
                evidence = power / (noise[b] + 1e-30) * _SPEECH_SNR / (1 + _SPEECH_SNR)
                probability = 1 / (1 + (1 + _SPEECH_SNR) * np.exp(-min(evidence, 50)))
                lasting[b] += (1 - _PRESENCE_MEMORY) * (probability - lasting[b])
                if lasting[b] > _STUCK:
                    probability = min(probability, _STUCK)
                noise[b] += (1 - _NOISE_MEMORY) * (1 - probability) * (power - noise[b])
            values[frame, b] = probability
