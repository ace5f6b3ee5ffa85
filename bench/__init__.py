"""The functions behind the commands. Each is imported on first use, so that start-up is quick."""

import importlib
from typing import Any

_HOMES = {
    "run": "running.runner",
    "list_frontends": "running.catalogue",
    "list_localizers": "running.catalogue",
    "localize": "localization.recordings",
    "score_localizers": "localization.scoring",
    "train_network": "training.networks",
    "new_frontend": "authoring.scaffold",
    "check": "authoring.checks",
    "submit": "curation.submission",
    "rerun": "curation.rerunning",
    "run_built_ins": "curation.rerunning",
    "verify": "results.verification",
    "compare": "results.pairing",
    "leaderboard": "reports.leaderboard",
    "report": "reports.report",
    "samples": "exchange.samples",
    "generate": "exchange.generation",
    "enhance": "exchange.enhancement",
    "write_excitation": "steps.environments",
    "measure_responses": "steps.environments",
    "inspect_environment": "steps.environments",
    "write_preset": "steps.environments",
    "compute_features": "steps.features",
    "train_models": "steps.recognition",
    "decode_files": "steps.recognition",
    "score_files": "steps.scoring",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
