import tracemalloc

import numpy as np
import pytest
import soundfile

from arraybench.audio import Take, channel_files, read_audio, resample, write_audio
from arraybench.errors import UserError


@pytest.fixture
def audio(random):
    return (random.integers(-20000, 20000, (2, 4000)) / 32768).astype(np.float32)


FORMS = [
    *(("WAV", subtype) for subtype in ("PCM_16", "PCM_24", "PCM_32", "FLOAT")),
    *((form, "PCM_16") for form in ("WAVEX", "FLAC", "NIST", "AIFF")),
]


@pytest.mark.parametrize(("form", "subtype"), FORMS)
def test_every_form_gives_the_same_samples(tmp_path, audio, form, subtype):
    soundfile.write(tmp_path / "a.wav", audio.T, 8000, subtype, format=form)
    read, rate = read_audio(tmp_path / "a.wav")
    assert rate == 8000
    np.testing.assert_array_equal(read, audio)


@pytest.mark.parametrize(("form", "subtype"), FORMS)
def test_a_truncated_file_is_refused(tmp_path, audio, form, subtype):
    path = tmp_path / "cut.wav"
    soundfile.write(path, audio.T, 8000, subtype, format=form)
    path.write_bytes(path.read_bytes()[:-3000])
    with pytest.raises(UserError, match=r"cut\.wav.*truncated"):
        read_audio(path)


def test_a_file_written_to_a_pipe_is_not_truncated(tmp_path, audio):
    path = tmp_path / "piped.wav"
    soundfile.write(path, audio.T, 8000, "PCM_16")
    content = bytearray(path.read_bytes())
    content[40:44] = b"\xff" * 4
    path.write_bytes(content)
    np.testing.assert_array_equal(read_audio(path)[0], audio)


def test_empty_and_nan_files_are_refused(tmp_path):
    (tmp_path / "nothing.wav").touch()
    write_audio(tmp_path / "header.wav", np.zeros((1, 0)), 8000)
    write_audio(tmp_path / "nan.wav", np.array([[0, np.nan]]), 8000)
    for name, cause in ("nothing", "empty"), ("header", "empty"), ("nan", "NaN"):
        with pytest.raises(UserError, match=rf"{name}\.wav.*{cause}"):
            read_audio(tmp_path / f"{name}.wav")


def test_fifteen_loud_channels_are_written_without_clipping(tmp_path, random):
    loud = random.uniform(-3, 3, (15, 100)).astype(np.float32)
    write_audio(tmp_path / "loud.wav", loud, 48000)
    np.testing.assert_array_equal(read_audio(tmp_path / "loud.wav")[0], loud)


@pytest.mark.parametrize("rate", [11025, 16000, 44100, 96000])
def test_resampling_keeps_level_and_time(rate):
    def tone(rate):
        return np.sin(2 * np.pi * 440 * np.arange(rate) / rate, dtype=np.float32)[None]

    np.testing.assert_allclose(
        resample(tone(rate), rate)[:, 200:-200], tone(8000)[:, 200:-200], atol=1e-3
    )


@pytest.mark.parametrize("stated", [0, 4000])
def test_an_unfinished_header_is_named(tmp_path, audio, stated):
    path = tmp_path / "a.wav"
    soundfile.write(path, audio.T, 8000, "PCM_16")
    content = bytearray(path.read_bytes())
    content[4:8], content[40:44] = (size.to_bytes(4, "little") for size in (36 + stated, stated))
    path.write_bytes(content)
    with pytest.raises(UserError, match=r"a\.wav was never finished"):
        read_audio(path)


def test_channels_are_picked_and_ordered_through_several_files(tmp_path, audio):
    write_audio(tmp_path / "ch2.wav", audio, 8000)
    write_audio(tmp_path / "ch10.wav", -audio[:1], 8000)
    files = channel_files(tmp_path / "ch*.wav")
    np.testing.assert_array_equal(
        Take.of(files, [2, 1]).read(5, 9), [-audio[0, 5:9], audio[1, 5:9]]
    )
    for wrong in [], [3], [-1], [1, 1]:
        with pytest.raises(UserError, match="from 0 to 2"):
            Take.of(files, wrong)
    write_audio(tmp_path / "ch3.wav", audio[:, 1:], 8000)
    with pytest.raises(UserError, match="not one take"):
        Take.of(channel_files(tmp_path / "ch*.wav"))


def test_lengths_are_refused_before_any_sample_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr("arraybench.audio.MAX_SAMPLES", 1_500_000)
    files = [tmp_path / "ch0.wav", tmp_path / "ch1.wav"]
    for file in files:
        write_audio(file, np.zeros((1, 1_000_000)), 8000, bits=16)
    tracemalloc.start()
    try:
        with pytest.raises(UserError, match="more than 1,500,000 samples"):
            Take.of(files).read()
        with pytest.raises(UserError, match="over 120 s"):
            read_audio(files[0], max_seconds=120)
        assert tracemalloc.get_traced_memory()[1] < 1e6
    finally:
        tracemalloc.stop()
