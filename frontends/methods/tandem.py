"""Tandem features (Hermansky et al., 2000): the bottleneck of a network that learnt HMM states."""

from collections.abc import Iterable
from typing import Annotated

import numpy as np
from annotated_types import Interval

from arraybench.arrays import Floats
from arraybench.audio import NARROWBAND_RATE
from arraybench.errors import require_extra
from arraybench.frontends import Lesson, Setup, frontend
from arraybench.frontends.beamforming import guided
from arraybench.frontends.beamforming.steering import aligned_spectra
from arraybench.frontends.features import extract_features, phonetic
from arraybench.frontends.methods.mcafe import TRAINING_DATA
from arraybench.frontends.networks.inference import Weights
from arraybench.frontends.networks.masking import load_masks
lazy from arraybench.frontends.networks.tandem_training import train_bottleneck


@frontend(
    "tandem",
    output="features",
    sample_rate=NARROWBAND_RATE,
    training_data=f"The track's training set. {TRAINING_DATA}",
)
class Tandem:
    """`mcafe`, with its phonetic network trained further on the track's own HMM states."""

    def __init__(self, *, epochs: Annotated[int, Interval(ge=1, le=1000)] = 5) -> None:
        self._epochs = epochs
        self._network: Weights = {}

    def fit(self, lessons: Iterable[Lesson], setup: Setup) -> Weights:
        require_extra("`tandem`", "train", "torch")
        beams, states = [], []
        for lesson in lessons:
            beams.append(_beams(np.array([lesson.speech, lesson.noise]), setup))
            frames = np.arange(phonetic.STFT.frames(lesson.speech.shape[1])) - phonetic.AFE_OFFSET
            states.append(lesson.states[frames.clip(0, len(lesson.states) - 1)])
        return train_bottleneck(beams, states, self._epochs)

    def load(self, fitted: Weights) -> None:
        self._network = fitted

    def __call__(self, audio: Floats, setup: Setup) -> Floats:
        (beam,) = _beams(audio[None], setup)
        learnt = phonetic.phonetic_features(beam, self._network)
        return phonetic.beside_afe(learnt, extract_features(beam))


def _beams(parts: Floats, setup: Setup) -> Floats:
    """Each of (parts, channels, samples), through the beamformer that their sum leads to."""
    spectra = aligned_spectra(guided.STFT, parts, setup.nominal_delays, setup.sample_rate)
    mvdr = guided.GuidedMvdr(spectra.sum(axis=0), load_masks())
    return guided.STFT.synthesise(np.array(list(map(mvdr.beam, spectra))), parts.shape[2])
