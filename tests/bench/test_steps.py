import struct

import numpy as np
import pytest

from arraybench import bench
from arraybench.audio import resample, write_audio
from arraybench.bench.tools.archives import write_archive
from arraybench.bench.tools.feature_files import locate_features, read_features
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
        ("u1=a.wav[0,10]", "a file of its own"),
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
    for number in range(2):
        write_audio(here / f"ch{number}.wav", number * waveform[None], 8000)
    cli("features", "ch*.wav", "b.npy", "--channel", 1, status=0)
    np.testing.assert_array_equal(np.load("b.npy"), np.load("a.npy"))


def test_a_pickle_is_not_read(cli, here):
    np.save("a.npy", np.array([{}]))
    (here / "list.scp").write_text("a.npy")
    (here / "text").write_text("a one")
    cli("train", "list.scp", "text", "a.mmf").refuses("a.npy")


@pytest.fixture
def takes(here, random):
    """Two words in two static columns. Each speaker's folder has the same names."""
    takes, mlf = {}, "#!MLF!#\n"
    for speaker, words in {"s1": ("low", "high"), "s2": ("high", "low")}.items():
        for number, word in enumerate(words):
            frames = 0.1 * random.normal(size=(110, 2)).astype(np.float32)
            frames[30:80] += np.linspace(2, 6, 50)[:, None] * (1 if word == "high" else -1)
            takes[f"{speaker}/take{number}"] = frames
            mlf += f'"labels/{speaker}/take{number}.lab"\n{word}\n.\n'
    (here / "words.mlf").write_text(mlf)
    return takes


def errors_after_training(cli, training, test, *options):
    cli("train", training, "words.mlf", "model.mmf", "--jobs", 1, *options, status=0)
    cli("decode", "model.mmf", test, "out.mlf", "--jobs", 1, status=0)
    return cli("score", "words.mlf", "out.mlf", "--json").json["wer"]


def test_archives_and_their_lists_train_and_decode(cli, here, takes):
    write_archive(here / "f.ark", ((name.replace("/", "_"), take) for name, take in takes.items()))
    lines = (f"{name} f.ark:{at}\n" for name, (_, at) in locate_features(here / "f.ark").items())
    (here / "feats.scp").write_text("".join(lines))
    assert errors_after_training(cli, "f.ark", "feats.scp", "--deltas") == 0
    assert "<VECSIZE> 6<NULLD><USER_D_A>" in (here / "model.mmf").read_text()
    (here / "feats.scp").write_text("a f.ark:3")
    cli("decode", "model.mmf", "feats.scp", "out.mlf").refuses("f.ark", "offset")
    cli("features", "feats.scp", "out").refuses("archive")


def test_static_htk_files_get_their_derivatives(cli, here, takes):
    def write(kind):
        for name, frames in takes.items():
            (here / name).parent.mkdir(exist_ok=True)
            header = struct.pack(">iihH", len(frames), 100000, 8, kind)
            (here / f"{name}.mfc").write_bytes(header + frames.astype(">f4").tobytes())

    write(6 | 0o20000)
    (here / "list").write_text("".join(f"{name}.mfc\n" for name in takes))
    assert errors_after_training(cli, "list", "list") == 0
    assert "<VECSIZE> 6<NULLD><MFCC_D_A_0>" in (here / "model.mmf").read_text()
    write(6 | 0o100)
    cli("decode", "model.mmf", "list", "out.mlf").refuses("MFCC_E cannot be made into MFCC_D_A_0")


@pytest.mark.parametrize(
    "matrix",
    [
        b" [\n 1 3\n 2 5 ]\n",
        b"\0BCM2 " + struct.pack("<ffii4H", 1, 65535, 2, 2, 0, 2, 1, 4),
        b"\0BCM "
        + struct.pack("<ffii8H4B", 0, 65535, 2, 2, 1, 2, 3, 4, 1, 2, 4, 5, 0, 64, 128, 255),
    ],
)
def test_text_and_compressed_archives(here, matrix):
    (here / "f.ark").write_bytes(b"a " + matrix + b"b " + matrix)
    assert read_features(*locate_features(here / "f.ark")["b"])[0].tolist() == [[1, 3], [2, 5]]
