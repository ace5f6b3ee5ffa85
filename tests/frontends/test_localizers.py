import numpy as np
import pytest
import scipy.signal

from arraybench.bench.adapters.probe_signals import probe_scene
from arraybench.bench.localization.recordings import Bearings
from arraybench.corpora.cabin import Cabin
from arraybench.corpora.responses import convolve, simulate_responses
from arraybench.corpora.sources import load_speech
from arraybench.frontends import Localization, Setup
from arraybench.frontends.localization import tracking
from arraybench.frontends.localization.directions import azimuths, far_setup
from arraybench.frontends.localization.frames import FREQUENCIES, unaliased
from arraybench.frontends.localization.pefac import pitch
from arraybench.frontends.localization.structure import artificial_structure, as_papers_pair
from arraybench.frontends.localization.tracking import held_delays, load_localizer, locate
from arraybench.frontends.methods.delay_and_sum import summed
from arraybench.frontends.methods.steered import steered_delay_and_sum
from arraybench.frontends.plugins.registry import LOCALIZERS
from arraybench.layouts import parse_layout

every_method = pytest.mark.parametrize("method", LOCALIZERS.built_in)


def scene(layout, azimuth, noise=0.01):
    """Digits from far away, with weak diffuse noise. The setup does not tell the direction."""
    positions, angle = parse_layout(layout), np.radians(azimuth)
    source = 50 * np.array([np.cos(angle), np.sin(angle), 0])
    _, truth = probe_scene(Setup(8000, positions, positions, source))
    return truth.speech + noise * truth.noise, far_setup(positions, 8000)


def found(method, audio, setup):
    return locate(load_localizer(method), audio, setup)


@every_method
@pytest.mark.parametrize(
    ("layout", "azimuth"),
    [("line:2:0.04", 37), ("line:4:0.03", -52), ("line:2:0.15", 23), ("circle:6:0.04", -130)],
)
def test_a_talker_in_free_field_is_found(method, layout, azimuth):
    audio, setup = scene(layout, azimuth)
    estimates = found(method, audio, setup)
    talking = (estimates.times > 1.5) & (estimates.times < 2.6)
    assert (estimates.confidence[talking] > 0).all()
    degrees = azimuths(estimates.delays[talking], setup.positions)
    # Where pauses and empty bins vote too, they pull the estimate towards broadside.
    tolerance = {"pdas": 6, "gcc-phat": 6}.get(method, 4)
    assert np.median(degrees) == pytest.approx(azimuth, abs=tolerance)


def test_the_default_method_finds_a_noise_source_and_nothing_in_diffuse_noise(random):
    setup = far_setup(parse_layout("line:2:0.0858"), 8000)
    source = 0.05 * random.normal(size=16001).astype(np.float32)
    estimates = found("pdas-weighted", np.array([source[:-1], source[1:]]), setup)
    assert azimuths(estimates.delays[-1], setup.positions) == pytest.approx(30, abs=3)
    assert (found("pdas-weighted", probe_scene(setup)[1].noise, setup).confidence > 0).mean() < 0.05


@every_method
def test_the_future_changes_no_estimate(method):
    audio, setup = scene("line:3:0.04", 30, noise=1)
    changed = audio.copy()
    changed[:, 12000:] = 5 * audio[::-1, 12000:]
    before, after = found(method, audio, setup), found(method, changed, setup)
    past = before.times <= 1.5
    np.testing.assert_allclose(after.delays[past], before.delays[past], atol=1e-9)
    np.testing.assert_allclose(after.confidence[past], before.confidence[past], atol=1e-5)
    assert not np.allclose(after.delays[~past], before.delays[~past], atol=1e-6)


@every_method
def test_silence_and_a_dead_microphone_give_no_estimate(method, random):
    audio, setup = scene("line:2:0.04", 40)
    hissing = np.array([audio[0], 1e-6 * random.normal(size=audio.shape[1])], np.float32)
    for hard in 0 * audio, audio * np.float32([[1], [0]]), hissing:
        assert not found(method, hard, setup).confidence.any()
    assert not found(method, audio[:1], setup.of_channels([0])).confidence.any()


@every_method
def test_identical_channels_and_very_short_audio_stay_finite(method):
    audio, setup = scene("line:4:0.04", 0)
    for hard in audio[[0, 0, 0, 0]], audio[:, 8000:8100], audio[:, :1]:
        estimates = found(method, hard, setup)
        assert np.isfinite(estimates.delays).all()
        assert np.isfinite(estimates.confidence).all()


def test_long_audio_in_pieces_gives_the_same_estimates(monkeypatch):
    audio, setup = scene("line:2:0.04", 20, noise=1)
    audio = np.tile(audio, 10)
    whole = found("pdas-weighted", audio, setup)
    monkeypatch.setattr(tracking, "_CHANNEL_SECONDS", 0)
    monkeypatch.setattr(tracking, "_SHORTEST_SECONDS", 12)
    pieces = found("pdas-weighted", audio, setup)
    np.testing.assert_allclose(pieces.times, whole.times)
    np.testing.assert_allclose(pieces.delays, whole.delays, atol=1e-7)


@pytest.mark.parametrize("hertz", [105, 140, 260])
def test_pefac_finds_the_pitch_in_noise_and_the_structure_follows_the_harmonics(random, hertz):
    voice = scipy.signal.sawtooth(2 * np.pi * hertz * np.arange(8000) / 8000)
    signal = np.pad(voice, (8000, 0)) + 0.3 * random.normal(size=16000)
    assert np.median(pitch(signal, 250)[150:]) == pytest.approx(hertz, rel=0.02)
    structure = np.median(artificial_structure(signal[None], 250)[150:], axis=0)
    wanted = np.cos(np.pi * np.floor(FREQUENCIES / (62.5 * round(hertz / 62.5)) + 0.5))
    assert np.mean(structure[:12] == wanted[:12]) > 0.8


@pytest.mark.parametrize("spacing", [0.02, 0.035, 0.04, 0.07, 0.25])
def test_any_pair_gives_the_phases_of_the_papers_pair(spacing):
    def phasors(distance):
        return np.exp(2j * np.pi * FREQUENCIES * distance * np.sin(1.0) / 343)[None]

    np.testing.assert_allclose(as_papers_pair(phasors(spacing), spacing), phasors(0.04), atol=1e-4)


@pytest.mark.parametrize(("method", "most"), [("pdas", 7), ("pdas-weighted", 4)])
def test_the_networks_are_not_pulled_to_broadside_in_a_room(method, most):
    """MUSIC reads these angles some 20 degrees too small."""
    cabin, positions = Cabin(size=(6, 5, 3), rt60=0.3), parse_layout("line:2:0.035")
    words = [recording.load() for recording in load_speech("synthetic").recordings[:8]]
    errors, centre = [], np.array([2.1, 2.6, 1.2])
    for azimuth in -65, -35, 15, 50:
        mouth = centre + 1.5 * np.array([np.cos(a := np.radians(azimuth)), np.sin(a), 0])
        responses = simulate_responses(cabin, mouth, positions + centre, positions)
        audio = convolve(np.concatenate(words), responses)
        estimates = found(method, audio, far_setup(positions, 8000))
        errors.append(Bearings.of(estimates, positions).azimuth - azimuth)
    assert np.sqrt(np.mean(np.square(errors))) < most


def test_aliased_bins_do_not_vote():
    assert unaliased(0.04).all()
    assert FREQUENCIES[unaliased(0.1)].max() == 1687.5  # c / 2d is 1715 Hz


@pytest.mark.parametrize(
    ("positions", "direction", "degrees"),
    [
        ([[0, 0, 0], [0.1, 0, 0]], [0.5, 0.866, 0], 30),
        ([[0, 0.1, 0], [0, 0, 0]], [0.866, 0.5, 0], -30),
        ([[0, 0, 0], [0, 0.1, 0], [0, 0, 0.1]], [0.707, 0.707, 0], 45),
    ],
)
def test_azimuth_follows_the_convention(positions, direction, degrees):
    delays = -np.array(positions) @ direction / 343
    assert azimuths(delays, np.array(positions)) == pytest.approx(degrees, abs=0.1)


def test_steering_keeps_the_nominal_direction_then_holds_the_last_estimate():
    estimates = Localization(
        np.arange(1.0, 4), np.array([[9, 9], [-1, 1], [5, 5.0]]), np.array([0, 1, 0])
    )
    held = held_delays(estimates, np.array([0.5, 1.5, 2, 3.5]), np.array([2, -2]), least=0)
    assert held[0].tolist() == [2, 2, -1, -1]


def test_a_jump_of_the_direction_makes_no_click(setup):
    tone = np.tile(np.sin(np.arange(8000) * 2 * np.pi * 500 / 8000), (4, 1))
    delays = np.outer([-3, -1, 1, 3], np.repeat([0, 1e-4], [40, 41]))
    output = summed(tone, setup, delays)[400:-400]
    spectrum = abs(np.fft.rfft(output * np.hanning(len(output)))) ** 2
    assert spectrum[np.fft.rfftfreq(len(output), 1 / 8000) > 1000].sum() < 1e-7 * spectrum.sum()


@pytest.mark.parametrize("localizer", ["pdas-weighted", "gcc-phat"])
def test_steering_recovers_a_talker_off_the_nominal_direction(localizer):
    audio, setup = scene("line:4:0.04", 55)

    def treble(signal):
        return np.mean(np.diff(signal[8000:20000], 4) ** 2) / np.mean(
            np.diff(audio[0, 8000:20000], 4) ** 2
        )

    assert treble(summed(audio, setup, setup.nominal_delays[:, None])) < 0.3
    assert treble(steered_delay_and_sum(audio, setup, localizer=localizer)) > 0.85
