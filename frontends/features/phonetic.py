"""Features of a small causal network that learnt what speech sounds like, whoever says it.

It imitates a large speech encoder on clean speech in some thirty languages, and has met no
transcript. `arraybench.bench.training.phonetic` trains it.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from arraybench.arrays import Floats
from arraybench.audio import NARROWBAND_RATE
from arraybench.frontends.networks.inference import SHIPPED, Weights
from arraybench.smoothing import smoothed
from arraybench.stft import Stft, squared_magnitude

WEIGHTS = SHIPPED / "phonetic.npz"
STFT = Stft(160, 256)
BANDS, COLUMNS = 32, 39
STACKED = 2
"""Frames in each step of the network."""
INPUTS = STACKED * 2 * BANDS
LOOK_AHEAD = 2
"""Steps. The AFE waits at least as long."""
AFE_OFFSET = 1
"""The AFE's frame m is centred on our frame m + 1."""
PATCH = 5
"""Bands that each filter of the first layer sees."""
DILATIONS = (1, 1, 2, 3, 4)
"""Each residual block sees its step and two earlier ones, this far apart."""

_COLUMNS_BESIDE_AFE = 26
_CONTEXT = 1 + 2 * sum(DILATIONS)
_BLOCK_STEPS = 1000
_LEVEL_MEMORY, _FLOOR_MEMORY = 0.998, 0.99
_NEPERS = 3
"""Of power, in one unit of the bands."""
_POWER_FLOOR, _LARGEST_CUE = 1e-11, 5


def beside_afe(learnt: Floats, afe: Floats) -> Floats:
    """The network's strongest components, then the AFE's features. Their errors differ."""
    return np.hstack([learnt[AFE_OFFSET:][: len(afe), :_COLUMNS_BESIDE_AFE], afe])


def phonetic_features(waveform: Floats, network: Weights) -> Floats:
    """(frames, columns), from the shipped network or another of its build."""
    bands = log_bands(waveform)
    steps, blocks = in_steps(bands), []
    for start in range(0, len(steps), _BLOCK_STEPS):
        lead = min(start, _CONTEXT)
        blocks.append(_outputs(network, steps[start - lead : start + _BLOCK_STEPS])[lead:])
    outputs = np.vstack(blocks)[LOOK_AHEAD:]
    return outputs.reshape(STACKED * len(outputs), -1)[: len(bands)]


def log_bands(waveform: Floats, warp: Floats | None = None) -> Floats:
    """(frames, BANDS). `warp` moves the bands' corners, in units of a band."""
    corners = np.arange(BANDS + 2) + (0 if warp is None else warp)
    mels = np.log1p(STFT.frequencies(NARROWBAND_RATE) / 700)
    places = (mels - mels[2]) / (mels[-1] - mels[2]) * (BANDS + 1)
    below, middle, above = (corners[n : n + BANDS, None] for n in range(3))
    filters = np.minimum(
        (places - below) / (middle - below), (above - places) / (above - middle)
    ).clip(0)
    filters /= filters.sum(axis=1, keepdims=True).clip(0.5)
    bands = squared_magnitude(STFT.analyse(waveform)) @ filters.T.astype(np.float32)
    return np.asarray(np.log(bands + _POWER_FLOOR) / _NEPERS)


def in_steps(bands: Floats) -> Floats:
    """The bands against the running level and against their own means, stacked into steps.

    So the recording's gain makes no difference.
    """
    powers = np.exp(_NEPERS * bands).mean(axis=1, keepdims=True)
    level = np.log(smoothed(powers, _LEVEL_MEMORY)) / _NEPERS - 1
    cues = np.hstack([bands - level, 2 * (bands - smoothed(bands, _FLOOR_MEMORY))])
    cues = cues.clip(-_LARGEST_CUE, _LARGEST_CUE)
    steps = -(-len(cues) // STACKED) + LOOK_AHEAD
    return cues[np.minimum(np.arange(steps * STACKED), len(cues) - 1)].reshape(steps, -1)


def _outputs(network: Weights, steps: Floats) -> Floats:
    """Two convolutions over frequency, then residual blocks of convolutions over the past."""

    def layer(name: str, *inputs: Floats, floor: float = 0) -> Floats:
        rows = np.concatenate(inputs, axis=-1)
        values = rows.reshape(-1, rows.shape[-1]) @ network[f"{name}.weight"].T
        values += network[f"{name}.bias"]
        return np.asarray(np.maximum(values, floor, out=values).reshape(len(steps), -1))

    planes = np.hstack([_earlier(steps, 1), steps]).reshape(len(steps), -1, BANDS)
    patches = sliding_window_view(np.pad(planes, ((0, 0), (0, 0), (2, 1))), PATCH, 2)[:, :, ::2]
    filtered = layer("narrow", patches.swapaxes(1, 2).reshape(len(steps), BANDS // 2, -1))
    pairs = filtered.reshape(len(steps), BANDS // 4, -1)
    hidden = layer("first", steps, layer("wide", pairs[:, :-1], pairs[:, 1:]))
    for block, lag in enumerate(DILATIONS):
        now = hidden - hidden.mean(axis=1, keepdims=True)
        now /= np.sqrt(np.einsum("tu,tu->t", now, now)[:, None] / now.shape[1] + 1e-5)
        gathered = layer(f"gather.{block}", now, _earlier(now, lag), _earlier(now, 2 * lag))
        hidden += layer(f"add.{block}", gathered, floor=-np.inf)
    return layer("last", hidden, floor=-np.inf)


def _earlier(values: Floats, steps: int) -> Floats:
    return np.vstack([np.zeros((steps, values.shape[1]), np.float32), values])[: len(values)]
