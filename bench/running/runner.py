"""The main job: score front-ends on a track, and save their entries."""

import os
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from itertools import product
from pathlib import Path

from arraybench import bench
from arraybench.audio import pick_channels
from arraybench.bench.cores import job_count
from arraybench.bench.results import storage
from arraybench.bench.results.collection import TrackResults
from arraybench.bench.results.entry import DEFAULT_FEATURES
from arraybench.bench.results.outcome import Run
from arraybench.bench.results.references import FILE_NAME
from arraybench.bench.running.cache import Cache, cache_limit
from arraybench.bench.running.cluster import Cluster
from arraybench.bench.running.corpus import Corpus
from arraybench.bench.running.enhancer import Profile
from arraybench.bench.running.evaluation import Evaluation, Recognizer
from arraybench.bench.running.listening import save_examples
from arraybench.bench.running.pool import DEFAULT_TIMEOUT, Pool
from arraybench.bench.running.protocol import FrontendError, Workers
from arraybench.bench.running.tasks import Describe
from arraybench.corpora.environment_files import swept_environments
from arraybench.corpora.splits import Split
from arraybench.errors import UserError, choice
from arraybench.frontends.features import FEATURE_KINDS
from arraybench.frontends.plugin import check_microphone_count
from arraybench.frontends.registry import FRONTENDS, MONO, is_self_contained
from arraybench.frontends.specs import Spec, parse_specs
from arraybench.progress import Progress, silent

DEFAULT_FRONTENDS = ("das", "das-postfilter", "pdas-das", "oracle-clean")


def run(
    frontends: str | Path | Iterable[str | Path] = (),
    *,
    speech: str | Path = "synthetic",
    environment: str | Path | Iterable[str | Path] = "car",
    recordings: str | Path | None = None,
    recognizer: Recognizer = "fixed",
    features: str | None = None,
    channels: Sequence[int] | None = None,
    against: str | Path = MONO,
    split: Split = "test",
    size: str = "paper",
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    out: str | Path = "runs",
    report: bool = True,
    progress: Progress = silent,
) -> Run:
    """Score `mono` and the named front-ends, and write their entries and a report under `out`.

    A front-end that fails does so alone, and is found in `Run.failures`. The arguments are those
    of `arraybench run`; `timeout` is the seconds that a front-end may take over one utterance.
    """
    names = [frontends] if isinstance(frontends, str | Path) else list(frontends)
    specs = parse_frontends(names or DEFAULT_FRONTENDS)
    recognizer = choice("recognizer", recognizer, ("fixed", "retrained"))
    features = features and choice("feature kind", features, FEATURE_KINDS)
    limit = cache_limit()

    places = [environment] if isinstance(environment, str | Path) else environment
    environments = list(dict.fromkeys(one for name in places for one in swept_environments(name)))

    with ExitStack() as stack:
        pool = stack.enter_context(Pool(job_count(jobs), timeout))
        profiles, failures = _profiles(specs, pool)
        reference = _reference(against, profiles, pool)
        pool.warm_up(Describe.__module__, "pyroomacoustics", "numba")
        corpora = [
            Corpus.plan(speech, place, size, seed, split, recordings, progress, for_recognizer=True)
            for place in environments
        ]
        if recordings and not names:
            profiles = [profile for profile in profiles if not profile.frontend.oracle]
        for corpus, profile in product(corpora, profiles):
            picked = _picked_channels(channels, len(corpus.setup.positions))
            check_microphone_count(profile.declaration, len(picked or corpus.setup.positions))
            if recordings and profile.frontend.oracle:
                raise UserError(f"'{profile.spec}' is an oracle, and recordings hold no truth.")

        workers: Workers = pool
        if scheduler:
            workers = stack.enter_context(Cluster(scheduler, pool.jobs, timeout, profiles))
        outcome = Run(failures=failures)
        baseline = (describe(Spec(MONO), pool), DEFAULT_FEATURES)
        others = ((profile, features or profile.frontend.features) for profile in profiles)
        systems = [baseline, *(system for system in others if system != baseline)]
        for corpus in corpora:
            evaluation = Evaluation(corpus, workers, progress)
            references = evaluation.references()
            folder = Path(out, references.track.folder_name(references.fingerprint))
            storage.save(folder / FILE_NAME, references)
            picked, scored = _picked_channels(channels, len(corpus.setup.positions)), []
            for profile, kind in systems:
                try:
                    entry = evaluation.entry(profile, recognizer, kind, picked)
                except FrontendError as error:
                    failures[str(profile.spec)] = f"'{profile.frontend.name}' failed {error}"
                    continue
                storage.save(folder / entry.file_name, entry)
                scored.append((profile, entry))
                if profile is reference:
                    outcome.against = entry.file_name
            entries = {folder / entry.file_name: entry for _, entry in scored}
            outcome.tracks.append(TrackResults(folder, references, entries))
            if report:
                save_examples(evaluation, scored, folder)
    Cache().trim(limit)
    if report:
        try:
            folders = [track.folder for track in outcome.tracks]
            bench.report(folders, Path(out, "report.html"), progress=progress)
            outcome.report = Path(out, "report.html")
        except UserError as error:  # Such as a stray file in the folder. The entries stand.
            failures["report"] = f"There is no report. {error}"
    return outcome


def _reference(against: str | Path, profiles: list[Profile], pool: Pool) -> Profile | None:
    """The front-end that the others are measured against. It joins them if it is not yet there."""
    if str(against).lower() == MONO:
        return None
    if named := [profile for profile in profiles if profile.frontend.name == against]:
        return named[0]
    spec, *others = parse_frontends([against])
    if others:
        raise UserError(f"--against takes one front-end, and '{against}' names several.")
    if all(profile.spec != spec for profile in profiles):
        try:
            profiles.insert(0, describe(spec, pool))
        except FrontendError as error:
            raise UserError(f"'{spec}' failed {error}") from None
    return next(profile for profile in profiles if profile.spec == spec)


def describe(spec: Spec, pool: Pool) -> Profile:
    """What a front-end is. Only our own code is imported into this process."""
    if is_self_contained(spec):
        return Describe(spec).run(lambda phrase, limits: nullcontext())
    (profile,) = pool.map([Describe(spec)])
    return profile


def parse_frontends(names: Iterable[str | Path]) -> list[Spec]:
    """The front-ends that users' names stand for, each once. A name may also be a folder's."""
    specs = []
    for spec in (spec for name in names for spec in parse_specs(str(name))):
        name = spec.name or ""
        if FRONTENDS.is_built_in(spec):
            spec = replace(spec, name=name.lower())
        elif not spec.path and os.path.isdir(name) and name not in FRONTENDS.installed():  # noqa: PTH112
            spec = Spec(None, Path(name))
        specs.append(spec)
    if any(spec.name == MONO and spec.parameters and not spec.path for spec in specs):
        raise UserError("'mono' has no parameters. To pick microphones, use --channels.")
    return list(dict.fromkeys(specs))


def _profiles(specs: list[Spec], pool: Pool) -> tuple[list[Profile], dict[str, str]]:
    profiles, failures = [], {}
    for spec in specs:
        try:
            profiles.append(describe(spec, pool))
        except FrontendError as error:
            failures[str(spec)] = f"'{spec}' failed {error}"
    return profiles, failures


def _picked_channels(channels: Sequence[int] | None, microphones: int) -> tuple[int, ...] | None:
    """None stands for all, in their order."""
    picked = pick_channels(channels, microphones, "--channels: the array")
    return None if picked == tuple(range(microphones)) else picked
