"""Training the tandem network. A track has few speakers, so each pass makes new ones of them."""

from collections.abc import Iterator

import numpy as np
import torch

from arraybench.arrays import Floats, Integers
from arraybench.frontends import tandem
from arraybench.frontends.learning import Recipe, Recurrent, arrays_of, fit, tensor
from arraybench.frontends.networks import Weights
from arraybench.progress import silent

_BATCH = 16
_PADDING = 16
"""Steps. Batches come in few lengths, since torch prepares its kernels for each anew."""
_IGNORED = -100
_DROPOUT, _LABEL_SMOOTHING = 0.2, 0.1
_WHITENING_UTTERANCES = 300


def train_bottleneck(
    beams: list[Floats], states: list[Integers], width: int, epochs: int
) -> Weights:
    """From each utterance's (speech and noise, samples) beams and (frames,) states."""
    torch.manual_seed(0)
    inputs, outputs = tandem.STACKED * 2 * tandem.BANDS, tandem.STACKED * tandem.COLUMNS
    body = Recurrent(inputs, width, 2, outputs, _DROPOUT)
    head = torch.nn.Linear(tandem.COLUMNS, max(int(path.max()) for path in states) + 1)

    def losses(random: np.random.Generator) -> Iterator[torch.Tensor]:
        order = np.argsort([len(path) * random.uniform(0.9, 1.1) for path in states])
        batches = [order[start : start + _BATCH] for start in range(0, len(order), _BATCH)]
        for number in random.permutation(len(batches)):
            steps, targets = _padded(
                [_altered(_remixed(beams, n, random), states[n], random) for n in batches[number]]
            )
            features = body(tensor(steps, body))[:, tandem.LOOK_AHEAD :].reshape(-1, tandem.COLUMNS)
            yield torch.nn.functional.cross_entropy(
                head(features),
                tensor(targets.ravel(), body),
                ignore_index=_IGNORED,
                label_smoothing=_LABEL_SMOOTHING,
            )

    fit(Recipe(torch.nn.ModuleList([body, head]), losses, epochs, 3e-3), "tandem", None, silent)
    return _whitened(arrays_of(body), beams[:: -(-len(beams) // _WHITENING_UTTERANCES)])


def _remixed(beams: list[Floats], number: int, random: np.random.Generator) -> Floats:
    """One utterance's speech, with another's noise at about its level."""
    speech, noise = beams[number][0], beams[random.integers(len(beams))][1]
    noise = np.resize(np.roll(noise, random.integers(len(noise))), len(speech))
    return np.asarray(speech + noise * np.float32(10 ** (random.uniform(-3, 5) / 20)))


def _altered(
    beam: Floats, states: Integers, random: np.random.Generator
) -> tuple[Floats, Integers]:
    """Another tempo, vocal tract, microphone and level, and a band that goes missing."""

    def wandering(points: int, spread: float, count: int) -> Floats:
        return np.interp(
            np.linspace(0, points - 1, count), range(points), random.normal(0, spread, points)
        )

    paces = np.exp(
        random.uniform(-0.2, 0.2) + wandering(len(states) // 30 + 2, 0.12, 2 * len(states))
    )
    frames = np.cumsum(paces).astype(int)
    frames = frames[frames < len(states)]
    corners = np.linspace(0, 1, tandem.BANDS + 2)
    warp = random.uniform(-1.8, 1.8) * np.sin(np.pi * corners**1.3) ** 0.7
    warp = warp + wandering(5, 0.35, len(corners)) * np.sin(np.pi * corners) ** 0.5
    bands = tandem.log_bands(beam, warp)[frames]
    bands += (wandering(6, 0.25, tandem.BANDS) + random.normal(0, 0.25)).astype(np.float32)
    start = random.integers(tandem.BANDS)
    missing = bands[..., start : start + random.integers(1, 6)]
    missing[...] = missing.mean(axis=0)
    return tandem.in_steps(bands), states[frames]


def _padded(examples: list[tuple[Floats, Integers]]) -> tuple[Floats, Integers]:
    length = -(-max(len(steps) for steps, _ in examples) // _PADDING) * _PADDING
    inputs = np.zeros((len(examples), length, examples[0][0].shape[1]), np.float32)
    targets = np.full((len(examples), (length - tandem.LOOK_AHEAD) * tandem.STACKED), _IGNORED)
    for row, (steps, states) in enumerate(examples):
        inputs[row, : len(steps)], targets[row, : len(states)] = steps, states
    return inputs, targets


def _whitened(network: Weights, beams: list[Floats]) -> Weights:
    """With its last layer turned onto the principal components, as diagonal Gaussians want."""
    features = np.vstack([tandem.bottleneck(network, beam.sum(axis=0)) for beam in beams])
    variances, axes = np.linalg.eigh(np.cov(features.T))
    turn = np.kron(np.eye(tandem.STACKED), (axes / np.sqrt(variances.clip(1e-8))).T[::-1])
    turned = {key: (turn @ network[key]).astype(np.float32) for key in ("last.weight", "last.bias")}
    return network | turned
