"""Where a front-end's code comes from, without anything private to this machine."""

import re
import subprocess
import sys
import sysconfig
from dataclasses import replace
from pathlib import Path
from typing import Literal

from arraybench.bench.cache.keys import files_digest
from arraybench.bench.results.entry import Source
from arraybench.frontends.plugins.registry import FRONTENDS
from arraybench.frontends.plugins.specs import Spec

_CREDENTIALS = re.compile(r"(?<=//)[^/]*@|[?#].*")
_REMOTE = re.compile(r"(https?|ssh|git)://|[\w.-]+@[\w.-]+:")


def source_of(spec: Spec) -> Source:
    """Call it once the front-end is imported, so that its helper modules are known."""
    if FRONTENDS.is_built_in(spec):
        return Source(kind="built-in", spec=str(spec))
    if spec.pickled:
        return Source(kind="object", spec=str(spec))
    if spec.path is None:
        point = FRONTENDS.installed()[spec.name or ""]
        package = f"{point.dist.name} {point.dist.version}" if point.dist else None
        top = point.module.partition(".")[0]
        files = [file for name, file in _module_files().items() if name.partition(".")[0] == top]
        return Source(kind="package", spec=str(spec), digest=files_digest(files), package=package)

    return file_source(spec, local_modules(spec.path), "file")


def local_modules(path: Path) -> set[Path]:
    """The imported files in a plugin's folder and below it, the plugin's own included."""
    modules = _module_files().values()
    return {f for f in modules if f.is_relative_to(path.resolve().parent) and not _is_library(f)}


def file_source(spec: Spec, local: set[Path], kind: Literal["file", "program"]) -> Source:
    """Of a front-end in a file, which uses some `local` files beside it."""
    path = Path(spec.path or "").resolve()
    is_tracked = _git(path.parent, "ls-files", "--", path.name)
    folder = _git(path.parent, "rev-parse", "--show-prefix") if is_tracked else ""
    remote = _git(path.parent, "remote", "get-url", "origin") if is_tracked else ""
    changed = _git(path.parent, "status", "--porcelain", "--", *map(str, {path, *local}))
    return Source(
        kind=kind,
        spec=folder + str(replace(spec, path=Path(path.name))),
        digest=files_digest({path, *local}),
        repository=_CREDENTIALS.sub("", remote) if _REMOTE.match(remote) else None,
        # A commit is named only if it holds the code that ran.
        commit=_git(path.parent, "rev-parse", "HEAD") if is_tracked and not changed else None,
    )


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


def _is_library(file: Path) -> bool:
    libraries = (sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
    return "site-packages" in file.parts or any(map(file.is_relative_to, libraries))


def _git(folder: Path, *arguments: str) -> str:
    """The output of a git command, or nothing where there is no git or no repository."""
    try:
        done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return ""
    return done.stdout.decode(errors="replace").strip()
