"""Filing an entry under the official results."""

from pathlib import Path

from arraybench.bench.reports.leaderboard import write_leaderboard
from arraybench.bench.results import storage
from arraybench.bench.results.collection import origin_of
from arraybench.bench.results.entry import Entry
from arraybench.bench.results.official import official_tracks
from arraybench.bench.results.verification import check_entry
from arraybench.bench.submissions.code import check_code, code_of
from arraybench.bench.tracks.references import FILE_NAME, References
from arraybench.bench.tracks.track import PROTOCOL
from arraybench.errors import UserError
from arraybench.validation import validating


def submit(
    entry_file: str | Path,
    results: str | Path = "results",
    *,
    author: str | None = None,
    training_data: str | None = None,
    replace: bool = False,
    source: str | Path | None = None,
) -> Path:
    """Verify an entry, check its front-end, and copy it into the results. Gives its new path.

    `training_data` declares what the front-end was trained on, where its code does not. `source`
    is the checkout that holds its code, if the entry was run elsewhere.
    """
    entry_file, results = Path(entry_file), Path(results)
    entry = storage.load(entry_file, Entry)
    folder = _official_folder(entry, results)
    try:
        check_entry(entry, storage.load(folder / FILE_NAME, References))
    except UserError as error:
        raise UserError(f"{entry_file} fails verification. {error}") from None

    content = entry.model_dump()
    content["author"] = entry.author if author is None else author
    content["frontend"]["training_data"] = training_data or entry.frontend.training_data
    with validating("--author or --training-data"):
        entry = Entry.model_validate(content)
    target = folder / entry.file_name
    is_filed = target.exists() and target.samefile(entry_file)
    if target.exists() and not is_filed:
        if (owner := storage.load(target, Entry).author) != entry.author:
            raise UserError(
                f"{target} exists already, by {owner or 'an unnamed author'}. --replace is only "
                "for an entry by the same --author. Give your front-end another name."
            )
        if not replace:
            raise UserError(f"{target} exists already. Add --replace to put this one in its place.")
    if entry.frontend.source.can_be_rerun and not is_filed:
        origin = None if source else origin_of(entry_file)
        check_code(entry, origin or code_of(entry, Path(source or ".")))
    storage.save(target, entry)
    write_leaderboard(results)
    return target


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
        for t in tracks.values()
        if t.protocol == PROTOCOL
    )
    raise UserError(f"The entry's track is not official: {entry.track}. Run with one of:{options}")
