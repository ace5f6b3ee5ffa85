"""Public data sets: found in the data folder, or fetched from a pinned address on first use."""

import logging
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO

lazy import pooch
lazy from requests import exceptions

from arraybench.errors import UserError
from arraybench.folders import data_folder
from arraybench.progress import Progress, silent

_TIMEOUT_SECONDS = 60
_RETRIES = 3
"""For each file. pooch waits 1, 2 and 3 s before them."""
_MEGABYTE = 10**6


@dataclass(frozen=True)
class Download:
    """Archives and the part of them that is kept, or else single files."""

    name: str
    url: str
    """Of a ZIP archive, or of the folder that holds the `archives` or the single files."""
    megabytes: int
    """The rough size, since servers that pack on demand don't state it."""
    patterns: tuple[str, ...]
    """Globs of the files to keep, below an archive's top folder. Else the single files' names."""
    is_intact: Callable[[Path], bool]
    """Whether a folder holds the published content."""
    archives: Mapping[str, str | None] = field(default_factory=dict)
    """The SHA-256 of each .tar.gz or .zip file, by its name, where that is known."""
    surplus: Callable[[Path], Iterable[Path]] = lambda folder: ()
    """The files in the unpacked folder that are not kept either, where a glob cannot tell."""

    def folder(self, progress: Progress = silent) -> Path:
        """The data set's folder. It appears whole and checked, or not at all.

        The files that have come wait beside it, so that a later try fetches only the others.
        """
        folder = data_folder() / self.name
        if _has_content(folder):
            return folder
        arrived = folder.with_name(f".{self.name}.download")
        try:
            self._install(self._fetch(arrived, progress), folder)
        except (OSError, UserError) as error:
            if isinstance(error, UserError):  # Wrong content would fail every later try too.
                shutil.rmtree(arrived, ignore_errors=True)
            if not _has_content(folder):  # Another run may have been quicker.
                with suppress(OSError):
                    arrived.rmdir()
                kept = " The files that came are kept for the next try." if arrived.exists() else ""
                raise UserError(
                    f"Cannot download '{self.name}': {_cause(error)}.{kept} {self._by_hand(folder)}"
                ) from error
        shutil.rmtree(arrived, ignore_errors=True)
        return folder

    @property
    def _is_packed(self) -> bool:
        return bool(self.archives) or self.url.endswith(".zip")

    @property
    def _urls(self) -> dict[str, str]:
        """Of each file to fetch, by its name."""
        if self.url.endswith(".zip"):
            return {PurePosixPath(self.url).name: self.url}
        return {name: f"{self.url}/{name}" for name in self.archives or self.patterns}

    def _fetch(self, folder: Path, progress: Progress) -> list[Path]:
        def download(url: str, file: str, owner: pooch.Pooch) -> None:
            stage = f"Downloading {self.name} (MB)"
            bar = _Bar(stage, self.megabytes, progress) if self._is_packed else False
            pooch.HTTPDownloader(bar, chunk_size=2**18, timeout=_TIMEOUT_SECONDS)(url, file, owner)

        pooch.get_logger().setLevel(logging.WARNING)
        # Archives packed on demand change with the packer, so only their samples are checked.
        hashes = {name: self.archives.get(name) for name in self._urls}
        server = pooch.Pooch(folder, "", hashes, self._urls, retry_if_failed=_RETRIES)
        folder.mkdir(parents=True, exist_ok=True)
        for done, name in enumerate(hashes):
            if not self._is_packed:
                progress(f"Downloading {self.name}", done, len(hashes))
            try:
                server.fetch(name, downloader=download)
            except ValueError as error:
                if isinstance(error, OSError):  # Some faults of a connection are both.
                    raise
                raise OSError(f"{name} came with another SHA-256 than the published one") from error
        return [folder / name for name in hashes]

    def _install(self, fetched: list[Path], folder: Path) -> None:
        with tempfile.TemporaryDirectory(dir=fetched[0].parent) as scratch:
            unpacked = Path(scratch, self.name)
            unpacked.mkdir()
            for file in fetched:
                if self._is_packed:
                    self._unpack(file, unpacked)
                else:  # pooch's own file can be read by its owner alone, unlike a copy.
                    shutil.copyfile(file, unpacked / file.name)
            for file in list(self.surplus(unpacked)):
                file.unlink()
            if not self.is_intact(unpacked):
                raise UserError("its content is not the published one")
            with suppress(FileNotFoundError):
                folder.rmdir()
            unpacked.rename(folder)

    def _unpack(self, archive: Path, folder: Path) -> None:
        try:
            for name, source in _members(archive):
                path = PureWindowsPath(name)  # It takes both kinds of slash.
                if path.anchor or ".." in path.parts:
                    raise UserError(f"the archive's path {name!r} leaves its folder")
                inner = PurePosixPath(*path.parts[1:])
                if any(map(inner.match, self.patterns)):
                    (folder / inner).parent.mkdir(parents=True, exist_ok=True)
                    with (folder / inner).open("wb") as target:
                        shutil.copyfileobj(source, target)
        except (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError) as error:
            raise UserError("the archive is cut short or damaged") from error

    def _by_hand(self, folder: Path) -> str:
        if self._is_packed:
            steps = (
                f"{' and '.join(self._urls.values())} yourself, and put the top folder's content"
            )
        else:
            steps = f"{self.url}/NAME yourself for NAME in {' '.join(self.patterns)}, and put them"
        return f"Or fetch {steps} in {folder}. ARRAYBENCH_DATA chooses another place."


def github_archive(repository: str, commit: str) -> str:
    """The address of one commit's files."""
    return f"https://github.com/{repository}/archive/{commit}.zip"


def github_folder(repository: str, commit: str, folder: str) -> str:
    """The address of one folder's files, at one commit."""
    return f"https://raw.githubusercontent.com/{repository}/{commit}/{folder}"


def _members(archive: Path) -> Iterator[tuple[str, IO[bytes]]]:
    """The name and content of each plain file. No link is ever made or followed."""
    if archive.suffix == ".zip":
        with zipfile.ZipFile(archive) as zipped:
            for entry in zipped.infolist():
                if not entry.is_dir():
                    with zipped.open(entry) as content:
                        yield entry.filename, content
    else:
        with tarfile.open(archive) as tarred:
            for member in tarred:
                if member.isfile() and (source := tarred.extractfile(member)):
                    yield member.name, source


def _has_content(folder: Path) -> bool:
    return folder.is_dir() and any(folder.iterdir())


def _cause(error: Exception) -> str:
    """What went wrong, and what to do about it."""
    match error:
        case exceptions.HTTPError(response=response) if response is not None:
            status = f"the server answered {response.status_code} ({response.reason})"
            is_passing = response.status_code == 429 or response.status_code >= 500
            return (
                f"{status}. Try again {'in some minutes' if is_passing else 'on another network'}"
            )
        case exceptions.SSLError() if "CERTIFICATE_VERIFY_FAILED" in str(error):
            return (
                "the server's certificate is not trusted. If a proxy signs it, set "
                "REQUESTS_CA_BUNDLE to the file of the proxy's certificate"
            )
        case exceptions.SSLError():
            return f"the secure connection failed ({error}). Try again"
        case exceptions.ProxyError():
            return "the proxy does not connect. Correct HTTPS_PROXY"
        case exceptions.ChunkedEncodingError():
            return "the transfer was cut short. Try again"
        case exceptions.ConnectionError() if "Connection aborted" in str(error):
            return "the server cut the connection. Try again"
        case exceptions.ConnectionError() | exceptions.Timeout():
            return "there is no connection to the server, or it stopped answering. Try again"
    return f"{str(error).rstrip('.')}. Try again"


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
