"""Worker processes that can crash, hang and be killed without harm to a run."""

import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import IO, Self, cast

from arraybench.bench.workers.messages import Finished, PluginError, Task, Watching
from arraybench.errors import UserError

DEFAULT_TIMEOUT = 60.0
MAX_TIMEOUT = 86_400.0

_WORKER_ENVIRONMENT = {
    # The workers fill the cores between them, and a front-end's speed is that on one core.
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    "VECLIB_MAXIMUM_THREADS": "1",
    "PYTHONUNBUFFERED": "1",
}


class Worker:
    """One process. It is a fresh interpreter, so it neither forks nor reruns a user's script."""

    def __init__(self, *modules: str) -> None:
        self.plugin: str | None = None
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "arraybench.bench.workers.worker", *modules],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, **_WORKER_ENVIRONMENT},
            start_new_session=True,
        )
        self._messages: queue.SimpleQueue[Watching | Finished | None] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def can_run(self, task: Task[object]) -> bool:
        return self._process.poll() is None and self.plugin in {None, task.plugin}

    def run[Result](self, task: Task[Result], timeout: float) -> Result:
        """The task's result. `timeout` limits each call of a front-end, in seconds."""
        self.plugin = task.plugin
        pipe = cast(IO[bytes], self._process.stdin)
        with suppress(OSError, ValueError):  # A dead worker shows below.
            pickle.dump(pickle.dumps(task), pipe)
            pipe.flush()
        watching = Watching()
        while True:
            limit = timeout * watching.limits if watching.phrase else None
            try:
                message = self._messages.get(timeout=limit)
            except queue.Empty:
                self.stop()
                raise PluginError(
                    f"{watching.phrase}, it gave no answer in {limit:g} s. "
                    "If it is only slow, raise --timeout."
                ) from None
            if message is None:
                raise self._ending(watching)
            if isinstance(message, Watching):
                watching = message
            elif message.error:
                raise message.error
            else:
                return cast(Result, message.result)

    def stop(self) -> None:
        """End it at once, with any program that it started."""
        if self._process.returncode is None and sys.platform != "win32":
            with suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
        self._process.wait()
        with suppress(OSError):
            cast(IO[bytes], self._process.stdin).close()

    def _listen(self) -> None:
        with cast(IO[bytes], self._process.stdout) as pipe:
            try:
                with suppress(EOFError, pickle.UnpicklingError):
                    while True:
                        self._messages.put(pickle.load(pipe))
            finally:
                self._messages.put(None)

    def _ending(self, watching: Watching) -> Exception:
        self.stop()
        status = self._process.returncode
        cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        if watching.phrase or self.plugin:
            return PluginError(
                f"{watching.phrase or 'between calls'}, its process ended ({cause})."
            )
        return UserError(
            f"A worker ended ({cause}). If memory ran out, lower --jobs and run again."
        )


class Pool:
    """Runs tasks on up to `jobs` local workers, which start when they are first needed."""

    def __init__(self, jobs: int, timeout: float = DEFAULT_TIMEOUT) -> None:
        if not 0 < timeout <= MAX_TIMEOUT:
            raise UserError(f"--timeout must be above 0 and at most {MAX_TIMEOUT:g} seconds.")
        self.jobs = jobs
        self.timeout = timeout
        self._lock = threading.Lock()
        self._idle: list[Worker] = []
        self._busy: set[Worker] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for worker in self._idle:
            worker.stop()

    def warm_up(self, *modules: str) -> None:
        """On a spare core, let a worker import what its tasks will need."""
        if len(self._idle) + 1 < self.jobs:
            self._idle.append(Worker(*modules))

    def map[Result](
        self, tasks: Sequence[Task[Result]], most: int | None = None
    ) -> Iterator[Result]:
        """The results in order, from at most `most` workers. The first error stops all tasks."""
        stopped = threading.Event()
        with ThreadPoolExecutor(min(self.jobs, most or self.jobs)) as threads:
            try:
                yield from threads.map(lambda task: self._run(task, stopped), tasks)
            finally:
                with self._lock:
                    stopped.set()
                    for worker in self._busy:
                        worker.stop()

    def _run[Result](self, task: Task[Result], stopped: threading.Event) -> Result:
        with self._lock:
            if stopped.is_set():
                raise InterruptedError
            worker = self._worker_for(task)
            self._busy.add(worker)
        try:
            return worker.run(task, self.timeout)
        finally:
            with self._lock:
                self._busy.remove(worker)
                self._idle.append(worker)

    def _worker_for(self, task: Task[object]) -> Worker:
        # One that has loaded the plugin comes first, or more copies would load than it allows.
        self._idle.sort(key=lambda worker: (worker.can_run(task), worker.plugin is not None))
        if self._idle and self._idle[-1].can_run(task):
            return self._idle.pop()
        if self._idle and len(self._idle) + len(self._busy) >= self.jobs:
            self._idle.pop().stop()
        return Worker()
