"""What Whisper's encoder (Radford et al., 2023) hears in clean speech, less the voice.

Its middle layers tell the sounds of any language apart, and hardly the speakers. They need half a
minute of context and 20 M weights, so a small causal network learns to imitate them.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
lazy from transformers import WhisperFeatureExtractor, WhisperModel

from arraybench.arrays import Floats, Integers
from arraybench.audio import NARROWBAND_RATE, resample
from arraybench.bench.training.voices import RATE, Voice
from arraybench.errors import require_extra
from arraybench.frontends.networks.learning import lower_precision, tensor
from arraybench.progress import Progress
from arraybench.seeding import generator

MODEL = "openai/whisper-base"
STEP = 160
"""Samples at 8 kHz for each of its frames."""
COLUMNS = 128

_WIDE_STEP = STEP * RATE // NARROWBAND_RATE
_WINDOW_STEPS = 1500
_LAYERS = (4, 5)
_GAP_STEPS = 6
_LEVEL, _HISS = 0.05, 0.005
_PRIOR_STEPS = 500
"""A voice's mean starts from this much of everyone's, lest a few words be taken for the voice."""


@dataclass(frozen=True, eq=False)
class TeacherClip:
    """A clip of whole steps at 8 kHz, and its (steps, COLUMNS) targets. Those of silence are 0."""

    audio: Floats
    targets: Floats


def listen(voices: list[Voice], progress: Progress) -> list[list[TeacherClip]]:
    """The principal components of the hidden layers, half whitened, for each clip at 16 kHz."""
    hidden_layers = _whisper()
    clips = [np.pad(clip, (0, -len(clip) % _WIDE_STEP)) for voice in voices for clip in voice]
    hidden: list[Floats] = []
    gaps: list[Floats] = []
    for audio, bounds in _windows(clips):
        progress("Listening with Whisper", len(hidden), len(clips))
        layers = hidden_layers(audio)
        hidden += [layers[start : stop - _GAP_STEPS] for start, stop in pairwise(bounds)]
        gaps.append(layers[bounds[1:] - _GAP_STEPS // 2].mean(axis=0, dtype=np.float32))

    ends = np.cumsum([0, *map(len, voices)])
    targets = _without_voices([hidden[a:b] for a, b in pairwise(ends)], np.mean(gaps, axis=0))
    heard = list(map(TeacherClip, (resample(clip, RATE) for clip in clips), targets, strict=True))
    return [heard[start:stop] for start, stop in pairwise(ends)]


def _windows(clips: list[Floats]) -> Iterator[tuple[Floats, Integers]]:
    """Clips in a row, as many as Whisper takes at once, and the steps at which they start."""
    random, done = generator(0, "hiss"), 0
    while done < len(clips):
        audio = random.normal(0, _HISS, _WINDOW_STEPS * _WIDE_STEP).astype(np.float32)
        bounds = [_GAP_STEPS]
        for clip in clips[done:]:
            stop = bounds[-1] + len(clip) // _WIDE_STEP + _GAP_STEPS
            if stop > _WINDOW_STEPS:
                break
            audio[bounds[-1] * _WIDE_STEP :][: len(clip)] += clip
            bounds.append(stop)
        done += len(bounds) - 1
        yield _LEVEL * audio, np.array(bounds)


def _whisper() -> Callable[[Floats], Floats]:
    """From a window of audio to (steps, units). It is downloaded from Hugging Face on first use."""
    require_extra("Training `phonetic`", "distil", "transformers")
    encoder, spectrogram = WhisperModel.from_pretrained(MODEL).encoder, WhisperFeatureExtractor()
    encoder.layers = encoder.layers[: max(_LAYERS)]
    encoder.layer_norm = torch.nn.Identity()
    encoder.eval().to("cuda" if torch.cuda.is_available() else "cpu")

    def hidden_layers(audio: Floats) -> Floats:
        inputs = tensor(spectrogram(audio, sampling_rate=RATE).input_features, encoder)
        with torch.inference_mode(), lower_precision(inputs):
            layers = encoder(inputs, output_hidden_states=True).hidden_states
        # Each step gets unit length, since a few would otherwise dwarf the rest.
        units = [torch.nn.functional.normalize(layers[n][0].float(), dim=1) for n in _LAYERS]
        return torch.hstack(units).half().cpu().numpy()

    return hidden_layers


def _without_voices(voices: list[list[Floats]], silence: Floats) -> list[Floats]:
    sums = np.array([sum(clip.sum(axis=0, dtype=np.float32) for clip in v) for v in voices])
    steps = np.array([[sum(map(len, voice))] for voice in voices], np.float32)
    overall = sums.sum(axis=0) / steps.sum()
    means = (sums + _PRIOR_STEPS * overall) / (steps + _PRIOR_STEPS)
    sample = [clip[::5] - mean for voice, mean in zip(voices, means, strict=True) for clip in voice]
    stacked = np.vstack(sample)
    variances, axes = np.linalg.eigh(stacked.T @ stacked / len(stacked))
    kept = variances[::-1][:COLUMNS].clip(1e-12)
    turn = axes[:, ::-1][:, :COLUMNS] / kept**0.25 / np.sqrt(np.sqrt(kept).mean())
    return [
        ((clip - (mean + silence - overall)) @ turn).astype(np.float16)
        for voice, mean in zip(voices, means, strict=True)
        for clip in voice
    ]
