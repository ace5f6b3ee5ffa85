"""The recipes of the localizers' networks."""

from collections.abc import Iterator

import numpy as np
import torch

from arraybench.arrays import Floats
from arraybench.bench.training.material import Material
from arraybench.bench.training.pair_scenes import PairScene, pair_scene, papers_scene
from arraybench.frontends.beamforming.steering import steering_vectors
from arraybench.frontends.localization import context
from arraybench.frontends.localization.frames import (
    FREQUENCIES,
    analyse,
    frames_in,
    unaliased,
    unit_phasors,
)
from arraybench.frontends.localization.structure import artificial_structure, to_sinusoids
from arraybench.frontends.networks.learning import Recipe, lower_precision, perceptron, tensor
from arraybench.geometry import SPEED_OF_SOUND
from arraybench.smoothing import windowed_sums

_PDAS_SCENES, _PDAS_BATCH, _PDAS_PASSES = 1000, 2048, 2
_SPOKEN_RANGE, _PAUSES_KEPT = 100, 8
"""Frames within 20 dB of the loudest hold speech. Of the others, every eighth is kept."""
_WEIGHTED_STEPS, _WEIGHTED_BATCH = 100, 6
_ANGLES = np.radians(np.arange(-90, 91, dtype=np.float32))
_LABEL_WIDTH = np.radians(1.5)
_JUDGED_EVERY = 3
_PAUSE_WEIGHT, _ERROR_WEIGHT = 0.3, 6


def pdas_recipe(material: Material, width: int, rounds: int, structured: bool) -> Recipe:
    """The paper's: from one noisy frame's sinusoids to the clean ones, by mean square error."""
    size = 2 * len(FREQUENCIES)
    network = perceptron(size, width, width, width, size)

    def losses(random: np.random.Generator) -> Iterator[torch.Tensor]:
        scenes = (papers_scene(material, random) for _ in range(_PDAS_SCENES))
        frames = np.hstack([_noisy_and_clean(scene, structured) for scene in scenes])
        order = np.concatenate([random.permutation(frames.shape[1]) for _ in range(_PDAS_PASSES)])
        for batch in np.array_split(order, -(-len(order) // _PDAS_BATCH)):
            noisy, clean = tensor(frames[:, batch], network)
            with lower_precision(noisy):
                enhanced = network(noisy)
            yield torch.nn.functional.mse_loss(enhanced.float(), clean)

    return Recipe(network, losses, rounds, 0.08 / np.sqrt(width), _matrices(network))


def weighted_recipe(material: Material, width: int, rounds: int) -> Recipe:
    """Trained through the vote: the loss is that of the angle which a window of votes gives."""
    network = perceptron(context.CUES, width, width, context.PHASORS)
    window = frames_in(1 - context.CONTEXT_SECONDS)

    def loss(scene: PairScene) -> torch.Tensor:
        spectra = analyse(scene.audio)
        frames = np.arange(spectra.shape[1])
        first, second = (context.Powers(spectrum).levels(frames) for spectrum in spectra)
        cross = context.History(spectra[1] * spectra[0].conj()).at(frames)
        voting = slice(int(unaliased(scene.spacing).sum()))
        cues, phasors = (
            tensor(array[:, :, voting], network).permute(1, 2, 0)
            for array in context.pair_context(cross, first, second, scene.spacing)
        )
        votes = (network(cues.contiguous())[..., None] * torch.view_as_real(phasors)).sum(dim=2)
        weights = (votes.square().sum(dim=2) + 1e-12).sqrt().sum(dim=1, keepdim=True)
        totals = torch.cat([votes.flatten(1), weights], dim=1).cumsum(dim=0)
        totals = (totals - torch.nn.functional.pad(totals, (0, 0, window, -window)))[
            ::_JUDGED_EVERY
        ]
        lags = np.sin(_ANGLES) * scene.spacing / SPEED_OF_SOUND
        expected = tensor(to_sinusoids(steering_vectors(lags, FREQUENCIES[voting])), network)
        scores = context.tempered(totals[:, :-1] @ expected.T, totals[:, -1:])

        truth, importance = (tensor(a[::_JUDGED_EVERY], network) for a in _labels(scene, window))
        angles, posterior = tensor(_ANGLES, network), scores.log_softmax(dim=1)
        label = (-0.5 * ((angles - truth[:, None]) / _LABEL_WIDTH) ** 2).softmax(dim=1)
        entropy = -(label * posterior).sum(dim=1)
        error = (posterior.exp() @ angles - truth).abs()
        # Wide angles count more, or the many easy ones near broadside would pull them in.
        return torch.mean(importance * (1 + truth.sin() ** 2) * (entropy + _ERROR_WEIGHT * error))

    def losses(random: np.random.Generator) -> Iterator[torch.Tensor]:
        for _ in range(_WEIGHTED_STEPS):
            yield torch.stack(
                [loss(pair_scene(material, random)) for _ in range(_WEIGHTED_BATCH)]
            ).mean()

    with torch.no_grad():  # Thousands of votes add up, so each starts small.
        for parameter in network[-1].parameters():
            parameter.mul_(0.1)
    return Recipe(network, losses, rounds, 6e-3, _matrices(network)[:-1])


def _matrices(network: torch.nn.Sequential) -> list[torch.Tensor]:
    return [weights for weights in network.parameters() if weights.ndim == 2]


def _noisy_and_clean(scene: PairScene, structured: bool) -> Floats:
    """(2, frames, 2 bins). A pause has no clean phase, so its target is 0.

    With the talker's phase as their target, pauses would teach the network to answer broadside.
    """
    spectra, powers = analyse(scene.audio), (abs(analyse(scene.dry)) ** 2).sum(axis=2)
    noisy = unit_phasors(spectra[1] * spectra[0].conj())
    speaking = powers > powers.max() / _SPOKEN_RANGE
    clean = speaking.T @ steering_vectors(scene.lags, FREQUENCIES)
    structure = artificial_structure(scene.audio, len(noisy)) if structured else np.float32(1)
    kept = speaking.any(axis=0) | (np.arange(len(noisy)) % _PAUSES_KEPT == 0)
    return to_sinusoids(np.asarray(np.array([noisy, clean]) * structure)[:, kept])


def _labels(scene: PairScene, window: int) -> tuple[Floats, Floats]:
    """For each frame, the angle of the talker who is louder in the window, and its importance."""
    powers = (abs(analyse(scene.dry)) ** 2).sum(axis=2).T
    angles = np.arcsin(np.clip(scene.lags * SPEED_OF_SOUND / scene.spacing, -1, 1))
    speaking = powers.max(axis=1) > powers.max() / 1000
    truth = angles[windowed_sums(powers, window).argmax(axis=1)]
    return truth.astype(np.float32), np.where(speaking, 1, _PAUSE_WEIGHT).astype(np.float32)
