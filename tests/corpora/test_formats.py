import numpy as np
import pytest
import soundfile

from arraybench.corpora.sources import load_speech
from arraybench.corpora.speech import samples_digest
from arraybench.corpora.splits import split_speakers
from arraybench.errors import UserError

TEXTS = {
    f"{who}_{take}": (who, text)
    for who in ("ann", "bob", "cy")
    for take, text in enumerate(["eins fünf", "null"])
}
TABLE = "path,speaker,text\n" + "".join(
    f"my audio/{w}/{n}.wav,{w},{t}\n" for n, (w, t) in TEXTS.items()
)
MLF = "#!MLF!#\n" + "".join(
    f'"*/{n}.lab"\n' + t.replace(" ", "\n") + "\n.\n" for n, (_, t) in TEXTS.items()
)


@pytest.fixture
def folder(tmp_path, random):
    """One corpus as a CSV file, a Kaldi folder and an HTK list."""
    for name, (who, _) in TEXTS.items():
        (tmp_path / "my audio" / who).mkdir(parents=True, exist_ok=True)
        samples = random.integers(-999, 999, 800, np.int16)
        soundfile.write(tmp_path / "my audio" / who / f"{name}.wav", samples, 8000)
    files = {
        "corpus.csv": TABLE,
        "all.mlf": MLF,
        "all.scp": "".join(f"my audio/{who}/{name}.wav\n" for name, (who, _) in TEXTS.items()),
        "kaldi/wav.scp": "".join(f"{n} ../my audio/{w}/{n}.wav\n" for n, (w, _) in TEXTS.items()),
        "kaldi/text": "".join(f"{name} {text}\n" for name, (_, text) in TEXTS.items()),
        "kaldi/utt2spk": "".join(f"{name} {who}\n" for name, (who, _) in TEXTS.items()),
    }
    (tmp_path / "kaldi").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    return tmp_path


def digest(path):
    return samples_digest(load_speech(path).recordings)


def test_all_formats_give_the_same_corpus(folder):
    assert digest(folder / "corpus.csv") == digest(folder / "kaldi") == digest(folder / "all.scp")
    speech = load_speech(folder / "corpus.csv")
    assert speech.recordings[0].words == ("eins", "fünf")
    assert split_speakers(speech, "test") == (["ann", "bob"], ["cy"])


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "My corpus;;\n;;\n" + text.replace(",", ";").replace("\n", "\n;;\n"),
        lambda text: text.replace(",", "\t").replace("path\tspeaker\ttext", "Path\tSPEAKER\tText"),
        lambda text: text.replace("/", "\\").replace(",ann,", ", Ann. ,").replace("fünf", "FÜNF."),
        lambda text: "".join(f',{line},"a, note"\n' for line in text.splitlines()),
    ],
)
def test_a_table_as_people_save_it(folder, change):
    (folder / "saved.csv").write_bytes(change(TABLE).encode())
    assert digest(folder / "saved.csv") == digest(folder / "corpus.csv")


def test_a_corpus_keeps_its_own_split_unless_a_speaker_is_on_both_sides(folder):
    def with_splits(*splits):
        rows = zip(TABLE.splitlines(), ["split", *splits], strict=True)
        (folder / "split.csv").write_text("".join(f"{r},{s}\n" for r, s in rows), encoding="utf-8")
        return split_speakers(load_speech(folder / "split.csv"), "test")

    assert with_splits("Test", "test", *["train"] * 4) == (["bob", "cy"], ["ann"])
    with pytest.raises(UserError, match=r"speakers are in both.*: ann\."):
        with_splits("test", *["train"] * 5)


@pytest.mark.parametrize(
    ("file", "right", "wrong", "message"),
    [
        ("corpus.csv", "speaker", "who", "needs a header"),
        ("corpus.csv", "eins fünf", "eins, fünf", "line 2 has more cells"),
        ("corpus.csv", "cy_1.wav", "cy_9.wav", "line 7: there is no file"),
        ("corpus.csv", "ann_1.wav", "ann_0.wav", "come twice"),
        ("corpus.csv", ",bob,", ",../bob,", "cannot be the name of a file"),
        ("kaldi/wav.scp", "../my audio/cy/cy_0.wav", "sox a.sph -t wav - |", "'cy_0' is a shell"),
        ("kaldi/text", "bob_1 null\n", "", "text has no entry for: bob_1"),
        ("kaldi/utt2spk", "bob_1 bob", "bob_1", "line 4"),
    ],
)
def test_faults_are_named(folder, file, right, wrong, message):
    path = folder / file
    path.write_text(path.read_text(encoding="utf-8").replace(right, wrong), encoding="utf-8")
    with pytest.raises(UserError, match=message):
        load_speech(folder / file.partition("/")[0])


def test_kaldi_segments_cut_their_recording(folder):
    lines = (f"{name} ann_0 0.0{n} 0.0{n + 2}\n" for n, name in enumerate(TEXTS))
    (folder / "kaldi" / "segments").write_text("".join(lines))
    whole = load_speech(folder / "corpus.csv").recordings[0].load()
    np.testing.assert_array_equal(
        load_speech(folder / "kaldi").recordings[3].load(), whole[240:400]
    )


def test_aurora_audio_without_a_header(tmp_path):
    for name in "FAC_1A", "MBD_1A":
        (tmp_path / f"{name}.08").write_bytes(np.array([256, -512], ">i2").tobytes())
        (tmp_path / f"{name[0]}.list").write_text(f"{name}.08\n")
    (tmp_path / "all.mlf").write_text('#!MLF!#\n"*/FAC_1A.lab"\none\n.\n"*/MBD_1A.lab"\none\n.\n')
    (tmp_path / "corpus.toml").write_text(
        'train = "F.list"\ntest = "M.list"\ntranscripts = "all.mlf"\n'
        'rate = 8000\nbyte_order = "big"'
    )
    speech = load_speech(tmp_path)
    assert split_speakers(speech, "test") == (["FAC"], ["MBD"])
    assert speech.recordings[0].load().tolist() == [2**-7, -(2**-6)]
    with pytest.raises(UserError, match="rate and byte order"):
        load_speech(tmp_path / "F.list").recordings[0].load()


def test_a_list_that_does_not_tell_its_speakers_is_refused(folder):
    for path in folder.glob("my audio/*/*.wav"):
        path.rename(folder / path.name)
    (folder / "all.scp").write_text("".join(f"{name}.wav\n" for name in TEXTS))
    with pytest.raises(UserError, match="does not tell who speaks"):
        load_speech(folder / "all.scp")


def test_a_tidigits_tree(tmp_path):
    for name in "TRAIN/MAN/AE/1ZOA.WAV", "test/woman/ae/9b.wav":
        (tmp_path / name).parent.mkdir(parents=True)
        soundfile.write(tmp_path / name, np.full(2000, 0.1), 20000, "PCM_16", format="NIST")
    speech = load_speech(tmp_path)
    assert {r.words for r in speech.recordings} == {("one", "zero", "oh"), ("nine",)}
    assert split_speakers(speech, "test") == (["man_ae"], ["woman_ae"])
    assert speech.recordings[0].load().shape == (800,)
