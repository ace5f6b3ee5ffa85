"""How different two waveforms sound to Whisper's encoder, as a loss that has a gradient."""

import torch
from torch.nn import functional

from arraybench.errors import require_extra
from arraybench.recognizer.conditioning import LEVEL_DB

MODEL = "openai/whisper-tiny"
"""Not the model that judges by default, so that nothing is tuned to that one's quirks."""

_WINDOW, _HOP = 400, 160
_FIRST_LEVEL_BIN = 8
_FIRST_LAYER = 1
"""Earlier ones tell how much noise there is, more than what is said."""


class Listener(torch.nn.Module):
    """It hears a few seconds at 16 kHz, without the padding to 30 s that would cost tenfold."""

    def __init__(self) -> None:
        super().__init__()
        require_extra("Training `masks`", "distil", "transformers")
        from transformers import WhisperFeatureExtractor, WhisperModel

        self.encoder = WhisperModel.from_pretrained(MODEL).encoder.eval().requires_grad_(False)
        self.filters = torch.nn.Buffer(torch.tensor(WhisperFeatureExtractor().mel_filters).float())

    def forward(self, waveforms: torch.Tensor) -> torch.Tensor:
        """(batch, layers, steps, units), each step of unit length, from (batch, samples)."""
        encoder = self.encoder
        hidden = functional.gelu(encoder.conv1(self._log_mels(waveforms)))
        hidden = functional.gelu(encoder.conv2(hidden)).mT
        hidden, layers = hidden + encoder.embed_positions.weight[: hidden.shape[1]], []
        for layer in encoder.layers:
            layers.append(hidden := layer(hidden, None))
        heard = torch.stack(layers[_FIRST_LAYER:], dim=1)
        # Without what all steps share, which is most of their length.
        return functional.normalize(heard - heard.mean(dim=2, keepdim=True), dim=3)

    def _log_mels(self, waveforms: torch.Tensor) -> torch.Tensor:
        """Whisper's, at the level at which the benchmark hands it a waveform."""
        window = torch.hann_window(_WINDOW, device=waveforms.device)
        spectra = torch.stft(waveforms, _WINDOW, _HOP, window=window, return_complex=True)
        powers = torch.view_as_real(spectra).square().sum(dim=3)
        frames = powers[:, _FIRST_LEVEL_BIN:].sum(dim=1) * 2 / (_WINDOW * window.square().sum())
        gains = 10 ** (LEVEL_DB / 10) / frames.quantile(0.95, dim=1)
        mels = (gains[:, None, None] * (self.filters.T @ powers)).clamp(min=1e-10).log10()
        return (mels.maximum(mels.amax(dim=(1, 2), keepdim=True) - 8) + 4) / 4
