"""The functions behind the commands. Each is imported on first use, so that start-up is quick."""

lazy from arraybench.bench.adapters.catalogue import (
    list_frontends,
    list_localizers,
    list_recognizers,
)
lazy from arraybench.bench.authoring.checks import check
lazy from arraybench.bench.authoring.scaffold import new_frontend, new_recognizer
lazy from arraybench.bench.evaluation.official import run_official
lazy from arraybench.bench.evaluation.runner import run
lazy from arraybench.bench.localization.recordings import localize
lazy from arraybench.bench.localization.scoring import score_localizers
lazy from arraybench.bench.reports.leaderboard import leaderboard
lazy from arraybench.bench.reports.report import report
lazy from arraybench.bench.results.studies import compare
lazy from arraybench.bench.results.verification import verify
lazy from arraybench.bench.submissions.filing import submit, submit_all
lazy from arraybench.bench.submissions.rerunning import rerun, run_built_ins
lazy from arraybench.bench.tools.enhancement import enhance
lazy from arraybench.bench.tools.environments import (
    inspect_environment,
    measure_responses,
    write_excitation,
    write_preset,
)
lazy from arraybench.bench.tools.features import compute_features
lazy from arraybench.bench.tools.recognition import decode_files, train_models
lazy from arraybench.bench.tools.scoring import score_files
lazy from arraybench.bench.tracks.export import generate
lazy from arraybench.bench.tracks.samples import samples
lazy from arraybench.bench.training.networks import train_network

__all__ = [
    "check",
    "compare",
    "compute_features",
    "decode_files",
    "enhance",
    "generate",
    "inspect_environment",
    "leaderboard",
    "list_frontends",
    "list_localizers",
    "list_recognizers",
    "localize",
    "measure_responses",
    "new_frontend",
    "new_recognizer",
    "report",
    "rerun",
    "run",
    "run_built_ins",
    "run_official",
    "samples",
    "score_files",
    "score_localizers",
    "submit",
    "submit_all",
    "train_models",
    "train_network",
    "verify",
    "write_excitation",
    "write_preset",
]
