"""Working through files on several cores."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice

from threadpoolctl import threadpool_limits

from arraybench.bench.workers.cores import job_count
from arraybench.progress import Progress

_AHEAD = 4
"""Results that may wait, per thread. It bounds both memory and the time to stop."""


def map_items[Item, Result](
    function: Callable[[Item], Result],
    items: Mapping[str, Item],
    jobs: int | None,
    stage: str,
    progress: Progress,
) -> Iterator[tuple[str, Result]]:
    """Each id with the result for its item, in order."""
    count, waiting = job_count(jobs), iter(items.values())
    running: deque[Future[Result]] = deque()
    with threadpool_limits(1), ThreadPoolExecutor(count) as threads:
        for done, name in enumerate(items):
            progress(stage, done, len(items))
            if not done:  # Kernels compile on first use. In this thread, Ctrl-C can stop that.
                yield name, function(next(waiting))
                continue
            room = _AHEAD * count - len(running)
            running.extend(threads.submit(function, item) for item in islice(waiting, room))
            yield name, running.popleft().result()
    progress(stage, len(items), len(items))
