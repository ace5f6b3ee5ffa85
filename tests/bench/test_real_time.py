"""Look-ahead: probed for any front-end, and proved for a streaming one."""

import re
from contextlib import nullcontext

import numpy as np
import pytest
import scipy.signal
from threadpoolctl import threadpool_limits

from arraybench import bench
from arraybench.bench.adapters.loading import describe, parse_frontends
from arraybench.bench.evaluation import audio
from arraybench.bench.tracks.corpus import Corpus
from arraybench.bench.tracks.track import Track
from arraybench.frontends import frontend


class InThisProcess:
    def map(self, tasks):
        return [task.run(lambda *_: nullcontext()) for task in tasks]


@pytest.fixture(scope="module")
def look_ahead():
    def measure(name, features=None, environment="car"):
        batch = Corpus.plan(Track.of(environment, size="quick")).test[0]
        name = frontend(name.__name__)(name) if callable(name) else name
        described = describe(*parse_frontends([name]), InThisProcess())
        (behaviour,) = InThisProcess().map([described.task(audio.probe, batch, features)])
        return behaviour.look_ahead_ms

    with threadpool_limits(1):  # As in a worker.
        yield measure


def gcc_phat(x, setup):
    cross = np.fft.rfft(x) * np.fft.rfft(x[0]).conj()
    lags = np.fft.irfft(cross / (abs(cross) + 1e-12))[:, np.arange(-4, 5)].argmax(axis=1)
    return np.mean([np.pad(c, (8 - lag, 8))[: len(c)] for c, lag in zip(x, lags, strict=True)], 0)


def weights_from_the_start(x, setup):
    weights = 1 / (x[:, :12000].var(axis=1) + 1e-12)
    return weights / weights.sum() @ x


def noise_from_the_first_quarter_second(x, setup):
    return x[x[:, :2000].var(axis=1).argmin()]


def loudest_channel(x, setup):
    return x[x.var(axis=1).argmax()]


def channel_of_the_best_snr(x, setup):
    frames = x[:, : x.shape[1] // 160 * 160].reshape(len(x), -1, 160).var(axis=2) + 1e-12
    return x[np.argmax(np.percentile(frames, 95, axis=1) / np.percentile(frames, 10, axis=1))]


def drops_channels_that_correlate_badly(x, setup):
    agreement = np.corrcoef(x + 1e-9 * np.sin(np.arange(x.shape[1]))).mean(axis=1)
    return x[agreement > 0.7 * agreement.max()].mean(axis=0)


def attenuates_if_anything_clips(x, setup):
    return x[0] * (0.5 if abs(x).max() > 0.95 else 1)


def noise_from_the_end(x, setup):
    return x[0] * (abs(x[0]) > 0.5 * x[0, -1600:].std())


def gain_in_steps_of_six_decibels(x, setup):
    return x[0] / 2 ** np.round(np.log2(x.std() + 1e-9))


def removes_the_mean(x, setup):
    return x[0] - x[0].mean()


def wiener_with_a_global_noise(x, setup):
    spectra = scipy.signal.stft(x[0])[2]
    noise = np.percentile(abs(spectra), 20, axis=1, keepdims=True)
    return scipy.signal.istft(spectra * (abs(spectra) > 2 * noise))[1][: x.shape[1]]


def polarity_from_the_first_50_ms(x, setup):
    return x[0] * np.sign(x[0, :400].sum() + 1e-12)


@pytest.mark.parametrize(
    "name",
    [
        gcc_phat,
        weights_from_the_start,
        noise_from_the_first_quarter_second,
        loudest_channel,
        channel_of_the_best_snr,
        drops_channels_that_correlate_badly,
        attenuates_if_anything_clips,
        noise_from_the_end,
        gain_in_steps_of_six_decibels,
        removes_the_mean,
        wiener_with_a_global_noise,
        polarity_from_the_first_50_ms,
        *("weighted-das", "mwf", "gev", "wpe-das", "das-postfilter[coherence=estimated]"),
    ],
)
def test_a_decision_from_later_audio_counts_as_the_whole(look_ahead, name):
    assert look_ahead(name) is None


def test_a_pure_delay_counts(look_ahead):
    def late(x, setup):
        return np.pad(x[0], (4000, 0))[:-4000]

    assert look_ahead(late) == 500


@pytest.mark.parametrize(
    "name",
    [
        "das",
        "das-postfilter",
        "pdas-das",
        "pdas-das-postfilter",
        "superdirective",
        "gsc",
        "mvdr",
        "mcafe",
    ],
)
def test_no_causal_built_in_is_accused(look_ahead, name):
    assert 20 <= look_ahead(name) <= 45


def test_neither_faults_nor_a_broadside_talker_mislead_the_probe(look_ahead):
    assert 20 <= look_ahead("das", environment="car-faults") <= 45
    assert look_ahead("weighted-das", environment="car[array.layout=line:3:0.04]") is None


def test_the_wait_of_other_features_counts(look_ahead):
    assert 80 <= look_ahead("mcafe", "phonetic") <= 100


def test_a_new_streaming_front_end_is_proved_and_timed(cli, quick):
    cli("new", "my-stream", "--streaming", status=0)
    assert "10 ms, proved by streaming" in cli("check", "my-stream.py", status=0).out
    rows = quick("my-stream.py", "das")
    stream = rows["my-stream"]
    assert stream["wer"] == pytest.approx(rows["das"]["wer"], abs=1.5)
    assert (stream["look_ahead_ms"], stream["block_ms"]) == (10, 10)
    board = cli("leaderboard", "--real-time", status=0).out
    assert re.search(r"my-stream .* streaming +[\d.]+ of 10", board)
    assert re.search(r"das .* probe", board)


def test_a_stream_gets_whole_blocks_and_nothing_more_and_its_delay_counts():
    @frontend("late", block_ms=5, microphones=[4])
    class Late:
        def reset(self, setup):
            self.buffer = np.zeros(200)

        def process(self, block):
            assert (block.shape, block.base) == ((4, 40), None)
            self.buffer[:] = np.append(self.buffer[40:], block[0])
            return self.buffer[:40]

    findings = bench.check(Late)
    assert all(finding.passed for finding in findings)
    assert findings[-1].detail.startswith("25 ms, proved")
