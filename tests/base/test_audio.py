import numpy as np
import pytest
import soundfile

from arraybench.audio import read_audio, resample, write_audio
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
