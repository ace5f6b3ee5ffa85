"""Where data sets and recomputable files are kept."""

import os
from pathlib import Path

import platformdirs


def data_folder() -> Path:
    """Where data sets are looked for, and downloaded to."""
    return _folder("ARRAYBENCH_DATA", platformdirs.user_data_path("arraybench"))


def cache_folder() -> Path:
    """Where everything that can be recomputed is kept."""
    return _folder("ARRAYBENCH_CACHE", platformdirs.user_cache_path("arraybench"))


def _folder(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default).expanduser().absolute()
