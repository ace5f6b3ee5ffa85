"""The work that is sent to workers."""

from collections.abc import Iterator
from dataclasses import dataclass

from arraybench.arrays import Floats
from arraybench.bench.results.entry import OWN_FEATURES
from arraybench.bench.running.cache import Cache, Item
from arraybench.bench.running.corpus import Batch
from arraybench.bench.running.enhancers import Input, Profile, load_enhancer, plugin_name
from arraybench.bench.running.keys import code_key, key
from arraybench.bench.running.protocol import FrontendError, Watch
from arraybench.frontends import Oracle, Setup
from arraybench.frontends.features import extract_features
from arraybench.frontends.registry import MONO, is_built_in
from arraybench.frontends.specs import Spec
from arraybench.recognizer.decoding import Decoder
from arraybench.recognizer.models import ModelSet
from arraybench.transcripts import spoken_words


@dataclass(frozen=True, eq=False)
class Chain:
    """The way from the microphones to features."""

    setup: Setup
    channels: tuple[int, ...] | None
    spec: Spec
    features: str

    def key(self, batches: tuple[Batch, ...], *more: str | None) -> str | None:
        """The key of a result on some batches, given the keys of what else it depends on.

        Outside code may read any file, so no key can vouch for its results, and it has none.
        """
        if not is_built_in(self.spec) or None in more:
            return None
        code = "frontends.features" if self.spec.name == MONO else "frontends"
        inputs = [batch.key for batch in batches]
        return key(
            code_key(code, "bench.running"), inputs, self.channels, self.spec, self.features, more
        )

    def run(
        self, batches: tuple[Batch, ...], watch: Watch
    ) -> Iterator[tuple[list[Floats], float | None]]:
        """For each utterance, the features of each stream and the front-end's speed."""
        enhancer = load_enhancer(self.spec, watch)
        rows = list(self.channels or range(len(self.setup.positions)))
        truth = bool(enhancer.declaration.oracle)
        inputs = (item for batch in batches for item in _inputs(batch, rows, truth))
        for output in enhancer.enhance(inputs, self.setup.of_channels(rows), watch):
            if self.features == OWN_FEATURES:
                yield output.streams, output.speed
            else:
                yield [extract_features(s, self.features) for s in output.streams], output.speed


def _inputs(batch: Batch, rows: list[int], with_truth: bool) -> Iterator[Input]:
    if not with_truth:
        for utterance, mixture in zip(batch.utterances, batch.mixtures(), strict=True):
            yield Input(utterance.id, mixture[rows])
        return
    for utterance, scene in zip(batch.utterances, batch.scenes(), strict=True):
        delays = scene.delays[rows] - scene.delays[rows].mean()
        oracle = Oracle(delays, scene.speech[rows], scene.noise[rows])
        yield Input(utterance.id, scene.mixture[rows], oracle)


@dataclass(frozen=True)
class Describe:
    """Import a front-end, and tell what it is."""

    spec: Spec

    @property
    def plugin(self) -> str | None:
        return plugin_name(self.spec)

    def run(self, watch: Watch) -> Profile:
        return load_enhancer(self.spec, watch).profile()


@dataclass(frozen=True, eq=False)
class Extract:
    """Give the features of all streams of all utterances, in order."""

    chain: Chain
    batches: tuple[Batch, ...]

    @property
    def plugin(self) -> str | None:
        return plugin_name(self.chain.spec)

    def run(self, watch: Watch) -> list[Floats]:
        def extract() -> Item:
            outputs = self.chain.run(self.batches, watch)
            return Item(arrays=[features for streams, _ in outputs for features in streams])

        return Cache().fetch(self.chain.key(self.batches), extract).arrays


@dataclass(frozen=True, eq=False)
class Decode:
    """Give, for each utterance, the words of each stream and the front-end's speed."""

    chain: Chain
    batches: tuple[Batch, ...]
    models: ModelSet

    @property
    def plugin(self) -> str | None:
        return plugin_name(self.chain.spec)

    def run(self, watch: Watch) -> list[tuple[list[str], float | None]]:
        decoder = Decoder(self.models)

        def words(features: Floats) -> str:
            check_columns(features, self.models.columns)
            return " ".join(spoken_words(label.name for label in decoder.decode(features)))

        outputs = self.chain.run(self.batches, watch)
        return [(list(map(words, streams)), speed) for streams, speed in outputs]


def check_columns(features: Floats, columns: int) -> None:
    if features.shape[1] != columns:
        raise FrontendError(
            f"because it returned {columns} columns of features for one utterance and "
            f"{features.shape[1]} for another. Return equally many for all."
        )
