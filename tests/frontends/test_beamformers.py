"""Each method's defining property, against theory or another library."""

import numpy as np
import pyroomacoustics
import pytest
import scipy.linalg
import scipy.signal

from arraybench.bench.adapters.probe_signals import probe_scene
from arraybench.coherence import diffuse_coherence
from arraybench.frontends import Oracle
from arraybench.frontends.beamforming import covariances, weights
from arraybench.frontends.beamforming.canceller import cancel_sidelobes
from arraybench.frontends.beamforming.health import reliability, sensitivities
from arraybench.frontends.beamforming.masks import presence, spatial_mixture
from arraybench.frontends.beamforming.steering import steering_vectors
from arraybench.frontends.plugins.plugin import Plugin
from arraybench.frontends.plugins.specs import parse_specs
from arraybench.layouts import parse_layout


def gaussian(random, *shape):
    return (random.normal(size=shape) + 1j * random.normal(size=shape)).astype(
        np.complex64
    ) / 2**0.5


def decibels(signal, reference):
    return 10 * np.log10(np.mean(abs(signal) ** 2) / np.mean(abs(reference) ** 2))


def run(name, audio, setup, oracle=None):
    return Plugin.load(*parse_specs(name))(audio.astype(np.float32), setup, oracle)


@pytest.fixture
def field(random):
    """A talker's vector, its covariance and a noise's, for five bins of four channels."""
    talker, factor = 1 + 0.3 * gaussian(random, 1, 5, 4), gaussian(random, 1, 5, 4, 6)
    speech = 3 * talker[..., None] * talker[..., None, :].conj()
    return talker, speech, factor @ factor.conj().swapaxes(-1, -2)


def test_covariances_are_weighted_means_of_the_past(random):
    spectra, mask = gaussian(random, 3, 21, 5), random.random((21, 5))

    def plain(weighting):
        sums = np.einsum("tf,itf,jtf->fij", weighting, spectra, spectra.conj())
        return sums / weighting.sum(axis=0)[:, None, None]

    np.testing.assert_allclose(covariances.covariance(spectra, mask)[0], plain(mask), atol=1e-5)
    fading = np.where(np.arange(21) <= 8, 0.9 ** (8.0 - np.arange(21)), 0)[:, None]
    np.testing.assert_allclose(
        covariances.covariance(spectra, mask, 0.9)[2], plain(mask * fading), atol=1e-5
    )


def test_mvdr_has_unit_gain_and_the_least_noise(field):
    talker, _, noise = field
    found = weights.mvdr(noise, talker)
    np.testing.assert_allclose(covariances.inner(found, talker), 1, atol=1e-5)
    optimum = 1 / covariances.inner(talker, np.linalg.solve(noise, talker[..., None])[..., 0])
    np.testing.assert_allclose(
        covariances.inner(found, covariances.times(noise, found)), optimum, rtol=1e-4
    )


def test_the_talkers_vector_is_recovered_and_gev_is_then_mvdr(field):
    talker, speech, noise = field
    ones = np.ones_like(talker)
    normalised = weights.aligned_with(talker, ones)
    np.testing.assert_allclose(
        weights.transfer_function(speech, noise, ones, 0), normalised, atol=1e-4
    )
    np.testing.assert_allclose(
        weights.transfer_function(0 * speech, noise, ones, 1), ones, atol=1e-5
    )
    np.testing.assert_allclose(
        weights.gev(speech, noise, ones), weights.mvdr(noise, normalised), atol=1e-4
    )


def test_gev_reaches_scipys_largest_eigenvalue(field, random):
    _, speech, noise = field
    speech = speech + np.eye(4) * random.random(4)
    found = weights.gev(speech, noise, np.ones((1, 5, 4)))
    signal, rest = (
        covariances.inner(found, covariances.times(m, found)).real for m in (speech, noise)
    )
    largest = [scipy.linalg.eigvalsh(s, n)[-1] for s, n in zip(speech[0], noise[0], strict=True)]
    np.testing.assert_allclose((signal / rest).ravel(), largest, rtol=1e-4)


def test_the_wiener_filter_solves_the_normal_equations(field):
    talker, speech, noise = field
    wanted = np.linalg.solve(speech + 0.5 * noise, 3 * talker[..., None])[..., 0]
    np.testing.assert_allclose(weights.wiener(speech, noise, talker, 0.5), wanted, atol=1e-4)


def test_superdirective_keeps_its_white_noise_gain_and_nears_the_endfire_limit():
    positions, frequencies = parse_layout("line:3:0.04"), np.array([400.0, 1000, 3000])
    coherence = diffuse_coherence(positions, frequencies)
    endfire = steering_vectors(-positions[:, 1] / 343, frequencies).T[None]

    def gains(limit):
        found = weights.superdirective(coherence, endfire, limit)
        np.testing.assert_allclose(covariances.inner(found, endfire), 1, atol=1e-3)
        fields = (np.eye(3), coherence)
        return [
            1 / covariances.inner(found, covariances.times(f, found)).real.ravel() for f in fields
        ]

    white = 10 * np.log10(gains(-5)[0])
    assert (white >= -5).all()
    assert white[0] < -3.5
    assert gains(-40)[1][0] == pytest.approx(3**2, rel=0.05)  # Uzkov's limit, M².


def test_steering_vectors_are_those_of_pyroomacoustics(setup):
    theirs = pyroomacoustics.Beamformer(setup.positions.T, 8000, N=64)
    theirs.rake_delay_and_sum_weights(pyroomacoustics.SoundSource(setup.talker), attn=False)
    ours = steering_vectors(setup.nominal_delays, theirs.frequencies)
    np.testing.assert_allclose(ours / ours[0], theirs.weights / theirs.weights[0], atol=1e-4)


def test_the_canceller_removes_an_interferer_and_keeps_the_talker(random):
    talker = np.pad(gaussian(random, 100, 3), ((900, 0), (0, 0)))
    interferer = gaussian(random, 1000, 3) * np.exp(0.8j * np.arange(4))[:, None, None]
    output = cancel_sidelobes(talker + interferer, (talker == 0).astype(float))
    assert decibels(output[900:] - talker[900:], talker[900:]) < -30


def test_masks_find_speech_by_its_level_and_by_its_direction(random):
    speaking = np.arange(400) % 100 >= 70
    loud = gaussian(random, 400, 6) * np.where(speaking, 10, 1)[:, None]
    assert presence(loud)[speaking].mean() > 0.8 > 0.2 > presence(loud)[~speaking].mean()

    directions = np.exp(1j * np.outer(np.arange(4), np.where(speaking, 0, 1.2)))[..., None]
    spectra = gaussian(random, 400, 6) * directions + 0.05 * gaussian(random, 4, 400, 6)
    vague = np.where(speaking, 0.6, 0.4)[:, None] * np.ones(6)
    assert np.mean((spatial_mixture(spectra, vague) > 0.5) == speaking[:, None]) > 0.98


def test_dead_and_noisy_microphones_are_found(random):
    spectra = gaussian(random, 5, 200, 40) * np.array([1, 1e-3, 1, 1, 1])[:, None, None]
    spectra[3, :, :10] *= 10
    trusted = reliability(spectra.astype(np.complex64))
    assert not trusted[1].any()
    assert trusted[3, :, :10].mean() < 0.05
    assert min(trusted[[0, 2, 4]].mean(), trusted[3, :, 15:].mean()) > 0.99


@pytest.mark.parametrize("name", ["gsc", "mvdr", "gev", "mwf", "auxiva", "mcafe", "oracle-mvdr"])
def test_adaptive_front_ends_beat_delay_and_sum_on_a_point_noise(name, setup, random):
    speech = probe_scene(setup)[1].speech
    fan = 0.03 * scipy.signal.lfilter([1], [1, -0.5], random.normal(size=speech.shape[1] + 3))
    noise = np.array([fan[3 - n : len(fan) - n] for n in range(4)]) + 3e-4 * random.normal(
        size=speech.shape
    )
    oracle, clean = Oracle(setup.nominal_delays, speech, noise), run("das", speech, setup)[8000:]
    ours, das = (
        decibels(run(n, speech + noise, setup, oracle)[8000:] - clean, clean) for n in (name, "das")
    )
    assert ours < das - 3


def test_mcafe_drops_a_faulty_microphone_and_its_post_filter_removes_noise(setup, random):
    audio, truth = probe_scene(setup)
    clean, broken = run("das", truth.speech, setup), audio.copy()
    broken[1] += 0.2 * random.normal(size=audio.shape[1])
    assert decibels(run("mcafe", broken, setup) - clean, clean) < -12
    assert decibels(run("mcafe[floor=0]", audio, setup)[800:3000], audio[:, 800:3000]) < -15


def test_microphones_gains_are_read_from_the_noise_whatever_wind_does_to_a_few_bins(random):
    gains = np.array([0.7, 1, 1, 1.4, 1])
    spectra = gaussian(random, 5, 200, 129) * gains[:, None, None]
    spectra[1, :, :8] *= 30
    found = sensitivities(spectra.astype(np.complex64), 4)
    np.testing.assert_allclose(found[-1], gains, rtol=0.04)


def test_weighted_das_finds_the_delays_without_the_talkers_position(setup, random):
    source = scipy.signal.lfilter(scipy.signal.firwin(31, 0.8), 1, random.normal(size=16003))
    audio = np.array([source[n : n + 16000] for n in range(4)])
    assert decibels(run("weighted-das", audio, setup), source) == pytest.approx(0, abs=0.2)
    assert decibels(run("das", audio[::-1], setup), source) < -3


def test_wpe_shortens_the_reverberation(setup):
    room = pyroomacoustics.ShoeBox(
        [5, 4, 3], materials=pyroomacoustics.Material(0.15), max_order=25
    )
    room.add_source([3.4, 2.5, 1.5])
    room.add_microphone_array((setup.positions + np.array([2, 2, 1.5])).T)
    room.compute_rir()
    bursts = np.random.default_rng(0).normal(size=48000) * (np.arange(48000) % 4000 < 1000)
    audio = np.array([scipy.signal.fftconvolve(bursts, h)[:48000] for (h,) in room.rir])
    tails = (np.arange(48000) - 1600) % 4000 < 2000
    assert (
        decibels(run("wpe-das[taps=10]", audio, setup)[tails], run("das", audio, setup)[tails]) < -5
    )
