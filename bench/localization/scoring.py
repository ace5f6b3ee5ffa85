"""The accuracy of localizers, as in Table 1 of Pak and Shin."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import scipy

from arraybench.arrays import Floats
from arraybench.audio import NARROWBAND_RATE
from arraybench.bench.localization.locata import LocataRecording, find_recordings
from arraybench.bench.localization.recordings import Bearings
from arraybench.bench.localization.trials import Mix, Trial, plan_mixes
from arraybench.bench.workers.cores import job_count
from arraybench.bench.workers.messages import PluginError, Task, Watch
from arraybench.bench.workers.pool import Pool
from arraybench.corpora import r3vival
from arraybench.corpora.splits import Split
from arraybench.errors import UserError, choice
from arraybench.frontends.localization.classical import STEP
from arraybench.frontends.localization.directions import far_setup
from arraybench.frontends.localization.tracking import load_localizer, locate
from arraybench.frontends.plugins.registry import LOCALIZERS
from arraybench.frontends.plugins.specs import parse_specs
from arraybench.geometry import MAX_MICROPHONES
from arraybench.progress import Progress, silent

_TIMEOUT = 300.0
_MAX_UTTERANCES = 10_000


@dataclass(frozen=True)
class Accuracy:
    """Of one method, in one condition or recording, in degrees. No estimate counts as broadside."""

    group: str
    method: str
    speech_only: bool
    frames: int
    truth: float | None
    """Where the group has one direction only."""
    mean_error: float
    sd: float
    rmse: float
    rmse_margin: float | None
    """Half of its 95 % interval, from how it varies between recordings. None with only one."""
    recording_rmse: float
    """Of each recording's one azimuth, as `localize` prints it."""
    recording_rmse_margin: float | None
    mae: float
    coverage: float
    """The percentage of frames that have an estimate."""


def score_localizers(
    methods: Sequence[str] = (),
    *,
    on: str | Path = "rooms",
    microphones: int = 2,
    snrs: Sequence[float] = (20, 10, 0),
    speech: Sequence[str] = ("an4", "arabic"),
    split: str = "test",
    utterances: int = 120,
    by_angle: bool = False,
    jobs: int | None = None,
    progress: Progress = silent,
) -> list[Accuracy]:
    """Score localizers, by default all built-in ones, every 96 ms.

    `on` is "rooms" (simulated), "measured" (R3VIVAL), or a folder of LOCATA's Task 1.
    `by_angle` keeps the talkers to multiples of 30 degrees, and gives each angle its own row.
    """
    names = [str(spec) for name in methods or LOCALIZERS.built_in for spec in parse_specs(name)]
    if not 2 <= microphones <= MAX_MICROPHONES or not 1 <= utterances <= _MAX_UTTERANCES:
        raise UserError(f"Take 2 to {MAX_MICROPHONES} microphones, and 1 to 10,000 utterances.")
    sources: Sequence[Mix | LocataRecording]
    if (name := str(on).lower()) in {"rooms", "measured"}:
        if name == "measured" and microphones > len(r3vival.CHANNELS):
            raise UserError(f"The measured line has {len(r3vival.CHANNELS)} microphones.")
        folder = r3vival.DOWNLOAD.folder(progress) if name == "measured" else None
        part: Split = choice("split", split, ("test", "dev"))
        sources = plan_mixes(speech, part, utterances, folder, microphones, snrs, progress)
        sources = [replace(mix, by_angle=by_angle) for mix in sources]
    else:
        sources = find_recordings(Path(on), microphones)

    frames = defaultdict(list)
    with Pool(job_count(jobs), _TIMEOUT) as pool:
        try:
            tasks = [
                Task(partial(_locate, source, names, by_angle), "localizers") for source in sources
            ]
            for done, results in enumerate(pool.map(tasks), start=1):
                progress("Localizing", done, len(tasks))
                for key, rows in results.items():
                    frames[key].append(rows)
        except PluginError as error:
            raise UserError(f"A localizer failed {error}") from None
    table = []
    for (group, _, method), recordings in frames.items():
        for speech_only in True, False:
            chosen = (rows[rows[:, 2] >= speech_only] for rows in recordings)
            if some := [rows for rows in chosen if len(rows)]:
                table.append(_accuracy(group, method, speech_only, some))
    return sorted(table, key=lambda row: row.truth or 0) if by_angle else table


def _accuracy(group: str, method: str, speech_only: bool, recordings: list[Floats]) -> Accuracy:
    found, truth = np.vstack(recordings).T[:2]
    errors = np.nan_to_num(found) - truth
    return Accuracy(
        group,
        method,
        speech_only,
        len(errors),
        float(truth[0]) if np.ptp(truth) == 0 else None,
        float(errors.mean()),
        float(errors.std()),
        *_rmse(np.split(errors, np.cumsum([len(rows) for rows in recordings])[:-1])),
        *_rmse([rows[:1, 3] - rows[:1, 1] for rows in recordings]),
        mae=float(abs(errors).mean()),
        coverage=float(100 * np.isfinite(found).mean()),
    )


def _rmse(errors: list[Floats]) -> tuple[float, float | None]:
    """Over all recordings' errors, and its margin by the jackknife."""
    squares, counts = np.array([(own @ own, len(own)) for own in errors]).T
    whole, others = float(np.sqrt(squares.sum() / counts.sum())), len(errors) - 1
    if not others:
        return whole, None
    without = np.sqrt((squares.sum() - squares).clip(0) / (counts.sum() - counts))
    return whole, float(scipy.special.stdtrit(others, 0.975) * np.sqrt(others * without.var()))


def _locate(
    source: Mix | LocataRecording, methods: list[str], by_angle: bool, watch: Watch
) -> dict[tuple[str, float | None, str], Floats]:
    """For each group and method, rows of estimate, truth, speech activity and overall estimate."""
    results = {}
    for trial, method in product(source.trials(), methods):
        with watch(f"as '{method}', in {trial.group}", 1):
            setup = far_setup(trial.positions, NARROWBAND_RATE)
            found = locate(load_localizer(method), trial.audio, setup)
        results[trial.group, trial.azimuth if by_angle else None, method] = _rows(
            trial, Bearings.of(found, trial.positions)
        )
    return results


def _rows(trial: Trial, bearings: Bearings) -> Floats:
    """At the times when the slowest methods give an estimate, so that none is judged stale."""
    step = round(STEP * NARROWBAND_RATE)
    ends = np.arange(step, trial.audio.shape[1] + 1, step)
    latest = np.searchsorted(bearings.times, (ends + 0.5) / NARROWBAND_RATE)
    found = np.append(np.nan, bearings.azimuths)[latest]
    speaking = np.zeros(len(ends)) if trial.speaking is None else trial.speaking[ends - 1]
    truth, overall = (np.full(len(ends), a) for a in (trial.azimuth, bearings.azimuth or 0))
    return np.column_stack([found, truth, speaking, overall])
