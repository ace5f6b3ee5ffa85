import json
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from arraybench import bench
from arraybench.audio import read_audio, write_audio

PROGRAM = """
import sys, numpy, soundfile
mode, gain, geometry, *files = sys.argv[1:]
assert numpy.loadtxt(geometry, ndmin=2).shape[1] == 3
open("starts", "a").write(".")
if mode == "fail":
    sys.exit("out of licences")
jobs = [line[:-1].split("\\t") for line in open(files[0])] if mode == "list" else [files]
for source, target in jobs:
    audio, rate = soundfile.read(source, always_2d=True)
    soundfile.write(target, float(gain) * audio[:-40, 0], rate, "FLOAT")
"""


def program(here, mode, *files, more=""):
    (here / "first channel.py").write_text(PROGRAM)
    command = [sys.executable, "first channel.py", mode, "{gain}", "{geometry}", *files]
    text = f'name = "outside"\ncommand = {json.dumps(command)}\nparameters.gain = 1\n{more}'
    (here / "outside.toml").write_text(text)
    return "outside.toml"


def failures(findings):
    return {finding.check: finding.detail for finding in findings if not finding.passed}


def test_a_new_package_has_an_entry_point_and_a_test_that_passes(cli, here):
    cli("new", "my-beam", "--package", status=0)
    project = tomllib.loads((here / "my-beam" / "pyproject.toml").read_text())["project"]
    assert project["entry-points"] == {"arraybench.frontends": {"my-beam": "my_beam:enhance"}}
    subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=here / "my-beam", check=True)
    cli("new", "my-beam", "--package").refuses("exists already")


@pytest.mark.parametrize("name", ["das", "numpy", "../up", "a b", "=x"])
def test_a_name_that_would_do_harm_is_refused(cli, here, name):
    cli("new", name).refuses(name)
    assert not list(here.iterdir())


@pytest.mark.parametrize(
    ("body", "check", "remedy"),
    [
        ("return audio", "Shape and finiteness", "Return one channel"),
        ("return audio[0] + 0.01 * np.random.randn(audio.shape[1])", "Determinism", "Seed"),
        ("seen.append(1); return audio[0] * (1 + len(seen) / 99)", "Utterance order", "anew"),
        ("return audio[3]", "Array sizes", "microphones=[...]"),
        (
            "return 0.03 * audio[0] / audio.std(axis=1).min()",
            "Silent and duplicated channels",
            "divisor",
        ),
        ("return np.pad(audio[0], (800, 0))[:-800]", "Delay", "100 ms"),
    ],
)
def test_each_fault_fails_its_own_check_with_a_remedy(plugin, body, check, remedy):
    failed = failures(bench.check(plugin("faulty", body, top="seen = []")))
    assert list(failed) == [check]
    assert remedy in failed[check]


@pytest.mark.parametrize(
    ("body", "look_ahead"),
    [
        ("return audio[0] + 0.1 * np.pad(audio[0], (0, 480))[480:]", "60 ms"),
        ("return np.pad(audio[0], (160, 0))[:-160] + 0.1 * audio[0]", "20 ms"),
        ("return 0.2 * audio[0] / (abs(audio).max() + 1e-9)", "not real-time"),
    ],
)
def test_look_ahead_is_measured(cli, plugin, body, look_ahead):
    out = cli("check", plugin("mine", body, declared="microphones=[4]"), status=0).out
    assert out.strip().endswith(look_ahead)


@pytest.mark.parametrize(("window", "hop"), [(200, 80), (800, 80), (512, 128)])
def test_the_look_ahead_of_features_counts_from_each_frames_start(plugin, window, hop):
    body = f"return np.lib.stride_tricks.sliding_window_view(audio[0], {window})[::{hop}]"
    *_, finding = bench.check(plugin("mine", body, declared='output="features", microphones=[4]'))
    assert int(finding.detail.removesuffix(" ms")) == pytest.approx(window / 8, abs=2)


def test_a_program_with_a_list_starts_once_and_equals_the_same_in_python(quick, plugin, here):
    same = plugin("inside", "return np.pad(audio[0, :-40], (0, 40))")
    rows = quick(program(here, "list", "{list}"), same)
    assert rows["outside"]["wer"] == rows["inside"]["wer"]
    assert (here / "starts").read_text() == ".."  # for the test set, and to measure look-ahead
    frontend = json.loads(Path(rows["outside"]["file"]).read_text())["frontend"]
    assert (frontend["source"]["kind"], frontend["parameters"]) == ("program", {"gain": "1"})


def test_a_program_runs_file_by_file_at_its_rate_and_without_a_shell(cli, here, random):
    write_audio(here / "in.wav", 0.1 * random.normal(size=(2, 8000)), 8000)
    name = program(here, "file", "{input}", "{output}", more="bits = 16")
    cli("enhance", f"{name}[gain=2]", "in.wav", "out.wav", "--array", "line:2:0.04", status=0)
    original, enhanced = (read_audio(here / file)[0][0, :-40] for file in ("in.wav", "out.wav"))
    assert enhanced == pytest.approx(2 * original, abs=1e-4)
    tricky = f"{name}[gain=$(touch ran)]"
    assert "status 1" in cli("enhance", tricky, "in.wav", "x.wav", "--array", "line:2:0.04").err
    assert not (here / "ran").exists()


def test_a_programs_faults_are_explained(cli, here):
    failed = failures(bench.check(program(here, "fail", "{list}")))
    assert "out of licences" in failed["Shape and finiteness"]
    cli("check", program(here, "file", "{input}")).refuses("{output}")
    cli("check", program(here, "list", "{list}", more="sample_rat = 1")).refuses("'sample_rate'")
    cli("check", program(here, "list", "{list}") + "[gian=1]").refuses("'gain'")


def test_features_retraining_and_sweeps(quick, plugin):
    top = "from arraybench.frontends.features import extract_features"
    top += "\nfrom arraybench.recognizer.conditioning import conditioned"
    body = "return extract_features(conditioned(audio[1]), 'mfcc')"
    own = plugin("own", body, "output='features'", top)
    wave = plugin("wave", "return gain * audio[1]")
    rows = quick(own, f"{wave}[gain=1|0.5]", "--features", "mfcc", "--recognizer", "retrained")
    assert list(rows) == ["mono", "own", "wave[gain=1] + mfcc", "wave[gain=0.5] + mfcc"]
    assert rows["own"]["wer"] == rows["wave[gain=1] + mfcc"]["wer"] < 40
    assert rows["mono"] == quick("das")["mono"]
    entry = json.loads(Path(rows["own"]["file"]).read_text())
    assert (entry["recognizer"], entry["features"]) == ("retrained", "own")


def test_an_entry_names_its_commit_and_nothing_private(quick, plugin, here):
    def git(*arguments):
        identity = "-c", "user.name=a", "-c", "user.email=a@example.org"
        return subprocess.check_output(["git", *identity, *arguments], text=True).strip()

    file = here / plugin("mine", "return audio[0]")
    git("init", "-q")
    git("remote", "add", "origin", "https://me:secret@example.org/mine.git")
    git("add", ".")
    git("commit", "-qm", "a")
    text = Path(quick(file)["mine"]["file"]).read_text()
    source = json.loads(text)["frontend"]["source"]
    assert (source["spec"], source["commit"]) == ("mine.py", git("rev-parse", "HEAD"))
    assert source["repository"] == "https://example.org/mine.git"
    assert str(here) not in text


LEARNER = """
import numpy as np
from arraybench.frontends import frontend

@frontend("learner")
class Learner:
    def fit(self, lessons, setup):
        pauses = []
        for lesson in lessons:
            assert lesson.words and len(lesson.states) == lesson.audio.shape[1] // 80 - 6
            pauses.append(lesson.states[10])
        return {"gain": np.array(float(max(pauses) <= 2))}  # Utterances start in `sil`.

    def load(self, fitted):
        self.gain = fitted["gain"]

    def __call__(self, audio, setup):
        return self.gain * audio[0]
"""


def test_any_front_end_may_learn_from_aligned_transcripts(quick, here):
    (here / "learner.py").write_text(LEARNER)
    assert quick("learner.py")["learner"]["wer"] < 20
    (section,) = bench.leaderboard("runs")
    assert [board.division for board in section.boards] == ["learning"]
    assert not failures(bench.check("learner.py"))
