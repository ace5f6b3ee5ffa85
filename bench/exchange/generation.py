"""Writing the MEADB as files: WAV with a manifest, a Kaldi folder, or HTK lists with an MLF."""

from collections import defaultdict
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
from arraybench.corpora.formats import htk, table
from arraybench.corpora.plan import Utterance
from arraybench.corpora.splits import Split
from arraybench.errors import UserError, choice
from arraybench.files import read_text, write_text
from arraybench.htk_strings import quoted
from arraybench.progress import Progress, silent
from arraybench.tables import csv_text
from arraybench.transcripts import Words, write_word_mlf

Format = Literal["wav", "kaldi", "htk"]

_STAMP = "README.txt"


@dataclass(frozen=True)
class _Written:
    utterance: Utterance
    files: list[str]
    """Relative to the corpus: one for all channels, or for HTK one for each."""
    snr_db: float
    delays: list[float] | None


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
    written: list[_Written] = []
    with Pool(job_count(jobs)) as pool:
        for done, some in enumerate(pool.map(tasks), start=1):
            progress("Writing audio", done, len(tasks))
            written += some
    positions = "".join(f"{x},{y},{z}\n" for x, y, z in references.microphones)
    write_text(folder / "array.csv", f"x,y,z\n{positions}")
    parts = defaultdict(list)
    for item in written:
        parts[item.utterance.part].append(item)
    if format == "kaldi":
        for part, items in parts.items():
            _write_kaldi(folder, part, items)
    if format == "htk":
        _write_htk(folder, parts)
    _write_manifest(folder / (table.MANIFEST if format != "htk" else "utterances.csv"), written)
    return len(written)


@dataclass(frozen=True)
class _Write:
    batch: Batch
    folder: Path
    format: Format
    images: bool
    plugin: None = None

    def run(self, watch: Watch) -> list[_Written]:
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
            with_truth = self.images and part != "test"
            for kind in ("speech", "noise") if with_truth else ():
                image = gain * getattr(scene, kind)
                write_audio(self.folder / f"{part}-{kind}" / f"{name}.wav", image, SAMPLE_RATE)
            delays = np.round(scene.delays, 9).tolist() if with_truth else None
            written.append(_Written(utterance, list(files), scene.snr_db, delays))
        return written


def _write_manifest(path: Path, written: list[_Written]) -> None:
    rows = []
    for item in written:
        u = item.utterance
        row = {"path": item.files[0], "speaker": u.speaker, "text": " ".join(u.words)}
        row |= {
            "split": u.part,
            "id": u.id,
            "situation": u.situation,
            "snr_db": f"{item.snr_db:.2f}",
        }
        if item.delays is not None:
            row |= {kind: f"{u.part}-{kind}/{u.id}.wav" for kind in ("speech", "noise")}
            row |= {f"delay_{channel}": f"{delay:.9f}" for channel, delay in enumerate(item.delays)}
        rows.append(row)
    header = list(rows[0])
    write_text(path, csv_text([header, *([row.get(key, "") for key in header] for row in rows)]))


def _write_kaldi(folder: Path, part: str, items: list[_Written]) -> None:
    if spaced := [i.utterance.speaker for i in items if len(i.utterance.speaker.split()) > 1]:
        raise UserError(f"Kaldi takes no space in a speaker's name. Rename '{spaced[0]}'.")
    own = defaultdict(list)
    for item in items:
        own[item.utterance.speaker].append(item.utterance.id)
    tables = {
        "wav.scp": {i.utterance.id: str(folder / i.files[0]) for i in items},
        "text": {i.utterance.id: " ".join(i.utterance.words) for i in items},
        "utt2spk": {i.utterance.id: i.utterance.speaker for i in items},
        "spk2utt": {speaker: " ".join(names) for speaker, names in own.items()},
    }
    for name, rows in tables.items():
        write_text(folder / part / name, "".join(f"{key} {rows[key]}\n" for key in sorted(rows)))


def _write_htk(folder: Path, parts: dict[str, list[_Written]]) -> None:
    """The lists are relative to the folder, where HTK's tools must then run."""
    words: dict[str, Words] = {}
    for part, items in parts.items():
        files = [file for item in items for file in item.files]
        lines = (quoted(file) if len(file.split()) > 1 else file for file in files)
        write_text(folder / f"{part}.scp", "".join(f"{line}\n" for line in lines))
        words |= {Path(file).stem: item.utterance.words for item in items for file in item.files}
    write_word_mlf(folder / "words.mlf", words)
    lists = "".join(f'{part} = "{part}.scp"\n' for part in parts)
    speaker = r"speaker = '^(.*)-[a-z]+\d+-ch\d+$'"
    write_text(folder / htk.DESCRIPTION, f'{lists}transcripts = "words.mlf"\n{speaker}\n')
