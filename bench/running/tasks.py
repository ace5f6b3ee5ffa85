"""The work that is sent to workers."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from arraybench.arrays import Floats
from arraybench.bench.results.entry import OWN_FEATURES
from arraybench.bench.running.batches import Batch
from arraybench.bench.running.cache import Cache, Item
from arraybench.bench.running.enhancer import Input, Output, Profile
from arraybench.bench.running.keys import code_key, key
from arraybench.bench.running.loading import fit_enhancer, load_enhancer, plugin_name
from arraybench.bench.running.protocol import FrontendError, Watch
from arraybench.errors import UserError
from arraybench.frontends import Lesson, Oracle, Setup
from arraybench.frontends.features import extract_features
from arraybench.frontends.features.kinds import PHONETIC
from arraybench.frontends.plugin import Fitted
from arraybench.frontends.registry import MONO, is_self_contained
from arraybench.frontends.specs import Spec
from arraybench.recognizer.alignment import Aligner
from arraybench.recognizer.conditioning import conditioned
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
    fitted: Fitted | None = None
    """It follows from the rest and the training set, so keys leave it out."""

    def key(self, batches: tuple[Batch, ...], *more: str | None) -> str | None:
        """The key of a result on some batches, given the keys of what else it depends on.

        Outside code may read any file, so no key can vouch for its results, and it has none.
        """
        if not is_self_contained(self.spec) or None in more:
            return None
        is_standard = self.spec.name == MONO and self.features != PHONETIC
        code = "frontends.features" if is_standard else "frontends"
        inputs = [batch.key for batch in batches]
        return key(
            code_key(code, "recognizer", "bench.running"),
            inputs,
            self.channels,
            self.spec,
            self.features,
            more,
        )

    def outputs(self, batches: tuple[Batch, ...], watch: Watch) -> Iterator[Output]:
        """What the front-end makes of each utterance."""
        enhancer = load_enhancer(self.spec, watch, self.fitted)
        truth = bool(enhancer.declaration.oracle)
        inputs = (item for batch in batches for item in _inputs(batch, self.rows, truth))
        return enhancer.enhance(inputs, self.own_setup, watch)

    def run(
        self, batches: tuple[Batch, ...], watch: Watch
    ) -> Iterator[tuple[list[Floats], float | None]]:
        """For each utterance, the features of each stream and the front-end's speed."""
        for output in self.outputs(batches, watch):
            if self.features == OWN_FEATURES:
                yield output.streams, output.speed
            else:
                yield (
                    [extract_features(conditioned(s), self.features) for s in output.streams],
                    output.speed,
                )

    @property
    def own_setup(self) -> Setup:
        """Of the microphones that the front-end gets."""
        return self.setup.of_channels(self.rows)

    @property
    def rows(self) -> list[int]:
        return list(self.channels or range(len(self.setup.positions)))


def _inputs(batch: Batch, rows: list[int], with_truth: bool) -> Iterator[Input]:
    if not with_truth:
        for utterance, mixture in batch.mixtures():
            yield Input(utterance.id, mixture[rows])
        return
    for utterance, scene in batch.scenes():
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
class Survey:
    """Mix test batches into the cache, and give the facts about each."""

    batches: tuple[Batch, ...]
    plugin: None = None

    def run(self, watch: Watch) -> list[dict[str, list[float]]]:
        return [batch.mixed().facts for batch in self.batches]


@dataclass(frozen=True, eq=False)
class _ChainTask:
    chain: Chain
    batches: tuple[Batch, ...]

    @property
    def plugin(self) -> str | None:
        return plugin_name(self.chain.spec)


class Listen(_ChainTask):
    """Give the first stream of each utterance, as audio."""

    def run(self, watch: Watch) -> list[Floats]:
        return [output.streams[0] for output in self.chain.outputs(self.batches, watch)]


class Extract(_ChainTask):
    """Give the features of all streams of all utterances, in order."""

    def run(self, watch: Watch) -> list[Floats]:
        def extract() -> Item:
            outputs = self.chain.run(self.batches, watch)
            return Item(arrays=[features for streams, _ in outputs for features in streams])

        return Cache().fetch(self.chain.key(self.batches), extract).arrays


@dataclass(frozen=True, eq=False)
class Fit(_ChainTask):
    """Let a front-end learn from training utterances, aligned by the baseline's models."""

    models: ModelSet

    def run(self, watch: Watch) -> Fitted:
        return fit_enhancer(self.chain.spec, self._lessons(), self.chain.own_setup, watch)

    def _lessons(self) -> Iterator[Lesson]:
        aligner = Aligner(self.models)
        for utterance, scene in (pair for batch in self.batches for pair in batch.scenes()):
            # The clearest channel with less noise aligns more surely than the mixture.
            clearest = np.argmax(scene.speech.std(axis=1) / scene.noise.std(axis=1))
            features = extract_features(
                conditioned(scene.speech[clearest] + scene.noise[clearest] / 2)
            )
            if (states := aligner.states(features, utterance.words)) is not None:
                rows = self.chain.rows
                yield Lesson(scene.speech[rows], scene.noise[rows], utterance.words, states)


@dataclass(frozen=True, eq=False)
class Decode(_ChainTask):
    """Give, for each utterance, the words of each stream and the front-end's speed."""

    models: ModelSet

    def run(self, watch: Watch) -> list[tuple[list[str], float | None]]:
        decoder = Decoder(self.models)

        def words(features: Floats) -> str:
            check_columns(features, self.models.columns)
            try:
                labels = decoder.decode(features)
            except UserError as error:
                raise FrontendError(f"in decoding its output. {error}") from None
            return " ".join(spoken_words(label.name for label in labels))

        outputs = self.chain.run(self.batches, watch)
        return [(list(map(words, streams)), speed) for streams, speed in outputs]


def check_columns(features: Floats, columns: int) -> None:
    if features.shape[1] != columns:
        raise FrontendError(
            f"because it returned {columns} columns of features for one utterance and "
            f"{features.shape[1]} for another. Return equally many for all."
        )
