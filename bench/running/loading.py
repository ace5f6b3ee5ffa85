"""Loading a front-end of any kind."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from arraybench.bench.results.entry import Frontend
from arraybench.bench.running.enhancer import Enhancer, Input, Output, Profile
from arraybench.bench.running.programs import Folder, Program
from arraybench.bench.running.protocol import LOADING, Watch
from arraybench.bench.running.provenance import local_modules, source_of
from arraybench.errors import choice
from arraybench.frontends import Lesson, Setup
from arraybench.frontends.contract import Declaration
from arraybench.frontends.features import FEATURE_KINDS
from arraybench.frontends.plugin import Fitted, Plugin
from arraybench.frontends.registry import MONO, MONO_DESCRIPTION, is_self_contained
from arraybench.frontends.specs import Spec

_LOADING_LIMITS = 5
"""Loading a model may take this many times the limit for an utterance."""
_FITTING_LIMITS = 240


RELOCATED: dict[Path, Path] = {}
"""Where a cluster's worker finds the plugin files that a user named."""

_loaded: dict[Spec, Enhancer] = {}


def load_enhancer(spec: Spec, watch: Watch, fitted: Fitted | None = None) -> Enhancer:
    """A front-end, which each process loads once, with what it has learnt."""
    if spec not in _loaded:
        with watch(LOADING, _LOADING_LIMITS):
            _loaded[spec] = _load(spec)
    enhancer = _loaded[spec]
    if fitted is not None and isinstance(enhancer, _Python):
        with watch("in `load`", _LOADING_LIMITS):
            enhancer.plugin.build().load(fitted)
    return enhancer


def fit_enhancer(spec: Spec, lessons: Iterable[Lesson], setup: Setup, watch: Watch) -> Fitted:
    """What a front-end with a `fit` method learns."""
    enhancer = load_enhancer(spec, watch)
    if not isinstance(enhancer, _Python):
        raise TypeError(f"{spec} has nothing to fit")
    with watch("in `fit`", _FITTING_LIMITS):
        return enhancer.plugin.fit(lessons, setup)


def plugin_name(spec: Spec) -> str | None:
    """The outside code that a spec runs: see `Task.plugin`."""
    return None if is_self_contained(spec) else str(spec)


def _load(spec: Spec) -> Enhancer:
    if spec == Spec(MONO):
        return _Mono()
    if spec.path in RELOCATED:
        spec = replace(spec, path=RELOCATED[spec.path])
    if spec.path and spec.path.is_dir():
        return Folder(spec, spec.path)
    if spec.path and spec.path.suffix.lower() == ".toml":
        return Program(spec, spec.path)
    return _Python(spec, Plugin.load(spec))


class _Mono:
    declaration = Declaration(MONO)

    def profile(self) -> Profile:
        spec = Spec(MONO)
        frontend = Frontend(name=MONO, description=MONO_DESCRIPTION, source=source_of(spec))
        return Profile(spec, self.declaration, frontend)

    def enhance(self, inputs: Iterable[Input], setup: Setup, watch: Watch) -> Iterator[Output]:
        return (Output(list(utterance.audio)) for utterance in inputs)


@dataclass(frozen=True)
class _Python:
    spec: Spec
    plugin: Plugin

    @property
    def declaration(self) -> Declaration:
        return self.plugin.declaration

    def profile(self) -> Profile:
        frontend = Frontend(
            name=self.declaration.name + self.spec.suffix,
            description=self.plugin.description[:500],
            parameters={key: str(value)[:500] for key, value in self.plugin.parameters.items()},
            source=source_of(self.spec),
            oracle=bool(self.declaration.oracle),
            learns=self.plugin.learns,
            training_data=self.declaration.training_data[:2000],
            features=choice("feature kind", self.declaration.features, FEATURE_KINDS),
        )
        files = sorted(local_modules(self.spec.path)) if self.spec.path else ()
        return Profile(self.spec, self.declaration, frontend, tuple(files))

    def enhance(self, inputs: Iterable[Input], setup: Setup, watch: Watch) -> Iterator[Output]:
        with watch("while being built", _LOADING_LIMITS):
            self.plugin.build()
        for utterance in inputs:
            with watch(f"on utterance {utterance.id}", 1):
                start = time.perf_counter()
                output = self.plugin(utterance.audio, setup, utterance.oracle)
                seconds = time.perf_counter() - start
            yield Output([output], utterance.audio.shape[1] / setup.sample_rate / seconds)
