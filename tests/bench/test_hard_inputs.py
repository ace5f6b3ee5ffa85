"""Inputs that trip similar tools, through the command line.

Faulty plugins, hostile names, edited entries, shell pipes and downloads stand with their features.
"""

import csv
import json
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
from scipy.spatial.transform import Rotation

from arraybench.audio import read_audio, resample, write_audio
from arraybench.corpora.sources import load_speech
from arraybench.layouts import parse_layout
from arraybench.recognizer.mmf import read_mmf

LINE = "line:4:0.04"


@pytest.fixture
def audio(random):
    """Four channels that 16 bits hold exactly, with nothing near 4 kHz."""
    wide = resample(random.normal(0, 0.1, (4, 3000)), 6000, 8000) * np.hanning(4000)
    return (np.rint(wide * 32768) / 32768).astype(np.float32)


@pytest.fixture
def enhanced(cli):
    def enhance(recording, *options, frontend="das", array=LINE):
        cli("enhance", frontend, recording, "out.wav", "--array", array, *options, status=0)
        return read_audio(Path("out.wav"))

    return enhance


def test_degenerate_audio_gives_finite_output(cli, enhanced, here, audio):
    silent_and_twins = audio[[0, 0, 2, 3]] * [[1], [1], [0], [1]]
    for hard in silent_and_twins, 0 * audio, audio[:, 2000:2090]:
        write_audio(here / "in.wav", hard, 8000)
        assert enhanced("in.wav", frontend="mcafe")[0].shape == (1, hard.shape[1])
        found = cli("localize", "in.wav", "--array", LINE, "--json", status=0).json
        assert found["azimuth"] is None or abs(found["azimuth"]) <= 90


def test_digital_silence_trains_and_a_short_utterance_is_counted(cli, here):
    ones = [r for r in load_speech("synthetic").recordings if r.words == ("one",)][:12]
    clips = {f"u{n}": np.pad(recording.load(), 3000) for n, recording in enumerate(ones)}
    clips["short"] = ones[0].load()[:900]
    for name, clip in clips.items():
        write_audio(here / f"{name}.wav", clip[None], 8000)
    (here / "wav.scp").write_text("".join(f"{name}.wav\n" for name in clips))
    (here / "text").write_text("".join(f"{name} one\n" for name in clips))

    cli("features", "wav.scp", "out", status=0)
    trained = cli("train", "out/features.scp", "text", "a.mmf", status=0).out
    assert "left out 1 " in trained.lower()
    assert read_mmf(here / "a.mmf").words == ["one"]  # It refuses what is not finite.
    cli("decode", "a.mmf", "out/features.scp", "a.mlf", status=0)
    counts = cli("score", "text", "a.mlf", "--json").json
    assert (counts["words"], counts["deletions"]) == (13, 1)


def test_scoring_takes_files_as_people_save_them_and_names_wrong_ids(cli, here):
    (here / "said").write_bytes("\ufeffMy set;\r\n\r\nID;Text\r\na;EINS FÜNF\r\nb;\r\n".encode())
    (here / "heard").write_text("a eins fünf\nb zwei\n", encoding="utf-8")
    counts = cli("score", "said", "heard", "--json").json
    assert counts == {"words": 2, "substitutions": 0, "deletions": 0, "insertions": 1, "wer": 50}
    (here / "heard").write_text("a eins\n#REF! zwei\n")
    cli("score", "said", "heard").refuses("b", "#REF!")


def generated(cli, here, environment):
    """The speech at the microphones, of one utterance."""
    (here / "mine.toml").write_text(environment)
    rows = ("path,speaker,text", *(f"{n}.wav,{n},one" for n in "abc"))
    (here / "three.csv").write_text("\n".join(rows))
    for name, recording in zip("abc", load_speech("synthetic").recordings, strict=False):
        write_audio(here / f"{name}.wav", recording.load()[None], 8000)
    options = "--speech", "three.csv", "--environment", "mine.toml", "--size", "quick"
    cli("generate", "out", *options, "--images", status=0)
    first, *_ = csv.DictReader((here / "out" / "manifest.csv").read_text().splitlines())
    return read_audio(here / "out" / first["speech"])[0]


def test_a_delay_and_a_level_difference_survive_generation(cli, here):
    write_audio(here / "ir.wav", np.array([np.eye(400)[200], 0.5 * np.eye(400)[203]]), 8000)
    environment = """
        array.layout = "line:2:0.13"
        seats.driver = { mouth = [0, -1, 0], responses = "ir.wav" }
        situations.idle.road.field = "diffuse"
    """
    speech = generated(cli, here, environment)
    np.testing.assert_allclose(speech[1, 3:], speech[0, :-3] / 2, atol=1e-6)


def test_a_cardioid_hears_a_source_in_front_louder_than_one_behind(cli, here):
    environment = """
        cabin = { size = [3, 3, 3], rt60 = 0.085 }
        seats.driver.mouth = [1.5, 1.5, 1.5]
        situations.idle.road.field = "diffuse"
        [array]
        layout = [[-0.3, 0, 0], [0.3, 0, 0]]
        centre = [1.5, 1.5, 1.5]
        pattern = "cardioid"
        aim = [2.9, 1.5, 1.5]
    """
    facing, turned_away = generated(cli, here, environment).std(axis=1)
    assert facing > 5 * turned_away


def test_turned_and_permuted_coordinates_give_the_same_audio(enhanced, here, audio):
    write_audio(here / "in.wav", audio, 8000)
    order, turn = [2, 0, 3, 1], Rotation.from_euler("zyx", [40, 20, 70], degrees=True).apply
    write_audio(here / "permuted.wav", audio[order], 8000)
    np.savetxt(here / "turned.txt", turn(parse_layout(LINE))[order])
    talker = "--talker=" + ",".join(map(str, turn([0.4, 0.2, 0])))
    np.testing.assert_allclose(
        enhanced("permuted.wav", talker, array="turned.txt")[0],
        enhanced("in.wav", "--talker=0.4,0.2,0")[0],
        atol=1e-5,
    )


def test_every_form_of_audio_gives_the_same_result(cli, enhanced, here, audio):
    def features(signal, rate, form, subtype):
        soundfile.write(here / "in.wav", signal.T, rate, subtype, format=form)
        cli("features", "in.wav", "a.npy", "--kind", "mfcc-static", "--channel", 2, status=0)
        return np.load(here / "a.npy")

    plain = features(audio, 8000, "WAV", "FLOAT")
    for subtype in "PCM_16", "PCM_24", "PCM_32":
        np.testing.assert_array_equal(features(audio, 8000, "WAV", subtype), plain)
    for form in "WAVEX", "FLAC", "NIST":
        np.testing.assert_array_equal(features(audio, 8000, form, "PCM_16"), plain)
    for rate in 44100, 96000:
        energies = features(resample(audio, 8000, rate), rate, "WAV", "FLOAT")[:, -1]
        np.testing.assert_allclose(energies, plain[:, -1], atol=0.01)

    fifteen = audio[np.arange(15) % 4]
    write_audio(here / "all.wav", fifteen, 8000)
    for number, channel in enumerate(fifteen):
        soundfile.write(here / f"ch{number}.flac", channel, 8000)
    whole, parts = (enhanced(name, array="line:15:0.04")[0] for name in ("all.wav", "ch*.flac"))
    np.testing.assert_array_equal(parts, whole)


def test_faulty_audio_and_coordinates_are_named(cli, here, audio):
    write_audio(here / "good.wav", audio, 8000)
    write_audio(here / "nan.wav", np.where(audio > 0.2, np.nan, audio), 8000)
    write_audio(here / "three.wav", audio[:3], 8000)
    (here / "cut.wav").write_bytes((here / "good.wav").read_bytes()[:-999])
    (here / "empty.wav").touch()
    (here / "cm.txt").write_text("0 0 0\n0 4 0\n0 8 0\n0 12 0\n")
    for command in ["localize"], ["enhance", "das"]:
        output = ["out.wav"] if len(command) > 1 else []
        causes = {"nan": "NaN", "three": "3 channels", "cut": "truncated", "empty": "empty"}
        for name, cause in causes.items():
            cli(*command, f"{name}.wav", *output, "--array", LINE).refuses(f"{name}.wav", cause)
        cli(*command, "good.wav", *output, "--array", "cm.txt").refuses("12 m wide")
    assert not (here / "out.wav").exists()


def test_an_impossible_rt60_and_a_speaker_on_both_sides_are_refused(cli, here, audio):
    (here / "dry.toml").write_text('extends = "car"\ncabin.rt60 = 0.01')
    cli("run", "--environment", "dry.toml").refuses("shortest", "0.04")
    for name in "ab":
        write_audio(here / f"{name}.wav", audio[:1], 8000)
    (here / "a.csv").write_text("path,speaker,text,split\na.wav,Ann,one,train\nb.wav,ann,one,test")
    cli("run", "--speech", "a.csv").refuses("speakers are in both", "ann")


def test_only_other_samples_give_another_fingerprint_and_result(quick, here, random):
    (here / "mine.toml").write_text(
        'extends = "car"\narray.layout = "line:1:0.1"\nnoises.road.recording = "road.wav"'
    )
    noise, results = random.normal(0, 0.1, (1, 400_000)), []
    for samples, subtype in (noise, "FLOAT"), (noise, "DOUBLE"), (noise[:, ::-1], "FLOAT"):
        soundfile.write(here / "road.wav", samples.T, 8000, subtype)
        entry = json.loads(
            Path(quick("mono", "--environment", "mine.toml")["mono"]["file"]).read_text()
        )
        results.append((entry["fingerprint"], entry["hypotheses"]))
    assert results[0] == results[1]
    assert all(ours != theirs for ours, theirs in zip(results[0], results[2], strict=True))


CAPPED = """
import resource, sys
from arraybench.bench.cli.main import main
resource.setrlimit(resource.RLIMIT_AS, (3 * 2**29, 3 * 2**29))
for command in sys.argv[1:]:
    try:
        main(command.split())
    except SystemExit as stop:
        print(stop.code)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")
def test_what_claims_gigabytes_is_refused_under_a_memory_cap(here, audio, monkeypatch):
    soundfile.write(here / "a.flac", audio[0], 8000)
    flac = bytearray((here / "a.flac").read_bytes())
    for name, samples in ("large", 2**29), ("huge", 2**32 - 1):
        flac[22:26] = struct.pack(">I", samples)
        (here / f"{name}.flac").write_bytes(flac)
    (here / "a.htk").write_bytes(struct.pack(">iihH", 2**31 - 1, 100000, 156, 9))
    with (here / "b.npy").open("wb") as file:
        header = {"descr": "<f4", "fortran_order": False, "shape": (2**30, 39)}
        np.lib.format.write_array_header_1_0(file, header)
    with (here / "sparse").open("wb") as file:
        file.truncate(2**33)
    for name in "a.htk", "b.npy", "sparse":
        (here / f"{name}.scp").write_text(f"a {name}")
    (here / "text").write_text("a one")
    (here / "a.mmf").write_text('~h "sil" <BEGINHMM> <NUMSTATES> 3 <STATE> 2 <MEAN> 999999999 0')
    refusals = {
        "features large.flac a.npy": "large.flac as audio: it is empty, truncated",
        "features huge.flac a.npy": "huge.flac claims more than",
        "train a.htk.scp text x.mmf": "a.htk is truncated",
        "train b.npy.scp text x.mmf": "Cannot read b.npy",
        "train sparse.scp text x.mmf": "sparse is too large",
        "score sparse text": "sparse is too large",
        "decode a.mmf a.htk.scp a.mlf": "expected 999999999 finite numbers",
        "localize a.flac --array line:33:0.01": "1 to 32 microphones",
    }
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # Each thread reserves address space.
    ended = subprocess.run(
        [sys.executable, "-c", CAPPED, *refusals], capture_output=True, text=True, check=True
    )
    assert ended.stdout.split() == ["2"] * len(refusals)
    errors = [line for line in ended.stderr.splitlines() if line.startswith("Error")]
    for error, phrase in zip(errors, refusals.values(), strict=True):
        assert phrase in error
