"""Front-ends that are not Python: an outside program, or a folder of files enhanced elsewhere."""

import json
import re
import shutil
import subprocess
import tempfile
import time
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from arraybench.arrays import Floats
from arraybench.audio import read_audio, resample, write_audio
from arraybench.bench.adapters.frontend import Frontend, Input, Output
from arraybench.bench.adapters.provenance import file_source
from arraybench.bench.results.entry import FrontendRecord, Source
from arraybench.bench.workers.messages import Watch
from arraybench.corpora.speech import audio_files
from arraybench.declaration import Declaration
from arraybench.errors import ContractError, UserError, suggestion
from arraybench.files import read_toml
from arraybench.frontends import Setup
from arraybench.frontends.plugins.plugin import with_length
from arraybench.frontends.plugins.specs import Spec
from arraybench.lists import find_file
from arraybench.validation import Record, validating

_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_FILES = {"input", "output", "list", "geometry", "setup"}
_LENGTH_TOLERANCE = 0.3
"""Seconds. Programs drop or pad their last block."""
_LAST_LINES = 20


class ProgramFile(Record):
    """The TOML file that describes a program."""

    format: Literal[1] = 1
    name: str = Field(min_length=1, max_length=200)
    description: str = ""
    command: tuple[str, ...] = Field(min_length=1)
    parameters: dict[str, str | int | float] = Field(default_factory=dict)
    sample_rate: int | None = Field(default=None, ge=8000, le=96000)
    bits: Literal[16, 32] = 32
    microphones: Annotated[tuple[int, ...], Field(min_length=1)] | None = None
    max_workers: int | None = Field(default=None, ge=1)
    training_data: str = ""


class ProgramAdapter:
    """Runs an argument list, never a shell, in the folder of the file that describes it."""

    def __init__(self, spec: Spec, path: Path) -> None:
        with validating(path):
            self._file = file = ProgramFile.model_validate(read_toml(path))
        self._spec, self._folder = spec, path.absolute().parent
        self._parameters = {key: str(value) for key, value in file.parameters.items()}
        for key, value in spec.parameters:
            if key not in self._parameters:
                raise UserError(
                    f"{path} has no parameter '{key}'. {suggestion(key, file.parameters)}"
                )
            self._parameters[key] = value
        used = set(_PLACEHOLDER.findall(" ".join(file.command)))
        self._takes_list = "list" in used
        if self._takes_list == ({"input", "output"} <= used) or _FILES & file.parameters.keys():
            raise UserError(
                f"{path}: the command needs {{input}} and {{output}}, or else {{list}}."
            )
        program = file.command[0]
        local = shutil.which(self._folder / program)
        if not (executable := local or shutil.which(program)):
            raise UserError(f"{path}: there is no program '{program}', beside it or on the PATH.")
        self._executable = executable
        self._declaration = Declaration(
            file.name,
            sample_rate=file.sample_rate,
            microphones=file.microphones or Declaration.microphones,
            max_workers=file.max_workers,
            training_data=file.training_data,
        )

    def describe(self) -> Frontend:
        named = (find_file(argument, self._folder) for argument in self._file.command)
        local = {file.resolve() for file in named if file and file.is_relative_to(self._folder)}
        record = FrontendRecord(
            name=self._file.name + self._spec.suffix,
            description=self._file.description,
            parameters=self._parameters,
            source=file_source(self._spec, local, "program"),
            training_data=self._file.training_data,
        )
        files = (Path(self._spec.path or "").resolve(), *sorted(local))
        return Frontend(self._spec, self._declaration, record, files, all_at_once=self._takes_list)

    def enhance(self, inputs: Iterable[Input], setup: Setup, watch: Watch) -> Iterator[Output]:
        for group in [inputs] if self._takes_list else ([one] for one in inputs):
            with tempfile.TemporaryDirectory(prefix="arraybench-") as scratch:
                yield from self._run(group, setup, Path(scratch), watch)

    def _run(
        self, inputs: Iterable[Input], setup: Setup, scratch: Path, watch: Watch
    ) -> Iterator[Output]:
        rate = self._file.sample_rate or setup.sample_rate
        jobs = []
        for number, utterance in enumerate(inputs):  # Numbers, since an id tells the speaker.
            files = scratch / f"in{number}.wav", scratch / f"out{number}.wav"
            audio = resample(utterance.audio, setup.sample_rate, rate)
            write_audio(files[0], audio, rate, self._file.bits)
            jobs.append((utterance.id, utterance.audio.shape[1], *files))
        name, _, first_input, first_output = jobs[0]
        paths = {"input": first_input, "output": first_output, **_write_setup(scratch, setup, rate)}
        paths["list"] = scratch / "list.txt"
        paths["list"].write_text("".join(f"{job[2]}\t{job[3]}\n" for job in jobs), encoding="utf-8")

        phrase = (
            f"on a list of {len(jobs)} utterances" if self._takes_list else f"on utterance {name}"
        )
        with watch(phrase, len(jobs)):
            seconds = self._call({key: str(path) for key, path in paths.items()})
        speed = sum(samples for _, samples, *_ in jobs) / setup.sample_rate / seconds
        for name, samples, _, output in jobs:
            with watch(f"on utterance {name}", 1):
                waveform = _read_output(output, samples, setup.sample_rate)
            yield Output([waveform], speed)

    def _call(self, paths: dict[str, str]) -> float:
        values = {**self._parameters, **paths}
        arguments = [
            _PLACEHOLDER.sub(lambda match: values.get(match[1], match[0]), argument)
            for argument in self._file.command[1:]
        ]
        with tempfile.TemporaryFile("w+", errors="replace") as log:
            start = time.perf_counter()
            status = subprocess.call(
                [self._executable, *arguments], cwd=self._folder, stdout=log, stderr=log
            )
            seconds = time.perf_counter() - start
            if status:
                log.seek(0)
                last = "".join(deque(log, _LAST_LINES)).rstrip()
                raise ContractError(f"the program ended with status {status}:\n{last}")
        return seconds


@dataclass(frozen=True)
class FolderAdapter:
    """Holds ID.wav or ID.flac for each utterance that `arraybench generate` wrote."""

    spec: Spec
    path: Path

    def describe(self) -> Frontend:
        name = self.path.resolve().name or "folder"
        source = Source(kind="folder", spec=name)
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
