"""The utterances of a corpus, before any audio is made: who says what, where, in which noise."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, zip_longest

import numpy as np

from arraybench.corpora.environment import Environment
from arraybench.corpora.speech import Recording, Speech
from arraybench.seeding import generator
from arraybench.transcripts import Words

SIZES = {"quick": (200, 100), "paper": (1016, 428), "large": (2032, 2140)}
"""Training and test utterances."""

_TRAINING_SNRS_DB = (-5, 20)
_CLEAN_SHARE, _CLEAN_SNR_DB = 0.1, 60.0
_LONGEST_STRING = 7
_CHATTER_RECORDINGS = 5
_LONGEST_GAP = 0.15
_TICKS = 8000
"""In a second. Lengths are whole ticks, so that they are the same at every sample rate."""


@dataclass(frozen=True)
class Utterance:
    """Everything that is drawn for one utterance, except its noise. Lengths are in seconds."""

    id: str
    speaker: str
    recordings: tuple[Recording, ...]
    gaps: tuple[float, ...] | None
    """The pause before each isolated word. None for a recording that is used as it is."""
    seat: str
    situation: str
    snr_db: float | None
    """None where calibrated levels decide it."""
    lead: float
    part: str
    fault: str | None = None
    chatter: tuple[Recording, ...] = ()
    """What another speaker says meanwhile."""

    @property
    def words(self) -> Words:
        return tuple(word for recording in self.recordings for word in recording.words)


def plan_utterances(
    speech: Speech,
    speakers: Sequence[str],
    environment: Environment,
    part: str,
    count: int,
    seed: int,
) -> list[Utterance]:
    """`count` utterances of some speakers, sorted by id. A larger count only adds to them.

    What is said does not depend on the environment, so that two environments compare pairwise.
    """
    own: dict[str, list[Recording]] = {speaker: [] for speaker in speakers}
    for recording in sorted(speech.recordings, key=lambda recording: recording.id):
        if recording.speaker in own:
            own[recording.speaker].append(recording)
    count = count if speech.is_reused else min(count, sum(map(len, own.values())))
    has_chatter = any(noise.chatter for noise in environment.noises)
    utterances = []
    for index, (speaker, recordings) in zip(
        range(count), _recordings(own, speech.isolated, part, seed), strict=False
    ):
        name = _utterance_id(speaker, part, index)
        random = generator(seed, name, "conditions")
        mixing = environment.mixing
        snr_db = round(random.uniform(*mixing.snr_db), 2)
        utterances.append(
            Utterance(
                id=name,
                speaker=speaker,
                recordings=recordings,
                part=part,
                snr_db=snr_db if mixing.speech_level_db is None else None,
                lead=round(random.uniform(*mixing.lead) * _TICKS) / _TICKS,
                seat=_pick(list(environment.seats), random),
                situation=_pick(list(environment.situations), random),
                gaps=_gaps(len(recordings), random) if speech.isolated else None,
                fault=_pick(list(environment.faults), random) if environment.faults else None,
                chatter=_chatter(own, speaker, random) if has_chatter else (),
            )
        )
    return sorted(utterances, key=lambda utterance: utterance.id)


def at_training_snr(utterance: Utterance, seed: int) -> Utterance:
    """As the recognizer trains on it. Some of its speech is clean, whatever the environment."""
    random = generator(seed, utterance.id, "training SNR")
    is_clean = random.random() < _CLEAN_SHARE
    snr_db = _CLEAN_SNR_DB if is_clean else round(random.uniform(*_TRAINING_SNRS_DB), 2)
    return replace(utterance, snr_db=snr_db)


def _recordings(
    own: dict[str, list[Recording]], isolated: bool, part: str, seed: int
) -> Iterator[tuple[str, tuple[Recording, ...]]]:
    """Speakers take turns to say random strings, or all recordings take turns as they are."""
    if not isolated:
        turns = (r for turn in zip_longest(*own.values()) for r in turn if r is not None)
        yield from ((recording.speaker, (recording,)) for recording in cycle(turns))
    for index, speaker in enumerate(cycle(own)):
        random = generator(seed, _utterance_id(speaker, part, index), "words")
        length = _pick(range(1, _LONGEST_STRING + 1), random)
        yield speaker, tuple(_pick(own[speaker], random) for _ in range(length))


def _chatter(
    own: dict[str, list[Recording]], talker: str, random: np.random.Generator
) -> tuple[Recording, ...]:
    other = _pick([speaker for speaker in own if speaker != talker] or [talker], random)
    return tuple(_pick(own[other], random) for _ in range(_CHATTER_RECORDINGS))


def _utterance_id(speaker: str, part: str, index: int) -> str:
    return f"{speaker}-{part}{index:05}"


def _gaps(words: int, random: np.random.Generator) -> tuple[float, ...]:
    ticks = range(round(_LONGEST_GAP * _TICKS))
    return (0.0, *(_pick(ticks, random) / _TICKS for _ in range(words - 1)))


def _pick[Item](items: Sequence[Item], random: np.random.Generator) -> Item:
    """It takes exactly one draw, however many items there are."""
    return items[int(random.random() * len(items))]
