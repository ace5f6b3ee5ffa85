"""The main job: score front-ends on a track, and save their entries."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any, Unpack

from arraybench.audio import pick_channels
from arraybench.bench.adapters.frontend import Frontend
from arraybench.bench.adapters.loading import Name, describe, parse_frontends
from arraybench.bench.cache.store import Cache, cache_limit
from arraybench.bench.evaluation.entries import Method, evaluate
from arraybench.bench.evaluation.examples import save_examples
from arraybench.bench.evaluation.folders import check_origin
from arraybench.bench.evaluation.outcome import Run
from arraybench.bench.evaluation.stages import Stages
from arraybench.bench.recognizers.plugins import HMM_MODES, PluginRecognizer, describe_recognizer
from arraybench.bench.results import storage
from arraybench.bench.results.collection import TrackResults, note_origin
from arraybench.bench.results.entry import BASELINE, DEFAULT_FEATURES
from arraybench.bench.tracks.corpus import Corpus
from arraybench.bench.tracks.references import FILE_NAME
from arraybench.bench.tracks.track import Track, TrackOptions
from arraybench.bench.workers.cluster import Cluster
from arraybench.bench.workers.cores import job_count
from arraybench.bench.workers.messages import PluginError, Workers
from arraybench.bench.workers.pool import DEFAULT_TIMEOUT, Pool
from arraybench.corpora.environment_files import swept_environments
from arraybench.errors import UserError
from arraybench.frontends.plugins.plugin import check_microphone_count
from arraybench.frontends.plugins.specs import Spec
from arraybench.progress import Progress, silent
lazy from arraybench.bench.reports.report import report as draw_report

DEFAULT_FRONTENDS = ("das", "das-postfilter", "pdas-das")
BOUND = "oracle-clean"


def run(
    frontends: Name | Iterable[Name] = (),
    *,
    environment: str | Path | Iterable[str | Path] = "car",
    recordings: str | Path | None = None,
    recognizer: Name = "fixed",
    features: str | None = None,
    channels: Sequence[int] | None = None,
    metrics: str | Iterable[str] = (),
    against: Name = BASELINE,
    jobs: int | None = None,
    scheduler: str | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    out: str | Path = "runs",
    report: bool = True,
    progress: Progress = silent,
    **track: Unpack[TrackOptions],
) -> Run:
    """Score `mono` and some front-ends, and write their entries and a report under `out`.

    A front-end is a name, a path, or a decorated function or class, and so is a recognizer. A
    front-end that fails does so alone, and is found in `Run.failures`. The other
    arguments are those of `arraybench run`.
    """
    defaults = [*DEFAULT_FRONTENDS, *([] if recordings else [BOUND])]
    specs = parse_frontends(listed(frontends) or defaults)
    places = (one for place in listed(environment) for one in swept_environments(place))
    tracks = [Track.of(place, recordings, **track) for place in dict.fromkeys(places)]
    method = Method.of(recognizer, features, metrics)
    outcome, limit = Run(), cache_limit()

    with ExitStack() as stack:
        # A recognizer's workers are its own, so that they keep its model between front-ends.
        pool, judges = (stack.enter_context(Pool(job_count(jobs), timeout)) for _ in range(2))
        mono, others = describe(Spec(BASELINE), pool), _described(specs, pool, outcome)
        reference = _reference(against, [mono, *others], pool)
        others = [reference] * (reference not in [mono, *others]) + others
        pool.warm_up(Stages.__module__, "pyroomacoustics", "numba")
        if str(recognizer).strip().lower() not in HMM_MODES:
            method = replace(method, plugin=describe_recognizer(recognizer, judges))
        tracks = [one.model_copy(update={"recognizer": method.record}) for one in tracks]
        corpora = [Corpus.plan(one, progress, for_recognizer=True) for one in tracks]
        lineups = [_lineup(corpus, [mono, *others], channels, method) for corpus in corpora]
        for (asked, corpus), frontend in product(zip(tracks, corpora, strict=True), others):
            if frontend.spec.path and frontend.record.source.kind == "folder":
                check_origin(frontend.spec.path, asked, corpus)
        workers: tuple[Workers, Workers] = pool, judges
        if scheduler:
            plugins: list[Frontend | PluginRecognizer] = [
                *others,
                *([method.plugin] if method.plugin else []),
            ]
            files = {p.worker: (p.spec.path, p.files) for p in plugins if p.spec.path and p.files}
            cluster = stack.enter_context(Cluster(scheduler, pool.jobs, timeout, files))
            workers = cluster, cluster

        for corpus, lineup in zip(corpora, lineups, strict=True):
            stages = Stages(corpus, mono, *workers, progress)
            references, scored = stages.mix(), {}
            folder = Path(out, corpus.track.folder_name(corpus.fingerprint))
            storage.save(folder / FILE_NAME, references)
            for frontend in lineup:
                is_baseline = frontend is lineup[0]
                try:
                    own = replace(method, features=DEFAULT_FEATURES) if is_baseline else method
                    fitted, entry = evaluate(stages, references, frontend, own)
                except PluginError as error:
                    message = f"'{frontend.record.name}' failed {error}"
                    if is_baseline:
                        raise UserError(message) from None
                    outcome.failures[str(frontend.spec)] = message
                    continue
                storage.save(folder / entry.file_name, entry)
                note_origin(folder / entry.file_name, frontend.spec.absolute())
                scored[folder / entry.file_name] = fitted, entry
                if frontend.record is reference.record:
                    outcome.against = entry.file_name
            entries = {file: entry for file, (_, entry) in scored.items()}
            outcome.tracks.append(TrackResults(folder, references, entries))
            if report:
                save_examples(stages, references, list(scored.values()), folder)
    Cache().trim(limit)
    if report:
        write_report(outcome, Path(out), progress)
    return outcome


def write_report(outcome: Run, out: Path, progress: Progress) -> None:
    try:
        folders = [results.folder for results in outcome.tracks]
        draw_report(folders, out / "report.html", progress=progress)
        outcome.report = out / "report.html"
    except UserError as error:  # Such as a stray file in the folder. The entries stand.
        outcome.failures["report"] = f"There is no report. {error}"


def listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _described(specs: list[Spec], pool: Pool, outcome: Run) -> list[Frontend]:
    frontends = []
    for spec in specs:
        try:
            frontends.append(describe(spec, pool))
        except PluginError as error:
            outcome.failures[str(spec)] = f"'{spec}' failed {error}"
    return frontends


def _reference(against: Name, frontends: list[Frontend], pool: Pool) -> Frontend:
    """The front-end that the others are measured against: one of them, or a further one."""
    spec, *others = parse_frontends([against])
    if others:
        raise UserError(f"--against takes one front-end, and '{against}' names several.")
    named = [f for f in frontends if f.spec == spec or f.record.name == against]
    try:
        return named[0] if named else describe(spec, pool)
    except PluginError as error:
        raise UserError(f"'{spec}' failed {error}") from None


def _lineup(
    corpus: Corpus, frontends: list[Frontend], channels: Sequence[int] | None, method: Method
) -> list[Frontend]:
    """The front-ends on the chosen microphones, if all of them can run there."""
    if corpus.track.recordings and method.metrics:
        raise UserError("--metrics needs the noise-free speech, and recordings hold no truth.")
    count = len(corpus.setup.positions)
    picked = pick_channels(channels, count, "--channels: the array")
    for frontend in frontends:
        check_microphone_count(frontend.declaration, len(picked))
        if method.plugin and (frontend.record.learns or frontend.declaration.output == "features"):
            raise UserError(
                f"'{frontend.spec}' returns features or learns from the HMM, so only the HMM can "
                "judge it."
            )
        if corpus.track.recordings and frontend.record.oracle:
            raise UserError(f"'{frontend.spec}' is an oracle, and recordings hold no truth.")
    return [
        replace(f, channels=None if picked == tuple(range(count)) else picked) for f in frontends
    ]
