from collections import Counter

import numpy as np
import pytest
import soundfile

from arraybench.corpora.sources import SOURCES, librispeech, load_speech, synthetic
from arraybench.corpora.speech import DIGITS, Recording, samples_digest
from arraybench.corpora.splits import split_speakers


def test_the_embedded_voices_say_every_digit_and_are_small():
    speech = load_speech("synthetic")
    takes = Counter((recording.speaker, *recording.words) for recording in speech.recordings)
    assert takes == {(speaker, digit): 2 for speaker in speech.sexes for digit in DIGITS}
    assert len(speech.sexes) == 101
    assert sum(path.stat().st_size for path in synthetic.FOLDER.iterdir()) < 6e6


@pytest.mark.parametrize(
    ("name", "recordings", "words", "speakers"),
    [("an4", 204, 1181, 84), ("arabic", 3000, 3000, 30), ("fsdd", 3000, 3000, 6)],
)
def test_real_sources_are_the_published_ones(shared_data, name, recordings, words, speakers):
    found = load_speech(name).recordings
    assert len(found) == recordings
    assert sum(len(recording.words) for recording in found) == words
    assert len({recording.speaker for recording in found}) == speakers
    assert SOURCES[name].DOWNLOAD.is_intact(shared_data / name)


def test_librispeech_is_the_published_selection(shared_data):
    recordings = librispeech.read(shared_data / "librispeech").recordings
    assert Counter(recording.part for recording in recordings) == {"test": 399, "dev": 120}
    assert sum(len(recording.words) for recording in recordings) == 6369 + 2045
    assert librispeech.DOWNLOAD.is_intact(shared_data / "librispeech")


def test_audiomnist_is_read_and_split_within_each_sex(tmp_path, monkeypatch, random):
    monkeypatch.setenv("ARRAYBENCH_DATA", str(tmp_path))
    for speaker in "01", "02", "12", "13", "26", "28":
        folder = tmp_path / "audiomnist" / "data" / speaker
        folder.mkdir(parents=True)
        soundfile.write(folder / f"7_{speaker}_0.wav", 0.1 * random.normal(size=4800), 48000)
    speech = load_speech("audiomnist")
    assert split_speakers(speech, "test") == (["01", "02", "12", "26"], ["13", "28"])
    assert speech.recordings[0].words == ("seven",)
    assert speech.recordings[0].load().shape == (800,)


def test_the_dev_split_never_touches_a_test_speaker():
    speech = load_speech("synthetic")
    (training, test), (fewer, dev) = (split_speakers(speech, split) for split in ("test", "dev"))
    assert sorted(training + test) == sorted(speech.sexes)
    assert sorted(fewer + dev) == training
    assert (len(test), len(dev)) == (33, 17)


def test_the_digest_is_of_samples_and_not_of_files(tmp_path, random):
    def digest(name, samples, subtype):
        soundfile.write(tmp_path / name, samples, 8000, subtype)
        return samples_digest([Recording("id", "speaker", ("one",), tmp_path / name)])

    samples = random.integers(-999, 999, 100) / 32768
    assert digest("a.wav", samples, "FLOAT") == digest("b.flac", samples, "PCM_16")
    assert digest("a.wav", samples, "FLOAT") != digest("a.wav", np.roll(samples, 1), "FLOAT")
