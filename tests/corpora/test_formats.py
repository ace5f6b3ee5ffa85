import shutil
from dataclasses import replace

import numpy as np
import pytest
import soundfile

from arraybench.corpora.formats import check_vocabulary, kaldi
from arraybench.corpora.formats.export import Exported
from arraybench.corpora.plan import Utterance
from arraybench.corpora.sources import load_speech
from arraybench.corpora.speech import Recording, Speech, samples_digest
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
        lambda text: "\n".join(sorted(text.splitlines())),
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
        ("kaldi/wav.scp", "../my audio/cy/cy_0.wav", "sox a.sph -t wav - |", "no such file"),
        ("kaldi/wav.scp", "../my audio/cy/cy_0.wav", "sox a -t wav - speed 2 |", "is a shell"),
        ("kaldi/wav.scp", "../my audio/cy/cy_0.wav", "cat a | sox - b |", "'cy_0' is a shell"),
        ("kaldi/text", "bob_1 null", "bob_1 null (retake)", "notes.*bob_1"),
        ("kaldi/text", "bob_1 null", "bob_1 0", "numerals in bob_1"),
        ("corpus.csv", "eins fünf", "1 one", "numerals in ann_0"),
        ("kaldi/text", "bob_1 null\n", "", "text has no entry for: bob_1"),
        ("kaldi/utt2spk", "bob_1 bob", "bob_1", "line 4"),
    ],
)
def test_faults_are_named(folder, file, right, wrong, message):
    path = folder / file
    path.write_text(path.read_text(encoding="utf-8").replace(right, wrong), encoding="utf-8")
    with pytest.raises(UserError, match=message):
        check_vocabulary(path, load_speech(folder / file.partition("/")[0]).recordings)


def test_kaldi_segments_cut_their_recording(folder):
    lines = (f"{name} ann_0 0.0{n} 0.0{n + 2}\n" for n, name in enumerate(TEXTS))
    (folder / "kaldi" / "segments").write_text("".join(lines))
    whole = load_speech(folder / "corpus.csv").recordings[0].read()[0]
    np.testing.assert_array_equal(
        load_speech(folder / "kaldi").recordings[3].read()[0], whole[:, 240:400]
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
    assert speech.recordings[0].read()[0][0].tolist() == [2**-7, -(2**-6)]
    with pytest.raises(UserError, match="Give bare samples a header"):
        load_speech(tmp_path / "F.list").recordings[0].load()


def test_a_list_that_does_not_tell_its_speakers_is_refused(folder):
    for path in folder.glob("my audio/*/*.wav"):
        path.rename(folder / path.name)
    (folder / "all.scp").write_text("".join(f"{name}.wav\n" for name in TEXTS))
    with pytest.raises(UserError, match="does not tell who speaks"):
        load_speech(folder / "all.scp")


@pytest.mark.parametrize("top", ["", "tidigits/data/adults/"])
def test_a_tidigits_tree(tmp_path, top):
    for name in "TRAIN/MAN/AE/1ZOA.WAV", "test/woman/ae/9b.wav":
        (tmp_path / top / name).parent.mkdir(parents=True)
        soundfile.write(tmp_path / top / name, np.hanning(2000), 20000, "PCM_16", format="NIST")
    speech = load_speech(tmp_path)
    assert {r.words for r in speech.recordings} == {("one", "zero", "oh"), ("nine",)}
    assert split_speakers(speech, "test") == (["man_ae"], ["woman_ae"])
    assert speech.recordings[0].load().shape == (800,)


@pytest.mark.parametrize(
    "pipe",
    [
        "/opt/kaldi/sph2pipe -f wav -p -c 1 {} |",
        "flac -c -d -s {} |",
        "sox {} -r 8000 -b 16 -t wav - |",
        "ffmpeg -i {} -f wav -ac 1 -|",
    ],
)
def test_a_pipe_that_only_converts_is_read(folder, pipe):
    files = {name: f"'../my audio/{who}/{name}.wav'" for name, (who, _) in TEXTS.items()}
    lines = (f"{name} {pipe.format(file)}\n" for name, file in files.items())
    (folder / "kaldi/wav.scp").write_text("".join(lines))
    assert digest(folder / "kaldi") == digest(folder / "corpus.csv")


def test_a_pipe_that_picks_one_of_two_channels_is_refused(folder):
    soundfile.write(folder / "kaldi/two.wav", np.zeros((80, 2)), 8000)
    (folder / "kaldi/wav.scp").write_text("a sph2pipe -c 1 two.wav |")
    with pytest.raises(UserError, match="more than convert"):
        load_speech(folder / "kaldi")


def test_kaldi_folders_are_known_by_a_word_in_their_names(folder):
    for part, speakers in {"train": ("bob", "cy"), "test_clean": ("ann",)}.items():
        (folder / part).mkdir()
        for file in (folder / "kaldi").iterdir():
            lines = [line for line in file.read_text().splitlines() if line.startswith(speakers)]
            (folder / part / file.name).write_text("\n".join(lines))
    assert split_speakers(load_speech(folder), "test") == (["bob", "cy"], ["ann"])
    shutil.copytree(folder / "test_clean", folder / "test_other")
    with pytest.raises(UserError, match="several test sets: test_clean, test_other"):
        load_speech(folder)
    shutil.rmtree(folder / "test_other")
    (folder / "test_clean").rename(folder / "holdout")
    with pytest.raises(UserError, match="cannot tell what holdout"):
        load_speech(folder)


def test_the_kaldi_export_sorts_speakers_as_it_sorts_utterances(tmp_path):
    def exported(speaker, number):
        name = f"{speaker}-test{number:05}"
        utterance = Utterance(name, speaker, (), None, "driver", "idle", 0, 0, "test")
        return Exported(utterance, [f"{name}.wav"], 0, {}, [])

    kaldi.write(tmp_path, [exported(who, n) for n, who in enumerate(["ann", "ann-marie"] * 2)])
    utt2spk, spk2utt = (
        [line.split() for line in (tmp_path / "test" / name).read_text().splitlines()]
        for name in ("utt2spk", "spk2utt")
    )
    assert utt2spk == sorted(utt2spk) == sorted(utt2spk, key=lambda row: row[::-1])
    assert utt2spk == [[name, speaker] for speaker, *names in sorted(spk2utt) for name in names]
    assert len(spk2utt) == 2


def test_folders_that_may_be_sessions_are_not_taken_for_speakers(folder):
    for file in [*folder.glob("my audio/*/*_1.wav")]:
        shutil.copy(file, file.with_name(f"dee_{file.parent.name}1.wav"))
        shutil.copy(file, file.with_name(f"dee_{file.parent.name}2.wav"))
    files = sorted(folder.glob("my audio/*/*.wav"))
    (folder / "all.scp").write_text("".join(f"{file}\n" for file in files))
    more = (f'"{f.stem}.lab"\nw{f.stem[-1]}\n.\n' for f in files if f.stem not in TEXTS)
    (folder / "all.mlf").write_text(MLF + "".join(more), encoding="utf-8")
    with pytest.raises(UserError, match="'dee' could be a speaker"):
        load_speech(folder / "all.scp")
    description = 'files = "all.scp"\ntranscripts = "all.mlf"\nspeaker_folders = true'
    (folder / "corpus.toml").write_text(description)
    assert {r.speaker for r in load_speech(folder / "corpus.toml").recordings} == {
        "ann",
        "bob",
        "cy",
    }


def test_a_stray_row_does_not_change_the_task(tmp_path):
    words = tuple(Recording(f"r{n}", "ann", ("one",), tmp_path) for n in range(20))
    assert Speech("mine", words).isolated
    stray = replace(words[0], words=("one", "retake"))
    with pytest.raises(UserError, match=r"except r0 \('one retake'\)"):
        _ = Speech("mine", (stray, *words[1:])).isolated


def test_a_table_names_channels_by_a_pattern_and_states_conditions(tmp_path):
    for channel in 1, 2, 10:
        soundfile.write(tmp_path / f"take1-ch{channel}.wav", np.full(80, channel / 16), 8000)
    (tmp_path / "a.csv").write_text(
        "path;speaker;text;Situation;SNR (dB)\ntake1-ch*.wav;a;b;idle;7,5"
    )
    (recording,) = load_speech(tmp_path / "a.csv").recordings
    assert (recording.id, recording.situation, recording.snr_db) == ("take1", "idle", 7.5)
    assert (16 * recording.read()[0][:, 0]).tolist() == [1, 2, 10]


def test_a_long_recording_is_refused_by_its_header(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.full(121 * 8000, np.nan), 8000, "FLOAT")
    with pytest.raises(UserError, match="lasts over 120 s"):
        Recording("a", "ann", ("one",), tmp_path / "a.wav").read()
