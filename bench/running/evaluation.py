"""From a front-end to its entry: train the recognizer that it needs, decode, and count."""

import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Literal, TypeVar

import numpy as np

from arraybench.arrays import Floats
from arraybench.bench.results.entry import DEFAULT_FEATURES, OWN_FEATURES, Behaviour, Entry
from arraybench.bench.results.references import References
from arraybench.bench.running.batches import Batch
from arraybench.bench.running.behaviour import Measure
from arraybench.bench.running.cache import Cache, Item
from arraybench.bench.running.corpus import Corpus
from arraybench.bench.running.enhancer import Profile
from arraybench.bench.running.keys import code_key, key, versions
from arraybench.bench.running.protocol import FrontendError, Task, Workers
from arraybench.bench.running.tasks import (
    Chain,
    Decode,
    Extract,
    Fit,
    Listen,
    Survey,
    check_columns,
)
from arraybench.errors import UserError
from arraybench.frontends.plugin import Fitted
from arraybench.frontends.registry import MONO
from arraybench.frontends.specs import Spec
from arraybench.progress import Progress
from arraybench.recognizer.mmf import format_mmf, parse_mmf
from arraybench.recognizer.models import ModelSet
from arraybench.recognizer.reestimation import Example
from arraybench.recognizer.scoring import ErrorCounts
from arraybench.recognizer.training import train

Recognizer = Literal["fixed", "retrained"]
Result = TypeVar("Result")


@dataclass
class Evaluation:
    """Scores front-ends on one corpus."""

    corpus: Corpus
    pool: Workers
    progress: Progress
    cache: Cache = field(default_factory=Cache)
    _trained: dict[str, tuple[ModelSet, int]] = field(default_factory=dict)
    _fitted: dict[tuple[Spec, tuple[int, ...] | None], Fitted] = field(default_factory=dict)

    def references(self) -> References:
        """The corpus's references, with what only its audio tells."""
        batches, planned = self.corpus.test, self.corpus.references

        def survey() -> Item:
            return Item(list(self._map("Mixing the test set", Survey, batches, None)))

        facts = self.cache.fetch(
            key(code_key("bench.running"), [b.key for b in batches]), survey
        ).facts
        snrs = (snr for batch in facts for snr in batch["snrs"])
        utterances = {
            name: said if said.snr_db is not None else said.model_copy(update={"snr_db": snr})
            for (name, said), snr in zip(planned.utterances.items(), snrs, strict=True)
        }
        coherence = np.mean([batch["coherence"] for batch in facts], axis=0).round(3).tolist()
        return planned.model_copy(
            update={"utterances": utterances, "noise_coherence": tuple(coherence)}
        )

    def waveforms(self, profile: Profile, entry: Entry, names: list[str]) -> dict[str, Floats]:
        """What a front-end makes of some test utterances."""
        chain = self._chain(profile, entry.channels, entry.features)
        wanted = (b for b in self.corpus.test if any(u.id in names for u in b.utterances))
        batches = tuple(replace(batch, only=frozenset(names)) for batch in wanted)

        def listen() -> Item:
            (waveforms,) = self.pool.map([Listen(chain, batches)])
            return Item(arrays=waveforms)

        waveforms = self.cache.fetch(
            chain.key(batches, self._models_key(chain), *sorted(names)), listen
        ).arrays
        in_order = (name for name in self.corpus.references.utterances if name in names)
        return dict(zip(in_order, waveforms, strict=True))

    def entry(
        self,
        profile: Profile,
        recognizer: Recognizer,
        features: str,
        channels: tuple[int, ...] | None,
    ) -> Entry:
        """Raises FrontendError if the front-end fails."""
        if profile.declaration.output == "features":
            recognizer, features = "retrained", OWN_FEATURES
        if profile.spec == Spec(MONO):
            recognizer = "fixed"
        chain = self._chain(profile, channels, features)
        # The fixed recognizer hears every channel, so that all sub-arrays meet the same one.
        every_channel = Chain(self.corpus.setup, None, Spec(MONO), features)
        training_chain = chain if recognizer == "retrained" else every_channel

        def decode() -> Item:
            models, left_out = self._models(training_chain, profile)
            results = self._map(
                f"Decoding {profile.frontend.name}",
                lambda batches: Decode(chain, batches, models),
                self.corpus.test,
                profile,
            )
            return Item([left_out, list(results)])

        left_out, decoded = self.cache.fetch(
            chain.key(self.corpus.test, self._models_key(training_chain)), decode
        ).facts
        references = self.corpus.references
        streams, speeds = zip(*decoded, strict=True)
        hypotheses = tuple(
            dict(zip(references.utterances, words, strict=True))
            for words in zip(*streams, strict=True)
        )
        speakers = references.speaker_counts(hypotheses)
        return Entry(
            frontend=profile.frontend,
            track=references.track,
            fingerprint=references.fingerprint,
            utterances_digest=references.utterances_digest,
            behaviour=self._behaviour(profile, chain),
            recognizer=recognizer,
            features=features,
            channels=channels,
            versions=versions(),
            # The median leaves out first calls, which compile and load.
            speed=None if None in speeds else float(f"{statistics.median(speeds):.3g}"),
            left_out_of_training=left_out,
            counts=sum(speakers.values(), ErrorCounts()),
            speakers=speakers,
            hypotheses=hypotheses,
        )

    def _chain(self, profile: Profile, channels: tuple[int, ...] | None, features: str) -> Chain:
        """With what the front-end learns from the training set, if it does."""
        chain = Chain(self.corpus.setup, channels, profile.spec, features)
        if not profile.frontend.learns:
            return chain

        def fit() -> Item:
            baseline = Chain(self.corpus.setup, None, Spec(MONO), DEFAULT_FEATURES)
            task = Fit(chain, self.corpus.training, self._models(baseline, profile)[0])
            self.progress(f"Fitting {profile.frontend.name}", 0, 1)
            (fitted,) = self.pool.map([task])
            return Item(list(fitted), list(fitted.values()))

        if (profile.spec, channels) not in self._fitted:
            item = self.cache.fetch(chain.key((), "fitted", self._models_key(chain)), fit)
            self._fitted[profile.spec, channels] = dict(zip(item.facts, item.arrays, strict=True))
        return replace(chain, fitted=self._fitted[profile.spec, channels])

    def _models_key(self, chain: Chain) -> str | None:
        return chain.key(self.corpus.training, code_key("recognizer"))

    def _behaviour(self, profile: Profile, chain: Chain) -> Behaviour:
        if profile.spec == Spec(MONO):
            return Behaviour(look_ahead_ms=0)
        if not profile.can_be_probed:
            return Behaviour()

        def measure() -> Item:
            try:
                (behaviour,) = self.pool.map([Measure(profile.spec, chain.own_setup, chain.fitted)])
            except FrontendError:  # It passed the benchmark. Made-up audio must not undo that.
                behaviour = Behaviour()
            return Item(behaviour.model_dump(mode="json"))

        measured = self.cache.fetch(chain.key(self.corpus.training, "behaviour"), measure)
        return Behaviour.model_validate(measured.facts)

    def _models(self, chain: Chain, profile: Profile) -> tuple[ModelSet, int]:
        """The models trained on a chain's features, and how many utterances were too short."""
        name = self._models_key(chain)
        if name in self._trained:
            return self._trained[name]
        text, left_out = self.cache.fetch(
            name, lambda: self._train(chain, profile if chain.spec == profile.spec else None)
        ).facts
        trained = parse_mmf(text, "the cached model"), left_out
        if name:
            self._trained[name] = trained
        return trained

    def _train(self, chain: Chain, profile: Profile | None) -> Item:
        batches = self.corpus.training
        stage = "Training features" + (f" of {profile.frontend.name}" if profile else "")
        matrices = list(self._map(stage, lambda some: Extract(chain, some), batches, profile))
        words = [utterance.words for batch in batches for utterance in batch.utterances]
        streams = len(matrices) // len(words)
        for features in matrices:
            check_columns(features, matrices[0].shape[1])
        examples = [Example(features, words[n // streams]) for n, features in enumerate(matrices)]
        try:
            training = train(examples, jobs=self.pool.jobs, progress=self.progress)
        except UserError as error:
            if chain.spec == Spec(MONO):
                raise
            raise FrontendError(f"in training on its output. {error}") from None
        return Item([format_mmf(training.models), training.left_out])

    def _map(
        self,
        stage: str,
        task: Callable[[tuple[Batch, ...]], Task[list[Result]]],
        batches: tuple[Batch, ...],
        profile: Profile | None,
    ) -> Iterator[Result]:
        groups = [batches] if profile and profile.all_at_once else [(batch,) for batch in batches]
        tasks = list(map(task, groups))
        self.progress(stage, 0, len(tasks))
        most = profile.declaration.max_workers if profile else None
        for done, results in enumerate(self.pool.map(tasks, most), start=1):
            self.progress(stage, done, len(tasks))
            yield from results
