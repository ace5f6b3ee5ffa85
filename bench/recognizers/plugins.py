"""Recognizers that need no training: the pretrained ones, and users' own in Python or a program."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import Any

from arraybench.arrays import Floats
from arraybench.audio import resample, write_audio
from arraybench.bench.adapters.commands import Command
from arraybench.bench.adapters.provenance import (
    file_source,
    local_modules,
    note_opened_files,
    opened_files,
    source_of,
)
from arraybench.bench.cache.keys import code_key, key
from arraybench.bench.tracks.track import RecognizerRecord
from arraybench.bench.workers.cluster import relocated
from arraybench.bench.workers.messages import LOADING, PluginError, Task, Watch, Workers
from arraybench.declaration import Declaration
from arraybench.errors import ContractError, UserError, unknown
from arraybench.files import read_text
from arraybench.frontends.plugins.plugin import Plugin
from arraybench.frontends.plugins.registry import RECOGNIZERS
from arraybench.frontends.plugins.specs import Spec, parse_specs
from arraybench.recognizer.conditioning import levelled

HMM_MODES = ("fixed", "retrained")

_LOADING_LIMITS = 30
"""Loading, with a download, may take this many times the limit for an utterance."""

_loaded: dict[Spec, Plugin | Command] = {}


@dataclass(frozen=True, eq=False)
class PluginRecognizer:
    """Plain data. The model itself is loaded once in each of its workers."""

    spec: Spec
    declaration: Declaration
    record: RecognizerRecord
    files: tuple[Path, ...]
    """Its own file and the local ones that it imports, for a cluster."""
    max_workers: int | None
    all_at_once: bool = False
    """Starting it is costly, so it gets all waveforms in one task."""

    @property
    def key(self) -> str | None:
        """None for an object, whose code has no digest."""
        if self.spec.pickled:
            return None
        is_ours = self.record.source.kind == "built-in"
        libraries = [metadata.version(name) for name in ("torch", "transformers") if is_ours]
        return key(code_key("recognizer", "bench.recognizers"), self.record.identity, libraries)

    @property
    def worker(self) -> str:
        return _worker_name(self.spec)

    def task(self, waveforms: Sequence[tuple[str, Floats]], rate: int) -> Task[Transcripts]:
        """Of (id, waveform) pairs."""
        return Task(partial(_transcribe, self, waveforms, rate), self.worker)


@dataclass(frozen=True)
class Transcripts:
    texts: list[str]
    files: set[Path]
    """What an outside recognizer has read so far. Its texts hold only while those are unchanged."""


def describe_recognizer(
    name: str | Path | Callable[..., Any], workers: Workers
) -> PluginRecognizer:
    """Load it in a worker, and tell what it is."""
    spec, *others = [RECOGNIZERS.spec_of(name)] if callable(name) else parse_specs(str(name))
    if others:
        raise UserError(f"'{name}' names several recognizers. Run them one after the other.")
    known = [*HMM_MODES, *RECOGNIZERS.built_in, *RECOGNIZERS.installed()]
    if not (spec.path or spec.pickled or RECOGNIZERS.is_built_in(spec) or spec.name in known[2:]):
        raise unknown("recognizer", str(spec), known)
    try:
        (described,) = workers.map([Task(partial(_describe, spec), _worker_name(spec))])
    except PluginError as error:
        raise UserError(f"The recognizer '{spec}' failed {error}") from None
    return described


def _worker_name(spec: Spec) -> str:
    return f"recognizer {spec}"


def _load(named: Spec, watch: Watch) -> Plugin | Command:
    if named not in _loaded:
        note_opened_files()
        spec = replace(named, path=relocated(named.path))
        with watch(LOADING, _LOADING_LIMITS):
            if spec.path and spec.path.suffix.lower() == ".toml":
                _loaded[named] = Command(spec, spec.path, may_print=True)
            else:
                plugin = Plugin.load(spec, RECOGNIZERS)
                plugin.build()
                _loaded[named] = plugin
    return _loaded[named]


def _describe(spec: Spec, watch: Watch) -> PluginRecognizer:
    loaded, built = _load(spec, watch), None
    if isinstance(loaded, Command):
        file, files, parameters = loaded.file, loaded.local_files(), loaded.parameters
        declaration = Declaration(
            file.name,
            "words",
            file.sample_rate,
            max_workers=file.max_workers,
            language=file.language,
        )
        source = file_source(spec, files, "program")
    else:
        declaration, built = loaded.declaration, loaded.build()
        parameters = {name: str(value)[:500] for name, value in loaded.parameters.items()}
        files = local_modules(spec.path) if spec.path else set()
        source = source_of(spec, RECOGNIZERS)
    record = RecognizerRecord(
        name=declaration.name + spec.suffix,
        parameters=parameters,
        source=source,
        revision=str(getattr(built, "revision", ""))[:500],
        language=parameters.get("language", declaration.language),
    )
    return PluginRecognizer(
        spec,
        declaration,
        record,
        tuple({spec.path.resolve(), *files} if spec.path else ()),
        getattr(built, "max_workers", None) or declaration.max_workers,
        all_at_once=isinstance(loaded, Command) and loaded.takes_list,
    )


def _transcribe(
    recognizer: PluginRecognizer, waveforms: Sequence[tuple[str, Floats]], rate: int, watch: Watch
) -> Transcripts:
    loaded, own_rate = _load(recognizer.spec, watch), recognizer.declaration.sample_rate or rate
    inputs = []
    for name, waveform in waveforms:
        signal = resample(levelled(waveform, rate), rate, own_rate)
        inputs.append((name, signal / abs(signal).max(initial=1)))
    if isinstance(loaded, Command):
        groups = [inputs] if loaded.takes_list else [[one] for one in inputs]
        return Transcripts(
            [t for g in groups for t in _by_program(loaded, g, own_rate, watch)], set()
        )
    texts = []
    for name, signal in inputs:
        with watch(f"on utterance {name}", 1):
            if not isinstance(text := loaded.build()(signal), str):
                raise ContractError(
                    f"it returned {type(text).__name__}. Return the words as a str."
                )
        texts.append(text)
    return Transcripts(texts, set() if RECOGNIZERS.is_built_in(recognizer.spec) else opened_files())


def _by_program(
    command: Command, inputs: Sequence[tuple[str, Floats]], rate: int, watch: Watch
) -> list[str]:
    with tempfile.TemporaryDirectory(prefix="arraybench-") as scratch:
        jobs = []
        for number, (name, signal) in enumerate(inputs):  # Numbers, since an id tells the speaker.
            jobs.append((name, Path(scratch, f"in{number}.wav"), Path(scratch, f"out{number}.txt")))
            write_audio(jobs[-1][1], signal[None], rate, command.file.bits)
        command.run(jobs, {}, watch)
        with watch("in writing its transcripts", 1):
            return [read_text(output) for *_, output in jobs]
