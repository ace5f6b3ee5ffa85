"""Scoring front-ends on the core of official tracks."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from arraybench.bench.adapters.loading import Name
from arraybench.bench.evaluation.outcome import Run
from arraybench.bench.evaluation.runner import listed, run, write_report
from arraybench.bench.recognizers.plugins import HMM_MODES
from arraybench.bench.results.entry import OWN_FEATURES
from arraybench.bench.results.overall import is_core
from arraybench.bench.results.shipped import shipped_tracks
from arraybench.errors import UserError, choice, require_extra
from arraybench.progress import Progress, silent


def run_official(
    frontends: Name | Iterable[Name] = (),
    *,
    recognizer: str = "fixed",
    features: str | None = None,
    out: str | Path = "runs",
    report: bool = True,
    progress: Progress = silent,
    **options: Any,
) -> Run:
    """`run` on each official track with real speech. The options that choose a track don't apply.

    A track of a pretrained recognizer is left out, with a note, where it cannot run.
    """
    recognizer = choice("recognizer for the official tracks", recognizer, HMM_MODES)
    names, outcome = listed(frontends), Run(is_official=True)
    for official in filter(is_core, shipped_tracks()[0]):
        track = official.references.track
        if track.recognizer and (reason := _obstacle(outcome, recognizer, features)):
            outcome.notes.append(f"{track.short_name} is left out. {reason}")
            continue
        own = {**options, "recognizer": recognizer, "features": features, **track.run_options}
        one = run(names, out=out, report=False, progress=progress, **own)
        outcome.tracks += one.tracks
        outcome.against = one.against
        outcome.failures |= {
            f"{name} on {track.short_name}": f"On {track.short_name}, {text}"
            for name, text in one.failures.items()
        }
        if one.references.fingerprint != official.references.fingerprint:
            outcome.notes.append(
                f"{track.short_name} has other data or another model here than the official "
                "track, so its entries cannot be submitted."
            )
        if len(one.entries) == 1 and one.failures:  # It would fail on every other track too.
            break
    if report:
        write_report(outcome, Path(out), progress)
    return outcome


def _obstacle(outcome: Run, recognizer: str, features: str | None) -> str | None:
    """Why a pretrained recognizer cannot judge."""
    unheard = (e.features == OWN_FEATURES or e.frontend.learns for e in outcome)
    if features or recognizer != "fixed" or any(unheard):
        return "It judges plain waveforms only."
    try:
        require_extra("It", "asr", "torch", "transformers")
    except UserError as error:
        return str(error)
    return None
