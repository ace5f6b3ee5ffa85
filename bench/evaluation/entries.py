"""From a front-end to its entry, through the stages in their order."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass

from arraybench.bench.adapters.frontend import Frontend
from arraybench.bench.cache.keys import versions
from arraybench.bench.evaluation.stages import Stages
from arraybench.bench.recognizers.hmm import HmmRecognizer
from arraybench.bench.recognizers.plugins import HMM_MODES, PluginRecognizer
from arraybench.bench.results.entry import METRIC_TITLES, NO_FEATURES, OWN_FEATURES, Entry
from arraybench.bench.tracks.references import References
from arraybench.bench.tracks.track import RecognizerRecord
from arraybench.errors import UserError, choice
from arraybench.frontends.features import checked_kind
from arraybench.recognizer.scoring import ErrorCounts


@dataclass(frozen=True)
class Method:
    """How front-ends are judged."""

    retrains: bool
    """Whether the HMM trains on each front-end's own output."""
    features: str | None
    """Those of the HMM. None leaves the choice to each front-end."""
    metrics: tuple[str, ...]
    plugin: PluginRecognizer | None = None
    """A recognizer in the place of the HMM."""

    @classmethod
    def of(cls, recognizer: object, features: str | None, metrics: str | Iterable[str]) -> Method:
        """From a user's options."""
        mode = str(recognizer).strip().lower()
        if features and mode not in HMM_MODES:
            raise UserError("--features are the HMM's. Any other recognizer takes the waveform.")
        names = re.findall(r"[^\s,;]+", metrics) if isinstance(metrics, str) else metrics
        known = [name.replace("_", "-") for name in METRIC_TITLES]
        chosen = {choice("metric", name.replace("_", "-"), known) for name in names}
        return cls(
            mode == "retrained",
            features and checked_kind(features),
            tuple(name.replace("-", "_") for name in known if name in chosen),
        )

    @property
    def record(self) -> RecognizerRecord | None:
        return self.plugin.record if self.plugin else None


def evaluate(
    stages: Stages, references: References, frontend: Frontend, method: Method
) -> tuple[Frontend, Entry]:
    """The front-end with what it has learnt, and its entry."""
    frontend, output = stages.fit(frontend), frontend.declaration.output
    retrains = output == "features" or (method.retrains and output == "waveform")
    if method.plugin:
        features, hmm, left_out = NO_FEATURES, None, 0
        hypotheses, speed = stages.transcribe_by_plugin(frontend, method.plugin)
    else:
        features = (
            OWN_FEATURES if output == "features" else method.features or frontend.record.features
        )
        hmm = HmmRecognizer(references.track.rate, features)
        # The fixed recognizer hears every channel, so that all sub-arrays meet the same one.
        trained = stages.prepare(hmm, frontend if retrains else stages.mono)
        hypotheses, speed = stages.transcribe(frontend, hmm, trained)
        left_out = trained["left_out"]
    behaviour = stages.probe(frontend, hmm)
    measured = stages.measure(frontend, method.metrics)

    speakers = references.speaker_counts(hypotheses)
    return frontend, Entry(
        frontend=stages.trace(frontend),
        track=references.track,
        fingerprint=references.fingerprint,
        utterances_digest=references.utterances_digest,
        behaviour=behaviour,
        recognizer="retrained" if retrains else "fixed",
        features=features,
        channels=frontend.channels,
        versions=versions(),
        speed=speed,
        left_out_of_training=left_out,
        counts=sum(speakers.values(), ErrorCounts()),
        speakers=speakers,
        metrics={name: _by_speaker(values, references) for name, values in measured.items()},
        hypotheses=hypotheses,
    ).with_references(references)


def _by_speaker(values: list[float], references: References) -> dict[str, tuple[float, int]]:
    own: dict[str, list[float]] = {speaker: [] for speaker in references.speakers}
    for value, reference in zip(values, references.utterances.values(), strict=True):
        own[reference.speaker] += [value] if math.isfinite(value) else []
    return {speaker: (round(sum(some), 5), len(some)) for speaker, some in own.items()}
