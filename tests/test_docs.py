"""The docs' examples run, and what they take from the code and the results is current."""

import glob
import re
import runpy
import shlex
from pathlib import Path

import pytest

from arraybench import bench
from arraybench.bench.reports.leaderboard import leaderboard_page, tracks_in
from arraybench.bench.results.shipped import shipped_tracks

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
MARKED = re.compile(r"<!-- (?:run|file: (\S+)) -->\n```(\w+)\n(.*?)```", re.DOTALL)


def text_of(path):
    return path.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "page", [p for p in PAGES if MARKED.search(text_of(p))], ids=lambda p: p.name
)
def test_the_marked_examples_run(page, cli, here):
    for file, language, code in MARKED.findall(text_of(page)):
        if file:
            (here / file).write_text(code)
        elif language == "python":
            exec(code, {})
        else:
            for line in code.splitlines():
                words = (glob.glob(w) if "*" in w else [w] for w in shlex.split(line)[1:])  # noqa: PTH207
                cli(*(word for matches in words for word in matches), status=0)


def test_every_command_that_the_docs_show_exists_with_its_options(cli):
    for page in PAGES:
        for command, rest in re.findall(
            r"(?:^|`|&& )arraybench ([a-z-]+)([^`#\n]*)", text_of(page), re.M
        ):
            if command != "implements":
                usage = cli(command, "--help", status=0).out
                assert all(option in usage for option in re.findall(r"--[a-z-]+", rest)), (
                    page,
                    rest,
                )


def test_links_lead_somewhere_and_every_function_is_documented():
    for page in PAGES:
        for target in re.findall(r"\]\(([^)#]+)", text_of(page)):
            assert (page.parent / target).exists(), (page, target)
    for name in bench.__all__:
        assert f"`{name}`" in text_of(ROOT / "docs" / "reference.md")
        assert getattr(bench, name).__doc__


def test_the_committed_results_hold_and_the_generated_pages_are_current():
    results = ROOT / "results"
    assert [verdict for verdict in bench.verify(results) if verdict.fault] == []
    assert text_of(results / "README.md") == leaderboard_page(bench.leaderboard(results))
    filed = {
        (e.fingerprint, e.file_name, e.counts)
        for t in tracks_in(results)
        for e in t.entries.values()
    }
    carried = [e for track in shipped_tracks()[0] for e in track.entries.values()]
    assert {(e.fingerprint, e.file_name, e.counts) for e in carried} <= filed
    for path, text in runpy.run_path(str(ROOT / "tools" / "update_docs.py"))[
        "current_texts"
    ]().items():
        assert text_of(path) == text


def test_the_official_summary_ranks_every_front_end_once_and_the_baseline_last():
    table = bench.leaderboard(ROOT / "results")[0].tables()["fixed"]
    ranks = {row[1]: int(row[0].split()[0]) for row in table.rows if row[0][:1].isdigit()}
    assert list(ranks.values()) == list(range(1, len(ranks) + 1))
    assert ranks["mono"] == len(ranks) > 10
