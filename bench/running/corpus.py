"""A track's corpus as plain data: planned, fingerprinted, and cut into batches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from arraybench.arrays import Floats
from arraybench.audio import SAMPLE_RATE
from arraybench.bench.results.references import Reference, References
from arraybench.bench.results.track import Track
from arraybench.bench.running.cache import Cache, Item
from arraybench.bench.running.keys import code_key, key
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

PROTOCOL = 1
"""Raised whenever the same plan would give other audio, or the recognizer's recipe changes."""

_BATCH_UTTERANCES = 32


@dataclass(frozen=True)
class Batch:
    """Some utterances, and all that a worker needs to make their audio."""

    key: str
    environment: Environment
    seed: int
    utterances: tuple[Utterance, ...]
    keep_audio: bool
    """Every front-end reads the test audio, so that is cached. Training audio is seldom reread."""

    def scenes(self) -> Iterator[Scene]:
        return map(Generator(self.environment, self.seed).scene, self.utterances)

    def mixtures(self) -> list[Floats]:
        def mix() -> Item:
            return Item(arrays=[scene.mixture for scene in self.scenes()])

        return Cache().fetch(self.key if self.keep_audio else None, mix).arrays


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
        ingredients = key(PROTOCOL, _source_digest(source), described, seed)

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
            caveat=source.caveat,
            recordings=len({recording.id for u in test for recording in u.recordings}),
            microphones=setup.positions.round(6).tolist(),
            talker=setup.talker.tolist(),
            utterances={u.id: _reference(u) for u in test},
        )
        return cls(setup, tuple(batches(training, False)), tuple(batches(test, True)), references)


def _reference(utterance: Utterance) -> Reference:
    return Reference(
        speaker=utterance.speaker,
        words=" ".join(utterance.words),
        situation=utterance.situation,
        snr_db=utterance.snr_db,
    )


def _plan_key(utterances: Sequence[Utterance]) -> str:
    return key(
        [
            (u.id, [r.id for r in u.recordings], u.gaps, u.seat, u.situation, u.snr_db, u.lead)
            for u in utterances
        ]
    )


def _source_digest(speech: Speech) -> str:
    """The digest of the samples, which are decoded again only when a file has been touched."""
    statuses = (path.stat() for path in dict.fromkeys(r.path for r in speech.recordings))
    touched = [(status.st_size, status.st_mtime_ns, status.st_ctime_ns) for status in statuses]
    files_key = key(code_key("corpora"), speech.recordings, touched)
    return str(Cache().fetch(files_key, lambda: Item(samples_digest(speech.recordings))).facts)
