"""Training the tandem network. A track has few speakers, so each pass makes new ones of them."""

from collections.abc import Iterator

import numpy as np
import torch

from arraybench.arrays import Floats, Integers
from arraybench.frontends.features import phonetic
from arraybench.frontends.networks.inference import Weights, load_weights
from arraybench.frontends.networks.learning import Recipe, arrays_of, fit, tensor
from arraybench.frontends.networks.phonetic_learning import Phonetic, altered_bands, whitened
from arraybench.progress import silent

_BATCH = 16
_PADDING = 16
"""Steps. Batches come in few lengths, since torch prepares its kernels for each anew."""
_IGNORED = -100
_LEARNING_RATE, _LABEL_SMOOTHING = 1e-3, 0.1
_HEAD_GAIN = 4.0
"""The new last layer has far to go, so its steps count this many times."""
_WHITENING_UTTERANCES = 300


def train_bottleneck(beams: list[Floats], states: list[Integers], epochs: int) -> Weights:
    """From each utterance's (speech and noise, samples) beams and (frames,) states."""
    torch.manual_seed(0)
    shipped = load_weights(phonetic.WEIGHTS)
    body = Phonetic(len(shipped["first.bias"]), phonetic.COLUMNS)
    body.load_state_dict({name: torch.tensor(array) for name, array in shipped.items()})
    head = torch.nn.Linear(phonetic.COLUMNS, max(int(path.max()) for path in states) + 1)
    torch.nn.init.zeros_(head.weight)

    def losses(random: np.random.Generator) -> Iterator[torch.Tensor]:
        order = np.argsort([len(path) * random.uniform(0.9, 1.1) for path in states])
        batches = [order[start : start + _BATCH] for start in range(0, len(order), _BATCH)]
        for number in random.permutation(len(batches)):
            steps, targets = _padded([_example(beams, states, n, random) for n in batches[number]])
            yield torch.nn.functional.cross_entropy(
                _HEAD_GAIN * head(body(tensor(steps, body))).flatten(0, 1),
                tensor(targets.ravel(), body),
                ignore_index=_IGNORED,
                label_smoothing=_LABEL_SMOOTHING,
            )

    fit(Recipe(torch.nn.ModuleList([body, head]), losses, epochs, _LEARNING_RATE), "", None, silent)
    some = beams[:: -(-len(beams) // _WHITENING_UTTERANCES)]
    return whitened(arrays_of(body), (beam.sum(axis=0) for beam in some))


def _example(
    beams: list[Floats], states: list[Integers], number: int, random: np.random.Generator
) -> tuple[Floats, Integers]:
    """One utterance's speech, altered, with another's noise at about its level."""
    speech, noise = beams[number][0], beams[random.integers(len(beams))][1]
    noise = np.resize(np.roll(noise, random.integers(len(noise))), len(speech))
    gain = np.float32(10 ** (random.uniform(-3, 5) / 20))
    bands, frames = altered_bands(speech + gain * noise, random)
    return phonetic.in_steps(bands), states[number][frames]


def _padded(examples: list[tuple[Floats, Integers]]) -> tuple[Floats, Integers]:
    length = -(-max(len(steps) for steps, _ in examples) // _PADDING) * _PADDING
    inputs = np.zeros((len(examples), length, phonetic.INPUTS), np.float32)
    targets = np.full((len(examples), (length - phonetic.LOOK_AHEAD) * phonetic.STACKED), _IGNORED)
    for row, (steps, states) in enumerate(examples):
        inputs[row, : len(steps)], targets[row, : len(states)] = steps, states
    return inputs, targets
