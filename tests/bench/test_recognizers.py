"""Wideband tracks, recognizer plugins and signal measures. None of it needs a model."""

import json
import re
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.signal
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view

from arraybench import bench
from arraybench.audio import resample, write_audio
from arraybench.bench.evaluation.metrics import measure
from arraybench.bench.tracks.corpus import Corpus
from arraybench.bench.tracks.track import Track
from arraybench.corpora.sources import load_speech
from arraybench.corpora.speech import DIGITS
from arraybench.recognizer import recognizer
from arraybench.recognizer.normalisation import normalised

COUNTING = """
import numpy as np
from arraybench.recognizer import recognizer

@recognizer("mine")
class Mine:
    def __init__(self, *, times=1):
        open("loads", "a").write(".")
        self.times = times

    def __call__(self, waveform):
        open("calls", "a").write(".")
        assert waveform.ndim == 1 and abs(waveform).max() <= 1
        return open("model.txt").read() * self.times
"""


@pytest.fixture(scope="module")
def wideband(tmp_path_factory):
    """Two speakers say sentences at 16 kHz. A mirror image of the speech fills the upper band."""
    folder, rows = tmp_path_factory.mktemp("wideband"), ["path,speaker,text"]
    for number, recording in enumerate(load_speech("synthetic").recordings[:40:5]):
        speech = resample(recording.load(), 8000, 16000)
        speech *= 1 + 0.3 * (-1) ** np.arange(len(speech))
        write_audio(folder / f"{number}.wav", np.tile(speech, 2)[None], 16000)
        rows.append(f"{number}.wav,{recording.speaker},Call Mr. Grey on two oh five")
    (folder / "sentences.csv").write_text("\n".join(rows))
    return folder / "sentences.csv"


@pytest.fixture
def counting(here):
    (here / "mine.py").write_text(COUNTING)
    (here / "model.txt").write_text("Call mister gray on 205. ")

    def take(name):
        count = len((here / name).read_text()) if (here / name).exists() else 0
        (here / name).unlink(missing_ok=True)
        return count

    return take


@given(st.lists(st.integers(0, 9), min_size=1, max_size=8))
def test_every_spelling_of_a_digit_string_agrees(digits):
    numerals, words = [str(digit) for digit in digits], [DIGITS[digit] for digit in digits]
    spellings = [joint.join(numerals) for joint in ("", " ", "-", ", ", ",")]
    spellings += [" ".join(words), ", ".join(words).replace("zero", "oh").capitalize() + "."]
    assert {normalised(text) for text in spellings} == {" ".join(numerals)}


def test_a_plugin_loads_once_hears_one_channel_and_is_cached(quick, counting, plugin, wideband):
    options = "--speech", wideband, "--recognizer", "mine.py", "--jobs", 1
    outside = plugin("outside", "return 1000 * audio[0]")
    rows = quick("das", outside, plugin("narrow", "return audio[0]", "sample_rate=8000"), *options)
    assert [(row["words"], row["wer"]) for row in rows.values()] == [(700, 0)] * 4
    assert (counting("loads"), counting("calls")) == (1, 400)
    assert [verdict.fault for verdict in bench.verify("runs")] == [None] * 4
    (section,) = bench.leaderboard("runs")
    assert "16 kHz, judged by mine" in section.title
    assert "narrow (at 8 kHz)" in [row[1] for row in section.table(*section.boards).rows]

    quick(outside, *options)
    assert counting("calls") == 0
    Path("model.txt").write_text("")
    assert quick("mono", *options)["mono"]["deletions"] == 700


def test_a_repetition_is_cut_and_other_settings_are_not_comparable(quick, counting, cli, wideband):
    files = []
    for times in 1, 1000:
        (row,) = quick(
            "mono", "--speech", wideband, "--recognizer", f"mine.py[times={times}]"
        ).values()
        files.append(row["file"])
    assert 0 < row["wer"] < 50
    cli("compare", *files).refuses("mine[times=1] against mine[times=1000]")


def test_a_narrowband_source_says_so_or_is_refused(cli, counting, here):
    options = "run", "mono", "--size", "quick", "--no-report"
    out = cli(*options, "--recognizer", "mine.py", status=0).out
    assert "'synthetic' has nothing above 4 kHz" in " ".join(out.split())
    cli(*options, "--rate", 16000).refuses("'synthetic' has nothing above 4 kHz")
    write_audio(here / "a.wav", load_speech("synthetic").recordings[0].load(16000)[None], 16000, 16)
    (here / "upsampled.csv").write_text("path,speaker,text\na.wav,ann,one two")
    upsampled = "--speech", "upsampled.csv", "--recognizer", "mine.py", "--rate", 16000
    cli(*options, *upsampled).refuses("'upsampled' has nothing above")
    cli(*options, "--rate", 44100).refuses("8000 or 16000")
    cli(*options, "--recognizer", "wisper").refuses("Did you mean 'whisper'")
    cli(*options, "--recognizer", "mine.py", "--features", "mfcc").refuses("--features")


def test_labels_that_nobody_said_and_sentences_for_the_hmm_are_refused(cli, counting, shared_data):
    cli("run", "--speech", "arabic", "--recognizer", "mine.py").refuses("English words")
    cli("run", "--speech", "librispeech").refuses("--recognizer whisper")


@pytest.mark.parametrize(
    ("files", "script"),
    [
        (["{input}"], "print('One.')"),
        (
            ["{list}"],
            "[open(x.split('\\t')[1].strip(), 'w').write('1') for x in open(sys.argv[1])]",
        ),
    ],
)
def test_a_program_is_a_recognizer(quick, here, wideband, files, script):
    command = [sys.executable, "-S", "-c", f"import sys; {script}", *files]
    (here / "mine.toml").write_text(f'name = "program"\ncommand = {json.dumps(command)}')
    (here / "few.csv").write_text(f"path,speaker,text\n{wideband.with_name('0.wav')},ann,one two")
    alone = "--environment", "car[array.layout=line:1:0.1]", "--recordings", "few.csv"
    assert quick("mono", *alone, "--recognizer", "mine.toml")["mono"]["wer"] == 50


def test_a_recognizer_fails_for_one_front_end_alone(here, wideband):
    @recognizer("fussy")
    def fussy(waveform):
        return "call" if waveform[:2000].std() > 1e-4 else None

    options = {"speech": wideband, "size": "quick", "report": False, "recognizer": fussy}
    outcome = bench.run(["oracle-clean", "das"], **options)
    assert [entry.label for entry in outcome] == ["mono", "das"]
    assert re.search("recognizer 'fussy' failed .* NoneType", outcome.failures["oracle-clean"])


def test_a_new_recognizer_runs_and_the_report_sets_it_beside_the_hmm(cli, quick, here):
    cli("new", "my-asr", "--recognizer", status=0)
    hmm = quick("das", "das-postfilter", "--metrics", "STOI, si-sdr")
    quick("das", "das-postfilter", "--recognizer", "my-asr.py")
    das, mono = hmm["das"], hmm["mono"]
    assert 0.5 < mono["stoi"] < das["stoi"] < 1
    assert 0 < das["stoi_change_low"] < das["stoi"] - mono["stoi"] < das["stoi_change_high"]
    assert 0 < mono["si_sdr"] < 5  # The mean SNR is 5 dB, less the pauses.
    cli("report", "runs", "--export", "paper", "--figure-format", "svg", status=0)
    assert "rank correlation" in (here / "report.html").read_text()
    assert len([*here.glob("paper/*-wer-by-stoi.svg"), *here.glob("paper/*-si_sdr.svg")]) == 2


def test_wideband_noise_follows_the_sinc_curve_and_speech_fills_the_upper_band(here, wideband):
    bench.generate("out", speech=wideband, size="quick", rate=16000, pretrained=True)
    road = "car[noises.wind.level_db=-100,noises.fan.level_db=-100,situations=false]"
    rows = [line.split(",") for line in wideband.read_text().splitlines()[1:]]
    lines = (f"{wideband.with_name(path)},{n},one two" for n, (path, *_) in enumerate(rows))
    (here / "two.csv").write_text("\n".join(["path,speaker,text", *lines]))
    corpus = Corpus.plan(Track.of(road, speech="two.csv", size="quick", rate=16000))
    samples = [scene for batch in corpus.test for _, scene in batch.scenes()]
    noise = np.hstack([sample.noise / sample.noise.std() for sample in samples])
    frequencies, cross = scipy.signal.csd(noise[0], noise[2], 16000, nperseg=256)
    coherence = cross.real / np.sqrt(np.prod(scipy.signal.welch(noise[[0, 2]], nperseg=256)[1], 0))
    assert abs(16000 * coherence - np.sinc(2 * frequencies * 0.08 / 343))[2:-1].max() < 0.05
    density = scipy.signal.welch(samples[0].speech[0], 16000, nperseg=256)[1]
    assert density[frequencies > 4000].sum() > 0.02 * density.sum()


def test_the_measures_take_out_delay_and_gain(random):
    speech = np.concatenate([r.load() for r in load_speech("synthetic").recordings[:6]])
    speech = np.pad(speech, 2000).astype(float)
    noise = random.normal(size=len(speech))
    noisy = speech + noise * np.sqrt((speech @ speech) / (noise @ noise) / 10)
    late = np.fft.irfft(
        np.fft.rfft(noisy) * np.exp(-2j * np.pi * np.fft.rfftfreq(len(noisy)) * 333.4)
    )
    names = "stoi", "si_sdr"
    plain = measure(names, speech, noisy, 8000)
    assert plain[1] == pytest.approx(10, abs=0.1)
    assert measure(names, speech[: len(late)], 0.3 - late / 900, 8000) == pytest.approx(
        plain, rel=0.02
    )
    assert measure(names, speech, speech, 8000) == pytest.approx([1, 60])
    assert measure(names, speech, 0 * speech, 8000)[1] == -60


def stoi_by_the_paper(clean, noisy):
    """At 10 kHz, and with no silent frame."""
    centres, hertz = 150 * 2 ** (np.arange(15)[:, None] / 3), np.fft.rfftfreq(512, 1e-4)
    low, high = (abs(hertz - centres * 2 ** (side / 6)).argmin(axis=1) for side in (-1, 1))

    def segments(signal):
        frames = sliding_window_view(signal, 256)[::128] * np.hanning(258)[1:-1]
        power = abs(np.fft.rfft(frames, 512)) ** 2
        bands = np.sqrt([power[:, a:b].sum(axis=1) for a, b in zip(low, high, strict=True)])
        return sliding_window_view(bands, 30, axis=1).reshape(-1, 30)

    x, y = segments(clean), segments(noisy)
    y = y * (np.linalg.norm(x, axis=1) / np.linalg.norm(y, axis=1))[:, None]
    return scipy.stats.pearsonr(x, np.minimum(y, x * (1 + 10 ** (15 / 20))), axis=1)[0].mean()


@pytest.mark.parametrize("snr_db", [-5, 5, 15])
def test_stoi_is_the_papers(random, snr_db):
    speech = np.concatenate([r.load(10000) for r in load_speech("synthetic").recordings[:10]])
    clean = speech + 0.1 * speech.std() * random.normal(size=len(speech))
    noisy = clean + clean.std() * 10 ** (-snr_db / 20) * random.normal(size=len(speech))
    (ours,) = measure(("stoi",), clean, noisy, 10000)
    assert ours == pytest.approx(stoi_by_the_paper(clean, noisy), abs=0.002)
