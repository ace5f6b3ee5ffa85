"""Running tasks on a Dask cluster. Each of its threads drives a worker process like a local one."""

import os
import pickle
import threading
import uuid
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, Self

lazy import distributed

from arraybench.bench.cache.keys import code_key, key
from arraybench.bench.workers.messages import Task, Watch
from arraybench.bench.workers.pool import Pool
from arraybench.errors import UserError, require_extra
from arraybench.files import replacing
from arraybench.folders import cache_folder

_CONNECTION_SECONDS = 10
_PACKAGES = ("corpora", "frontends", "recognizer", "bench")
_Files = tuple[Path, Sequence[Path]]

_of_this_thread = threading.local()
_relocated: dict[Path | None, Path] = {}


def relocated(path: Path | None) -> Path | None:
    """Where this process finds a plugin file that a user named, perhaps on another machine."""
    return _relocated.get(path, path)


@dataclass(frozen=True)
class _Bundle:
    """A plugin's file and the local modules that it imports."""

    path: Path
    """As the user named it."""
    folder: Path
    contents: dict[Path, bytes]
    """By their paths in that folder."""

    def locate(self) -> Path:
        """The plugin's file here: on a shared disk, with its data files, or else a copy."""
        files = {self.folder / name: content for name, content in self.contents.items()}
        if all(path.is_file() and path.read_bytes() == content for path, content in files.items()):
            return self.folder / self.path.name
        copy = cache_folder() / "plugins" / key(self.contents)
        for name, content in self.contents.items():
            with replacing(copy / name) as scratch:
                scratch.write_bytes(content)
                scratch.chmod(0o700)
        return copy / self.path.name


def _run_remotely[Result](
    task: Task[Result], code: str, working_folder: Path, bundle: _Bundle | None, watch: Watch
) -> Result:
    if code_key(*_PACKAGES) != code:
        raise UserError("The cluster has other versions of arraybench or of its libraries.")
    if working_folder.is_dir():
        os.chdir(working_folder)
    if bundle:
        _relocated[bundle.path] = bundle.locate()
    return task.run(watch)


class Cluster:
    """Has the interface of `Pool`. Dask runs a task again if its worker is lost."""

    def __init__(
        self, address: str, jobs: int, timeout: float, plugins: Mapping[str, _Files]
    ) -> None:
        """`plugins` has each one's own file and the local files that it uses."""
        require_extra("--scheduler", "cluster", "distributed")
        self.jobs, self._timeout, self._run_id = jobs, timeout, uuid.uuid4().hex
        self._bundles = {name: _bundle(*files) for name, files in plugins.items()}
        try:
            self._client: Any = distributed.Client(
                address, timeout=_CONNECTION_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise UserError(f"No Dask scheduler answers at {address}: {error}") from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def map[Result](
        self, tasks: Sequence[Task[Result]], most: int | None = None
    ) -> Iterator[Result]:
        """The results in order, with at most `most` tasks running at once."""
        code, folder = code_key(*_PACKAGES), Path.cwd()
        # A cluster outlives a run, and a plugin may have been edited since it was loaded.
        parcels = (
            Task(
                partial(_run_remotely, task, code, folder, self._bundles.get(task.plugin or "")),
                task.plugin and f"{task.plugin} {self._run_id}",
            )
            for task in tasks
        )
        # As bytes, or Dask would search each task's records for futures.
        futures = (
            self._client.submit(_run_here, pickle.dumps(p), self._timeout, pure=False)
            for p in parcels
        )
        running = deque(islice(futures, most))
        try:
            while running:
                yield running.popleft().result()
                running.extend(islice(futures, 1))
        finally:
            self._client.cancel(list(running))


def _bundle(path: Path, files: Sequence[Path]) -> _Bundle:
    folder = path.resolve().parent
    inside = (file for file in files if file.is_relative_to(folder))
    return _Bundle(path, folder, {file.relative_to(folder): file.read_bytes() for file in inside})


def _run_here(parcel: bytes, timeout: float) -> object:
    if getattr(_of_this_thread, "pool", None) is None:
        _of_this_thread.pool = Pool(1)
    _of_this_thread.pool.timeout = timeout
    (result,) = _of_this_thread.pool.map([pickle.loads(parcel)])
    return result
