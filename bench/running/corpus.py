"""A track's corpus as plain data: planned, fingerprinted, and cut into batches."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from arraybench.audio import SAMPLE_RATE, audio_digest
from arraybench.bench.results.references import Reference, References
from arraybench.bench.results.track import PROTOCOL, Track
from arraybench.bench.running.batches import RECORDED, Batch
from arraybench.bench.running.cache import Cache, Item
from arraybench.bench.running.keys import code_key, key
from arraybench.corpora.environment import Environment
from arraybench.corpora.environment_files import environment_title, load_environment
from arraybench.corpora.inspection import Inspection
from arraybench.corpora.plan import SIZES, Utterance, at_training_snr, plan_utterances
from arraybench.corpora.r3vival import PUBLISHED_EDITION
from arraybench.corpora.sources import load_speech
from arraybench.corpora.speech import Recording, Speech, samples_digest
from arraybench.corpora.splits import Split, check_disjoint, split_speakers
from arraybench.errors import UserError, choice, listing
from arraybench.frontends import Setup
from arraybench.progress import Progress, silent

_BATCH_UTTERANCES = 32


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
        recordings: str | Path | None = None,
        progress: Progress = silent,
        for_recognizer: bool = False,
    ) -> "Corpus":
        """With `recordings`, those are the test set, and only the training set is simulated.

        `for_recognizer` gives the training set the recognizer's SNRs, and not the environment's.
        """
        size, split = choice("size", size, SIZES), choice("split", split, ("test", "dev"))
        place, source = load_environment(environment, progress), load_speech(speech, progress)
        if faults := Inspection(place).faults():
            raise UserError(f"{environment}: " + "\n".join(faults))
        training, test = (
            plan_utterances(source, speakers, place, part, count, seed)
            for speakers, part, count in zip(
                split_speakers(source, split), ("train", split), SIZES[size], strict=True
            )
        )
        track = Track(
            speech=source.name,
            environment=environment_title(environment),
            size=size,
            seed=seed,
            split=split,
            protocol=PROTOCOL,
        )
        spoken = tested = key(PROTOCOL, _speech_digest(source.recordings), seed)
        if recordings is not None:
            recorded = load_speech(Path(recordings))
            test = _as_recorded(recorded, split, training)
            tested = _speech_digest([utterance.recordings[0] for utterance in test])
            track = track.model_copy(update={"recordings": recorded.name})

        described = place.model_dump_json(exclude={"description"}, exclude_defaults=True)
        sounds = _sound_digests(place)
        published = [PUBLISHED_EDITION.get(digest, digest) for digest in sounds]

        def batches(utterances: list[Utterance], source_key: str) -> Iterator[Batch]:
            for start in range(0, len(utterances), _BATCH_UTTERANCES):
                some = tuple(utterances[start : start + _BATCH_UTTERANCES])
                parts = code_key("corpora", "bench.running"), source_key, described, sounds
                yield Batch(key(*parts, _plan_key(some)), place, seed, some)

        setup = Setup(SAMPLE_RATE, place.array.positions, place.orientations, place.nominal_talker)
        references = References(
            track=track,
            fingerprint=key(spoken, tested, described, published, _plan_key([*training, *test])),
            utterances_digest=key(tested, [(*_wording(u), u.snr_db) for u in test]),
            caveat=_caveat(source, training, test),
            has_faults=bool(place.faults),
            recordings=len({recording.id for u in test for recording in u.recordings}),
            microphones=setup.positions.round(6).tolist(),
            talker=setup.talker.tolist(),
            utterances={u.id: _reference(u) for u in test},
        )
        if for_recognizer:
            training = [at_training_snr(utterance, seed) for utterance in training]
        return cls(
            setup, tuple(batches(training, spoken)), tuple(batches(test, tested)), references
        )


def _as_recorded(recorded: Speech, split: Split, training: list[Utterance]) -> list[Utterance]:
    """All recordings, or those of the split where they have one."""
    chosen = [r for r in recorded.recordings if r.part in {split, None}]
    if not chosen:
        raise UserError(f"'{recorded.name}' has a split, but no {split} part. See --split.")
    check_disjoint(
        (utterance.speaker for utterance in training),
        (recording.speaker for recording in chosen),
        f"the training set and '{recorded.name}'",
    )
    return [
        Utterance(
            r.id, r.speaker, (r,), None, RECORDED, r.situation or RECORDED, r.snr_db, 0, RECORDED
        )
        for r in sorted(chosen, key=lambda recording: recording.id)
    ]


def _caveat(source: Speech, training: list[Utterance], test: list[Utterance]) -> str:
    trained, tested = ({word for u in part for word in u.words} for part in (training, test))
    untrained = listing(sorted(word[:40] for word in tested - trained))
    note = f"No training utterance says {untrained}, so those always count as errors."
    return f"{source.caveat} {note if untrained else ''}"


def _reference(utterance: Utterance) -> Reference:
    return Reference(
        speaker=utterance.speaker,
        words=" ".join(utterance.words),
        situation=utterance.situation,
        snr_db=utterance.snr_db,
    )


def _wording(utterance: Utterance) -> tuple[object, ...]:
    gaps = utterance.gaps and tuple(gap / SAMPLE_RATE for gap in utterance.gaps)
    return utterance.id, [r.id for r in utterance.recordings], gaps, utterance.lead / SAMPLE_RATE


def _plan_key(utterances: Sequence[Utterance]) -> str:
    return key(
        [
            (*_wording(u), u.snr_db, u.seat, u.situation, u.fault, [r.id for r in u.chatter])
            for u in utterances
        ]
    )


def _speech_digest(recordings: Sequence[Recording]) -> str:
    files = dict.fromkeys(file for recording in recordings for file in recording.files)
    return _remembered(partial(samples_digest, recordings), recordings, files)


def _sound_digests(environment: Environment) -> list[str]:
    uses = [sound.files for sound in environment.sounds]
    digests = {
        files: _remembered(partial(audio_digest, files), files, files) for files in set(uses)
    }
    return [digests[files] for files in uses]


def _remembered(digest: Callable[[], str], subject: object, files: Iterable[Path]) -> str:
    """Samples are decoded again only when one of their files has been touched."""
    statuses = (path.stat() for path in files)
    touched = [(status.st_size, status.st_mtime_ns, status.st_ctime_ns) for status in statuses]
    name = key(code_key("corpora"), subject, touched)
    return str(Cache().fetch(name, lambda: Item(digest())).facts)
