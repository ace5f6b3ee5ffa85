import json
import os
import re
from pathlib import Path

import pytest

from arraybench import bench
from arraybench.frontends.plugins.registry import FRONTENDS
from arraybench.frontends.plugins.specs import parse_specs

MEAN = "return gain * audio.mean(axis=0)"


def counts(rows):
    return {name: [row[key] for key in ("words", "wer")] for name, row in rows.items()}


def test_the_default_run_prints_the_papers_table(cli):
    out = cli("run", "--size", "quick", status=0).out
    for phrase in "WER", "INS", "DEL", "Reduction", "das-postfilter", "synthetic", "--speech an4":
        assert phrase in out
    assert re.search(r"oracle-clean \(bound\).* more than .* better", out)
    assert max(map(len, out.splitlines())) <= 100


def test_json_entries_and_the_python_api_agree(quick):
    rows, outcome = quick("das"), bench.run("das", size="quick")
    assert list(rows) == ["mono", "das"]
    assert rows["mono"]["words"] == 4 * rows["das"]["words"]
    assert rows["das"]["wer"] < rows["mono"]["wer"] < 25
    for entry, row in zip(outcome.entries, rows.values(), strict=True):
        wanted = {**vars(entry.counts), "wer": entry.counts.wer, "file": str(outcome.file(entry))}
        assert row.items() >= wanted.items()
        assert json.loads(Path(row["file"]).read_text())["counts"] == vars(entry.counts)


def test_a_warm_cache_repeats_no_stage_and_a_new_frontend_trains_nothing(quick):
    wanted, stages = quick("das"), set()
    again = bench.run("das", size="quick", report=False, progress=lambda s, *_: stages.add(s))
    assert (stages, again.entries[1].counts.wer) == (set(), wanted["das"]["wer"])
    bench.run(
        "das-postfilter[floor=0.51]",
        size="quick",
        report=False,
        progress=lambda s, *_: stages.add(s),
    )
    assert stages == {"Decoding das-postfilter[floor=0.51]"}


@pytest.mark.parametrize(
    ("name", "is_cached"),
    [
        ("mvdr[loading=0.1,steering=pdas[window=0.5]]", True),
        ("mcafe[weights=mine.npz]", False),
        ("mvdr[steering=mine.py]", False),
        ("pdas-das[localizer=pdas[window=0.5,weights=mine.npz]]", False),
    ],
)
def test_only_what_rests_on_our_own_files_is_cached(name, is_cached):
    assert FRONTENDS.is_self_contained(*parse_specs(name)) == is_cached


def test_each_faulty_plugin_fails_alone(cli, plugin, quick):
    faults = {
        plugin("nan", "return np.nan * audio[0]"): "NaN",
        plugin("stereo", "return audio[:2]"): "shape",
        plugin("raises", "return {}['oops']"): 'raises.py", line 7',
        plugin(
            "reads",
            "read(Path('absent.wav'))",
            top="from pathlib import Path; from arraybench.audio import read_audio as read",
        ): "no audio file",
        plugin("exits", "sys.exit(3)"): "SystemExit",
        plugin("crashes", "os._exit(9)"): "exit status 9",
        plugin("hangs", "time.sleep(999)"): "no answer in 2 s",
    }
    broken = plugin("broken", MEAN, top="import no_such_module")
    rude = plugin("rude", "print('hello'); os.write(1, b'!'); audio *= 40; return audio[0] / 40")
    wanted = quick("das")["das"]
    options = "--size", "quick", "--timeout", 2, "--jobs", 2, "--json"
    outcome = cli("run", *faults, broken, rude, "das", *options)

    assert outcome.status == 1
    assert [row["frontend"] for row in outcome.json] == ["mono", "rude", "das"]
    assert outcome.json[2] == {"frontend": "das", **wanted}
    reports = outcome.err.split("\nError: ")
    for file, cause in faults.items():
        (report,) = (text for text in reports if text.startswith(f"'{file[:-3]}' failed"))
        assert cause in report
        assert "on utterance f002-test00000" in report
    assert "No module named 'no_such_module'" in outcome.err


def test_an_edited_helper_or_weight_file_gives_a_fresh_result(quick, plugin, here):
    body = "return helper.GAIN * float(open('weight').read()) * audio[0]"
    file, wers = plugin("mine", body, top="import helper"), []
    for gain, weight in (1, 1), (0, 1), (1, 0):
        (here / "helper.py").write_text(f"GAIN = {gain}")
        os.utime(here / "helper.py", (0, 0))
        (here / "weight").write_text(str(weight))
        wers.append(quick(file)["mine"]["wer"])
    assert wers[0] < 30
    assert wers[1] == wers[2] > 80


def test_channels_are_picked_after_mixing(quick, plugin):
    rows = quick(plugin("first", "return audio[0]"), "--channels", "2")
    assert counts(rows)["mono"] == counts(rows)["first"]
    third = json.loads(Path(quick("das")["mono"]["file"]).read_text())["hypotheses"][2]
    assert json.loads(Path(rows["mono"]["file"]).read_text())["hypotheses"] == [third]


def test_a_stray_file_costs_the_report_and_not_the_table(cli, quick):
    Path(quick("das")["das"]["file"]).with_name("notes.json").write_text("{")
    outcome = cli("run", "das", "--size", "quick", status=1)
    assert "Reduction" in outcome.out
    assert "notes.json is not valid JSON" in outcome.err


def test_a_front_end_brings_its_features_unless_the_run_names_others(quick, plugin):
    file = plugin("mine", MEAN, 'features="mfcc"')
    own, named = quick(file)["mine"], quick(file, "--features", "afe")["mine + afe"]
    entries = [json.loads(Path(row["file"]).read_text()) for row in (own, named)]
    assert [entry["features"] for entry in entries] == ["mfcc", "afe"]
    (section,) = bench.leaderboard("runs")
    divisions = [{s.entry.title for s in board.standings} - {"mono"} for board in section.boards]
    assert divisions == [{"mine + afe"}, {"mine + mfcc"}]


def test_mcafe_beats_mono_within_its_look_ahead(here):
    mono, mcafe = bench.run("mcafe", size="quick", recognizer="retrained", report=False).entries
    assert (mcafe.label, mcafe.features) == ("mcafe + phonetic", "phonetic")
    assert mcafe.counts.wer < mono.counts.wer
    assert mcafe.behaviour.look_ahead_ms == pytest.approx(31 + 58, abs=2)  # Beam and features.


def test_a_hostile_name_stays_inside_the_output_folder(cli, here):
    name = "../../[bold]=x|<script>\x1b[2J"
    (here / "a.py").write_text(
        f"from arraybench.frontends import frontend\nf = frontend({name!r})(lambda a, s: a[0])"
    )
    out = cli("run", "a.py", "--size", "quick", status=0).out
    assert "../../[bold]=x|<script>" in out
    assert "\x1b" not in out
    assert len(list(here.glob("runs/*/bold-x-script-*.json"))) == 1


def test_recorded_speech_runs(quick, shared_data):
    rows = quick("das", "--speech", "an4", "--split", "dev")
    assert rows["das"]["wer"] < rows["mono"]["wer"] < 35


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        (["dass"], "Did you mean 'das'"),
        (["absent.py"], "absent.py"),
        (["mono[a=1]"], "It has none"),
        (["--speech", "arabik"], "Did you mean 'arabic'"),
        (["--environment", "cat"], "Did you mean 'car'"),
        (["--size", "huge"], "Choose from"),
        (["--channels", "1,4"], "from 0 to 3"),
        (["--channels", "1,1"], "different ones"),
        (["--channels", "one"], "--channels"),
        (["--jobs", "0"], "--jobs"),
        (["pdas-das[localizer=musik]"], "Did you mean 'music'"),
        (["--features", "plp"], "feature kind"),
    ],
)
def test_mistakes_are_refused_before_any_work(cli, here, arguments, phrase):
    cli("run", *arguments).refuses(phrase)
    assert not list(here.iterdir())


def test_installed_plugins_are_listed_and_run_and_a_broken_one_harms_nothing(
    cli, quick, plugin, here, monkeypatch
):
    plugin("theirs", '"""Their mean."""\n' + MEAN)
    plugin("bad", MEAN, top="os._exit(1)")
    info = here / "theirs-1.2.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: theirs\nVersion: 1.2\n")
    points = "[arraybench.frontends]\ntheirs = theirs:enhance\nbad = bad:enhance\n"
    (info / "entry_points.txt").write_text(points)
    monkeypatch.syspath_prepend(here)
    monkeypatch.setenv("PYTHONPATH", str(here))

    out = cli("list", status=0).out
    assert all(phrase in out for phrase in ("mono", "floor=0.", "Their mean.", "Broken"))
    entry = json.loads(Path(quick("theirs[gain=2]")["theirs[gain=2]"]["file"]).read_text())
    assert entry["frontend"]["source"]["package"] == "theirs 1.2"
    assert entry["frontend"]["parameters"] == {"gain": "2.0"}
