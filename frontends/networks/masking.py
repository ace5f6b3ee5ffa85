"""The networks that estimate masks, and the columns in which they see a spectrum of any width.

Bins are 31.25 Hz apart. Up to 4 kHz each has a column, and from there to 8 kHz eight share one.
"""

from pathlib import Path

import numpy as np
import scipy

from arraybench.arrays import Floats
from arraybench.errors import UserError
from arraybench.frontends.networks.inference import (
    SHIPPED,
    Weights,
    load_weights,
    part_of,
    recurrent,
)

WEIGHTS = SHIPPED / "masks.npz"
BINS, COLUMNS = 129, 145
CUES = {"guide": 3, "postfilter": 7}
"""For each column. The second one is an SNR."""

_POOLED = 8
_STARTS = np.r_[:BINS, BINS : BINS + _POOLED * (COLUMNS - BINS) : _POOLED]


def load_masks(path: Path | None = None) -> Weights:
    """The shipped networks, or those of `arraybench train-network masks`."""
    network = load_weights(path or WEIGHTS)
    if "guide.direct" not in network:
        raise UserError(f"{path} holds another network than the one for masks.")
    return _widened(network) if network["guide.direct"].shape[1] == BINS else network


def pooled(values: Floats) -> Floats:
    """(frames, bins) as the means in as many columns as they reach."""
    values = values[:, : _STARTS[-1] + _POOLED]
    starts = _STARTS[values.shape[1] > _STARTS]
    counts = np.diff(starts, append=values.shape[1]).astype(np.float32)
    return np.asarray(np.add.reduceat(values, starts, axis=1) / counts)


def spread(columns: Floats, bins: int) -> Floats:
    """(frames, COLUMNS) as (frames, bins). Above 8 kHz, the last column holds."""
    return columns[:, np.searchsorted(_STARTS, np.arange(bins), side="right") - 1]


def stacked(*cues: Floats) -> Floats:
    """(frames, cues, COLUMNS), from cues in nepers. Columns that the audio lacks hold 0."""
    result = np.zeros((len(cues[0]), len(cues), COLUMNS), np.float32)
    for row, cue in enumerate(cues):
        result[:, row, : cue.shape[1]] = cue.clip(-12, 12) / 3
    return result


def network_mask(network: Weights, name: str, cues: Floats) -> Floats:
    """(frames, COLUMNS). Each column's cues also go straight to its output, which keeps harmonics.

    An LSTM over the whole spectrum adds an offset, and sets how much the column's own SNR counts.
    """
    own = part_of(network, name)
    wait = int(own["look_ahead"].item()) if "look_ahead" in own else 0
    later = np.pad(cues.reshape(len(cues), -1), ((0, wait), (0, 0)), mode="edge")
    offsets, slopes = np.split(recurrent(own, later)[wait:], 2, axis=1)
    logits = offsets + slopes * cues[:, 1] + np.einsum("cb,tcb->tb", own["direct"], cues)
    return np.asarray(scipy.special.expit(logits))


def _widened(network: Weights) -> Weights:
    """From the narrowband files of version 0.1. Above 4 kHz, their top kilohertz stands in."""
    result = network | {"postfilter.look_ahead": np.full(1, 3, np.float32)}
    for name, cues in CUES.items():
        own = part_of(network, name)
        missing = (0, cues - len(own["direct"])), (0, COLUMNS - BINS)
        first = own["first.weight"].reshape(-1, *own["direct"].shape)
        result[f"{name}.first.weight"] = np.pad(first, ((0, 0), *missing)).reshape(len(first), -1)
        result[f"{name}.direct"] = np.pad(own["direct"], missing)
        for key in "last.weight", "last.bias":
            top = np.repeat(own[key][-32:].mean(axis=0, keepdims=True), COLUMNS - BINS, axis=0)
            offsets = np.concatenate([own[key], top])
            result[f"{name}.{key}"] = np.concatenate([offsets, np.zeros_like(offsets)])
    return result
