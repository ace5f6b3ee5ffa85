"""Submitting, verifying, ranking and reporting, on a small leaderboard of their own."""

import csv
import json
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from arraybench import bench
from arraybench.bench.results import storage
from arraybench.bench.results.entry import Entry
from arraybench.bench.tracks.references import References
from arraybench.recognizer.scoring import ErrorCounts

HOSTILE = "=1+1|<script>alert(1)</script> \\input{x} $a_b$ [c](d) ../"
PLUGINS = f"""
import numpy as np
from arraybench.frontends import frontend

@frontend({HOSTILE!r})
def hostile(audio, setup):
    '''<img src=x onerror=alert(2)>'''
    return audio[0]

@frontend("ruin")
def ruin(audio, setup):
    return audio[0, ::-1]
"""


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    """A checkout with official results, and a local run of three more front-ends."""
    folder = tmp_path_factory.mktemp("checkout")
    (folder / "mine.py").write_text(PLUGINS)
    names = [f"{folder / 'mine.py'}:{name}" for name in (HOSTILE, "ruin")]
    outcome = bench.run(["das", "das-postfilter", *names], size="quick", out=folder / "runs")
    assert not outcome.failures
    (folder / "results").mkdir()
    (folder / "results" / "tracks.toml").write_text(
        '[[tracks]]\nspeech = "synthetic"\nenvironment = "car"\nsize = "quick"\nseed = 0\n'
        f"protocol = {outcome.references.track.protocol}\n"
        f'fingerprint = "{outcome.references.fingerprint}"\nfixed = ["das", "oracle-das"]\n'
    )
    bench.run_built_ins(folder / "results")
    return folder


@pytest.fixture
def entry(prepared, here):
    """Finds an entry by the start of its name, in a copy of that checkout."""
    shutil.copytree(prepared, here, dirs_exist_ok=True)
    return lambda name, top="runs": min(
        Path(top).glob(f"*/{name}*.json"), key=lambda p: len(p.name)
    )


def edit(path, change):
    content = json.loads(path.read_text())
    change(content)
    path.write_text(json.dumps(content))


def row_of(name):
    return next(line for line in Path("results/README.md").read_text().splitlines() if name in line)


def test_an_entry_is_filed_as_self_reported_until_it_is_rerun(cli, entry):
    file = entry("ruin")
    cli("submit", file, "--author", "A | B", status=0)
    assert file.exists()
    assert row_of("| ruin |").startswith("| 3 |")
    assert all(
        cell in row_of("| ruin |") for cell in ("worse", "whole", r"A \| B", "self-reported")
    )
    assert row_of("oracle-das").startswith("| bound |")
    assert "4 of 4" in cli("verify", status=0).out
    assert "ruin" not in cli("leaderboard", "--real-time", status=0).out

    cli("verify", "--rerun", status=0)
    assert "reproduced" in row_of("| ruin |")
    edit(entry("ruin", "results"), lambda content: content.update(speed=1e6))
    cli("leaderboard", status=0)
    assert "self-reported" in row_of("| ruin |")


@pytest.mark.parametrize(
    ("change", "phrase"),
    [
        (lambda e: e["counts"].update(insertions=0), "It states"),
        (lambda e: e["speakers"]["f002"].update(insertions=50), "f002"),
        (lambda e: e["hypotheses"][0].popitem(), "No hypothesis for"),
        (lambda e: e["hypotheses"].append(e["hypotheses"][0]), "2 sets of hypotheses"),
        (lambda e: e.update(format=99), "Upgrade arraybench"),
        (lambda e: e.update(status="reproduced"), "no key 'status'"),
    ],
)
def test_an_edited_entry_fails_verify_and_submit(cli, entry, change, phrase):
    edit(entry("das", "results"), change)
    assert phrase in cli("verify", status=1).err
    edit(entry("das-postfilter"), change)
    cli("submit", entry("das-postfilter")).refuses(phrase)


def test_copied_references_pass_verify_and_fail_a_rerun(cli, entry):
    file = entry("ruin")
    references = storage.load(file.parent / "references.json", References)
    words = ({name: said.words for name, said in references.utterances.items()},)
    speakers = references.speaker_counts(words)
    perfect = {
        "hypotheses": words,
        "speakers": speakers,
        "counts": sum(speakers.values(), ErrorCounts()),
    }
    storage.save(file, storage.load(file, Entry).model_copy(update=perfect))
    cli("submit", file, status=0)
    cli("verify", status=0)
    assert "not 0.00 %" in cli("verify", "--rerun", status=1).err
    assert "self-reported" in row_of("| ruin |")


def test_verify_imports_no_plugin(entry):
    code = "from arraybench import bench; import sys; bench.verify('runs'); print(*sys.modules)"
    assert "arraybench.frontends" not in subprocess.check_output(
        [sys.executable, "-c", code], text=True
    )


def test_only_official_tracks_are_filed_and_nothing_is_overwritten(cli, entry):
    cli("submit", entry("das"), "--replace").refuses("exists already, by arraybench")
    cli("submit", entry("ruin"), "--author", "Ann", status=0)
    cli("submit", entry("ruin"), "--author", "Ann").refuses("Add --replace")
    cli("submit", entry("ruin"), "--author", "Bob", "--replace").refuses("exists already, by Ann")
    cli("submit", entry("ruin"), "--author", "Ann", "--replace", status=0)
    edit(entry("ruin"), lambda content: content["track"].update(seed=1))
    cli("submit", entry("ruin")).refuses("not official", "--size quick --seed 0")
    edit(entry("das"), lambda content: content.update(fingerprint="0" * 64))
    cli("submit", entry("das")).refuses("not the official one")


def test_a_front_end_that_keeps_state_is_not_filed(cli, entry, quick, plugin):
    file = plugin("keeps", "seen.append(1); return audio[len(seen) % 4]", top="seen = []")
    cli("submit", quick(file)["keeps"]["file"]).refuses("Utterance order")
    assert not list(Path("results").glob("*/keeps*"))


def test_a_pull_request_may_only_add_entries(cli, entry, root):
    faults = runpy.run_path(str(root / "tools" / "check_submission.py"))["faults"]
    shutil.copytree("results", "base")
    cli("submit", entry("das-postfilter"), status=0)
    assert list(faults(Path("base"), Path("results"))) == []
    edit(entry("mono", "results"), lambda content: content.update(speed=1))
    entry("oracle-das", "results").unlink()
    Path("results/notes.txt").touch()
    found = " ".join(faults(Path("base"), Path("results")))
    for phrase in "mono.json is changed", "oracle-das.json is changed or gone", "notes.txt is no":
        assert phrase in found


def test_compare_says_it_in_one_sentence(cli, entry):
    assert cli("compare", entry("ruin"), entry("das")).out.startswith("das beats ruin: WER")
    assert "ruin loses to mono" in cli("compare", entry("mono"), entry("ruin")).out
    assert "das ties with das" in cli("compare", entry("das"), entry("das", "results")).out
    edit(
        entry("das"),
        lambda e: e.update(utterances_digest="0" * 64, track={**e["track"], "seed": 5}),
    )
    cli("compare", entry("mono"), entry("das")).refuses("different utterances", "seed 0 against 5")


def test_a_verdict_is_the_same_on_the_board_and_in_compare(cli, entry):
    (section,) = bench.leaderboard("runs")
    (board,) = section.boards
    files = [section.tracks[0].file_of(standing.entry) for standing in board.standings]
    for row, (standing, file) in enumerate(zip(board.standings, files, strict=True)):
        verdicts = [bench.compare(other, file).verdict for other in files]
        assert board.beats[row].tolist() == [verdict == "better" for verdict in verdicts]
        open_places = 1 + verdicts.count("worse"), len(files) - verdicts.count("better")
        assert (standing.rank.best, standing.rank.worst) == open_places
        assert standing.rank.best <= standing.rank.place == row + 1 <= standing.rank.worst
        if standing.against_mono:
            assert standing.against_mono.record() == bench.compare(entry("mono"), file).record()


def test_entries_of_the_first_release_stay_among_themselves(cli, entry, here):
    shutil.copytree(Path(__file__).with_name("first_release"), "runs", dirs_exist_ok=True)
    (old,) = Path("runs").glob("*-92e02795")
    cli("verify", "runs", status=0)
    cli("report", old, status=0)
    assert "protocol 1" in (here / "report.html").read_text()
    pair = cli("compare", old / "mono.json", old / "das.json", "--json", status=0).json
    assert pair["reduction"] == pytest.approx(26.5, abs=0.05)
    new = next(file for file in Path("runs").glob("*/das.json") if file.parent != old)
    cli("compare", old / "das.json", new).refuses("protocol 1 against 2")
    cli("submit", old / "das.json").refuses("not official")
    assert "Rerun it with arraybench 0.1.0" in cli("verify", old / "das.json", "--rerun").err
    assert [len(section.tracks[0].entries) for section in bench.leaderboard("runs")] == [5, 3]
    for file in old.glob("[dm]*.json"):
        stored, opened = json.loads(file.read_text()), storage.load(file, Entry)
        assert opened.model_dump(mode="json", exclude_unset=True) == stored


def test_names_stay_text_in_every_export(cli, entry, here):
    cli("report", "runs", "--export", "paper", "--figure-format", "svg", status=0)
    markdown, table, latex = (
        next(here.glob(f"paper/*-fixed.{s}")).read_text() for s in ("md", "csv", "tex")
    )
    assert (
        r"=1+1\|&lt;script&gt;alert(1)&lt;/script&gt; \\input{x} \$a\_b\$ \[c\](d) ../" in markdown
    )
    assert f"'{HOSTILE}" in [row["Front-end"] for row in csv.DictReader(table.splitlines())]
    assert r"\textbackslash{}input\{x\} \$a\_b\$" in latex
    figures = list(here.glob("paper/*.svg"))
    assert len(figures) == 10
    assert all("<script" not in figure.read_text() for figure in figures)


def test_a_fixed_beamformers_pattern_is_the_theoretical_one(entry):
    pattern = storage.load(entry("das"), Entry).behaviour.beam_pattern
    # At 2 kHz and 30 degrees, neighbours differ by 0.733 rad: sin(2φ) / (4 sin(φ/2)) is 0.694.
    assert pattern.gains_db[2000][pattern.azimuths.index(30)] == pytest.approx(-3.2, abs=0.15)
    assert storage.load(entry("das-postfilter"), Entry).behaviour.beam_pattern is None
