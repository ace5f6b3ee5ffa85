import numpy as np
import pytest

from arraybench import bench
from arraybench.audio import resample, write_audio
from arraybench.bench.steps.feature_files import read_features
from arraybench.corpora.sources import load_speech
from arraybench.frontends.features import extract_features


@pytest.fixture
def waveform(here, random):
    waveform = (0.1 * random.normal(size=4000)).astype(np.float32)
    write_audio(here / "a b.wav", waveform[None], 8000)
    return waveform


def test_from_audio_files_to_a_score(cli, here, random):
    recordings = [r for r in load_speech("synthetic").recordings if r.words[0] in {"one", "six"}][
        :60
    ]
    for recording in recordings:
        audio = np.pad(recording.load(), 3000)
        audio = resample(audio + 0.002 * random.normal(size=len(audio)), 8000, 16000)
        write_audio(here / "my audio" / f"{recording.id}.wav", audio[None], 16000)
    (here / "wav.scp").write_text("".join(f"{r.id} my audio/{r.id}.wav\n" for r in recordings))
    (here / "text").write_text("".join(f"{r.id} {r.words[0]}\n".upper() for r in recordings))

    cli("features", "wav.scp", "out", status=0)
    assert "Trained 2 words" in cli("train", "out/features.scp", "text", "model.mmf", status=0).out
    cli("decode", "model.mmf", "out/features.scp", "out.mlf", status=0)
    counts = {"words": 60, "substitutions": 0, "deletions": 0, "insertions": 0}
    assert cli("score", "text", "out.mlf", "--json").json == {**counts, "wer": 0}
    assert vars(bench.score_files("text", "out.mlf")) == counts

    cli("features", "wav.scp", "static", "--kind", "afe-static", status=0)
    cli("decode", "model.mmf", "static/features.scp", "x.mlf").refuses(".htk", "14 columns")
    cli("decode", "model.mmf", "out/features.scp", "model.mmf").refuses("also an input")
    (here / "text").write_text("other one\n")
    cli("train", "out/features.scp", "text", "x.mmf").refuses("no transcript for", recordings[0].id)
    cli("score", "text", "out.mlf").refuses("No hypothesis for: other")


@pytest.mark.parametrize("name", ["a.npy", "a.htk", "A.NPY"])
def test_feature_files_hold_the_functions_result(cli, here, waveform, name):
    cli("features", "a b.wav", name, "--kind", "MFCC", status=0)
    np.testing.assert_array_equal(read_features(here / name)[0], extract_features(waveform, "mfcc"))


def test_a_kaldi_archive_is_written_quietly(cli, here, waveform):
    (here / "wav.scp").write_text("id a b.wav\n")
    assert cli("features", "wav.scp", "a.ark", status=0).out == ""
    header = b"id \0BFM \4" + np.int32(44).tobytes() + b"\4" + np.int32(39).tobytes()
    assert (here / "a.ark").read_bytes() == header + extract_features(waveform).tobytes()


@pytest.mark.parametrize(
    ("line", "phrase"),
    [
        ("u1 touch ran |", "'u1' is a shell command"),
        ("u1 absent.wav", "no file for 'u1 absent.wav'"),
        ("../u1 a b.wav", "cannot be the name of a file"),
        ("u1 a b.wav\nu1 a b.wav", "line 2: the id 'u1' comes twice"),
        ("", "lists no files"),
    ],
)
def test_a_faulty_list_is_named_and_nothing_is_run_or_written(cli, here, waveform, line, phrase):
    (here / "wav.scp").write_text(line)
    cli("features", "wav.scp", "out").refuses(phrase)
    assert {path.name for path in here.iterdir()} == {"a b.wav", "wav.scp"}


def test_several_channels_need_a_choice(cli, here, waveform):
    write_audio(here / "two.wav", np.array([0 * waveform, waveform]), 8000)
    cli("features", "two.wav", "a.npy").refuses("two.wav has 2 channels", "--channel")
    cli("features", "two.wav", "a.npy", "--channel", 1, status=0)
    np.testing.assert_array_equal(np.load("a.npy"), extract_features(waveform))


def test_a_pickle_is_not_read(cli, here):
    np.save("a.npy", np.array([{}]))
    (here / "list.scp").write_text("a.npy")
    (here / "text").write_text("a one")
    cli("train", "list.scp", "text", "a.mmf").refuses("a.npy")
