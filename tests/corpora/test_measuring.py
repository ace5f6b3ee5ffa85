import numpy as np
import pytest
import scipy.signal

from arraybench.audio import read_audio, resample, write_audio
from arraybench.corpora.responses import direct_delays
from arraybench.layouts import parse_layout

DELAYS = np.array([0, 0.3, 1.7, 3.0])
RATE = 16000


@pytest.fixture
def responses(random):
    """A direct sound with a fractional delay in each channel, and 60 ms of reverberation."""
    taps = np.arange(1200)
    decay = np.where(taps > 160, 10 ** (-3 * (taps - 160) / 960), 0)
    direct = np.sinc(taps - 100 - 2 * DELAYS[:, None]) * [[1], [0.5], [1], [0.8]]
    lowpass = scipy.signal.firwin(101, 6500, fs=RATE)
    return 0.3 * scipy.signal.lfilter(
        lowpass, 1, direct + 0.03 * decay * random.normal(size=(4, 1200))
    )


def record(here, responses, random, drift_ppm, noise=0.002):
    played = read_audio(here / "play.wav")[0]
    heard = np.pad(scipy.signal.fftconvolve(played, responses, axes=1), ((0, 0), (23456, 9000)))
    heard = resample(heard, RATE, 48000 * (1 + drift_ppm * 1e-6))
    write_audio(here / "heard.wav", heard + noise * random.normal(size=heard.shape), 48000)


@pytest.mark.parametrize("kind", ["mls", "sweep"])
@pytest.mark.parametrize("drift_ppm", [0, 80, -200])
def test_a_known_response_is_recovered(cli, here, responses, random, kind, drift_ppm):
    cli("excitation", "play.wav", "--kind", kind, "--rate", RATE, "--seconds", 1, status=0)
    record(here, responses, random, drift_ppm)
    out = cli("responses", "heard.wav", "play.wav", "ir.wav", "--seconds", 0.1, status=0).out
    assert float(out.split("drift of ")[1].split()[0]) == pytest.approx(drift_ppm, abs=0.5)

    # The start is unknown, so the truth may move, by one and the same fraction in all channels.
    found, truth = (np.fft.rfft(h, 4096) for h in (read_audio(here / "ir.wav")[0], responses))
    shift = np.fft.irfft((found * truth.conj()).sum(axis=0), 4096 * 256).argmax() / 256
    truth = truth * np.exp(-2j * np.pi * np.arange(2049) / 4096 * shift)
    assert 10 * np.log10(np.sum(abs(found - truth) ** 2) / np.sum(abs(truth) ** 2)) < -30

    at_8k = resample(read_audio(here / "ir.wav")[0], RATE)
    delays = 8000 * direct_delays(at_8k, parse_layout("line:4:0.05"), 8000)
    np.testing.assert_allclose(delays - delays[0], DELAYS, atol=0.025)


def test_a_useless_recording_is_refused(cli, here, responses, random):
    cli("excitation", "play.wav", "--rate", RATE, "--seconds", 0.5, status=0)
    measure = "responses", "heard.wav", "play.wav", "ir.wav"
    record(here, 0 * responses, random, 0)
    assert cli(*measure).status == 2
    record(here, responses, random, 0)
    heard = read_audio(here / "heard.wav")[0]
    write_audio(here / "heard.wav", (20 * heard).clip(-1, 1), 48000)
    cli(*measure).refuses("clipped")
    write_audio(here / "heard.wav", heard[:, :130000], 48000)
    cli(*measure).refuses("Record all of it")
    cli("responses", "heard.wav", "heard.wav", "ir.wav").refuses("not as `arraybench excitation`")
    assert not (here / "ir.wav").exists()


@pytest.mark.parametrize("lead", [0.3, -0.1])
def test_a_playback_or_processed_channel_moves_no_microphone(cli, here, responses, random, lead):
    cli("excitation", "play.wav", "--rate", RATE, "--seconds", 0.5, status=0)
    late = np.pad(responses[:2], ((0, 0), (5000, 2000)))
    other = np.eye(1, late.shape[1], 5150 - round(lead * RATE))
    record(here, np.vstack([other, late]), random, 0)
    measure = "responses", "heard.wav", "play.wav", "--seconds", 0.1
    out = cli(*measure, "all.wav", status=0).out
    assert out.count("good") == 3
    assert out.count("too early or late") == out.count("Channel 0 is") == 1
    assert "Channel 0" not in cli(*measure, "two.wav", "--channels", "2,1", status=0).out
    everything, picked = (read_audio(here / name)[0] for name in ("all.wav", "two.wav"))
    np.testing.assert_allclose(everything[[2, 1]], picked, atol=2e-3)
