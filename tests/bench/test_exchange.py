import csv
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from arraybench import bench
from arraybench.audio import read_audio, write_audio
from arraybench.corpora.sources import load_speech
from arraybench.transcripts import read_transcripts


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("my meadb")
    assert bench.generate(folder, size="quick", images=True) == 300
    return folder


def manifest(folder):
    return list(csv.DictReader((folder / "manifest.csv").read_text().splitlines()))


def test_images_add_up_and_the_test_set_has_none(exported):
    rows = manifest(exported)
    mixture, speech, noise = (
        read_audio(exported / rows[0][k])[0] for k in ("path", "speech", "noise")
    )
    np.testing.assert_array_equal(mixture, speech + noise)
    assert 0 < abs(float(rows[0]["delay_0"])) < 1e-4
    assert {row["speech"] + row["delay_0"] for row in rows if row["split"] == "test"} == {""}


def test_the_iterator_gives_the_truth_and_no_test_speaker(exported):
    test_speakers = {row["speaker"] for row in manifest(exported) if row["split"] == "test"}
    samples = list(bench.samples("dev", size="quick"))
    assert len(samples) == 100
    assert not test_speakers & {sample.speaker for sample in samples}
    assert not samples[0].speech[:, :2400].any()  # It starts with 0.3 s of noise alone.
    assert samples[0].noise[:, :2400].std() > 0
    assert samples[0].delays == pytest.approx(samples[0].setup.nominal_delays, abs=5e-5)


def test_an_export_read_back_as_recordings_gives_the_same_counts(exported, quick, cli):
    simulated, recorded = quick("das"), quick("das", "--recordings", exported)
    for name, row in simulated.items():
        assert all(row[key] == recorded[name][key] for key in ("words", "wer", "reduction"))
    cli("run", "oracle-das", "--recordings", exported, "--size", "quick").refuses("oracle")


def test_one_speaker_allows_no_test(exported, cli, here):
    rows = [row for row in manifest(exported) if row["speaker"] == "f002"]
    lines = (f"{exported / row['path']},ann,{row['text']}" for row in rows)
    (here / "mine.csv").write_text("\n".join(["path,speaker,text", *lines]))
    options = "--recordings", "mine.csv", "--size", "quick", "--no-report"
    assert "no test is possible" in cli("run", "das", *options, status=0).out
    pair = cli("compare", *sorted(here.glob("runs/*/[dm]*.json")), "--json", status=0).json
    assert pair["p"] is pair["reduction_low"] is pair["gain_db"] is None


def test_recordings_of_a_training_speaker_are_refused(exported, cli, here):
    row = manifest(exported)[0]
    (here / "mine.csv").write_text(
        f"path,speaker,text\n{exported / row['path']},{row['speaker']},one"
    )
    cli("run", "--recordings", "mine.csv", "--size", "quick").refuses(
        "speakers are in both", row["speaker"]
    )


def test_files_enhanced_elsewhere_are_scored_and_marked(exported, quick, plugin, cli, here):
    for path in (exported / "test").iterdir():
        write_audio(here / "elsewhere" / path.name, read_audio(path)[0][:1], 8000)
    rows = quick("elsewhere", plugin("first", "return audio[0]"))
    assert rows["elsewhere"]["wer"] == rows["first"]["wer"]
    assert '"kind": "folder"' in Path(rows["elsewhere"]["file"]).read_text()
    (here / "elsewhere" / "f002-test00000.wav").unlink()
    assert (
        "0 files named f002-test00000"
        in cli("run", "elsewhere", "--size", "quick", "--no-report", status=1).err
    )


def test_kaldi_and_htk_exports_read_back(exported, cli, here):
    wanted = {row["id"]: tuple(row["text"].split()) for row in manifest(exported)}
    cli("generate", "k", "--size", "quick", "--format", "kaldi", status=0)
    assert {r.id: r.words for r in load_speech(here / "k").recordings} == wanted
    assert read_transcripts(here / "k/test/utt2spk")["f002-test00000"] == ("f002",)

    cli("generate", "h", "--size", "quick", "--format", "htk", status=0)
    recordings = load_speech(here / "h").recordings
    assert {r.id: r.words for r in recordings} == {
        f"{k}-ch{n}": w for k, w in wanted.items() for n in range(4)
    }
    third = next(r for r in recordings if r.id == "f002-test00000-ch2")
    assert (third.speaker, third.part) == ("f002", "test")
    original = read_audio(exported / "test" / "f002-test00000.wav")[0][2]
    np.testing.assert_allclose(third.read()[0][0], original, atol=2**-15)
    cli("generate", "h", "--size", "quick", "--seed", 1).refuses("holds other files")
    shutil.rmtree(here / "k")


def test_a_long_recording_keeps_its_rate_length_and_treble(cli, here):
    times = np.arange(63 * 16000 + 7) / 16000
    tone = (0.3 * np.sin(2 * np.pi * 6000 * times)).astype(np.float32)
    write_audio(here / "in.wav", np.array([tone, tone]), 16000)
    cli("enhance", "das", "in.wav", "out.wav", "--array", "line:2:0.04", status=0)
    output, rate = read_audio(here / "out.wav")
    assert rate == 16000
    np.testing.assert_allclose(output[0], tone, atol=1e-4)
    cli("enhance", "das", "in.wav", "in.wav", "--array", "line:2:0.04").refuses("also an input")
    cli("enhance", "das", "in.wav", "x.wav", "--array", "line:3:0.04").refuses("2 channels")
    cli("enhance", "oracle-das", "in.wav", "x.wav", "--array", "line:2:0.04").refuses("any audio")


def test_arrays_compare_pairwise_and_faults_show_the_best_microphone(quick, cli, here):
    (here / "two.toml").write_text('extends = "car-faults"\narray.layout = "line:3:0.04"')
    out = cli(
        "run", "das", "--size", "quick", "--environment", "two.toml", "--no-report", status=0
    ).out
    assert "best single microphone (" in out
    files = quick("das")["das"]["file"], next(here.glob("runs/*-two-*/das.json"))
    sentence = cli("compare", *files, status=0).out
    assert re.match(r"das in two .* das in car.* a reduction of -\d+", sentence)
