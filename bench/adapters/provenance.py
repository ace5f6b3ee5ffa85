"""Where a plugin's code and data come from, without anything private to this machine."""

import os
import re
import subprocess
import sys
import sysconfig
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, Literal

from arraybench.bench.cache.keys import key
from arraybench.bench.tracks.track import Source
from arraybench.files import files_digest
from arraybench.folders import cache_folder, data_folder
from arraybench.frontends.plugins.registry import Registry
from arraybench.frontends.plugins.specs import Spec

_CREDENTIALS = re.compile(r"(?<=//)[^/]*@|[?#].*")
_REMOTE = re.compile(r"(https?|ssh|git)://|[\w.-]+@[\w.-]+:")
_MODELS = {".onnx", ".safetensors", ".tflite", ".gguf", ".mdl", ".fst", ".so", ".dll", ".dylib"}
"""Libraries read such files without Python's `open`, so those beside a plugin always count."""
_OUR_PACKAGES = "", ".bench", ".corpora", ".frontends", ".recognizer"

_read: set[str] = set()
_written: set[str] = set()


@cache
def note_opened_files() -> None:
    """From now on, for `opened_files`. Only a worker calls it, since it cannot be undone."""

    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not isinstance(arguments[0], int):
            files = _written if arguments[2] & (os.O_WRONLY | os.O_RDWR) else _read
            files.add(os.path.abspath(os.fsdecode(arguments[0])))  # noqa: PTH100

    sys.addaudithook(note)


def opened_files() -> set[Path]:
    """Those that this process has only read, other than its libraries' and the system's."""
    files = (Path(name) for name in _read - _written if not name.startswith(("/proc", "/sys")))
    return {file.resolve() for file in files if not _is_library(file) and file.is_file()}


def source_of(spec: Spec, registry: Registry) -> Source:
    """Call it once the plugin has run, so that its helper modules and weights are known."""
    if registry.is_built_in(spec):
        return Source(kind="built-in", spec=str(spec))
    if spec.pickled:
        return Source(kind="object", spec=str(spec))
    if spec.path is None:
        point = registry.installed()[spec.name or ""]
        package = f"{point.dist.name} {point.dist.version}" if point.dist else None
        top = point.module.partition(".")[0]
        files = [file for name, file in _module_files().items() if name.partition(".")[0] == top]
        return Source(kind="package", spec=str(spec), digest=files_digest(files), package=package)
    return file_source(spec, local_modules(spec.path) | _local_data(spec.path), "file")


def local_modules(path: Path) -> set[Path]:
    """The imported files in a plugin's folder and below it, the plugin's own included."""
    modules = _module_files().values()
    return {f for f in modules if f.is_relative_to(path.resolve().parent) and not _is_library(f)}


def file_source(spec: Spec, local: set[Path], kind: Literal["file", "program"]) -> Source:
    """Of a plugin in a file, which uses some `local` files beside it."""
    path = Path(spec.path or "").resolve()
    is_tracked = _git(path.parent, "ls-files", "--", path.name)
    folder = _git(path.parent, "rev-parse", "--show-prefix") if is_tracked else ""
    remote = _git(path.parent, "remote", "get-url", "origin") if is_tracked else ""
    is_public = _REMOTE.match(remote)
    # A commit is named only if it holds all that ran. Not every file that was read can be seen.
    changed = _git(path.parent, "status", "-s", "--ignored", "--", *map(str, {path, *local}))
    changed += _git(path.parent, "status", "-suno", "--", ".", ":!*.md", ":!results", ":!runs")
    return Source(
        kind=kind,
        spec=folder + str(replace(spec, path=Path(path.name))),
        digest=files_digest({path, *local}),
        repository=_CREDENTIALS.sub("", remote) if is_public else None,
        commit=_git(path.parent, "rev-parse", "HEAD") if is_tracked and not changed else None,
        place=None if is_public else place_of(path),
    )


def place_of(path: Path) -> str:
    """It tells two files of one name apart, and does not give their folders away."""
    return key(str(path.resolve()))[:6]


def _local_data(path: Path) -> set[Path]:
    folder = path.resolve().parent
    models = {file for file in folder.iterdir() if file.suffix.lower() in _MODELS}
    opened = (
        file for file in opened_files() if file.suffix.lower() not in {".pyc", ".wav", ".sph"}
    )
    return models | {file for file in opened if file.is_relative_to(folder) and not _is_ours(file)}


def _module_files() -> dict[str, Path]:
    files = {
        name: getattr(module, "__dict__", {}).get("__file__")
        for name, module in list(sys.modules.items())
    }
    return {
        name: Path(file).resolve()
        for name, file in files.items()
        if isinstance(file, str)
        and name.partition(".")[0] not in {"arraybench", "__main__"}
        and Path(file).is_file()
    }


def _is_ours(file: Path) -> bool:
    """A plugin may lie in a checkout of arraybench, or above its cache and data."""
    packages = (sys.modules.get(f"arraybench{name}") for name in _OUR_PACKAGES)
    folders = (Path(package.__path__[0]) for package in packages if package)
    return any(file.is_relative_to(f.resolve()) for f in (*folders, cache_folder(), data_folder()))


def _is_library(file: Path) -> bool:
    return "site-packages" in file.parts or str(file).startswith(_library_folders())


@cache
def _library_folders() -> tuple[str, ...]:
    return tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))


def _git(folder: Path, *arguments: str) -> str:
    """The output of a git command, or nothing where there is no git or no repository."""
    try:
        done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, check=True)
    except OSError, subprocess.CalledProcessError:
        return ""
    return done.stdout.decode(errors="replace").strip()
