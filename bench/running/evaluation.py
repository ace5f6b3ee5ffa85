"""From a front-end to its entry: train the recognizer that it needs, decode, and count."""

import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Literal, TypeVar

from arraybench.bench.results.entry import OWN_FEATURES, Entry
from arraybench.bench.running.cache import Cache, Item
from arraybench.bench.running.corpus import Batch, Corpus
from arraybench.bench.running.enhancers import Profile
from arraybench.bench.running.keys import code_key, versions
from arraybench.bench.running.pool import Pool
from arraybench.bench.running.protocol import FrontendError, Task
from arraybench.bench.running.tasks import Chain, Decode, Extract, check_columns
from arraybench.errors import UserError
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
    pool: Pool
    progress: Progress
    cache: Cache = field(default_factory=Cache)
    _trained: dict[str, Item] = field(default_factory=dict)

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
        if profile.spec.name == MONO and profile.spec.path is None:
            recognizer = "fixed"
        chain = Chain(self.corpus.setup, channels, profile.spec, features)
        # The fixed recognizer hears every channel, so that all sub-arrays meet the same one.
        every_channel = replace(chain, spec=Spec(MONO), channels=None)
        training_chain = chain if recognizer == "retrained" else every_channel
        models_key = training_chain.key(self.corpus.training, code_key("recognizer"))

        def decode() -> Item:
            models, left_out = self._models(training_chain, models_key, profile)
            results = self._map(
                f"Decoding {profile.frontend.name}",
                lambda batches: Decode(chain, batches, models),
                self.corpus.test,
                profile,
            )
            return Item([left_out, list(results)])

        left_out, decoded = self.cache.fetch(chain.key(self.corpus.test, models_key), decode).facts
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

    def _models(self, chain: Chain, key: str | None, profile: Profile) -> tuple[ModelSet, int]:
        """The models trained on a chain's features, and how many utterances were too short."""
        trained = self._trained.get(key or "") or self.cache.fetch(
            key, lambda: self._train(chain, profile if chain.spec == profile.spec else None)
        )
        if key:
            self._trained[key] = trained
        text, left_out = trained.facts
        return parse_mmf(text, "the cached model"), left_out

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
        tasks = [task((batch,)) for batch in batches]
        self.progress(stage, 0, len(tasks))
        most = profile.declaration.max_workers if profile else None
        for done, results in enumerate(self.pool.map(tasks, most), start=1):
            self.progress(stage, done, len(tasks))
            yield from results
