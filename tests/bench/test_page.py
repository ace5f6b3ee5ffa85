"""The report in a browser, and its figures and tables in a paper."""

import csv
import os
import shutil

import matplotlib.colors
import pytest

from arraybench import bench
from arraybench.bench.reports.plates import result_plates
from arraybench.bench.reports.plotting import styles_for

HOSTILE = "=1+1|<script>alert(1)</script>"
PLUGIN = f"""
from arraybench.frontends import frontend

@frontend({HOSTILE!r})
def hostile(audio, setup):
    '''<img src=x onerror=alert(2)>'''
    return audio[0, ::-1]
"""


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """`mwf` and the plugin see the whole utterance."""
    folder = tmp_path_factory.mktemp("page")
    (folder / "mine.py").write_text(PLUGIN)
    assert not bench.run(["das", "mwf", folder / "mine.py"], size="quick", out=folder).failures
    return folder


def test_the_report_works_on_a_phone_offline_and_by_keyboard(runs):
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        assert not os.environ.get("CI"), "CI must have Chromium"
        pytest.skip("Chromium is not on the PATH")
    from playwright.sync_api import sync_playwright

    address, faults = (runs / "report.html").as_uri(), []
    with sync_playwright() as playwright:
        options = {
            "executable_path": chromium,
            "args": ["--autoplay-policy=no-user-gesture-required"],
        }
        page = playwright.chromium.launch(**options).new_page(
            viewport={"width": 390, "height": 700}
        )
        for event in "console", "pageerror", "dialog":
            page.on(event, faults.append)
        page.on("request", lambda r: r.url.startswith((address, "data:")) or faults.append(r.url))
        page.goto(address)
        answer, names = page.locator(".answer:visible"), page.locator(".sortable tbody th:visible")
        assert answer.inner_text().startswith("mwf, the best of 3 front-ends, makes")
        verdict = page.locator(".sortable:visible tbody tr td").nth(3).bounding_box()
        assert verdict["x"] + verdict["width"] <= 390
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")

        page.get_by_role("button", name="Look-ahead").press("Enter")
        assert names.all_inner_texts() == ["mono", "das", "mwf", HOSTILE]
        page.get_by_role("button", name="Look-ahead").press("Enter")
        assert names.all_inner_texts()[2:] == ["das", "mono"]

        page.get_by_role("combobox").select_option(label="\N{EN DASH} its audio examples")
        assert (
            page.evaluate("scrollY") > 700 > page.get_by_role("checkbox").bounding_box()["y"] >= 0
        )
        page.wait_for_function("() => document.querySelector('audio').duration > 0.5")
        for number in 0, 1:
            page.locator("audio").nth(number).evaluate("clip => clip.play()")
        assert page.locator("audio").first.evaluate("clip => clip.paused")

        page.get_by_role("checkbox").press("Space")
        assert names.all_inner_texts() == ["das", "mono"]
        assert answer.inner_text().startswith("das ")
        assert page.locator(".sortable:visible tbody td").first.inner_text().startswith("1")
        link = page.locator("a[download$='fixed.csv']:visible")
        assert "mwf" not in link.evaluate("link => atob(link.href.split(',')[1])")
    assert faults == []


def test_a_front_end_looks_the_same_in_every_figure_and_each_fits_a_column(runs):
    (section,) = bench.leaderboard(runs)
    styles = styles_for(section.tracks[0].entries.values())
    seen = []
    for plate in result_plates(section, styles):
        assert plate.figure.get_figwidth() <= 3.25
        for axes in plate.figure.axes:
            for handle, label in zip(*axes.get_legend_handles_labels(), strict=True):
                line = handle.lines[0] if hasattr(handle, "lines") else handle
                seen.append((label, matplotlib.colors.to_hex(line.get_color()), line.get_marker()))
    assert len(seen) > 3 * len(set(seen)) - 1
    assert len(set(seen)) == len({look[1:] for look in seen}) == 4


def test_the_points_against_the_snr_are_those_of_the_table_and_have_intervals(runs, here):
    bench.report(runs, "r.html", export="paper", figure_format="svg")
    points, table = (
        list(csv.DictReader(next(here.glob(pattern)).read_text().splitlines()))
        for pattern in ("paper/*-points.csv", "paper/*[0-9a-f]-wer-by-snr.csv")
    )
    assert len(points) == 6 * len(table) == 24
    for point in points:
        row = next(row for row in table if row["Front-end"] == point["Front-end"])
        band = f"{point['SNR from (dB)']} to {point['SNR to (dB)']} dB"
        wer = float(point["WER"])
        assert float(row.get(band) or row[f"'{band}"]) == pytest.approx(wer, abs=0.06)
        assert float(point["WER low"]) <= wer <= float(point["WER high"])
    assert "{@{}lrrr@{}}" in next(here.glob("paper/*-fixed.tex")).read_text()
