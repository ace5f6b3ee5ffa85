"""Running tasks on a Dask cluster. Each of its threads drives a worker process like a local one."""

import os
import pickle
import threading
import uuid
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

from arraybench.bench.running.enhancer import Profile
from arraybench.bench.running.keys import code_key, key
from arraybench.bench.running.loading import RELOCATED, plugin_name
from arraybench.bench.running.pool import Pool
from arraybench.bench.running.protocol import Task, Watch
from arraybench.errors import UserError
from arraybench.files import replacing
from arraybench.folders import cache_folder

Result = TypeVar("Result")

_CONNECTION_SECONDS = 10
_PACKAGES = ("corpora", "frontends", "recognizer", "bench.running")

_of_this_thread = threading.local()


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


@dataclass(frozen=True)
class _Abroad(Generic[Result]):
    """A task, with what it needs on another machine."""

    task: Task[Result]
    code: str
    working_folder: Path
    bundle: _Bundle | None
    run_id: str

    @property
    def plugin(self) -> str | None:
        """A cluster outlives a run, and a plugin may have been edited since it was loaded."""
        return self.task.plugin and f"{self.task.plugin} {self.run_id}"

    def run(self, watch: Watch) -> Result:
        if code_key(*_PACKAGES) != self.code:
            raise UserError("The cluster has other versions of arraybench or of its libraries.")
        if self.working_folder.is_dir():
            os.chdir(self.working_folder)
        if self.bundle:
            RELOCATED[self.bundle.path] = self.bundle.locate()
        return self.task.run(watch)


class Cluster:
    """Has the interface of `Pool`. Dask runs a task again if its worker is lost."""

    def __init__(
        self, address: str, jobs: int, timeout: float, profiles: Sequence[Profile]
    ) -> None:
        if not find_spec("distributed"):
            raise UserError(
                '--scheduler needs Dask. In the checkout, run: pip install ".[cluster]"'
            )
        import distributed

        self.jobs, self._timeout, self._run_id = jobs, timeout, uuid.uuid4().hex
        self._bundles = {
            plugin_name(p.spec): _bundle(p.spec.path, p.files)
            for p in profiles
            if p.spec.path and p.files
        }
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

    def map(self, tasks: Sequence[Task[Result]], most: int | None = None) -> Iterator[Result]:
        """The results in order, with at most `most` tasks running at once."""
        code, folder = code_key(*_PACKAGES), Path.cwd()
        parcels = (
            _Abroad(t, code, folder, self._bundles.get(t.plugin), self._run_id) for t in tasks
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
