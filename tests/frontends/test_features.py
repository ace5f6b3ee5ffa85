import numpy as np
import pytest
import python_speech_features
import soundfile

from arraybench.frontends.features import FEATURE_KINDS, extract_features
from arraybench.frontends.features.afe import advanced_front_end
from arraybench.frontends.features.mfcc import plain_mfcc
from arraybench.frontends.features.server import with_derivatives
from arraybench.frontends.features.speech_flags import spread_cue, whole_band_cue, with_hangover
from arraybench.frontends.features.weighting import weigh_frames
from arraybench.frontends.features.wiener import _factorise


@pytest.mark.parametrize("number", range(1, 9))
def test_both_etsi_programs_are_matched(shared, number):
    (path,) = (shared / "reference" / "etsi").glob(f"0{number}_*.wav")
    samples, etsi = soundfile.read(path)[0] * 32768, np.load(path.with_suffix(".npz"))
    output = advanced_front_end(samples)
    np.testing.assert_allclose(output.static, etsi["afe_static_double"], rtol=0, atol=1e-4)
    np.testing.assert_allclose(output.static, etsi["afe_static"], rtol=0, atol=2e-3)
    np.testing.assert_allclose(output.denoised, etsi["afe_denoised"], rtol=0, atol=2e-2)
    np.testing.assert_array_equal(output.speech_flags(), etsi["afe_vad"])
    np.testing.assert_allclose(plain_mfcc(samples), etsi["mfcc_static"], rtol=0, atol=1e-3)


@pytest.mark.parametrize("kind", FEATURE_KINDS)
@pytest.mark.parametrize("samples", [0, 1, 199, 560, 640, 1000, 8000])
@pytest.mark.parametrize("level", [0, 1e-20, 1, 1e20])
def test_any_length_and_level_is_finite(random, kind, samples, level):
    features = extract_features(level * random.normal(size=samples), kind)
    assert features.shape[1] == {"afe-static": 14, "mfcc-static": 14, "phonetic": 65}.get(kind, 39)
    assert np.isfinite(features).all()
    if kind == "afe":
        assert len(features) == max(samples // 80 - 6, 0)


def test_leading_zeros_give_zero_frames_and_change_nothing_else(random):
    samples = 100 * random.normal(size=4000)
    late = advanced_front_end(np.pad(samples, (400, 0)))
    assert not late.static[:5].any()
    assert not late.speech_flags()[:5].any()
    np.testing.assert_array_equal(late.static[5:], advanced_front_end(samples).static)


def test_the_afe_lowers_noise_and_keeps_a_loud_burst(random):
    noise = 100 * random.normal(size=24000)
    burst = np.pad(3000 * random.normal(size=4000), (16000, 4000))
    output = advanced_front_end(noise + burst)
    assert output.denoised[8000:15000].std() < noise.std() / 5
    assert output.denoised[17000:19000].std() == pytest.approx(3000, rel=0.1)
    assert output.speech_flags()[205:245].all()
    assert not output.speech_flags()[100:180].any()


def test_vanishing_input_meets_the_floors(random):
    static = advanced_front_end(1e-15 * random.normal(size=2000)).static
    np.testing.assert_allclose(static[:, 12:], [[23 * -10, -50]] * len(static))


def test_the_snr_floor_keeps_factorisation_working_after_silence():
    # Silence counts as -100/3 dB, so that an SNR of 0 dB after it is speech, and -32 dB a pause.
    denoised, noise = np.repeat([0.0, 200.0], [12, 10]), np.repeat([200, 200 * 10**1.6], [16, 4])
    strengths = np.empty(20)
    _factorise(denoised, noise, strengths)
    np.testing.assert_allclose(strengths[11:], [0.8, 0.5, 0.2, 0.1, 0.1, 0.25, 0.4, 0.55, 0.7])


def test_weighting_stresses_four_fifths_of_each_period():
    pulses = np.ones(200)
    for peak in 30, 80, 130, 180:
        pulses[peak - 4 : peak + 5] = [60, -70, 80, 90, -100, 90, 80, -70, 60]
    frames = np.pad(pulses, (0, 56))[None].copy()
    weigh_frames(frames)
    factors = frames[0, :200] / pulses
    np.testing.assert_allclose(factors[75:125], [1.0] + [1.2] * 39 + [1.0] + [0.8] * 9)


def test_the_whole_band_cue_fires_above_its_tracker():
    values = np.repeat([10.0, 16.0, 17.0], [20, 1, 1])
    assert np.flatnonzero(whole_band_cue(values)).tolist() == [21]


def test_early_speech_closes_the_latch_and_is_not_learnt_as_noise():
    assert whole_band_cue(np.repeat([10.0, 500.0], [5, 20]))[5:].all()
    assert not whole_band_cue(np.repeat([10.0, 20.0], [5, 20])).any()


def test_the_spread_cue_follows_a_falling_level():
    assert not spread_cue(np.repeat([1.0, 0.3, 0.6], [20, 200, 1]))[-1]
    assert spread_cue(np.repeat([1.0, 0.2, 1.4], [20, 200, 1]))[-1]


@pytest.mark.parametrize(
    ("cues", "flagged"),
    [
        (range(40, 42), []),
        (range(40, 43), range(36, 45)),
        (range(40, 44), range(36, 64)),
        (range(10, 14), range(6, 61)),  # Early speech is held for longer.
        ([93, 98, 99], range(94, 100)),  # Past the end, frame 93 comes again, and makes a run.
    ],
)
def test_hangover(cues, flagged):
    assert np.flatnonzero(with_hangover(np.isin(np.arange(100), cues))).tolist() == list(flagged)


def test_derivatives_of_a_parabola():
    time = np.arange(20.0)
    features = with_derivatives(time[:, None] ** 2)[4:-4]
    np.testing.assert_allclose(features[:, 1], 30 * time[4:-4])  # 2t Σ k²/4
    np.testing.assert_allclose(features[:, 2], 33)  # Σ k² (3k² - 20) / 28


def test_psf_is_that_librarys_mfcc(random):
    waveform = 0.1 * random.normal(size=4000)
    theirs = python_speech_features.mfcc(waveform * 32768, 8000, nfilt=23, nfft=256)
    np.testing.assert_allclose(extract_features(waveform, "psf")[:, :13], theirs, atol=1e-4)


def test_phonetic_features_are_the_afes_and_more_and_wait_no_longer(random):
    waveform = random.normal(0, 0.03, 8000)
    before = extract_features(waveform, "phonetic")
    np.testing.assert_array_equal(before[:, 26:], extract_features(waveform, "afe"))
    for cut in 4000, 4079, 4159:
        after = extract_features(np.concatenate([waveform[:cut], 10 * waveform[cut:]]), "phonetic")
        changed = abs(before - after) > 1e-4
        network, afe = (part.any(axis=1).argmax() for part in np.hsplit(changed, [26]))
        assert 0 < afe <= network


@pytest.mark.parametrize("gain", [0.01, 30])
def test_the_phonetic_network_ignores_the_recordings_gain(random, gain):
    waveform = random.normal(0, 0.03, 8000) * np.repeat([0.2, 1, 0.5, 0.2], 2000)
    plain, scaled = (extract_features(w, "phonetic")[:, :26] for w in (waveform, gain * waveform))
    np.testing.assert_allclose(scaled, plain, atol=0.01)
