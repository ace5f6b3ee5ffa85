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
from arraybench.frontends.mcafe import TRAINING_DATA, beam_and_gains
from arraybench.frontends.networks import Weights, recurrent
from arraybench.stft import Stft

STFT = Stft(160, 256)
BANDS, COLUMNS = 32, 39
STACKED = 2
"""Frames in each step of the network."""
LOOK_AHEAD = 3
"""Steps."""

_GAIN_FLOOR = 0.05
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

        spectra, states = [], []
        for lesson in lessons:
            spectra.append(np.log(_powers(lesson.audio, setup)).astype(np.float16))
            # The recognizer's frame m is centred on our frame m + 1.
            frames = np.arange(len(spectra[-1])) - 1
            states.append(lesson.states[frames.clip(0, len(lesson.states) - 1)])
        return train_bottleneck(spectra, states, self._width, self._epochs)

    def load(self, fitted: Weights) -> None:
        self._network = fitted

    def __call__(self, audio: Floats, setup: Setup) -> Floats:
        return bottleneck(self._network, _powers(audio, setup))


def bottleneck(network: Weights, powers: Floats) -> Floats:
    """(frames, COLUMNS) from (frames, 2, bins) powers."""
    outputs = recurrent(network, in_steps(log_bands(powers)))
    return outputs[LOOK_AHEAD:].reshape(-1, COLUMNS)[: len(powers)]


def log_bands(powers: Floats, warp: Floats | None = None) -> Floats:
    """(frames, 2, BANDS), near 0 ± 1. `warp` moves the bands' corners, in units of a band."""
    corners = np.arange(BANDS + 2) + (0 if warp is None else warp)
    mels = np.log1p(STFT.frequencies(SAMPLE_RATE) / 700)
    places = (mels - mels[2]) / (mels[-1] - mels[2]) * (BANDS + 1)
    filters = np.array([np.interp(places, corners[n : n + 3], [0, 1, 0]) for n in range(BANDS)])
    filters /= filters.sum(axis=1, keepdims=True).clip(0.5)
    bands = powers.reshape(-1, powers.shape[2]) @ filters.T.astype(np.float32)
    return np.asarray(np.log(bands.reshape(-1, 2, BANDS) + _POWER_FLOOR) / 3 + 2)


def in_steps(bands: Floats) -> Floats:
    """Frames stacked into the network's steps. The last frame repeats to fill its look-ahead."""
    steps = -(-len(bands) // STACKED) + LOOK_AHEAD
    return bands[np.minimum(np.arange(steps * STACKED), len(bands) - 1)].reshape(steps, -1)


def _powers(audio: Floats, setup: Setup) -> Floats:
    """(frames, 2, bins): of the beam, and of the beam after the post-filter."""
    beam, gains = beam_and_gains(audio, setup)
    both = np.array([beam, (_GAIN_FLOOR + (1 - _GAIN_FLOOR) * gains) * beam])
    spectra = STFT.analyse(guided.STFT.synthesise(both, audio.shape[1]))
    return np.asarray(abs(spectra.swapaxes(0, 1)) ** 2 + _POWER_FLOOR / 10)
