"""The recipe of the two mask networks. The post-filter learns on what the guide's beam gives.

Its target is the beam with less noise, not with none, and its loss is on logarithms of mel bands.
That is what recognizers see, and they forgive noise more readily than missing speech.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import scipy
import torch
from torch.nn import functional

from arraybench.arrays import Complexes, Floats
from arraybench.audio import NARROWBAND_RATE
from arraybench.bench.training.array_scenes import ArrayScene, array_scene
from arraybench.bench.training.listener import Listener
from arraybench.bench.training.material import Material
from arraybench.corpora.bandwidth import WIDEBAND_RATE
from arraybench.frontends.beamforming import guided
from arraybench.frontends.beamforming.steering import aligned_spectra
from arraybench.frontends.features.cepstrum import MEL_FILTERS
from arraybench.frontends.networks.inference import Weights
from arraybench.frontends.networks.learning import Recipe, Recurrent, arrays_of, tensor
from arraybench.frontends.networks.masking import BINS, COLUMNS, CUES, column_of_each, pooled
from arraybench.stft import squared_magnitude

_SCENES, _BATCH, _PASSES = 576, 16, 3
_INAUDIBLE = 1e-4
"""Of the speech's mean power in a column."""
_COLUMN_WEIGHT = 0.25
"""Of the loss on single columns, against that on mel bands."""
_ROUNDS_FOR_EACH_OF_TUNING = 5
_TUNING_SCENES, _TUNING_BATCH, _TUNING_PASSES = 360, 9, 2
_WIDE_BINS = 2 * BINS - 1
_NOISE_LEFT = 0.15
"""The amplitude of the noise in the targets."""
_HEARD_WEIGHT = 30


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


@dataclass(frozen=True, eq=False)
class _Example:
    guide_cues: Floats
    share: Floats
    """Of the speech in each column: the guide's target."""
    cues: Floats
    noisy: Floats
    wanted: Floats
    """The post-filter's input and target, as powers in each column."""
    beam: Complexes
    clearer: Complexes
    """The same as spectra up to 8 kHz, for Whisper."""

    @classmethod
    def of(cls, scene: ArrayScene, network: Weights) -> "_Example":
        images, stft = np.array([scene.speech, scene.noise]), guided.STFT.at(scene.rate)
        speech, noise = aligned_spectra(stft, images, scene.nominal_delays, scene.rate)
        mvdr = guided.GuidedMvdr(speech + noise, network)
        spoken, other = (
            pooled((mvdr.trusted * squared_magnitude(x)).sum(0)) for x in (speech, noise)
        )
        beam, clean = mvdr.adapted.output, mvdr.beam(speech)
        noisy, clear, left = (pooled(squared_magnitude(x)) for x in (beam, clean, beam - clean))
        scale = 1 / (clear[:, :BINS].mean() + 1e-20)
        columns = (
            spoken / (spoken + other + 1e-20),
            scale * noisy,
            scale * (clear + _NOISE_LEFT**2 * left),
        )
        share, noisy, wanted = (np.pad(x, ((0, 0), (0, COLUMNS - x.shape[1]))) for x in columns)
        spectra = beam, clean + _NOISE_LEFT * (beam - clean)
        wide = (np.pad(x, ((0, 0), (0, _WIDE_BINS - x.shape[1]))) for x in spectra)
        return cls(mvdr.guide_cues, share, mvdr.postfilter_cues, noisy, wanted, *wide)


class Course:
    """Both networks learn from spectra. Then Whisper tunes the post-filter."""

    def __init__(self, material: Material, width: int) -> None:
        self._material = material
        self._guide = Masker(CUES["guide"], width // 2 or 1, 1)
        self._postfilter = Masker(CUES["postfilter"], width, 2)
        self.network = torch.nn.ModuleDict({"guide": self._guide, "postfilter": self._postfilter})

    def recipes(self, rounds: int) -> list[Recipe]:
        matrices = [w for name, w in self.network.named_parameters() if ".weight" in name]
        recipes = [Recipe(self.network, self._spectral_losses, rounds, 3e-3, matrices)]
        if tuning := rounds // _ROUNDS_FOR_EACH_OF_TUNING:
            own = [w for name, w in self._postfilter.named_parameters() if "weight" in name]
            recipes.append(
                Recipe(self.network, partial(self._heard_losses, Listener()), tuning, 8e-4, own)
            )
        return recipes

    def _spectral_losses(self, random: np.random.Generator) -> Iterator[torch.Tensor]:
        examples = self._examples(_SCENES, None, random)
        for _ in range(_PASSES):
            for numbers in random.permutation(_SCENES).reshape(-1, _BATCH):
                part = partial(self._part, [examples[number] for number in numbers])
                guide_loss = functional.binary_cross_entropy_with_logits(
                    self._guide.logits(part("guide_cues")),
                    part("share"),
                    weight=(part("noisy") > 0).float(),
                )
                mask = self._postfilter.logits(part("cues")).sigmoid()
                yield guide_loss + self._spectral_loss(mask, part("noisy"), part("wanted"))

    def _heard_losses(
        self, listener: Listener, random: np.random.Generator
    ) -> Iterator[torch.Tensor]:
        listener.to(self._postfilter.direct.device)
        examples = [
            *self._examples(_TUNING_SCENES * 2 // 3, WIDEBAND_RATE, random),
            *self._examples(_TUNING_SCENES // 3, NARROWBAND_RATE, random),
        ]
        columns = tensor(column_of_each(_WIDE_BINS), self.network)
        with torch.no_grad():
            wanted = torch.cat([listener(_waveforms(self._part([e], "clearer"))) for e in examples])
        for _ in range(_TUNING_PASSES):
            for numbers in random.permutation(_TUNING_SCENES).reshape(-1, _TUNING_BATCH):
                part = partial(self._part, [examples[number] for number in numbers])
                mask = self._postfilter.logits(part("cues")).sigmoid()
                gains = guided.FLOOR + (1 - guided.FLOOR) * mask[:, :, columns]
                likeness = (listener(_waveforms(gains * part("beam"))) * wanted[numbers]).sum(dim=3)
                spectral = self._spectral_loss(mask, part("noisy"), part("wanted"))
                yield _HEARD_WEIGHT * (1 - likeness.mean()) + spectral

    def _examples(
        self, count: int, rate: int | None, random: np.random.Generator
    ) -> list[_Example]:
        weights = arrays_of(self.network)
        return [
            _Example.of(array_scene(self._material, random, rate), weights) for _ in range(count)
        ]

    def _part(self, examples: list[_Example], name: str) -> torch.Tensor:
        return tensor([getattr(example, name) for example in examples], self.network)

    def _spectral_loss(
        self, mask: torch.Tensor, noisy: torch.Tensor, wanted: torch.Tensor
    ) -> torch.Tensor:
        gains = _NOISE_LEFT + (1 - _NOISE_LEFT) * mask
        enhanced, mel = gains.square() * noisy, tensor(_mel_filters(), self.network)
        return _COLUMN_WEIGHT * _log_distance(enhanced, wanted) + _log_distance(
            enhanced @ mel, wanted @ mel
        )


def _waveforms(spectra: torch.Tensor) -> torch.Tensor:
    """The torch twin of `Stft.synthesise`, from (batch, frames, bins)."""
    stft = guided.STFT.at(WIDEBAND_RATE)
    window = torch.hann_window(stft.block, device=spectra.device).sqrt()
    return torch.istft(spectra.mT, stft.fft_size, stft.hop, window=window)


def _mel_filters() -> Floats:
    """(COLUMNS, bands), each of unit sum: ETSI's up to 4 kHz, and then pairs of columns."""
    pairs = np.repeat(np.eye((COLUMNS - BINS) // 2), 2, axis=0)
    filters = scipy.linalg.block_diag(MEL_FILTERS, pairs)
    return np.asarray(filters / filters.sum(axis=0), np.float32)


def _log_distance(enhanced: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
    return ((enhanced + _INAUDIBLE) / (wanted + _INAUDIBLE)).log().square().mean()
