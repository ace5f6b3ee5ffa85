"""From audio files to feature files."""

from pathlib import Path

from arraybench.arrays import Floats
from arraybench.audio import Take, channel_files, resample
from arraybench.bench.tools.archives import write_archive
from arraybench.bench.tools.feature_files import write_features
from arraybench.bench.workers.threads import map_items
from arraybench.errors import UserError
from arraybench.files import check_not_an_input, write_text
from arraybench.frontends.features import extract_features
from arraybench.lists import check_file_names, read_list
from arraybench.progress import Progress, silent

_LIST_NAME = "features.scp"


def compute_features(
    source: str | Path,
    target: str | Path,
    kind: str = "afe",
    *,
    channel: int | None = None,
    jobs: int | None = None,
    progress: Progress = silent,
) -> None:
    """Write the features of an audio file, or of each file in a .scp list.

    Args:
        target: A .npy or .htk file, a Kaldi .ark archive, or a folder. A folder gets an HTK file
            for each id, and their list `features.scp`.
        channel: Which channel of multi-channel audio to take, from 0.
    """
    source, target = Path(source), Path(target)
    files = read_list(source) if source.suffix.lower() == ".scp" else {source.stem: source}
    check_not_an_input(target, [source, *files.values()])
    matrices = map_items(
        lambda path: _of_file(path, kind, channel), files, jobs, "Features", progress
    )

    suffix = "" if target.is_dir() else target.suffix.lower()
    if suffix == ".ark":
        write_archive(target, matrices)
    elif suffix in {".npy", ".htk"}:
        if len(files) > 1:
            raise UserError(
                f"{source} lists {len(files)} files. Write them to a folder or an .ark."
            )
        ((_, features),) = matrices
        write_features(target, features)
    elif suffix:
        raise UserError(f"Cannot tell a format from {target}. Name a .npy, .htk, .ark or a folder.")
    else:
        check_file_names(files)
        check_not_an_input(target / _LIST_NAME, [source])
        for name, features in matrices:
            write_features(target / f"{name}.htk", features)
        write_text(target / _LIST_NAME, "".join(f"./{name}.htk\n" for name in files))


def _of_file(path: Path, kind: str, channel: int | None) -> Floats:
    take = Take.of(channel_files(path), None if channel is None else [channel])
    if len(take.channels) > 1:
        raise UserError(
            f"{path} has {len(take.channels)} channels. Pick one with --channel, from 0."
        )
    return extract_features(resample(take.read()[0], take.rate), kind)
