from itertools import combinations

import numpy as np
import pytest
import scipy.signal

from arraybench.corpora.noise import make_diffuse
from arraybench.frontends.methods.delay_and_sum import (
    STFT,
    delay_and_sum,
    delay_and_sum_with_postfilter,
)

SAMPLES = 2**15


def decibels(signal, reference):
    return 10 * np.log10(np.mean(signal**2) / np.mean(reference**2))


@pytest.fixture
def talker(random, setup):
    """A band-limited source, and the same as each microphone hears it."""
    frequencies = np.fft.rfftfreq(SAMPLES, 1 / 8000)
    spectrum = np.fft.rfft(random.normal(size=SAMPLES)) * (frequencies < 3600)
    phases = np.exp(-2j * np.pi * setup.nominal_delays[:, None] * frequencies)
    return np.fft.irfft(spectrum), np.fft.irfft(spectrum * phases)


@pytest.fixture
def diffuse(random, setup):
    spectra = np.fft.rfft(random.normal(size=(4, SAMPLES)))[:, :-1].astype(np.complex64, order="C")
    return np.fft.irfft(make_diffuse(spectra, setup.positions), SAMPLES)


@pytest.mark.parametrize("coherence", ["theoretical", "none"])
def test_the_talker_passes_unchanged(talker, setup, coherence):
    source, audio = talker
    assert decibels(delay_and_sum(audio, setup) - source, source) < -35
    filtered = delay_and_sum_with_postfilter(audio, setup, floor=0, coherence=coherence)
    assert decibels(filtered - source, source) < -30


def test_uncorrelated_noise_falls_by_the_number_of_microphones(random, setup):
    noise = random.normal(size=(4, SAMPLES))
    assert decibels(delay_and_sum(noise, setup), noise) == pytest.approx(-6.02, abs=0.15)


def test_only_the_right_coherence_removes_diffuse_noise(diffuse, setup):
    def left(coherence):
        options = {"floor": 0, "smoothing": 0.98, "coherence": coherence}
        output = delay_and_sum_with_postfilter(diffuse, setup, **options)
        return decibels(output[8000:], delay_and_sum(diffuse, setup)[8000:])

    assert max(left("theoretical"), left("estimated")) < -10
    assert left("none") > -5


def test_the_postfilter_is_the_papers_equation(talker, diffuse, setup):
    audio, frequencies = talker[1] + diffuse, STFT.frequencies(8000)
    delays = setup.nominal_delays
    aligned = STFT.analyse(audio) * np.exp(2j * np.pi * delays[:, None, None] * frequencies)

    def density(i, j):
        return scipy.signal.lfilter([0.2], [1, -0.8], aligned[i] * aligned[j].conj(), axis=0).real

    speech = []
    for i, j in combinations(range(4), 2):
        gamma = np.sinc(2 * frequencies * 0.04 * (j - i) / 343)
        gamma = np.minimum(gamma * np.cos(2 * np.pi * frequencies * (delays[i] - delays[j])), 0.99)
        speech.append((density(i, j) - gamma / 2 * (density(i, i) + density(j, j))) / (1 - gamma))
    wiener = np.mean(speech, axis=0) / np.mean([density(i, i) for i in range(4)], axis=0)
    wanted = STFT.synthesise(wiener.clip(0.1, 1) * aligned.mean(axis=0), SAMPLES)
    np.testing.assert_allclose(
        delay_and_sum_with_postfilter(audio, setup, floor=0.1), wanted, atol=1e-4
    )
