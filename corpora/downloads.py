"""Public data sets: found in the data folder, or fetched from a pinned commit on first use."""

import logging
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath, PureWindowsPath

from arraybench.errors import UserError
from arraybench.folders import data_folder
from arraybench.progress import Progress, silent

_TIMEOUT_SECONDS = 60
_MEGABYTE = 10**6


@dataclass(frozen=True)
class Download:
    """A ZIP archive and the part of it that is kept, or a folder on a server and files in it."""

    name: str
    url: str
    megabytes: int
    """The archive's rough size, since servers that pack on demand don't state it."""
    patterns: tuple[str, ...]
    """Globs of the files to keep, below the archive's top folder. Else the files' names."""
    is_intact: Callable[[Path], bool]
    """Whether a folder holds the published content."""

    def folder(self, progress: Progress = silent) -> Path:
        """The data set's folder. It appears whole and checked, or not at all."""
        folder = data_folder() / self.name
        if _has_content(folder):
            return folder
        try:
            folder.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=".download-", dir=folder.parent) as scratch:
                unpacked = Path(scratch, self.name)
                self._fill(unpacked, progress)
                if not self.is_intact(unpacked):
                    raise UserError("its content is not the published one")
                if not _has_content(folder):  # Another run may have been quicker.
                    if folder.exists():
                        folder.rmdir()
                    unpacked.rename(folder)
        except (OSError, UserError, zipfile.BadZipFile, zlib.error) as error:
            raise UserError(
                f"Cannot download '{self.name}': {_cause(error)}. Nothing was kept. Try again, or "
                f"fetch {self.url} yourself and put its top folder's content in {folder}. "
                "ARRAYBENCH_DATA chooses another place."
            ) from error
        return folder

    def _fill(self, folder: Path, progress: Progress) -> None:
        if self.url.endswith(".zip"):
            bar = _Bar(f"Downloading {self.name} (MB)", self.megabytes, progress)
            self._unpack(_fetch(self.url, folder.with_suffix(".zip"), bar), folder)
            return
        for done, name in enumerate(self.patterns):
            progress(f"Downloading {self.name}", done, len(self.patterns))
            _fetch(f"{self.url}/{name}", folder / name, None)

    def _unpack(self, archive_path: Path, folder: Path) -> None:
        folder.mkdir()
        with zipfile.ZipFile(archive_path) as archive:
            for member in archive.infolist():
                path = PureWindowsPath(member.filename)  # It takes both kinds of slash.
                if path.anchor or ".." in path.parts:
                    raise UserError(f"the archive's path {member.filename!r} leaves its folder")
                inner = PurePosixPath(*path.parts[1:])
                if not member.is_dir() and any(map(inner.match, self.patterns)):
                    (folder / inner).parent.mkdir(parents=True, exist_ok=True)
                    with archive.open(member) as source, (folder / inner).open("wb") as target:
                        shutil.copyfileobj(source, target)


def github_archive(repository: str, commit: str) -> str:
    """The address of one commit's files."""
    return f"https://github.com/{repository}/archive/{commit}.zip"


def github_folder(repository: str, commit: str, folder: str) -> str:
    """The address of one folder's files, at one commit."""
    return f"https://raw.githubusercontent.com/{repository}/{commit}/{folder}"


def _fetch(url: str, path: Path, bar: "_Bar | None") -> Path:
    import pooch

    pooch.get_logger().setLevel(logging.WARNING)
    downloader = pooch.HTTPDownloader(bar or False, chunk_size=2**18, timeout=_TIMEOUT_SECONDS)
    # Archives packed on demand change with the packer, so the samples are checked instead.
    return Path(pooch.retrieve(url, None, path.name, path.parent, downloader=downloader))


def _has_content(folder: Path) -> bool:
    return folder.is_dir() and any(folder.iterdir())


def _cause(error: Exception) -> str:
    import requests

    if isinstance(error, requests.ConnectionError | requests.Timeout):
        return "there is no connection to the server"
    if isinstance(
        error, requests.exceptions.ChunkedEncodingError | zipfile.BadZipFile | zlib.error
    ):
        return "the archive is cut short or damaged"
    return str(error).rstrip(".")


@dataclass
class _Bar:
    """The progress bar that pooch expects."""

    stage: str
    megabytes: int
    progress: Progress
    total: int = 0
    done: int = 0

    def update(self, size: int) -> None:
        self.done += size
        total = self.total // _MEGABYTE or self.megabytes
        self.progress(self.stage, min(self.done // _MEGABYTE, total), total)

    def reset(self) -> None:
        self.total, self.done = self.done, 0

    def close(self) -> None:
        self.progress(self.stage, self.total // _MEGABYTE, self.total // _MEGABYTE)
