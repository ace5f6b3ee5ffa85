"""Running the official results again. This runs entrants' code, so it is for maintainers."""

import tempfile
from pathlib import Path
from typing import Any

from arraybench.bench.evaluation.outcome import Run
from arraybench.bench.evaluation.runner import run
from arraybench.bench.reports.leaderboard import write_leaderboard
from arraybench.bench.results import storage
from arraybench.bench.results.collection import entry_files
from arraybench.bench.results.entry import BASELINE, NO_FEATURES, OWN_FEATURES, Entry
from arraybench.bench.results.official import (
    Lineup,
    is_official,
    mark_reproduced,
    official_tracks,
    reproduced_files,
)
from arraybench.bench.results.verification import Verdict, verify
from arraybench.bench.submissions.code import check_code, code_of
from arraybench.bench.tracks.references import FILE_NAME
from arraybench.bench.tracks.track import PROTOCOL, Track
from arraybench.errors import UserError
from arraybench.progress import Progress, silent

# Rounding differs between processors, and now and then it tips a close decision.
_MOST_CHANGED_UTTERANCES = 0.01
_MOST_WER_POINTS = 0.1
_MOST_LOOK_AHEAD_MS = 5
_AUTHOR = "arraybench"


def rerun(
    place: str | Path = "results",
    *,
    source: str | Path = ".",
    jobs: int | None = None,
    progress: Progress = silent,
) -> list[Verdict]:
    """Verify, then reproduce one entry file, or those of a folder that are still self-reported.

    `source` is the checkout that holds the entrants' files.
    """
    verdicts = []
    for verdict in verify(place):
        file = verdict.file.absolute()
        results = file.parent.parent
        if verdict.fault or (not Path(place).is_file() and file in reproduced_files(results)):
            verdicts.append(verdict)
            continue
        entry = storage.load(file, Entry)
        cannot_run = not entry.frontend.source.can_be_rerun or entry.track.protocol != PROTOCOL
        if cannot_run and not Path(place).is_file():
            verdicts.append(verdict)  # Its status stays.
            continue
        try:
            _reproduce(entry, Path(source), jobs, progress)
        except UserError as error:
            verdicts.append(Verdict(verdict.file, str(error)))
            continue
        verdicts.append(verdict)
        if is_official(results):
            mark_reproduced(results, file)
            write_leaderboard(results)
    return verdicts


def run_built_ins(
    results: str | Path = "results", *, jobs: int | None = None, progress: Progress = silent
) -> None:
    """Run the built-in front-ends on every official track, and file them as reproduced.

    After an interruption, the cache gives back all that was done.
    """
    results = Path(results)
    for name, official in official_tracks(results).items():
        lineups = official.lineups or (Lineup(frontends=(BASELINE,)),)
        for lineup in lineups if official.protocol == PROTOCOL else ():
            options = lineup.model_dump(exclude={"frontends"})
            outcome = _run(list(lineup.frontends), official, jobs, progress, **options)
            if outcome.references.fingerprint != official.fingerprint:
                raise UserError(
                    f"{official.track} has the fingerprint {outcome.references.fingerprint} here, "
                    "which is not the one in tracks.toml."
                )
            storage.save(results / name / FILE_NAME, outcome.references)
            for entry in outcome.entries:
                file = results / name / entry.file_name
                _remove_copies_from_other_checkouts(file, entry)
                storage.save(file, entry.model_copy(update={"author": _AUTHOR}))
                mark_reproduced(results, file)
    write_leaderboard(results)


def _remove_copies_from_other_checkouts(file: Path, entry: Entry) -> None:
    """The name of an example's entry depends on where its checkout lay."""
    if entry.frontend.source.kind == "file":
        for other in set(entry_files(file.parent)) - {file}:
            filed = storage.load(other, Entry)
            if (filed.author, filed.title) == (_AUTHOR, entry.title):
                other.unlink()


def _run(
    frontends: list[str], track: Track, jobs: int | None, progress: Progress, **options: Any
) -> Run:
    options |= track.run_options
    with tempfile.TemporaryDirectory() as scratch:
        outcome = run(frontends, out=scratch, report=False, jobs=jobs, progress=progress, **options)
    if outcome.failures:
        raise UserError("\n".join(outcome.failures.values()))
    return outcome


def _reproduce(entry: Entry, checkout: Path, jobs: int | None, progress: Progress) -> None:
    source = entry.frontend.source
    if entry.track.protocol != PROTOCOL:
        raise UserError(
            f"It is of protocol {entry.track.protocol}, and this version runs protocol {PROTOCOL}. "
            f"Rerun it with arraybench {entry.versions.get('arraybench', 'of its time')}."
        )
    if not source.can_be_rerun:
        raise UserError("It came from a folder of audio or a notebook, so there is nothing to run.")
    spec = code_of(entry, checkout)
    check_code(entry, spec)
    again = _run(
        [spec],
        entry.track,
        jobs,
        progress,
        recognizer=entry.recognizer,
        features=None if entry.features in {OWN_FEATURES, NO_FEATURES} else entry.features,
        channels=entry.channels,
    ).entries[-1]

    if again.fingerprint != entry.fingerprint:
        raise UserError("The corpus here has another fingerprint than the entry's.")
    if again.frontend.source.digest != source.digest:
        raise UserError(f"The code at {spec} is not the code that the entry names.")
    if _claims(again) != _claims(entry):
        raise UserError(f"It claims to be {_claims(entry)}, but is {_claims(again)}.")
    changed = [
        words != theirs[name]
        for ours, theirs in zip(again.hypotheses, entry.hypotheses, strict=True)
        for name, words in ours.items()
    ]
    wer, stated = again.counts.wer or 0, entry.counts.wer or 0
    if (
        sum(changed) > _MOST_CHANGED_UTTERANCES * len(changed)
        or abs(wer - stated) > _MOST_WER_POINTS
    ):
        raise UserError(
            f"A rerun gives a WER of {wer:.2f} %, not {stated:.2f} %, and other words in "
            f"{sum(changed)} of {len(changed)} utterances."
        )
    measured, claimed = again.behaviour.look_ahead_ms, entry.behaviour.look_ahead_ms
    if claimed is not None and (measured is None or measured > claimed + _MOST_LOOK_AHEAD_MS):
        raise UserError(f"It looks further ahead than the {claimed} ms that it states.")


def _claims(entry: Entry) -> str:
    """What decides the name and the place under which an entry is shown."""
    bound = ", a bound" if entry.frontend.oracle else ""
    return f"'{entry.title}' ({entry.frontend.source.kind}, {entry.division}{bound})"
