"""Tandem features (Hermansky et al., 2000): the bottleneck of a network that learnt HMM states."""

from collections.abc import Iterable
from importlib.util import find_spec
from typing import Annotated

import numpy as np
from annotated_types import Interval

from arraybench.arrays import Floats
from arraybench.audio import SAMPLE_RATE
from arraybench.errors import UserError
from arraybench.frontends import Lesson, Setup, frontend
from arraybench.frontends.beamforming import guided
from arraybench.frontends.beamforming.covariances import apply
from arraybench.frontends.mcafe import TRAINING_DATA
from arraybench.frontends.networks import Weights, load_weights, recurrent
from arraybench.frontends.smoothing import smoothed
from arraybench.frontends.steering import align, steering_vectors
from arraybench.stft import Stft, squared_magnitude

STFT = Stft(160, 256)
BANDS, COLUMNS = 32, 39
STACKED = 2
"""Frames in each step of the network."""
LOOK_AHEAD = 3
"""Steps."""

_FLOOR_MEMORY = 0.99
_POWER_FLOOR = 1e-6


@frontend(
    "tandem",
    output="features",
    sample_rate=SAMPLE_RATE,
    training_data=f"The track's training set. {TRAINING_DATA}",
)
class Tandem:
    """On-line MVDR, then the bottleneck of a causal network trained on the track's own speech."""

    def __init__(
        self,
        *,
        epochs: Annotated[int, Interval(ge=1, le=1000)] = 24,
        width: Annotated[int, Interval(ge=8, le=2048)] = 160,
    ) -> None:
        self._epochs, self._width = epochs, width
        self._network: Weights = {}

    def fit(self, lessons: Iterable[Lesson], setup: Setup) -> Weights:
        if not find_spec("torch"):
            raise UserError('`tandem` needs torch. In the checkout, run: pip install ".[train]"')
        from arraybench.frontends.tandem_training import train_bottleneck

        beams, states = [], []
        for lesson in lessons:
            beams.append(_beams(lesson.audio, setup, lesson.speech, lesson.noise))
            # The recognizer's frame m is centred on our frame m + 1.
            frames = np.arange(STFT.frames(lesson.speech.shape[1])) - 1
            states.append(lesson.states[frames.clip(0, len(lesson.states) - 1)])
        return train_bottleneck(beams, states, self._width, self._epochs)

    def load(self, fitted: Weights) -> None:
        self._network = fitted

    def __call__(self, audio: Floats, setup: Setup) -> Floats:
        return bottleneck(self._network, _beams(audio, setup, audio)[0])


def bottleneck(network: Weights, beam: Floats) -> Floats:
    """The (frames, COLUMNS) features of a waveform."""
    bands = log_bands(beam)
    return recurrent(network, in_steps(bands))[LOOK_AHEAD:].reshape(-1, COLUMNS)[: len(bands)]


def log_bands(beam: Floats, warp: Floats | None = None) -> Floats:
    """(frames, BANDS), near 0 ± 1. `warp` moves the bands' corners, in units of a band."""
    corners = np.arange(BANDS + 2) + (0 if warp is None else warp)
    mels = np.log1p(STFT.frequencies(SAMPLE_RATE) / 700)
    places = (mels - mels[2]) / (mels[-1] - mels[2]) * (BANDS + 1)
    below, middle, above = (corners[n : n + BANDS, None] for n in range(3))
    filters = np.minimum(
        (places - below) / (middle - below), (above - places) / (above - middle)
    ).clip(0)
    filters /= filters.sum(axis=1, keepdims=True).clip(0.5)
    spectra = STFT.analyse(beam)
    bands = squared_magnitude(spectra) @ filters.T.astype(np.float32)
    return np.asarray(np.log(bands + _POWER_FLOOR) / 3 + 2)


def in_steps(bands: Floats) -> Floats:
    """The bands, and their rise over their running mean, stacked into the network's steps."""
    cues = np.hstack([bands, 2 * (bands - smoothed(bands, _FLOOR_MEMORY))])
    steps = -(-len(cues) // STACKED) + LOOK_AHEAD
    return cues[np.minimum(np.arange(steps * STACKED), len(cues) - 1)].reshape(steps, -1)


def _beams(audio: Floats, setup: Setup, *signals: Floats) -> Floats:
    """(signals, samples): each through the beamformer that `audio` leads to."""
    vectors = steering_vectors(setup.nominal_delays[:, None], guided.STFT.frequencies(SAMPLE_RATE))
    listening = guided.Listening.of(align(guided.STFT.analyse(audio), vectors))
    mask = guided.network_mask(load_weights(guided.WEIGHTS), "guide", listening.guide_cues())
    filters, _, _ = listening.beamformer(mask)
    beams = [apply(filters, align(guided.STFT.analyse(signal), vectors)) for signal in signals]
    return guided.STFT.synthesise(np.array(beams), audio.shape[1])
