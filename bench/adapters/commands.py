"""An outside program, as a TOML file describes it. It serves front-ends and recognizers alike."""

import re
import shutil
import subprocess
import tempfile
import time
from collections import deque
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from arraybench.bench.workers.messages import Watch
from arraybench.errors import ContractError, UserError, suggestion
from arraybench.files import read_toml
from arraybench.frontends.plugins.specs import Spec
from arraybench.lists import find_file
from arraybench.validation import Record, validating

_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_FILES = {"input", "output", "list", "geometry", "setup"}
_LAST_LINES = 20


class ProgramFile(Record):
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
    language: str = "en"


class Command:
    """Runs an argument list, never a shell, in the folder of the file that describes it."""

    def __init__(self, spec: Spec, path: Path, may_print: bool = False) -> None:
        """With `may_print`, the result may go to standard output in the place of a file."""
        with validating(path):
            self.file = file = ProgramFile.model_validate(read_toml(path))
        self._folder = path.absolute().parent
        self.parameters = {key: str(value) for key, value in file.parameters.items()}
        for key, value in spec.parameters:
            if key not in self.parameters:
                hint = suggestion(key, file.parameters)
                raise UserError(f"{path} has no parameter '{key}'. {hint}")
            self.parameters[key] = value
        used = set(_PLACEHOLDER.findall(" ".join(file.command)))
        self.takes_list = "list" in used
        self._prints = may_print and not used & {"list", "output"}
        takes_file = "input" in used and ("output" in used or self._prints)
        if self.takes_list == takes_file or _FILES & file.parameters.keys():
            raise UserError(
                f"{path}: the command needs {{input}} and {{output}}, or else {{list}}."
            )
        program = file.command[0]
        if not (executable := shutil.which(self._folder / program) or shutil.which(program)):
            raise UserError(f"{path}: there is no program '{program}', beside it or on the PATH.")
        self._executable = executable

    def local_files(self) -> set[Path]:
        """Those beside the TOML file that the command or a parameter names."""
        named = (
            find_file(x, self._folder) for x in (*self.file.command, *self.parameters.values())
        )
        return {file.resolve() for file in named if file and file.is_relative_to(self._folder)}

    def run(
        self, jobs: Sequence[tuple[str, Path, Path]], more: Mapping[str, Path], watch: Watch
    ) -> float:
        """Start it once, on (id, input, output) files in one scratch folder. Gives its seconds."""
        name, first_input, first_output = jobs[0]
        listed = first_input.with_name("list.txt")
        listed.write_text("".join(f"{one}\t{other}\n" for _, one, other in jobs), encoding="utf-8")
        paths = {"input": first_input, "output": first_output, "list": listed, **more}
        values = self.parameters | {key: str(path) for key, path in paths.items()}
        arguments = [
            _PLACEHOLDER.sub(lambda match: values.get(match[1], match[0]), argument)
            for argument in self.file.command[1:]
        ]
        phrase = (
            f"on a list of {len(jobs)} utterances" if self.takes_list else f"on utterance {name}"
        )
        with watch(phrase, len(jobs)), tempfile.TemporaryFile("w+", errors="replace") as log:
            start, output = time.perf_counter(), subprocess.PIPE if self._prints else log
            ended = subprocess.run(
                [self._executable, *arguments], cwd=self._folder, stdout=output, stderr=log
            )
            seconds = time.perf_counter() - start
            if ended.returncode:
                log.seek(0)
                last = "".join(deque(log, _LAST_LINES)).rstrip()
                raise ContractError(f"the program ended with status {ended.returncode}:\n{last}")
        if self._prints:
            first_output.write_bytes(ended.stdout)
        return seconds
