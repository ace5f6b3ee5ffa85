"""A front-end that is a decorated function or class."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from arraybench.bench.adapters.frontend import Frontend, Input, Output
from arraybench.bench.adapters.provenance import local_modules, source_of
from arraybench.bench.results.entry import FrontendRecord
from arraybench.bench.workers.messages import Watch
from arraybench.declaration import description_of
from arraybench.frontends import Setup
from arraybench.frontends.features import checked_kind
from arraybench.frontends.plugins.plugin import Plugin
from arraybench.frontends.plugins.registry import FRONTENDS
from arraybench.frontends.plugins.specs import Spec

LOADING_LIMITS = 5
"""Loading a model may take this many times the limit for an utterance."""


@dataclass(frozen=True)
class PythonAdapter:
    spec: Spec
    plugin: Plugin

    def describe(self) -> Frontend:
        declaration = self.plugin.declaration
        record = FrontendRecord(
            name=declaration.name + self.spec.suffix,
            description=description_of(self.plugin.target)[:500],
            parameters={key: str(value)[:500] for key, value in self.plugin.parameters.items()},
            source=source_of(self.spec, FRONTENDS),
            sample_rate=declaration.sample_rate,
            oracle=bool(declaration.oracle),
            learns=self.plugin.learns,
            training_data=declaration.training_data[:2000],
            features=checked_kind(declaration.features),
        )
        files = sorted(local_modules(self.spec.path)) if self.spec.path else ()
        return Frontend(self.spec, declaration, record, tuple(files))

    def enhance(self, inputs: Iterable[Input], setup: Setup, watch: Watch) -> Iterator[Output]:
        with watch("while being built", LOADING_LIMITS):
            self.plugin.build()
        for utterance in inputs:
            with watch(f"on utterance {utterance.id}", 1):
                start = time.perf_counter()
                output = self.plugin(utterance.audio, setup, utterance.oracle)
                speed = utterance.audio.shape[1] / setup.sample_rate / (time.perf_counter() - start)
            is_pooled = self.plugin.declaration.output == "channels"
            blocks = self.plugin.streamer.block_seconds if self.plugin.streamer else ()
            yield Output(list(output)) if is_pooled else Output([output], speed, blocks)
