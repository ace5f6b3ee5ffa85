"""The AURORA recognizer: conditioning, features at 8 kHz, and whole-word HMMs."""

from dataclasses import dataclass
from functools import lru_cache
from typing import TypedDict

from arraybench.arrays import Floats, Integers
from arraybench.audio import NARROWBAND_RATE, resample
from arraybench.bench.cache.keys import code_key, key
from arraybench.bench.recognizers.interface import TrainingSet
from arraybench.bench.results.entry import DEFAULT_FEATURES, OWN_FEATURES
from arraybench.bench.workers.messages import PluginError
from arraybench.errors import UserError
from arraybench.files import files_digest
from arraybench.frontends.features import extract_features, parse_kind
from arraybench.progress import Progress
from arraybench.recognizer.alignment import Aligner
from arraybench.recognizer.conditioning import conditioned
from arraybench.recognizer.decoding import Decoder
from arraybench.recognizer.mmf import format_mmf, parse_mmf
from arraybench.recognizer.reestimation import Example
from arraybench.recognizer.training import train
from arraybench.transcripts import Words, spoken_words


class Trained(TypedDict):
    mmf: str
    left_out: int
    """Utterances that were shorter than their models."""


@dataclass(frozen=True)
class HmmRecognizer:
    rate: int
    """Of the waveforms that it gets."""
    features: str = DEFAULT_FEATURES
    """Their kind. With OWN_FEATURES, it gets features in the place of each waveform."""

    @property
    def key(self) -> str:
        _, weights = (None, None) if self.features == OWN_FEATURES else parse_kind(self.features)
        code = code_key("recognizer", "frontends", "bench.recognizers")
        return key(code, self, weights and files_digest([weights]))

    @property
    def own_wait(self) -> str | None:
        """The features, if their look-ahead is the front-end's. The AFE's is the same for all."""
        return None if self.features in {DEFAULT_FEATURES, OWN_FEATURES} else self.features

    def prepare(self, training: TrainingSet, jobs: int, progress: Progress) -> Trained:
        examples = [Example(features, words) for features, words in training(self._features_of)]
        if len(columns := {example.features.shape[1] for example in examples}) > 1:
            raise PluginError(
                f"because it returned {min(columns)} columns of features for one utterance and "
                f"{max(columns)} for another. Return equally many for all."
            )
        trained = train(examples, jobs=jobs, progress=progress)
        return Trained(mmf=format_mmf(trained.models), left_out=trained.left_out)

    def transcribe(self, waveform: Floats, prepared: Trained) -> str:
        try:
            labels = _decoder(prepared["mmf"]).decode(self._features_of(waveform))
        except UserError as error:
            raise PluginError(f"in decoding its output. {error}") from None
        return " ".join(spoken_words(label.name for label in labels))

    def states(self, waveform: Floats, words: Words, prepared: Trained) -> Integers | None:
        """Each frame's state by forced alignment. None if the waveform is too short."""
        return _aligner(prepared["mmf"]).states(self._features_of(waveform), words)

    def _features_of(self, waveform: Floats) -> Floats:
        if self.features == OWN_FEATURES:
            return waveform
        narrowband = resample(waveform, self.rate, NARROWBAND_RATE)
        return extract_features(conditioned(narrowband), self.features)


@lru_cache(maxsize=2)
def _decoder(mmf: str) -> Decoder:
    return Decoder(parse_mmf(mmf, "the trained model"))


@lru_cache(maxsize=1)
def _aligner(mmf: str) -> Aligner:
    return Aligner(parse_mmf(mmf, "the trained model"))
