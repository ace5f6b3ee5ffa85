from dataclasses import replace

import numpy as np
import pytest
import scipy.signal
from pyroomacoustics.experimental import measure_rt60

from arraybench.audio import write_audio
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
    noise = (
        NoiseMaker(car, 8000, 10**6, 0, "id", "test")
        .total({"road": car.situations["country"]["road"]})
        .audio
    )
    frequencies = np.arange(129) * 31.25
    for other in 1, 2, 3:
        theory = np.sinc(2 * frequencies * 0.04 * other / 343)
        assert abs(coherence(noise[0], noise[other]) - theory)[3:-1].max() < 0.04


def test_the_whole_noise_of_the_car_is_nearly_diffuse(car, plan):
    noise = np.hstack([Generator(car, 0, 8000).scene(utterance).noise for utterance in plan[::20]])
    theory = np.sinc(2 * np.arange(129) * 31.25 * 0.04 / 343)
    assert abs(coherence(noise[1], noise[2]).real - theory).mean() < 0.2


def test_wind_is_uncorrelated_and_a_corner_costs_six_decibels_an_octave(car):
    noise = (
        NoiseMaker(car, 8000, 10**6, 0, "id", "test")
        .total({"n": Noise(field="uncorrelated", corners_hz=[50])})
        .audio
    )
    assert abs(coherence(noise[0], noise[1]))[3:].max() < 0.05
    density = scipy.signal.welch(noise[0], 8000, nperseg=64)[1]
    assert 10 * np.log10(density[8] / density[16]) == pytest.approx(6, abs=0.3)


def test_the_cars_array_has_the_drawn_snr(car, plan):
    for utterance in plan[::40]:
        scene = Generator(car, 0, 8000).scene(utterance)
        starts = range(0, scene.speech.shape[1] - 159, 160)
        frames = np.array([np.mean(scene.speech[:, n : n + 160] ** 2) for n in starts])
        snr = 10 * np.log10(frames[frames > frames.max() / 1000].mean() / np.mean(scene.noise**2))
        assert snr == pytest.approx(utterance.snr_db, abs=0.4)
        assert not scene.speech[:, : round(8000 * utterance.lead)].any()


def test_the_plan_spans_the_protocols_ranges(plan, car):
    assert {len(utterance.words) for utterance in plan} == set(range(1, 8))
    assert {utterance.situation for utterance in plan} == set(car.situations)
    assert all(0.3 <= utterance.lead <= 0.6 for utterance in plan)
    assert scipy.stats.kstest([u.snr_db for u in plan], "uniform", (-10, 30)).pvalue > 0.01
    assert all(r.speaker == u.speaker for u in plan for r in u.recordings)


def test_a_larger_size_only_adds_utterances(car, speech, plan):
    fewer = plan_utterances(speech, split_speakers(speech, "test")[1], car, "test", 50, 0)
    assert set(fewer) < set(plan)


def test_an_utterance_depends_on_its_seed_and_not_on_the_order(car, plan):
    generator = Generator(car, 0, 8000)
    noises = [generator.scene(utterance).noise for utterance in plan[:3]]
    np.testing.assert_array_equal(Generator(car, 0, 8000).scene(plan[2]).noise, noises[2])
    for other in noises[1], Generator(car, 1, 8000).scene(plan[2]).noise:
        assert abs(np.corrcoef(other[0, :8000], noises[2][0, :8000])[0, 1]) < 0.2


def test_a_delay_and_a_level_difference_between_channels_survive(car, plan, monkeypatch):
    responses = np.zeros((4, 20), np.float32)
    responses[:, 5] = 1, 0, 1, 1
    responses[1, 8] = 0.5
    monkeypatch.setattr(meadb, "responses_in", lambda *_: responses)
    matched = car.model_copy(update={"array": car.array.model_copy(update={"gain_spread_db": 0})})
    speech = Generator(matched, 0, 8000).scene(plan[0]).speech
    np.testing.assert_allclose(speech[1, 3:], 0.5 * speech[0, :-3], atol=1e-6)


def test_a_cardioid_hears_less_from_behind():
    def energy(source_x):
        cabin, microphone = Cabin(size=(4, 4, 4), rt60=0.11), np.full((1, 3), 2.0)
        source, ahead = np.array([source_x, 2, 2]), np.array([[1.0, 0, 0]])
        return np.sum(simulate_responses(cabin, source, microphone, ahead, "cardioid") ** 2)

    assert energy(2.5) > 100 * energy(1.5)


@pytest.mark.parametrize("rt60", [0.05, 0.07, 0.15])
def test_a_cabins_measured_rt60_is_the_stated_one(rt60):
    highpass = scipy.signal.butter(4, 100, "high", fs=8000, output="sos")
    responses = responses_in(load_environment(f"car[cabin.rt60={rt60}]"), (1.15, 0.40, 0.85), 8000)
    measured = [measure_rt60(scipy.signal.sosfilt(highpass, r), 8000, 30) for r in responses]
    assert np.mean(measured) == pytest.approx(rt60, rel=0.1)


FREE_FIELD = (
    "cabin.size=30 30 30, cabin.rt60=0.81, seats.driver.mouth=14 14 14, seats.driver.spread=0 0 0, "
    "array.layout=line:1:0.1, array.gain_spread_db=0, noises=false, situations=false"
)


@pytest.mark.parametrize(
    ("array", "noise", "decibels"),
    [
        ("centre=13.6 14 14.25", "diffuse", 0),
        ("centre=13.2 14 14.5", "diffuse", -6.02),  # twice as far
        ("centre=13.6 14 14.25, array.aim=13.6 15 14.25", "diffuse", -6.02),  # a cardioid's side
        ("centre=13.6 14 14.25, array.pattern=omni", "diffuse", -4.77),  # no directivity
        # Twice as far from the mouth, and a third further from a noise behind the mouth.
        ("centre=13.2 14 14.5", "point, noises.n.position=14.8 14 13.5", -6.02 + 2.5),
    ],
)
def test_in_free_field_the_snr_follows_the_array_as_theory_says(plan, array, noise, decibels):
    environment = load_environment(f"car[{FREE_FIELD}, array.{array}, noises.n.field={noise}]")
    utterance = replace(plan[0], situation="default")
    snr = Generator(environment, 0, 8000).scene(utterance).snr_db
    assert snr - utterance.snr_db == pytest.approx(decibels, abs=0.3)


def test_an_offset_and_rumble_count_neither_as_speech_nor_as_noise(plan, random, tmp_path):
    def scene(dirt):
        def written(name, signal):
            rumble = np.sin(2 * np.pi * 25 * np.arange(len(signal)) / 8000) / 3 - 1
            write_audio(tmp_path / name, signal[None] + dirt * rumble, 8000)
            return tmp_path / name

        words = replace(word, path=written("word.wav", word.load()), start=0, stop=None)
        environment = load_environment(f"car[noises.road.recording={written('road.wav', road)}]")
        return Generator(environment, 0, 8000).scene(
            replace(plan[0], recordings=(words,), gaps=(0,))
        )

    word, road = plan[0].recordings[0], random.normal(0, 0.02, 200_000)
    clean, dirty = scene(0), scene(0.085)
    assert (dirty.speech - clean.speech).std() < clean.speech.std() / 100
    assert (dirty.noise - clean.noise).std() < clean.noise.std() / 100
