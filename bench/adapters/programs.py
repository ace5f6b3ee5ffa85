"""Front-ends that are not Python: an outside program, or a folder of files enhanced elsewhere."""

import json
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from arraybench.arrays import Floats
from arraybench.audio import read_audio, resample, write_audio
from arraybench.bench.adapters.commands import Command
from arraybench.bench.adapters.frontend import Frontend, Input, Output
from arraybench.bench.adapters.provenance import file_source, place_of
from arraybench.bench.results.entry import FrontendRecord
from arraybench.bench.tracks.track import Source
from arraybench.bench.workers.messages import Watch
from arraybench.corpora.speech import audio_files
from arraybench.declaration import Declaration
from arraybench.errors import ContractError, UserError
from arraybench.frontends import Setup
from arraybench.frontends.plugins.plugin import with_length
from arraybench.frontends.plugins.specs import Spec

_LENGTH_TOLERANCE = 0.3
"""Seconds. Programs drop or pad their last block."""


class ProgramAdapter:
    def __init__(self, spec: Spec, path: Path) -> None:
        self._spec, self._path, self._command = spec, path, Command(spec, path)

    def describe(self) -> Frontend:
        file, local = self._command.file, self._command.local_files()
        declaration = Declaration(
            file.name,
            sample_rate=file.sample_rate,
            microphones=file.microphones or Declaration.microphones,
            max_workers=file.max_workers,
        )
        record = FrontendRecord(
            name=file.name + self._spec.suffix,
            description=file.description,
            parameters=self._command.parameters,
            source=file_source(self._spec, local, "program"),
            sample_rate=file.sample_rate,
            training_data=file.training_data,
        )
        files = (self._path.resolve(), *sorted(local))
        return Frontend(self._spec, declaration, record, files, self._command.takes_list)

    def enhance(self, inputs: Iterable[Input], setup: Setup, watch: Watch) -> Iterator[Output]:
        for group in [inputs] if self._command.takes_list else ([one] for one in inputs):
            with tempfile.TemporaryDirectory(prefix="arraybench-") as scratch:
                yield from self._run(group, setup, Path(scratch), watch)

    def _run(
        self, inputs: Iterable[Input], setup: Setup, scratch: Path, watch: Watch
    ) -> Iterator[Output]:
        file, jobs, lengths = self._command.file, [], []
        rate = file.sample_rate or setup.sample_rate
        for number, utterance in enumerate(inputs):  # Numbers, since an id tells the speaker.
            jobs.append((utterance.id, scratch / f"in{number}.wav", scratch / f"out{number}.wav"))
            lengths.append(utterance.audio.shape[1])
            write_audio(
                jobs[-1][1], resample(utterance.audio, setup.sample_rate, rate), rate, file.bits
            )
        seconds = self._command.run(jobs, _write_setup(scratch, setup, rate), watch)
        for (name, _, output), samples in zip(jobs, lengths, strict=True):
            with watch(f"on utterance {name}", 1):
                waveform = _read_output(output, samples, setup.sample_rate)
            yield Output([waveform], sum(lengths) / setup.sample_rate / seconds)


@dataclass(frozen=True)
class FolderAdapter:
    """Holds ID.wav or ID.flac for each utterance that `arraybench generate` wrote."""

    spec: Spec
    path: Path

    def describe(self) -> Frontend:
        name = self.path.resolve().name or "folder"
        source = Source(kind="folder", spec=name, place=place_of(self.path))
        record = FrontendRecord(name=name, description="Files enhanced elsewhere.", source=source)
        return Frontend(self.spec, Declaration(name), record, all_at_once=True)

    def enhance(self, inputs: Iterable[Input], setup: Setup, watch: Watch) -> Iterator[Output]:
        files = defaultdict(list)
        for file in audio_files(self.path, "**/*"):
            files[file.stem].append(file)
        for utterance in inputs:
            with watch(f"on utterance {utterance.id}", 1):
                if len(found := files[utterance.id]) != 1:
                    raise ContractError(
                        f"{self.path} has {len(found)} files named {utterance.id}. Enhance what "
                        "`arraybench generate` writes for the same speech, size, split and seed."
                    )
                waveform = _read_output(found[0], utterance.audio.shape[1], setup.sample_rate)
            yield Output([waveform])


def _write_setup(folder: Path, setup: Setup, rate: int) -> dict[str, Path]:
    paths = {"geometry": folder / "geometry.txt", "setup": folder / "setup.json"}
    np.savetxt(paths["geometry"], setup.positions, fmt="%.6f")
    facts = {key: np.asarray(value).tolist() for key, value in vars(setup).items()}
    paths["setup"].write_text(json.dumps({**facts, "sample_rate": rate}), encoding="utf-8")
    return paths


def _read_output(path: Path, samples: int, rate: int) -> Floats:
    try:
        audio, its_rate = read_audio(path)
    except UserError as error:
        raise ContractError(str(error)) from None
    if len(audio) != 1:
        raise ContractError(f"{path.name} has {len(audio)} channels. Write one.")
    waveform = resample(audio[0], its_rate, rate)
    if abs(len(waveform) - samples) > _LENGTH_TOLERANCE * rate:
        raise ContractError(
            f"{path.name} lasts {len(waveform) / rate:.2f} s, its input {samples / rate:.2f} s. "
            "Keep the length, and state the true sample rate."
        )
    return with_length(waveform, samples)
