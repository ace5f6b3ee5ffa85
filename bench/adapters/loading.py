"""From what a user names to a front-end, and from that to its adapter in a worker."""

import os
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from arraybench.arrays import Floats
from arraybench.bench.adapters.frontend import Adapter, Frontend, Input, Output
from arraybench.bench.adapters.programs import FolderAdapter, ProgramAdapter
from arraybench.bench.adapters.provenance import note_opened_files
from arraybench.bench.adapters.python import LOADING_LIMITS, PythonAdapter
from arraybench.bench.workers.cluster import relocated
from arraybench.bench.workers.messages import LOADING, Task, Watch, Workers
from arraybench.errors import UserError
from arraybench.frontends import Lesson, Setup
from arraybench.frontends.plugins.plugin import Fitted, Plugin
from arraybench.frontends.plugins.registry import FRONTENDS
from arraybench.frontends.plugins.specs import Spec, parse_specs

Name = str | Path | Callable[..., Any]
"""A front-end's name or path, perhaps with parameters; or the decorated function or class."""

_FITTING_LIMITS = 240

_loaded: dict[Spec, Adapter] = {}


def parse_frontends(names: Iterable[Name]) -> list[Spec]:
    """The front-ends that users' names stand for, each once. A name may also be a folder's."""
    specs = []
    for given in names:
        for spec in [FRONTENDS.spec_of(given)] if callable(given) else parse_specs(str(given)):
            name, is_plain = spec.name or "", not spec.path and not spec.pickled
            if FRONTENDS.is_built_in(spec):
                spec = replace(spec, name=name.lower())
            elif is_plain and os.path.isdir(name) and name not in FRONTENDS.installed():  # noqa: PTH112
                spec = Spec(None, Path(name))
            specs.append(spec)
    specs = list(dict.fromkeys(specs))
    for shared, count in Counter(spec.name for spec in specs if spec.pickled).items():
        if count > 1:
            raise UserError(f"{count} functions or classes are called '{shared}'. Rename them.")
    return specs


def describe(spec: Spec, workers: Workers) -> Frontend:
    """What a front-end is. Only our own code is imported into this process."""
    if FRONTENDS.is_self_contained(spec):
        return _describe(spec, lambda phrase, limits: nullcontext())
    (frontend,) = workers.map([Task(partial(_describe, spec), str(spec))])
    return frontend


def enhance_all(
    frontend: Frontend, inputs: Iterable[Input], setup: Setup, watch: Watch
) -> list[Output]:
    """What a front-end makes of some utterances. It runs in a worker, as `fit` does."""
    adapter = _adapter(frontend.spec, watch)
    if frontend.fitted is not None and isinstance(adapter, PythonAdapter):
        with watch("in `load`", LOADING_LIMITS):
            adapter.plugin.build().load(frontend.fitted)
    return list(adapter.enhance(inputs, setup, watch))


def first_signals(
    frontend: Frontend, inputs: Iterable[Input], setup: Setup, watch: Watch
) -> list[Floats]:
    return [output.signals[0] for output in enhance_all(frontend, inputs, setup, watch)]


def fit(frontend: Frontend, lessons: Iterable[Lesson], setup: Setup, watch: Watch) -> Fitted:
    """What a front-end with a `fit` method learns."""
    adapter = _adapter(frontend.spec, watch)
    assert isinstance(adapter, PythonAdapter)
    with watch("in `fit`", _FITTING_LIMITS):
        return adapter.plugin.fit(lessons, setup)


def _describe(spec: Spec, watch: Watch) -> Frontend:
    return _adapter(spec, watch).describe()


def _adapter(named: Spec, watch: Watch) -> Adapter:
    """Each process loads it once."""
    if named not in _loaded:
        spec = replace(named, path=relocated(named.path))
        if spec.path:
            note_opened_files()
        with watch(LOADING, LOADING_LIMITS):
            if spec.path and spec.path.is_dir():
                _loaded[named] = FolderAdapter(spec, spec.path)
            elif spec.path and spec.path.suffix.lower() == ".toml":
                _loaded[named] = ProgramAdapter(spec, spec.path)
            else:
                _loaded[named] = PythonAdapter(spec, Plugin.load(spec))
    return _loaded[named]
