"""How many jobs run at once."""

import os

from arraybench.errors import UserError

MAX_JOBS = 256
_DEFAULT_LIMIT = 16
"""Each worker takes a second to start and about 300 MB, so more seldom pays."""


def job_count(jobs: int | None) -> int:
    """The number asked for, or one for each core that this process may use."""
    if jobs is None:
        affinity = getattr(os, "sched_getaffinity", None)
        return min(len(affinity(0)) if affinity else os.cpu_count() or 1, _DEFAULT_LIMIT)
    if not 1 <= jobs <= MAX_JOBS:
        raise UserError(f"--jobs must be from 1 to {MAX_JOBS}, not {jobs}.")
    return jobs
