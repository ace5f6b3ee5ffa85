"""Filing an entry under the official results."""

from collections.abc import Iterable
from pathlib import Path
from typing import TypedDict, Unpack

from arraybench.bench.reports.leaderboard import write_leaderboard
from arraybench.bench.results import storage
from arraybench.bench.results.collection import entry_files, origin_of, track_folders
from arraybench.bench.results.entry import Entry
from arraybench.bench.results.official import official_tracks
from arraybench.bench.results.verification import check_entry
from arraybench.bench.submissions.code import check_code, code_of
from arraybench.bench.tracks.references import FILE_NAME, References
from arraybench.bench.tracks.track import PROTOCOL
from arraybench.errors import UserError, listing
from arraybench.validation import validating


class FilingOptions(TypedDict, total=False):
    author: str | None
    training_data: str | None
    """What the front-end was trained on, where its code does not say."""
    replace: bool
    source: str | Path | None
    """The checkout that holds its code, if the entry was run elsewhere."""


def submit(
    entry_file: str | Path, results: str | Path = "results", **options: Unpack[FilingOptions]
) -> Path:
    """Verify an entry, check its front-end, and copy it into the results. Gives its new path."""
    return _filed([Path(entry_file)], Path(results), **options)[0]


def submit_all(
    places: Iterable[str | Path], results: str | Path = "results", **options: Unpack[FilingOptions]
) -> list[Path]:
    """`submit` for several entries: either all are filed, or none.

    A folder of runs stands for the entries of its one outside front-end on the official tracks.
    """
    results = Path(results)
    found = (_entries_in(p, results) if p.is_dir() else [p] for p in map(Path, places))
    return _filed([file for files in found for file in files], results, **options)


def _entries_in(runs: Path, results: Path) -> list[Path]:
    official = official_tracks(results)
    files = (
        f for folder in track_folders(runs) if folder.name in official for f in entry_files(folder)
    )
    entries = {file: storage.load(file, Entry) for file in files}
    entries = {f: e for f, e in entries.items() if e.frontend.source.kind != "built-in"}
    if not entries:
        raise UserError(
            f"{runs} holds no entry of yours on an official track. Use `run --official`."
        )
    if len({entry.system for entry in entries.values()}) > 1:
        names = listing(sorted({file.name for file in entries}))
        raise UserError(
            f"{runs} holds several front-ends, or several versions of one: {names}. Name the files "
            f"to submit, as in {runs / '*' / next(iter(entries)).name}."
        )
    return list(entries)


def _filed(
    files: list[Path],
    results: Path,
    author: str | None = None,
    training_data: str | None = None,
    replace: bool = False,
    source: str | Path | None = None,
) -> list[Path]:
    accepted, checked = {}, set()
    for file in files:
        entry, folder = _verified(file, results, author, training_data)
        target = folder / entry.file_name
        if not (target.exists() and target.samefile(file)):
            _check_vacant(target, entry, replace)
            if (
                entry.frontend.source.can_be_rerun
                and (entry.system, entry.track.rate) not in checked
            ):
                origin = None if source else origin_of(file)
                check_code(entry, origin or code_of(entry, Path(source or ".")))
                checked.add((entry.system, entry.track.rate))
        accepted[target] = entry
    for target, entry in accepted.items():
        storage.save(target, entry)
    write_leaderboard(results)
    return list(accepted)


def _verified(
    file: Path, results: Path, author: str | None, training_data: str | None
) -> tuple[Entry, Path]:
    """The entry as it will be filed, and its track's folder."""
    entry = storage.load(file, Entry)
    folder = _official_folder(entry, results)
    try:
        check_entry(entry, storage.load(folder / FILE_NAME, References))
    except UserError as error:
        raise UserError(f"{file} fails verification. {error}") from None
    content = entry.model_dump()
    content["author"] = entry.author if author is None else author
    content["frontend"]["training_data"] = training_data or entry.frontend.training_data
    with validating("--author or --training-data"):
        return Entry.model_validate(content), folder


def _check_vacant(target: Path, entry: Entry, replace: bool) -> None:
    if not target.exists():
        return
    if (owner := storage.load(target, Entry).author) != entry.author:
        raise UserError(
            f"{target} exists already, by {owner or 'an unnamed author'}. --replace is only "
            "for an entry by the same --author. Give your front-end another name."
        )
    if not replace:
        raise UserError(f"{target} exists already. Add --replace to put this one in its place.")


def _official_folder(entry: Entry, results: Path) -> Path:
    tracks = official_tracks(results)
    for name, official in tracks.items():
        if str(official.track) == str(entry.track):
            if official.fingerprint != entry.fingerprint:
                raise UserError(
                    f"The entry's corpus is not the official one of {entry.track}. Run it again "
                    "with this version of arraybench, on the data sets as they are published."
                )
            return results / name
    options = "".join(
        f"\n  --speech {t.speech} --environment {t.environment} --size {t.size} --seed {t.seed}"
        + (f" --recognizer {t.judge}" if t.recognizer else "")
        for t in tracks.values()
        if t.protocol == PROTOCOL
    )
    raise UserError(
        f"The entry's track is not official: {entry.track}. Use --official, or one of:{options}"
    )
