"""A track's corpus as plain data: planned, fingerprinted, and cut into batches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from arraybench.audio import NARROWBAND_RATE
from arraybench.bench.cache.digests import sound_digests, speech_digest
from arraybench.bench.cache.keys import code_key, key
from arraybench.bench.tracks.batches import RECORDED, Batch
from arraybench.bench.tracks.references import Reference, References
from arraybench.bench.tracks.track import Track
from arraybench.corpora.bandwidth import WIDEBAND_RATE, narrowband_source
from arraybench.corpora.environment import Environment
from arraybench.corpora.environment_files import environment_title, load_environment
from arraybench.corpora.formats import check_vocabulary
from arraybench.corpora.inspection import Inspection
from arraybench.corpora.plan import SIZES, Utterance, at_training_snr, plan_utterances
from arraybench.corpora.r3vival import PUBLISHED_EDITION
from arraybench.corpora.sources import SOURCES, load_speech
from arraybench.corpora.speech import Speech
from arraybench.corpora.splits import (
    Split,
    check_disjoint,
    speakers_without_training,
    split_speakers,
)
from arraybench.errors import UserError, listing
from arraybench.frontends import Setup
from arraybench.progress import Progress, silent
from arraybench.recognizer.normalisation import normalised

_BATCH_UTTERANCES = 32


@dataclass(frozen=True, eq=False)
class Corpus:
    """The training and test utterances of a track."""

    track: Track
    """With names in the place of paths."""
    fingerprint: str
    audio_fingerprint: str
    """Of the test audio alone, whichever recognizer judges."""
    utterances_digest: str
    caveat: str
    setup: Setup
    training: tuple[Batch, ...]
    test: tuple[Batch, ...]

    @classmethod
    def plan(
        cls,
        track: Track,
        progress: Progress = silent,
        for_recognizer: bool = False,
        pretrained: bool = False,
    ) -> Corpus:
        """`for_recognizer` gives the training set the HMM's SNRs, and not the environment's.

        A track with a recognizer of its own has no training set, and nor has a `pretrained` export.
        """
        place, seed = load_environment(track.environment, progress), track.seed
        if faults := Inspection(place).faults():
            raise UserError(f"{track.environment}: " + "\n".join(faults))
        pretrained = pretrained or bool(track.recognizer)
        recorded = load_speech(Path(track.recordings)) if track.recordings else None
        source = recorded if recorded and pretrained else load_speech(track.speech, progress)
        if pretrained and not source.has_true_words:
            raise UserError(
                f"'{source.name}' is labelled with English words that its speakers don't say, so "
                "only the HMM can judge it. Take an4 or librispeech."
            )
        if for_recognizer and not pretrained:
            check_vocabulary(track.speech, source.recordings)
        training, test = _utterances(
            track, source, place, trains=source.is_reused and not pretrained
        )
        spoken = tested = key(track.protocol, speech_digest(source.recordings), seed)
        if recorded:
            test = _as_recorded(recorded, track.split, training)
            tested = speech_digest([utterance.recordings[0] for utterance in test])
        rate, note = _rate(track, recorded or source, place, pretrained)
        names = {"speech": source.name, "recordings": recorded and recorded.name, "rate": rate}
        track = track.model_copy(
            update=names | {"environment": environment_title(track.environment)}
        )
        judge = [track.recognizer.identity] if track.recognizer else []

        described = place.model_dump_json(exclude={"description"}, exclude_defaults=True)
        described += f" at {track.rate} Hz" if track.rate != NARROWBAND_RATE else ""
        sounds = sound_digests(place)
        published = [PUBLISHED_EDITION.get(digest, digest) for digest in sounds]
        fingerprint = key(
            spoken, tested, described, published, _plan_key([*training, *test]), *judge
        )
        setup = Setup(track.rate, place.array.positions, place.orientations, place.nominal_talker)

        def batches(utterances: list[Utterance], source_key: str) -> Iterator[Batch]:
            parts = code_key("corpora", "bench.tracks"), source_key, described, sounds
            for start in range(0, len(utterances), _BATCH_UTTERANCES):
                some = tuple(utterances[start : start + _BATCH_UTTERANCES])
                yield Batch(key(*parts, _plan_key(some)), place, setup, seed, some, start)

        if for_recognizer:
            training = [at_training_snr(utterance, seed) for utterance in training]
        return cls(
            track,
            fingerprint,
            key(tested, described, published, _plan_key(test)),
            key(tested, [(*_wording(u), u.snr_db) for u in test], *judge),
            f"{note} {'' if recorded else source.caveat} {_untrained(training, test)}",
            setup,
            tuple(batches(training, spoken)),
            tuple(batches(test, tested)),
        )

    def references(self, measured: Sequence[dict[str, Any]]) -> References:
        """With the facts that mixing each test batch gave."""
        test = [utterance for batch in self.test for utterance in batch.utterances]
        snrs = (snr for facts in measured for snr in facts["snrs"])
        coherence = np.mean([facts["coherence"] for facts in measured], axis=0)
        return References(
            track=self.track,
            fingerprint=self.fingerprint,
            utterances_digest=self.utterances_digest,
            caveat=self.caveat,
            description=self.test[0].environment.description[:2000],
            has_faults=bool(self.test[0].environment.faults),
            recordings=len({recording.id for u in test for recording in u.recordings}),
            microphones=self.setup.positions.round(6).tolist(),
            talker=self.setup.talker.tolist(),
            noise_coherence=coherence.round(3).tolist(),
            utterances={
                u.id: Reference(
                    speaker=u.speaker,
                    words=self._spelt(u),
                    situation=u.situation,
                    snr_db=snr if u.snr_db is None else u.snr_db,
                )
                for u, snr in zip(test, snrs, strict=True)
            },
        )

    def _spelt(self, utterance: Utterance) -> str:
        text, recognizer = " ".join(utterance.words), self.track.recognizer
        return normalised(text, recognizer.language) if recognizer else text


def _utterances(
    track: Track, source: Speech, place: Environment, trains: bool
) -> tuple[list[Utterance], list[Utterance]]:
    """Those of the training set and of the test set."""
    (trained, tested), seed, split = SIZES[track.size], track.seed, track.split
    if trains:
        training, test = split_speakers(source, split)
        return (
            plan_utterances(source, training, place, "train", trained, seed),
            plan_utterances(source, test, place, split, tested, seed),
        )
    if track.recordings:
        return [], []
    test = speakers_without_training(source, split, track.speech.lower() in SOURCES)
    return [], plan_utterances(source, test, place, split, tested, seed)


def _rate(track: Track, source: Speech, place: Environment, pretrained: bool) -> tuple[int, str]:
    """The track's sample rate, and a note if that is not the default one."""
    is_given = "rate" in track.model_fields_set
    if (track.rate == NARROWBAND_RATE) if is_given else not pretrained:
        return NARROWBAND_RATE, ""
    if not (narrow := narrowband_source(source.name, source.recordings, place)):
        return WIDEBAND_RATE, ""
    if is_given:
        raise UserError(
            f"'{narrow}' has nothing above 4 kHz, so it cannot run at {track.rate} Hz. Leave out "
            "--rate, or take wideband speech such as an4 or librispeech."
        )
    return NARROWBAND_RATE, f"'{narrow}' has nothing above 4 kHz, so this track runs at 8000 Hz."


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
            r.id, r.speaker, (r,), None, RECORDED, r.situation or RECORDED, r.snr_db, 0.0, RECORDED
        )
        for r in sorted(chosen, key=lambda recording: recording.id)
    ]


def _untrained(training: list[Utterance], test: list[Utterance]) -> str:
    trained, tested = ({word for u in part for word in u.words} for part in (training, test))
    untrained = listing(sorted(word[:40] for word in tested - trained if training))
    note = f"No training utterance says {untrained}, so those always count as errors."
    return note if untrained else ""


def _wording(utterance: Utterance) -> tuple[object, ...]:
    return utterance.id, [r.id for r in utterance.recordings], utterance.gaps, utterance.lead


def _plan_key(utterances: Sequence[Utterance]) -> str:
    return key(
        [
            (*_wording(u), u.snr_db, u.seat, u.situation, u.fault, [r.id for r in u.chatter])
            for u in utterances
        ]
    )
