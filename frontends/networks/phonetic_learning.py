"""What training the phonetic network shares with `tandem`, which goes on training it."""

from collections.abc import Iterable

import numpy as np
import torch
from torch.nn import Linear, ModuleList, functional

from arraybench.arrays import Floats, Integers
from arraybench.frontends.features import phonetic
from arraybench.frontends.features.phonetic import BANDS, COLUMNS, DILATIONS, STACKED, log_bands
from arraybench.frontends.networks.inference import Weights
from arraybench.frontends.networks.learning import lower_precision

_FILTERS = 24


class Phonetic(torch.nn.Module):
    """The phonetic network in torch: (batch, steps, INPUTS) to (batch, frames, columns)."""

    def __init__(self, width: int, columns: int) -> None:
        super().__init__()
        self.narrow = Linear(2 * phonetic.INPUTS // BANDS * phonetic.PATCH, _FILTERS)
        self.wide = Linear(4 * _FILTERS, 2 * _FILTERS)
        self.first = Linear(phonetic.INPUTS + (BANDS // 4 - 1) * 2 * _FILTERS, width)
        self.gather = ModuleList(Linear(3 * width, width) for _ in DILATIONS)
        self.add = ModuleList(Linear(width, width) for _ in DILATIONS)
        self.last = Linear(width, STACKED * columns)

    def forward(self, steps: torch.Tensor) -> torch.Tensor:
        with lower_precision(steps):
            planes = torch.unflatten(torch.cat([_earlier(steps, 1), steps], 2), 2, (-1, BANDS))
            patches = functional.pad(planes, (2, 1)).unfold(3, phonetic.PATCH, 2).transpose(2, 3)
            pairs = self.narrow(patches.flatten(3)).relu().unflatten(2, (-1, 2)).flatten(3)
            shapes = self.wide(torch.cat([pairs[:, :, :-1], pairs[:, :, 1:]], 3)).relu()
            hidden = self.first(torch.cat([steps, shapes.flatten(2)], 2)).relu()
            for gather, add, lag in zip(self.gather, self.add, DILATIONS, strict=True):
                now = functional.layer_norm(hidden, hidden.shape[-1:])
                past = torch.cat([now, _earlier(now, lag), _earlier(now, 2 * lag)], 2)
                hidden = hidden + add(gather(past).relu())
            outputs: torch.Tensor = self.last(hidden[:, phonetic.LOOK_AHEAD :])
        return torch.unflatten(outputs.float(), 2, (STACKED, -1)).flatten(1, 2)

    def hidden_matrices(self) -> list[torch.Tensor]:
        layers = self.wide, self.first, *self.gather, *self.add
        return [layer.get_parameter("weight") for layer in layers]


def whitened(network: Weights, waveforms: Iterable[Floats]) -> Weights:
    """With its last layer turned onto principal components, as diagonal Gaussians want."""
    features = np.vstack([phonetic.phonetic_features(waveform, network) for waveform in waveforms])
    variances, axes = np.linalg.eigh(np.cov(features.T))
    turn = np.kron(np.eye(STACKED), (axes / np.sqrt(variances.clip(1e-8))).T[::-1][:COLUMNS])
    turned = {key: (turn @ network[key]).astype(np.float32) for key in ("last.weight", "last.bias")}
    return network | turned


def altered_bands(waveform: Floats, random: np.random.Generator) -> tuple[Floats, Integers]:
    """Log bands at another tempo, vocal tract and microphone, with a few of them missing.

    Also gives the frame of the waveform that each row comes from.
    """

    def wandering(points: int, spread: float, count: int) -> Floats:
        return np.interp(
            np.linspace(0, points - 1, count), range(points), random.normal(0, spread, points)
        )

    corners = np.linspace(0, 1, BANDS + 2)
    warp = random.uniform(-1.8, 1.8) * np.sin(np.pi * corners**1.3) ** 0.7
    bands = log_bands(
        waveform, warp + wandering(5, 0.35, len(corners)) * np.sin(np.pi * corners) ** 0.5
    )
    log_paces = random.uniform(-0.2, 0.2) + wandering(len(bands) // 30 + 2, 0.12, 2 * len(bands))
    frames = np.cumsum(np.exp(log_paces)).astype(int)
    frames = frames[frames < len(bands)]
    bands = bands[frames]
    bands += wandering(6, 0.25, BANDS).astype(np.float32)
    start = random.integers(BANDS)
    missing = bands[:, start : start + random.integers(1, 6)]
    missing[...] = missing.mean(axis=0)
    return bands, frames


def _earlier(values: torch.Tensor, steps: int) -> torch.Tensor:
    return functional.pad(values, (0, 0, steps, 0))[:, : values.shape[1]]
