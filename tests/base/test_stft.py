import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from arraybench.stft import Stft


@given(
    st.integers(1, 2000), st.sampled_from([(200, 512), (128, 128), (256, 512), (256, 256, True)])
)
def test_synthesis_undoes_analysis(samples, sizes):
    stft, audio = Stft(*sizes), np.random.default_rng(samples).normal(size=(2, samples))
    np.testing.assert_allclose(stft.synthesise(stft.analyse(audio), samples), audio, atol=1e-12)


@given(st.integers(-150, 150))
def test_a_linear_phase_delays_without_wrapping(delay):
    stft, signal = Stft(200, 512), np.pad(np.random.default_rng(0).normal(size=900), 200)
    spectra = stft.analyse(signal) * np.exp(-2j * np.pi * stft.frequencies(1) * delay)
    np.testing.assert_allclose(stft.synthesise(spectra, 1300), np.roll(signal, delay), atol=1e-12)
