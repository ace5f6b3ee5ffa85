from pathlib import Path

import numpy as np
import pytest

from arraybench import bench
from arraybench.audio import resample, write_audio
from arraybench.bench.tracks.corpus import Corpus
from arraybench.bench.tracks.track import Track
from arraybench.corpora.environment_files import BUILT_IN, load_environment
from arraybench.corpora.noise import NoiseMaker
from arraybench.corpora.responses import responses_in
from arraybench.corpora.reverberation import reverberation_time

MEASURED = """
array.layout = "line:2:0.13"
seats.driver = { mouth = [0, -1, 0], responses = "irs/ch*.wav" }
situations.idle.road = { field = "recorded", recording = "idle.wav" }
situations.fast.road = { field = "recorded", recording = "fast.wav" }
"""


@pytest.fixture
def measured(here, random):
    """The second microphone hears half as much, three samples later. Noise rises with time."""
    for channel, (tap, level) in enumerate([(2000, 1), (2018, 0.5)]):
        write_audio(here / "irs" / f"ch{channel}.wav", level * np.eye(1, 4800, tap), 48000)
    for name, level in ("idle", 0.001), ("fast", 0.01):
        steps = np.repeat([1, 2, 4], [800_000, 320_000, 480_000])
        noise = resample(random.normal(size=(2, 800_000)) * level, 8000, 16000) * steps
        write_audio(here / f"{name}.wav", noise, 16000)

    def corpus(more=""):
        (here / "mine.toml").write_text(MEASURED + more)
        return Corpus.plan(Track.of(environment="mine.toml", size="quick"))

    return corpus


def scenes(corpus, count=12):
    return [pair for pair, _ in zip(corpus.test[0].scenes(), range(count), strict=False)]


def test_delays_and_levels_survive_and_the_snr_is_the_drawn_one(measured):
    for utterance, scene in scenes(measured()):
        np.testing.assert_allclose(scene.speech[1, 3:], scene.speech[0, :-3] / 2, atol=3e-4)
        assert np.diff(scene.delays)[0] * 8000 == pytest.approx(3, abs=0.02)
        assert scene.snr_db == pytest.approx(utterance.snr_db, abs=0.01)


def test_calibrated_levels_keep_idle_easy_and_the_parts_take_different_noise(measured):
    corpus = measured("mixing.speech_level_db = -20")
    for utterance, scene in scenes(corpus):
        noise_db = {"idle": -60, "fast": -40}[utterance.situation] + 12  # The test part is loudest.
        speech_db = -20 + 10 * np.log10((1 + 0.25) / 2)
        assert scene.snr_db == pytest.approx(speech_db - noise_db, abs=1)
    utterance, scene = next(corpus.training[0].scenes())
    assert scene.noise.std() == pytest.approx(
        {"idle": 0.001, "fast": 0.01}[utterance.situation], rel=0.1
    )


def test_the_fingerprint_follows_the_samples_and_not_the_files(measured, here, random):
    noise = random.normal(size=(2, 30000))
    prints = []
    for samples in noise, noise, noise[::-1]:
        write_audio(here / "idle.wav", samples, 8000)
        corpus = measured()
        prints.append((corpus.fingerprint, corpus.test[0].key))
    assert prints[0] == prints[1]
    assert not set(prints[0]) & set(prints[2])


def test_a_mono_recording_is_spread_into_a_diffuse_field(here, random):
    write_audio(here / "mono.wav", random.normal(size=(1, 2_000_000)), 8000)
    (here / "mine.toml").write_text('extends = "car"\nnoises.road.recording = "mono.wav"')
    environment = load_environment("mine.toml")
    road = {"road": environment.situations["idle"]["road"]}
    spectra = np.fft.rfft(
        NoiseMaker(environment, 8000, 2**17, 0, "id", "train").total(road).audio.reshape(4, -1, 64)
        * np.hanning(64)
    )
    coherence = (spectra[0] * spectra[2].conj()).sum(axis=0).real / (abs(spectra[0]) ** 2).sum(
        axis=0
    )
    assert abs(coherence - np.sinc(2 * np.arange(33) * 125 * 0.08 / 343))[2:-1].max() < 0.1


@pytest.mark.parametrize("name", ["car", "car-seats", "car-chatter", "car-faults"])
def test_the_simulated_cars_pass_inspection_and_share_their_utterances(name):
    assert bench.inspect_environment(name).warnings() == []
    ours, car = (Corpus.plan(Track.of(environment=e, size="quick")) for e in (name, "car"))
    assert ours.utterances_digest == car.utterances_digest
    for utterance, scene in scenes(ours):
        assert np.isfinite(scene.mixture).all()
        assert all(other.speaker != utterance.speaker for other in utterance.chatter)
        if utterance.fault == "dead":
            assert scene.mixture[1].std() < scene.mixture[0].std() / 50


def test_room_uses_the_real_files(shared_data, cli):
    assert set(BUILT_IN) == {"car", "car-seats", "car-chatter", "car-faults", "room"}
    inspection = bench.inspect_environment("room")
    assert inspection.warnings() == []
    assert [facts.rt60 for facts in inspection.responses] == pytest.approx([0.48] * 4, abs=0.1)
    assert all(
        np.isfinite(scene.mixture).all()
        for _, scene in scenes(Corpus.plan(Track.of("room", speech="an4", size="quick")))
    )


def test_reverberation_time_in_noise(random):
    decay = random.normal(size=(2, 8000)) * 10 ** (-3 * np.arange(8000) / 8000 / 0.3)
    assert reverberation_time(decay + 0.003 * random.normal(size=(2, 8000)), 8000) == pytest.approx(
        0.3, rel=0.1
    )


@pytest.mark.parametrize(
    ("order", "mouth", "phrase"),
    [
        ([0, 2, 1, 3], (1.15, 1.05, 0.85), "Channels 1 and 2 seem swapped: the delays"),
        ([3, 2, 1, 0], (1.15, 1.05, 0.85), "reverse order"),
        ([0, 2, 1, 3], (1.15, 0.40, 0.85), "seem swapped: the coherence"),
    ],
)
def test_inspection_finds_swapped_channels(cli, here, order, mouth, phrase):
    car = load_environment("car")
    write_audio(here / "ir.wav", responses_in(car, mouth, 8000)[order], 8000)
    noise = NoiseMaker(car, 8000, 400_000, 0, "id", "train").total(car.situations["country"]).audio
    write_audio(here / "noise.wav", noise[order], 8000)
    (here / "mine.toml").write_text(
        'array = { layout = "line:4:0.04", centre = [0.75, 0.40, 1.10] }\n'
        f'seats.talker = {{ mouth = {list(mouth)}, responses = "ir.wav" }}\n'
        'noises.road = { field = "recorded", recording = "noise.wav" }'
    )
    assert phrase in cli("inspect", "mine.toml", "--plot", "a.svg", status=1).out
    cli("run", "--environment", "mine.toml").refuses(phrase)
    assert "mathdefault" not in Path("a.svg").read_text()
    assert (here / "a.svg").exists()
