"""The recipe of the two mask networks. The post-filter learns on what the guide's beam gives.

Its target is the beam with less noise, not with none, and its loss is on logarithms of mel bands.
That is what recognizers see, and they forgive noise more readily than missing speech.
"""

from collections.abc import Iterator

import numpy as np
import scipy
import torch
from torch.nn import functional

from arraybench.arrays import Floats
from arraybench.bench.training.array_scenes import ArrayScene, array_scene
from arraybench.bench.training.material import Material
from arraybench.frontends.beamforming import guided
from arraybench.frontends.beamforming.steering import aligned_spectra
from arraybench.frontends.features.cepstrum import MEL_FILTERS
from arraybench.frontends.networks.inference import Weights
from arraybench.frontends.networks.learning import Recipe, Recurrent, arrays_of, tensor
from arraybench.frontends.networks.masking import BINS, COLUMNS, CUES, pooled
from arraybench.stft import squared_magnitude

_SCENES, _BATCH, _PASSES = 576, 16, 3
_NOISE_LEFT = 0.15
"""The amplitude of the noise in the target, and so the least gain in training."""
_INAUDIBLE = 1e-4
"""Of the speech's mean power in a column."""
_COLUMN_WEIGHT = 0.25
"""Of the loss on single columns, against that on mel bands."""


class Masker(Recurrent):
    """The torch twin of `masking.network_mask`, without its logistic function."""

    def __init__(self, cues: int, width: int, layers: int) -> None:
        super().__init__(cues * COLUMNS, width, layers, 2 * COLUMNS)
        self.direct = torch.nn.Parameter(torch.zeros(cues, COLUMNS))
        with torch.no_grad():  # It starts as a plain gain from the SNR.
            self.direct[1] = 1.5

    def logits(self, cues: torch.Tensor) -> torch.Tensor:
        offsets, slopes = self(cues.flatten(2)).chunk(2, dim=2)
        return torch.add(offsets, slopes * cues[:, :, 1] + (self.direct * cues).sum(dim=2))


def recipe(material: Material, width: int, rounds: int) -> Recipe:
    guide = Masker(CUES["guide"], width // 2 or 1, 1)
    postfilter = Masker(CUES["postfilter"], width, 2)
    network = torch.nn.ModuleDict({"guide": guide, "postfilter": postfilter})

    def losses(random: np.random.Generator) -> Iterator[torch.Tensor]:
        weights = arrays_of(network)
        examples = [_example(array_scene(material, random), weights) for _ in range(_SCENES)]
        mel = tensor(_mel_filters(), network)
        for _ in range(_PASSES):
            for batch in random.permutation(_SCENES).reshape(-1, _BATCH):
                parts = zip(*(examples[index] for index in batch), strict=True)
                guide_cues, cues, share, noisy, wanted = (tensor(part, network) for part in parts)
                guide_loss = functional.binary_cross_entropy_with_logits(
                    guide.logits(guide_cues), share, weight=(noisy > 0).float()
                )
                gains = _NOISE_LEFT + (1 - _NOISE_LEFT) * postfilter.logits(cues).sigmoid()
                enhanced = gains.square() * noisy
                yield (
                    guide_loss
                    + _COLUMN_WEIGHT * _log_distance(enhanced, wanted)
                    + _log_distance(enhanced @ mel, wanted @ mel)
                )

    matrices = [w for name, w in network.named_parameters() if ".weight" in name]
    return Recipe(network, losses, rounds, 3e-3, matrices)


def _example(scene: ArrayScene, network: Weights) -> tuple[Floats, ...]:
    """Both networks' cues, the guide's target, and the post-filter's input and target powers."""
    images, stft = np.array([scene.speech, scene.noise]), guided.STFT.at(scene.rate)
    speech, noise = aligned_spectra(stft, images, scene.nominal_delays, scene.rate)
    mvdr = guided.GuidedMvdr(speech + noise, network)
    spoken, other = (pooled((mvdr.trusted * squared_magnitude(x)).sum(0)) for x in (speech, noise))
    output, clean = mvdr.adapted.output, mvdr.beam(speech)
    noisy, clear, left = (pooled(squared_magnitude(x)) for x in (output, clean, output - clean))
    scale = 1 / (clear[:, :BINS].mean() + 1e-20)
    columns = (
        spoken / (spoken + other + 1e-20),
        scale * noisy,
        scale * (clear + _NOISE_LEFT**2 * left),
    )
    missing = (0, 0), (0, COLUMNS - noisy.shape[1])
    return mvdr.guide_cues, mvdr.postfilter_cues, *(np.pad(part, missing) for part in columns)


def _mel_filters() -> Floats:
    """(COLUMNS, bands), each of unit sum: ETSI's up to 4 kHz, and then pairs of columns."""
    pairs = np.repeat(np.eye((COLUMNS - BINS) // 2), 2, axis=0)
    filters = scipy.linalg.block_diag(MEL_FILTERS, pairs)
    return np.asarray(filters / filters.sum(axis=0), np.float32)


def _log_distance(enhanced: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
    return ((enhanced + _INAUDIBLE) / (wanted + _INAUDIBLE)).log().square().mean()
