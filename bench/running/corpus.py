"""A track's corpus as plain data: planned, fingerprinted, and cut into batches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from arraybench.arrays import Floats
from arraybench.audio import SAMPLE_RATE
from arraybench.bench.results.references import Reference, References
from arraybench.bench.results.track import Track
from arraybench.bench.running.cache import Cache, Item
from arraybench.bench.running.keys import code_key, key
from arraybench.coherence import mean_over_pairs, measured_coherence
from arraybench.corpora.environment import Environment
from arraybench.corpora.environment_files import load_environment
from arraybench.corpora.meadb import Generator, Scene
from arraybench.corpora.plan import SIZES, Utterance, plan_utterances
from arraybench.corpora.sources import load_speech
from arraybench.corpora.speech import Speech, samples_digest
from arraybench.corpora.splits import Split, split_speakers
from arraybench.errors import choice
from arraybench.frontends import Setup
from arraybench.progress import Progress, silent
from arraybench.stft import Stft

PROTOCOL = 1
"""Raised whenever the same plan would give other audio, or the recognizer's recipe changes."""

_BATCH_UTTERANCES = 32
_COHERENCE_SAMPLES = 2048


@dataclass(frozen=True)
class Batch:
    """Some utterances, and all that a worker needs to make their audio."""

    key: str
    environment: Environment
    seed: int
    utterances: tuple[Utterance, ...]
    keep_audio: bool
    """Every front-end reads the test audio, so that is cached. Training audio is seldom reread."""
    only: frozenset[str] | None = None
    """The ids of the utterances that are wanted, where not all are."""

    def scenes(self) -> Iterator[tuple[Utterance, Scene]]:
        generator = Generator(self.environment, self.seed)
        return ((u, generator.scene(u)) for u in self.utterances if self._wants(u))

    def mixtures(self) -> Iterator[tuple[Utterance, Floats]]:
        if not self.keep_audio:
            return ((utterance, scene.mixture) for utterance, scene in self.scenes())
        pairs = zip(self.utterances, self.mixed().arrays, strict=True)
        return (pair for pair in pairs if self._wants(pair[0]))

    def mixed(self) -> Item:
        """All mixtures, with their measured SNRs and the noise's coherence as facts."""

        def mix() -> Item:
            scenes = [scene for _, scene in replace(self, only=None).scenes()]
            snrs = [round(scene.snr_db, 2) for scene in scenes]
            facts = {"snrs": snrs, "coherence": _noise_coherence(scenes)}
            return Item(facts, [scene.mixture for scene in scenes])

        return Cache().fetch(self.key, mix)

    def _wants(self, utterance: Utterance) -> bool:
        return self.only is None or utterance.id in self.only


@dataclass(frozen=True, eq=False)
class Corpus:
    """The training and test utterances of a track."""

    setup: Setup
    training: tuple[Batch, ...]
    test: tuple[Batch, ...]
    references: References

    @classmethod
    def plan(
        cls,
        speech: str | Path = "synthetic",
        environment: str | Path = "car",
        size: str = "paper",
        seed: int = 0,
        split: Split = "test",
        progress: Progress = silent,
    ) -> "Corpus":
        size, split = choice("size", size, SIZES), choice("split", split, ("test", "dev"))
        place = load_environment(environment)
        source = load_speech(str(speech), progress)
        training, test = (
            plan_utterances(source, speakers, place, part, count, seed)
            for speakers, part, count in zip(
                split_speakers(source, split), ("train", split), SIZES[size], strict=True
            )
        )
        described = place.model_dump_json(exclude={"description"}, exclude_defaults=True)
        spoken = key(PROTOCOL, _source_digest(source), seed)
        ingredients = key(spoken, described)

        def batches(utterances: list[Utterance], keep_audio: bool) -> Iterator[Batch]:
            for start in range(0, len(utterances), _BATCH_UTTERANCES):
                some = tuple(utterances[start : start + _BATCH_UTTERANCES])
                batch_key = key(code_key("corpora"), ingredients, _plan_key(some))
                yield Batch(batch_key, place, seed, some, keep_audio)

        setup = Setup(SAMPLE_RATE, place.array.positions, place.orientations, place.nominal_talker)
        name = Path(environment).stem.lower()
        references = References(
            track=Track(speech=source.name, environment=name, size=size, seed=seed, split=split),
            fingerprint=key(ingredients, _plan_key(training), _plan_key(test)),
            utterances_digest=key(spoken, [(*_wording(u), u.snr_db) for u in test]),
            caveat=source.caveat,
            recordings=len({recording.id for u in test for recording in u.recordings}),
            microphones=setup.positions.round(6).tolist(),
            talker=setup.talker.tolist(),
            utterances={u.id: _reference(u) for u in test},
        )
        return cls(setup, tuple(batches(training, False)), tuple(batches(test, True)), references)


def _noise_coherence(scenes: list[Scene]) -> list[float]:
    """Of the start of each noise, all at one level."""
    starts = (scene.noise[:, :_COHERENCE_SAMPLES] for scene in scenes)
    noise = np.hstack([start / (start.std() + 1e-20) for start in starts])
    if len(noise) < 2:
        return []
    return list(mean_over_pairs(measured_coherence(Stft(128, 128).analyse(noise))).tolist())


def _reference(utterance: Utterance) -> Reference:
    return Reference(
        speaker=utterance.speaker,
        words=" ".join(utterance.words),
        situation=utterance.situation,
        snr_db=utterance.snr_db,
    )


def _wording(utterance: Utterance) -> tuple[object, ...]:
    return utterance.id, [r.id for r in utterance.recordings], utterance.gaps, utterance.lead


def _plan_key(utterances: Sequence[Utterance]) -> str:
    return key([(*_wording(u), u.snr_db, u.seat, u.situation) for u in utterances])


def _source_digest(speech: Speech) -> str:
    """The digest of the samples, which are decoded again only when a file has been touched."""
    statuses = (path.stat() for path in dict.fromkeys(r.path for r in speech.recordings))
    touched = [(status.st_size, status.st_mtime_ns, status.st_ctime_ns) for status in statuses]
    files_key = key(code_key("corpora"), speech.recordings, touched)
    return str(Cache().fetch(files_key, lambda: Item(samples_digest(speech.recordings))).facts)
