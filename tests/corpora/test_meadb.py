import numpy as np
import pytest
import scipy.signal
from pyroomacoustics.experimental import measure_rt60

from arraybench.corpora import meadb
from arraybench.corpora.cabin import Cabin
from arraybench.corpora.environment import Noise
from arraybench.corpora.environment_files import load_environment
from arraybench.corpora.meadb import Generator
from arraybench.corpora.noise import NoiseMaker
from arraybench.corpora.plan import plan_utterances
from arraybench.corpora.responses import responses_in, simulate_responses
from arraybench.corpora.sources import load_speech
from arraybench.corpora.splits import split_speakers


@pytest.fixture(scope="module")
def car():
    return load_environment("car")


@pytest.fixture(scope="module")
def speech():
    return load_speech("synthetic")


@pytest.fixture(scope="module")
def plan(car, speech):
    return plan_utterances(speech, split_speakers(speech, "test")[1], car, "test", 400, 0)


def coherence(first, second):
    def density(a, b):
        return scipy.signal.csd(a, b, 8000, nperseg=256)[1]

    return density(first, second) / np.sqrt(density(first, first) * density(second, second))


def test_road_noise_follows_the_sinc_curve(car):
    noise = NoiseMaker(car, 10**6, 0, "id", "test").total(
        {"road": car.situations["country"]["road"]}
    )
    frequencies = np.arange(129) * 31.25
    for other in 1, 2, 3:
        theory = np.sinc(2 * frequencies * 0.04 * other / 343)
        assert abs(coherence(noise[0], noise[other]) - theory)[2:-1].max() < 0.04


def test_the_whole_noise_of_the_car_is_nearly_diffuse(car, plan):
    noise = np.hstack([Generator(car, 0).scene(utterance).noise for utterance in plan[::20]])
    theory = np.sinc(2 * np.arange(129) * 31.25 * 0.04 / 343)
    assert abs(coherence(noise[1], noise[2]).real - theory).mean() < 0.2


def test_wind_is_uncorrelated_and_a_corner_costs_six_decibels_an_octave(car):
    noise = NoiseMaker(car, 10**6, 0, "id", "test").total(
        {"n": Noise(field="uncorrelated", corners_hz=[50])}
    )
    assert abs(coherence(noise[0], noise[1]))[2:].max() < 0.05
    density = scipy.signal.welch(noise[0], 8000, nperseg=64)[1]
    assert 10 * np.log10(density[8] / density[16]) == pytest.approx(6, abs=0.3)


def test_the_measured_snr_is_the_drawn_one(car, plan):
    for utterance in plan[::40]:
        scene = Generator(car, 0).scene(utterance)
        starts = range(0, scene.speech.shape[1] - 159, 160)
        frames = np.array([np.mean(scene.speech[:, n : n + 160] ** 2) for n in starts])
        snr = 10 * np.log10(frames[frames > frames.max() / 1000].mean() / np.mean(scene.noise**2))
        assert snr == pytest.approx(utterance.snr_db, abs=0.01)
        assert not scene.speech[:, : utterance.lead].any()
        np.testing.assert_array_equal(scene.mixture, scene.speech + scene.noise)


def test_the_plan_spans_the_protocols_ranges(plan, car):
    assert {len(utterance.words) for utterance in plan} == set(range(1, 8))
    assert {utterance.situation for utterance in plan} == set(car.situations)
    assert all(2400 <= utterance.lead <= 4800 for utterance in plan)
    assert scipy.stats.kstest([u.snr_db for u in plan], "uniform", (0, 20)).pvalue > 0.01
    assert all(r.speaker == u.speaker for u in plan for r in u.recordings)


def test_a_larger_size_only_adds_utterances(car, speech, plan):
    fewer = plan_utterances(speech, split_speakers(speech, "test")[1], car, "test", 50, 0)
    assert set(fewer) < set(plan)


def test_an_utterance_depends_on_its_seed_and_not_on_the_order(car, plan):
    generator = Generator(car, 0)
    noises = [generator.scene(utterance).noise for utterance in plan[:3]]
    np.testing.assert_array_equal(Generator(car, 0).scene(plan[2]).noise, noises[2])
    for other in noises[1], Generator(car, 1).scene(plan[2]).noise:
        assert abs(np.corrcoef(other[0, :8000], noises[2][0, :8000])[0, 1]) < 0.2


def test_a_delay_and_a_level_difference_between_channels_survive(car, plan, monkeypatch):
    responses = np.zeros((4, 20), np.float32)
    responses[:, 5] = 1, 0, 1, 1
    responses[1, 8] = 0.5
    monkeypatch.setattr(meadb, "responses_in", lambda *_: responses)
    matched = car.model_copy(update={"array": car.array.model_copy(update={"gain_spread_db": 0})})
    speech = Generator(matched, 0).scene(plan[0]).speech
    np.testing.assert_allclose(speech[1, 3:], 0.5 * speech[0, :-3], atol=1e-6)


def test_a_cardioid_hears_less_from_behind():
    def energy(source_x):
        cabin, microphone = Cabin(size=(4, 4, 4), rt60=0.11), np.full((1, 3), 2.0)
        source, ahead = np.array([source_x, 2, 2]), np.array([[1.0, 0, 0]])
        return np.sum(simulate_responses(cabin, source, microphone, ahead, "cardioid") ** 2)

    assert energy(2.5) > 100 * energy(1.5)


def test_the_cars_measured_rt60_is_the_stated_one(car):
    highpass = scipy.signal.butter(4, 100, "high", fs=8000, output="sos")
    for response in responses_in(car, (1.15, 0.40, 0.85)):
        measured = measure_rt60(scipy.signal.sosfilt(highpass, response), 8000, decay_db=30)
        assert measured == pytest.approx(0.07, abs=0.01)
