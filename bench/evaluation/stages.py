"""The stages of a run on one track, in their order. Each has its inputs and its cache key."""

import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from arraybench.arrays import Floats
from arraybench.bench.adapters.frontend import Frontend
from arraybench.bench.adapters.loading import describe
from arraybench.bench.cache.keys import code_key, key
from arraybench.bench.cache.store import Cache, Item
from arraybench.bench.evaluation import audio
from arraybench.bench.evaluation.transcription import transcribe
from arraybench.bench.recognizers.hmm import HmmRecognizer
from arraybench.bench.recognizers.interface import Recognizer
from arraybench.bench.recognizers.plugins import PluginRecognizer
from arraybench.bench.results.entry import Behaviour, FrontendRecord
from arraybench.bench.tracks.batches import Batch
from arraybench.bench.tracks.corpus import Corpus
from arraybench.bench.tracks.references import References
from arraybench.bench.workers.messages import PluginError, Task, Workers
from arraybench.bench.workers.pool import Pool
from arraybench.errors import UserError
from arraybench.progress import Progress
from arraybench.transcripts import Words


@dataclass(frozen=True)
class Stages:
    """A stage raises PluginError if its front-end fails."""

    corpus: Corpus
    mono: Frontend
    """On all microphones."""
    workers: Workers
    judges: Workers
    """Those of a recognizer plugin."""
    progress: Progress
    _done: dict[str, Item] = field(default_factory=dict)
    """So that no stage runs twice where the cache cannot be written."""

    def mix(self) -> References:
        """Make the test audio."""
        batches = self.corpus.test
        tasks = [Task(partial(audio.mix, batch)) for batch in batches]
        facts = self._cached(
            batches, ["mix"], lambda: Item(self._map("Mixing the test set", tasks))
        )
        return self.corpus.references(facts.facts)

    def fit(self, frontend: Frontend) -> Frontend:
        """Let a front-end learn from the training set, if it does."""
        if not frontend.record.learns:
            return frontend
        aligner, batches = HmmRecognizer(self.corpus.track.rate), self.corpus.training

        def compute() -> Item:
            task = frontend.task(audio.learn, batches, self.prepare(aligner, self.mono))
            (fitted,) = self._map(f"Fitting {frontend.record.name}", [task])
            return Item(list(fitted), list(fitted.values()))

        item = self._cached(batches, ["fit", frontend.key, aligner.key], compute)
        return replace(frontend, fitted=dict(zip(item.facts, item.arrays, strict=True)))

    def prepare(self, recognizer: Recognizer, frontend: Frontend) -> Any:
        """Train a recognizer on what a front-end makes of the training set."""
        batches = self.corpus.training

        def training_set(function: Callable[[Floats], Floats]) -> list[tuple[Floats, Words]]:
            outputs = self._process("Training features of", frontend, batches, function)
            pairs = zip(outputs, (u.words for b in batches for u in b.utterances), strict=True)
            return [(result, words) for (results, _), words in pairs for result in results]

        def compute() -> Item:
            try:
                return Item(recognizer.prepare(training_set, self.workers.jobs, self.progress))
            except UserError as error:
                if frontend is self.mono:
                    raise
                raise PluginError(f"in training on its output. {error}") from None

        return self._cached(batches, ["prepare", frontend.key, recognizer.key], compute).facts

    def transcribe(
        self, frontend: Frontend, recognizer: Recognizer, prepared: Any
    ) -> tuple[tuple[dict[str, str], ...], float | None]:
        """The words in each signal of each test utterance, and the front-end's speed."""
        batches, words = self.corpus.test, partial(recognizer.transcribe, prepared=prepared)
        item = self._cached(
            (*batches, *self.corpus.training),
            ["transcribe", frontend.key, recognizer.key, key(prepared)],
            lambda: Item(self._process("Decoding", frontend, batches, words)),
        )
        transcripts, speeds = zip(*item.facts, strict=True)
        by_signal = (zip(self._ids, one, strict=True) for one in zip(*transcripts, strict=True))
        return tuple(map(dict, by_signal)), _speed(speeds)

    def transcribe_by_plugin(
        self, frontend: Frontend, recognizer: PluginRecognizer
    ) -> tuple[tuple[dict[str, str], ...], float | None]:
        """The same, by a plugin, whose cache key is each waveform. `mono`'s channels take turns."""
        name, batches = frontend.record.name, self.corpus.test
        outputs = self._process("Enhancing with", frontend, batches, np.asarray)
        pairs = zip(self._ids, outputs, strict=True)
        heard = [(one, signals[n % len(signals)]) for n, (one, (signals, _)) in enumerate(pairs)]
        report = partial(self.progress, f"Recognizing {name}")
        words = transcribe(recognizer, heard, self.corpus.track.rate, self.judges, report)
        return (words,), _speed([speed for _, speed in outputs])

    def probe(self, frontend: Frontend, hmm: HmmRecognizer | None) -> Behaviour:
        """Measure the look-ahead and the beam pattern. The wait of other features counts too."""
        if frontend.declaration.output == "channels" and not (hmm and hmm.own_wait):
            return Behaviour(look_ahead_ms=0)
        if not frontend.can_be_probed:
            return Behaviour()
        batch = self.corpus.test[0]

        def compute() -> Item:
            try:
                (behaviour,) = self.workers.map(
                    [frontend.task(audio.probe, batch, hmm and hmm.own_wait)]
                )
            except PluginError:  # It passed the benchmark. Made-up audio must not undo that.
                behaviour = Behaviour()
            return Item(behaviour.model_dump(mode="json"))

        parts = ["probe", frontend.key, hmm.key if hmm else ""]
        return Behaviour.model_validate(
            self._cached((batch, *self.corpus.training), parts, compute).facts
        )

    def trace(self, frontend: Frontend) -> FrontendRecord:
        """Its record again, now that it has run and shown which files it reads."""
        is_local_file = frontend.record.source.kind == "file" and isinstance(self.workers, Pool)
        return describe(frontend.spec, self.workers).record if is_local_file else frontend.record

    def measure(self, frontend: Frontend, names: tuple[str, ...]) -> dict[str, list[float]]:
        """Each signal measure of each test utterance."""
        if not names or frontend.declaration.output == "features":
            return {}
        rows = self._cached(
            (*self.corpus.test, *self.corpus.training),
            ["measure", frontend.key, *names],
            lambda: Item(self._over("Measuring", frontend, self.corpus.test, audio.measure, names)),
        ).facts
        return {name: [row[column] for row in rows] for column, name in enumerate(names)}

    def listen(self, frontend: Frontend, ids: Sequence[str]) -> dict[str, Floats]:
        """What a front-end makes of some test utterances, for the report."""
        ids, rotate = sorted(set(ids)), bool(self.corpus.track.recognizer)
        batches = [b for b in self.corpus.test if any(u.id in ids for u in b.utterances)]
        task = frontend.task(audio.waveforms, batches, ids, rotate)
        item = self._cached(
            (*batches, *self.corpus.training),
            ["listen", frontend.key, str(rotate), *ids],
            lambda: Item(None, *self.workers.map([task])),
        )
        return dict(zip(ids, item.arrays, strict=True))

    @property
    def _ids(self) -> list[str]:
        return [utterance.id for batch in self.corpus.test for utterance in batch.utterances]

    def _cached(
        self, batches: Sequence[Batch], parts: list[str | None], compute: Callable[[], Item]
    ) -> Item:
        """A result that rests on some batches and on other keys. If one is None, it is not kept."""
        if None in parts:
            return compute()
        name = key(code_key("bench.evaluation"), [batch.key for batch in batches], parts)
        if name not in self._done:
            self._done[name] = Cache().fetch(name, compute)
        return self._done[name]

    def _process[Result](
        self,
        verb: str,
        frontend: Frontend,
        batches: Sequence[Batch],
        function: Callable[..., Result],
    ) -> list[tuple[list[Result], float | None]]:
        return self._over(verb, frontend, batches, audio.process, function)

    def _over[Result](
        self,
        verb: str,
        frontend: Frontend,
        batches: Sequence[Batch],
        work: Callable[..., list[Result]],
        argument: object,
    ) -> list[Result]:
        """A function of `audio` on all batches. It gives a result for each utterance."""
        groups = [batches] if frontend.all_at_once else [[batch] for batch in batches]
        tasks = [frontend.task(work, group, argument) for group in groups]
        title, most = f"{verb} {frontend.record.name}", frontend.declaration.max_workers
        return [result for results in self._map(title, tasks, most) for result in results]

    def _map[Result](
        self, title: str, tasks: list[Task[Result]], most: int | None = None
    ) -> list[Result]:
        results: list[Result] = []
        self.progress(title, 0, len(tasks))
        for result in self.workers.map(tasks, most):
            results.append(result)
            self.progress(title, len(results), len(tasks))
        return results


def _speed(speeds: Sequence[float | None]) -> float | None:
    """The median leaves out first calls, which compile and load."""
    known = [speed for speed in speeds if speed]
    return float(f"{statistics.median(known):.3g}") if known else None
