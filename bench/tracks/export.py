"""Writing the MEADB as files: WAV with a manifest, a Kaldi folder, or HTK lists with an MLF."""

import re
from functools import partial
from pathlib import Path
from typing import Unpack

import numpy as np

from arraybench.audio import write_audio
from arraybench.bench.cache.keys import key
from arraybench.bench.cache.store import Cache, Item
from arraybench.bench.tracks.batches import Batch
from arraybench.bench.tracks.corpus import Corpus
from arraybench.bench.tracks.track import Track, TrackOptions
from arraybench.bench.workers.cores import job_count
from arraybench.bench.workers.messages import Task, Watch
from arraybench.bench.workers.pool import Pool
from arraybench.corpora.environment_files import BUILT_IN
from arraybench.corpora.formats import htk, kaldi, table
from arraybench.corpora.formats.export import Exported
from arraybench.errors import UserError, choice
from arraybench.files import read_text, write_text
from arraybench.progress import Progress, silent

STAMP = "README.txt"

_STAMP_TEXT = re.compile(r"(.*), as \w+\nFingerprint: \w+\n(?:Test audio: (\w+)\n)?")
_EXPORTED, _REMEMBERED = key("exported environments"), 8


def generate(
    folder: str | Path,
    *,
    environment: str | Path = "car",
    pretrained: bool = False,
    images: bool = False,
    format: str = "wav",
    jobs: int | None = None,
    progress: Progress = silent,
    **track: Unpack[TrackOptions],
) -> int:
    """Write a track's utterances into a new folder, and give their number.

    `images` adds the speech, the noise and the true delays of all but test utterances.
    `pretrained` writes the test set alone, as a pretrained recognizer would get it.
    """
    folder, format = Path(folder).absolute(), choice("format", format, ("wav", "kaldi", "htk"))
    corpus = Corpus.plan(Track.of(environment, **track), progress, pretrained=pretrained)
    stamp = f"{corpus.track}, as {format}\nFingerprint: {corpus.fingerprint}\n"
    stamp += f"Test audio: {corpus.audio_fingerprint}\n"
    # The same call may resume. Anything else would mix two corpora, or overwrite a user's files.
    is_ours = (folder / STAMP).is_file() and read_text(folder / STAMP) == stamp
    if folder.is_dir() and any(folder.iterdir()) and not is_ours:
        raise UserError(f"{folder} holds other files. Name a new or empty folder.")
    write_text(folder / STAMP, stamp)
    name = str(environment)
    name = name if name.partition("[")[0].lower() in BUILT_IN else str(Path(name).absolute())
    Cache().write(_EXPORTED, Item([*dict.fromkeys([name, *exported_environments()])][:_REMEMBERED]))

    tasks = [
        Task(partial(_write, batch, folder, format, images))
        for batch in (*corpus.training, *corpus.test)
    ]
    written: list[Exported] = []
    with Pool(job_count(jobs)) as pool:
        for done, some in enumerate(pool.map(tasks), start=1):
            progress("Writing audio", done, len(tasks))
            written += some
    positions = "".join(f"{x},{y},{z}\n" for x, y, z in corpus.setup.positions.round(6).tolist())
    write_text(folder / "array.csv", f"x,y,z\n{positions}")
    if format == "kaldi":
        kaldi.write(folder, written)
    if format == "htk":
        htk.write(folder, written)
    table.write(folder / (table.MANIFEST if format != "htk" else "utterances.csv"), written)
    return len(written)


def read_stamp(path: Path) -> tuple[str, str | None] | None:
    """The track and the fingerprint of its test audio, if `generate` wrote this file."""
    match = path.is_file() and _STAMP_TEXT.fullmatch(path.read_text("utf-8", "replace"))
    return (match[1], match[2]) if match else None


def exported_environments() -> list[str]:
    """The last few that `generate` wrote on this machine."""
    return list(item.facts) if (item := Cache().read(_EXPORTED)) else []


def _write(batch: Batch, folder: Path, format: str, with_images: bool, _: Watch) -> list[Exported]:
    written = []
    for utterance, scene in batch.scenes():
        audio, name, part = scene.mixture, utterance.id, utterance.part
        # Kaldi and HTK read 16 bits. One gain keeps a rare loud utterance from clipping.
        gain = 1.0 if format == "wav" else min(1, float(0.999 / abs(audio).max()))
        files = {f"{part}/{name}.wav": audio}
        if format == "htk":
            files = {f"{part}/{name}-ch{n}.wav": one[None] for n, one in enumerate(audio)}
        for file, signal in files.items():
            write_audio(
                folder / file,
                gain * signal,
                scene.rate,
                32 if format == "wav" else 16,
            )
        kinds = ("speech", "noise") if with_images and part != "test" else ()
        images = {kind: f"{part}-{kind}/{name}.wav" for kind in kinds}
        for kind, file in images.items():
            write_audio(folder / file, gain * getattr(scene, kind), scene.rate)
        delays = np.round(scene.delays, 9).tolist() if images else []
        written.append(Exported(utterance, list(files), scene.snr_db, images, delays))
    return written
