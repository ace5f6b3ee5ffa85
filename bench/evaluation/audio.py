"""The workers' part of a run: from batches through a front-end to whatever a stage wants."""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

import numpy as np

from arraybench.arrays import Floats
from arraybench.bench.adapters.frontend import Frontend, Input
from arraybench.bench.adapters.loading import enhance_all, fit
from arraybench.bench.adapters.probes import measure_behaviour
from arraybench.bench.cache.store import Cache, Item
from arraybench.bench.evaluation import metrics
from arraybench.bench.recognizers.hmm import HmmRecognizer, Trained
from arraybench.bench.results.entry import Behaviour
from arraybench.bench.tracks.batches import Batch
from arraybench.bench.workers.messages import Watch
from arraybench.frontends import Lesson, Oracle
from arraybench.frontends.plugins.plugin import Fitted


def mix(batch: Batch, watch: Watch) -> Any:
    """Put a test batch's audio into the cache, and give what was measured of it."""
    return _test_audio(batch).facts


def process[Result](
    frontend: Frontend,
    batches: Sequence[Batch],
    function: Callable[[Floats], Result],
    watch: Watch,
) -> list[tuple[list[Result], float | None]]:
    """For each utterance, a function of each signal that the front-end gives, and its speed."""
    inputs = (item for batch in batches for item in _inputs(frontend, batch))
    outputs = enhance_all(frontend, inputs, batches[0].setup.of_channels(frontend.channels), watch)
    return [(list(map(function, output.signals)), output.speed) for output in outputs]


def waveforms(
    frontend: Frontend, batches: Sequence[Batch], ids: Collection[str], rotate: bool, watch: Watch
) -> list[Floats]:
    """One signal for each utterance, or for some. With `rotate`, `mono`'s channels take turns."""
    inputs = (item for batch in batches for item in _inputs(frontend, batch, ids))
    outputs = enhance_all(frontend, inputs, batches[0].setup.of_channels(frontend.channels), watch)
    turns = (
        rotate * n
        for b in batches
        for n, u in enumerate(b.utterances, b.start)
        if not ids or u.id in ids
    )
    return [o.signals[turn % len(o.signals)] for o, turn in zip(outputs, turns, strict=True)]


def measure(
    frontend: Frontend, batches: Sequence[Batch], names: tuple[str, ...], watch: Watch
) -> list[list[float]]:
    """Each utterance's signal measures, against its speech at the microphone nearest the talker.

    A channel of `mono` is held against its own speech.
    """
    setup = batches[0].setup.of_channels(frontend.channels)
    outputs, results = iter(waveforms(frontend, batches, (), True, watch)), []
    for batch in batches:
        for turn, (_, scene) in enumerate(batch.scenes(), batch.start):
            speech = scene.speech[_rows(frontend)]
            is_mono = frontend.declaration.output == "channels"
            reference = speech[turn % len(speech) if is_mono else setup.nearest_microphone]
            results.append(metrics.measure(names, reference, next(outputs), setup.sample_rate))
    return results


def probe(frontend: Frontend, batch: Batch, features: str | None, watch: Watch) -> Behaviour:
    """The front-end's behaviour, with the batch's longest mixture among the probes."""
    mixture = max(_test_audio(batch).arrays, key=np.size)[_rows(frontend)]
    setup = batch.setup.of_channels(frontend.channels)
    return measure_behaviour(frontend, setup, mixture, features, watch)


def learn(frontend: Frontend, batches: Sequence[Batch], baseline: Trained, watch: Watch) -> Fitted:
    """Let a front-end learn from training utterances, aligned by the baseline's models."""
    setup, rows = batches[0].setup, _rows(frontend)
    recognizer = HmmRecognizer(setup.sample_rate)

    def lessons() -> Iterator[Lesson]:
        for utterance, scene in (pair for batch in batches for pair in batch.scenes()):
            # The clearest channel with less noise aligns more surely than the mixture.
            clearest = np.argmax(scene.speech.std(axis=1) / scene.noise.std(axis=1))
            waveform = scene.speech[clearest] + scene.noise[clearest] / 2
            if (states := recognizer.states(waveform, utterance.words, baseline)) is not None:
                yield Lesson(scene.speech[rows], scene.noise[rows], utterance.words, states)

    return fit(frontend, lessons(), setup.of_channels(frontend.channels), watch)


def _inputs(frontend: Frontend, batch: Batch, ids: Collection[str] = ()) -> Iterator[Input]:
    """Of all utterances, or of some. Training audio and the truth are made anew each time."""
    rows = _rows(frontend)
    if frontend.record.oracle or batch.utterances[0].part == "train":
        for utterance, scene in batch.scenes(ids):
            delays = scene.delays[rows] - scene.delays[rows].mean()
            truth = Oracle(delays, scene.speech[rows], scene.noise[rows])
            yield Input(utterance.id, scene.mixture[rows], truth)
        return
    for utterance, mixture in zip(batch.utterances, _test_audio(batch).arrays, strict=True):
        if not ids or utterance.id in ids:
            yield Input(utterance.id, mixture[rows])


def _test_audio(batch: Batch) -> Item:
    return Cache().fetch(batch.key, lambda: Item(*batch.measured_mixtures()))


def _rows(frontend: Frontend) -> list[int] | slice:
    return list(frontend.channels) if frontend.channels else slice(None)
