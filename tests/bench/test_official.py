"""The official tracks from a wheel and from a clone, on a small core of their own."""

import re
import shutil
from pathlib import Path

import pytest

from arraybench import bench
from arraybench.bench.cli import terminal
from arraybench.bench.reports.leaderboard import tracks_in
from arraybench.bench.results import overall, shipped
from arraybench.bench.results.official import reproduced_files
from arraybench.bench.tracks.track import Track

PLACES = "car", "car[mixing.snr_db=-5 15]"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """`das` has run both tracks, and `superdirective` only the first."""
    folder = tmp_path_factory.mktemp("results")
    outcome = bench.run("das", environment=PLACES, size="quick", report=False, out=folder / ".runs")
    (folder / "tracks.toml").write_text(
        '[[lineup]]\nfrontends = ["das"]\n'
        + "".join(
            f'[[tracks]]\nspeech = "synthetic"\nenvironment = "{place}"\nsize = "quick"\n'
            f'seed = 0\nprotocol = 2\nfingerprint = "{track.references.fingerprint}"\n'
            + 'fixed = ["das", "superdirective"]\n'
            * (place == "car")
            for place, track in zip(PLACES, outcome.tracks, strict=True)
        )
    )
    shutil.rmtree(folder / ".runs")
    bench.run_built_ins(folder)
    return folder


@pytest.fixture(autouse=True)
def _small_core(results, tmp_path, monkeypatch):
    monkeypatch.setattr(overall, "_NOT_CORE", set())
    monkeypatch.setattr(Track, "could_be_official", True)
    monkeypatch.setattr(shipped, "FILE", tmp_path / "standings.json.gz")
    shipped.FILE.write_bytes(shipped.packed(tracks_in(results), reproduced_files(results)))


def test_the_summary_ranks_those_that_ran_all_and_shows_the_gaps_of_the_others(results):
    summary, car, _ = bench.leaderboard(results)
    table = summary.tables()["fixed"]
    rows = {row[1]: dict(zip(table.header, row, strict=True)) for row in table.rows}
    assert list(rows) == ["das", "mono", "superdirective"]
    partial, (first, second) = rows["superdirective"], table.header[-2:]
    assert (partial["Rank"], partial["Gain (dB)"], partial[second]) == ("", "", "")
    files = (car.tracks[0].folder / f"{name}.json" for name in ("mono", "superdirective"))
    assert partial[first].strip("()") == f"{bench.compare(*files).gain_db.value:.1f}"
    gains = [float(rows["das"][column].strip("()")) for column in (first, second)]
    assert min(gains) - 0.1 <= float(rows["das"]["Gain (dB)"]) <= max(gains) + 0.1
    assert "1 other front-end" in summary.answer


def test_the_shipped_standings_are_those_of_the_entries_without_their_words(cli, results):
    shown = [section.tables() for section in bench.leaderboard()]
    assert shown == [section.tables() for section in bench.leaderboard(results)]
    assert "Summary" in cli("leaderboard", status=0).out
    assert not any(e.hypotheses for t in shipped.shipped_tracks()[0] for e in t.entries.values())


def test_one_run_tells_the_standing_and_one_submit_files_it_all(cli, results, plugin):
    ruin = plugin("ruin", "return audio[0, ::-1]")
    cli("run", ruin, "--official", "--size", "quick").refuses("Leave out --size")
    told = " ".join(cli("run", ruin, "--official", "--no-report", status=0).out.split())
    assert "On synthetic in car, ruin would have the official rank 4 of 4." in told
    assert "Overall, ruin would have the official rank 3 of 3. das leads." in told

    shutil.copytree(results, "results")
    first, second = sorted(Path("runs").glob("*/ruin*.json"))
    whole = second.read_text()
    second.write_text(whole.replace('"deletions": ', '"deletions": 1', 1))
    cli("submit", "runs").refuses("fails verification")
    assert not list(Path("results").glob("*/ruin*"))
    second.write_text(whole)
    assert cli("submit", "runs", status=0).out.count("Filed as") == 2
    assert "| 3 | ruin |" in Path("results/README.md").read_text()

    first.with_name("other.json").write_text(first.read_text().replace('"ruin"', '"other"'))
    cli("submit", "runs").refuses("several front-ends")


def test_a_narrow_terminal_loses_columns_and_breaks_no_name(cli, results, monkeypatch):
    monkeypatch.setattr(terminal, "_FILE_WIDTH", 80)
    shown = cli("leaderboard", results, status=0).out
    assert re.search(r"^1\b.* superdirective +-?\d\.\d", shown, re.M)
    assert "Author" not in shown
    assert shown.endswith("--format md gives them all.\n")


def test_a_rerun_from_another_checkout_replaces_an_examples_entry(results, plugin):
    first_track = (results / "tracks.toml").read_text().split("[[tracks]]")[1].split("fixed")[0]
    Path("results").mkdir()
    for checkout in "one", "two":
        Path(checkout).mkdir()
        example = Path(shutil.copy(plugin("example", "return audio[0]"), checkout)).as_posix()
        Path("results/tracks.toml").write_text(f'[[tracks]]{first_track}fixed = ["{example}"]')
        bench.run_built_ins("results")
    assert len(list(Path("results").glob("*/example*.json"))) == 1
