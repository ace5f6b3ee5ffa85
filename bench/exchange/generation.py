"""Writing the MEADB as files: WAV with a manifest, a Kaldi folder, or HTK lists with an MLF."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from arraybench.audio import SAMPLE_RATE, write_audio
from arraybench.bench.cores import job_count
from arraybench.bench.running.batches import Batch
from arraybench.bench.running.corpus import Corpus
from arraybench.bench.running.pool import Pool
from arraybench.bench.running.protocol import Watch
from arraybench.corpora.formats import htk, kaldi, table
from arraybench.corpora.formats.export import Exported
from arraybench.corpora.splits import Split
from arraybench.errors import UserError, choice
from arraybench.files import read_text, write_text
from arraybench.progress import Progress, silent

Format = Literal["wav", "kaldi", "htk"]

_STAMP = "README.txt"


def generate(
    folder: str | Path,
    *,
    speech: str | Path = "synthetic",
    environment: str | Path = "car",
    size: str = "paper",
    seed: int = 0,
    split: Split = "test",
    images: bool = False,
    format: Format = "wav",
    jobs: int | None = None,
    progress: Progress = silent,
) -> int:
    """Write a track's utterances into a new folder, and give their number.

    `images` adds the speech, the noise and the true delays of all but test utterances.
    """
    folder, format = Path(folder).absolute(), choice("format", format, ("wav", "kaldi", "htk"))
    corpus = Corpus.plan(speech, environment, size, seed, split, progress=progress)
    references = corpus.references
    stamp = f"{references.track}, as {format}\nFingerprint: {references.fingerprint}\n"
    # The same call may resume. Anything else would mix two corpora, or overwrite a user's files.
    is_ours = (folder / _STAMP).is_file() and read_text(folder / _STAMP) == stamp
    if folder.is_dir() and any(folder.iterdir()) and not is_ours:
        raise UserError(f"{folder} holds other files. Name a new or empty folder.")
    write_text(folder / _STAMP, stamp)

    tasks = [_Write(batch, folder, format, images) for batch in (*corpus.training, *corpus.test)]
    written: list[Exported] = []
    with Pool(job_count(jobs)) as pool:
        for done, some in enumerate(pool.map(tasks), start=1):
            progress("Writing audio", done, len(tasks))
            written += some
    positions = "".join(f"{x},{y},{z}\n" for x, y, z in references.microphones)
    write_text(folder / "array.csv", f"x,y,z\n{positions}")
    if format == "kaldi":
        kaldi.write(folder, written)
    if format == "htk":
        htk.write(folder, written)
    table.write(folder / (table.MANIFEST if format != "htk" else "utterances.csv"), written)
    return len(written)


@dataclass(frozen=True)
class _Write:
    batch: Batch
    folder: Path
    format: Format
    images: bool
    plugin: None = None

    def run(self, watch: Watch) -> list[Exported]:
        written = []
        for utterance, scene in self.batch.scenes():
            audio, name, part = scene.mixture, utterance.id, utterance.part
            # Kaldi and HTK read 16 bits. One gain keeps a rare loud utterance from clipping.
            gain = 1.0 if self.format == "wav" else min(1, 0.999 / abs(audio).max())
            files = {f"{part}/{name}.wav": audio}
            if self.format == "htk":
                files = {f"{part}/{name}-ch{n}.wav": one[None] for n, one in enumerate(audio)}
            for file, signal in files.items():
                write_audio(
                    self.folder / file,
                    gain * signal,
                    SAMPLE_RATE,
                    32 if self.format == "wav" else 16,
                )
            kinds = ("speech", "noise") if self.images and part != "test" else ()
            images = {kind: f"{part}-{kind}/{name}.wav" for kind in kinds}
            for kind, file in images.items():
                write_audio(self.folder / file, gain * getattr(scene, kind), SAMPLE_RATE)
            delays = np.round(scene.delays, 9).tolist() if images else []
            written.append(Exported(utterance, list(files), scene.snr_db, images, delays))
        return written
