"""The recipe of the two mask networks. The post-filter learns on what the guide's beam gives."""

from collections.abc import Iterator

import numpy as np
import torch

from arraybench.arrays import Floats
from arraybench.bench.training.array_scenes import ArrayScene, array_scene
from arraybench.frontends.beamforming import guided
from arraybench.frontends.beamforming.steering import aligned_spectra
from arraybench.frontends.features.cepstrum import MEL_FILTERS
from arraybench.frontends.networks.inference import Weights
from arraybench.frontends.networks.learning import Recipe, Recurrent, arrays_of, tensor

_SCENES, _BATCH, _PASSES = 144, 12, 2
_COMPRESSION = 0.15
"""On powers. It is near the logarithm that features take, but lets go of what is very quiet."""
_FLOOR = 1e-4
"""Of the speech's mean power in a band."""


class _Masker(Recurrent):
    """The torch twin of `guided.network_mask`."""

    def __init__(self, cues: int, width: int, layers: int, look_ahead: int) -> None:
        super().__init__(cues * guided.BINS, width, layers, guided.BINS)
        self.direct = torch.nn.Parameter(torch.zeros(cues, guided.BINS))
        self._look_ahead = look_ahead

    def logits(self, cues: torch.Tensor) -> torch.Tensor:
        flat = cues.flatten(2)
        later = torch.cat([flat, flat[:, -1:].expand(-1, self._look_ahead, -1)], dim=1)
        return torch.add(self(later)[:, self._look_ahead :], (self.direct * cues).sum(dim=2))


def recipe(clips: list[list[Floats]], width: int, rounds: int) -> Recipe:
    guide = _Masker(guided.GUIDE_CUES, width * 4 // 5 or 1, 1, 0)
    postfilter = _Masker(guided.POSTFILTER_CUES, width, 2, guided.POSTFILTER_LOOK_AHEAD)
    network = torch.nn.ModuleDict({"guide": guide, "postfilter": postfilter})
    with torch.no_grad():  # Both start as a plain gain from the SNR.
        guide.direct[1] = postfilter.direct[1] = 1.5

    def losses(random: np.random.Generator) -> Iterator[torch.Tensor]:
        weights = arrays_of(network)
        examples = [_example(array_scene(clips, random), weights) for _ in range(_SCENES)]
        mel = tensor(MEL_FILTERS.astype(np.float32), network)
        for _ in range(_PASSES):
            for batch in random.permutation(_SCENES).reshape(-1, _BATCH):
                parts = zip(*(examples[index] for index in batch), strict=True)
                guide_cues, share, cues, noisy, clean = (tensor(part, network) for part in parts)
                guide_loss = torch.nn.functional.binary_cross_entropy_with_logits(
                    guide.logits(guide_cues), share
                )
                enhanced = postfilter.logits(cues).sigmoid().square() * noisy
                yield (
                    guide_loss
                    + _distance(enhanced, clean)
                    + 3 * _distance(enhanced @ mel, clean @ mel)
                )

    return Recipe(network, losses, rounds, learning_rate=2.5e-3)


def _example(scene: ArrayScene, network: Weights) -> tuple[Floats, ...]:
    """The guide's cues and target, then the post-filter's cues, and its input and target powers."""
    images = np.array([scene.speech, scene.noise])
    speech, noise = aligned_spectra(guided.STFT, images, scene.nominal_delays)
    mvdr = guided.GuidedMvdr(speech + noise, network)
    wanted, unwanted = ((mvdr.trusted * abs(image) ** 2).sum(axis=0) for image in (speech, noise))
    output, cues = mvdr.postfilter_cues()
    clean = abs(mvdr.beam(speech)) ** 2
    scale = 1 / clean.mean()
    return (
        mvdr.guide_cues,
        wanted / (wanted + unwanted + 1e-20),
        cues,
        scale * abs(output) ** 2,
        scale * clean,
    )


def _distance(enhanced: torch.Tensor, clean: torch.Tensor) -> torch.Tensor:
    level = clean.mean(dim=(1, 2), keepdim=True)
    compressed = (
        ((powers / level + _FLOOR).log() * _COMPRESSION).exp() for powers in (enhanced, clean)
    )
    return 10 * torch.nn.functional.mse_loss(next(compressed), next(compressed))
