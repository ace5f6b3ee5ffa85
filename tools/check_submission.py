"""Refuse a pull request's results unless they only add entries. No entrant's code runs.

python tools/check_submission.py BASE_RESULTS SUBMITTED_RESULTS
"""

import sys
from collections.abc import Iterator
from pathlib import Path

from arraybench import bench
from arraybench.bench.reports.leaderboard import leaderboard_page
from arraybench.bench.results.collection import entry_files
from arraybench.bench.results.official import official_tracks
from arraybench.files import read_text

PAGE = Path("README.md")


def faults(base: Path, submitted: Path) -> Iterator[str]:
    if links := [path for path in (submitted, *submitted.rglob("*")) if path.is_symlink()]:
        yield f"{links[0]} is a link."
        return
    before, after = (
        {path.relative_to(top): path.read_bytes() for path in top.rglob("*") if path.is_file()}
        for top in (base, submitted)
    )
    tracks = (submitted / name for name in official_tracks(base) if (base / name).is_dir())
    entries = {file.relative_to(submitted) for track in tracks for file in entry_files(track)}
    found = [
        f"{name} is changed or gone."
        for name in before.keys() - {PAGE}
        if before[name] != after.get(name)
    ]
    found += [
        f"{name} is no entry of an official track."
        for name in after.keys() - before.keys() - entries
    ]
    found = found or [f"{v.file}: {v.fault}" for v in bench.verify(submitted) if v.fault]
    yield from sorted(found)
    if not found and read_text(submitted / PAGE) != leaderboard_page(bench.leaderboard(submitted)):
        yield f"{PAGE} does not follow from the entries. Run `arraybench leaderboard`."


if __name__ == "__main__":
    sys.exit("\n".join(faults(*map(Path, sys.argv[1:]))) or None)
