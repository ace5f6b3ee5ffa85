"""Multi-channel noise, (channels, samples): diffuse, uncorrelated, from a point, or recorded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import scipy

from arraybench.arrays import Complexes, Floats
from arraybench.audio import NARROWBAND_RATE
from arraybench.coherence import diffuse_coherence
from arraybench.corpora.environment import Environment, Noise
from arraybench.corpora.levels import power
from arraybench.corpora.responses import measured_responses, reference_response, responses_in
from arraybench.errors import UserError
from arraybench.rumble import rumble_filter
from arraybench.seeding import generator

_BANDS = 256
"""The diffuse coherence is exact in the middle of each of this many bands."""
_DRIFT_SECONDS = 0.5
"""The level takes a new random value this often."""
_SILENT = 1e-20
_CARDIOID_DIRECTIVITY = 3
"""An omnidirectional microphone picks up this many times a cardioid's diffuse noise."""


@dataclass(frozen=True, eq=False)
class NoiseSum:
    audio: Floats
    reference_power: float
    """Its power at the environment's reference microphone, or else at the array."""


@dataclass(frozen=True, eq=False)
class NoiseMaker:
    """Makes the noises of one utterance."""

    environment: Environment
    rate: int
    samples: int
    seed: int
    utterance: str
    part: str
    """Training and test take different parts of a recording."""
    chatter: Sequence[Floats] = ()

    def total(self, noises: Mapping[str, Noise]) -> NoiseSum:
        """The sum of some noises, each at its drawn level."""
        total = np.zeros((len(self.environment.array.layout), self.samples), np.float32)
        is_calibrated, levels = self.environment.mixing.speech_level_db is not None, 0.0
        for name, noise in noises.items():
            random = generator(self.seed, self.utterance, "noise", name)
            level = 10 ** (random.uniform(*noise.level_db) / 10)
            # These draws come before the signal's, whose number depends on the array.
            gains = (
                drift(noise.drift_db, self.samples, random, self.rate) if noise.drift_db else None
            )
            signal, pickup = self._signal(noise, random)
            if gains is not None:
                signal = signal * gains
            if (measured := power(signal)) < _SILENT:
                raise UserError(f"The noise '{name}' is digital silence in {self.utterance}.")
            if is_calibrated and noise.recording:
                level, pickup = level * measured, 1
            total += signal * np.float32(np.sqrt(level * pickup / measured))
            levels += level
        return NoiseSum(total, levels)

    def _signal(self, noise: Noise, random: np.random.Generator) -> tuple[Floats, float]:
        """Also how much more of its power the array picks up than the reference microphone."""
        if noise.recording and noise.field == "recorded":
            return noise.recording.pieces(self.part, self.rate, self.samples, 1, random), 1
        environment, responses, reference = self.environment, None, None
        if noise.responses:
            responses = measured_responses(noise.responses, self.rate)
        elif noise.position:
            responses = responses_in(environment, noise.position, self.rate)
            reference = reference_response(environment, noise.position, self.rate)
        positions, pickup = environment.array.positions, 1.0
        length = noise_length(max(self.samples, 0 if responses is None else responses.shape[1]))
        spectra = self._spectra(noise, len(positions) if responses is None else 1, length, random)
        if responses is not None:
            source, spectra = spectra, spectra * _transfer(responses, length)
            if reference is not None:
                pickup = power(spectra) / power(source * _transfer(reference, length))
        elif noise.field == "diffuse":
            spectra, pickup = (
                make_diffuse(spectra, positions, self.rate),
                _diffuse_pickup(environment),
            )
        return np.asarray(scipy.fft.irfft(spectra, length)[:, : self.samples]), pickup

    def _spectra(
        self, noise: Noise, count: int, length: int, random: np.random.Generator
    ) -> Complexes:
        """(count, length / 2): unrelated signals of the noise's kind and shape."""
        if noise.recording:
            signals = noise.recording.pieces(self.part, self.rate, length, count, random)
        elif noise.chatter:  # Backwards, it sounds like speech and holds no word.
            signals = running_speech(self.chatter, length, 0.2, random, self.rate)[None, ::-1]
        else:  # Uniform draws are the cheapest. Each sample sums thousands, so it is Gaussian.
            draws = random.random((count, length), np.float32) - 0.5
            return draws.view(np.complex64) * _shape(noise, length, self.rate)
        return np.asarray(scipy.fft.rfft(signals)[:, :-1] * _shape(noise, length, self.rate))


def noise_length(samples: int) -> int:
    """The next length that transforms quickly and splits evenly into bands."""
    return 2 * _BANDS * int(scipy.fft.next_fast_len(-(-samples // (2 * _BANDS)), real=True) or 1)


def make_diffuse(spectra: Complexes, positions: Floats, rate: int = NARROWBAND_RATE) -> Complexes:
    """Mix independent (channels, bins) spectra so that their coherence is a diffuse field's.

    The bins are those of a `noise_length`, without the highest.
    """
    channels, _ = spectra.shape
    parts = spectra.astype(np.complex64, copy=False).view(np.float32).reshape(channels, _BANDS, -1)
    mixed = np.empty_like(parts)
    np.matmul(
        _coherence_roots(positions.tobytes(), rate), parts.swapaxes(0, 1), out=mixed.swapaxes(0, 1)
    )
    return mixed.reshape(channels, -1).view(np.complex64)


def magnitude_response(noise: Noise, frequencies: Floats) -> Floats:
    """A second-order Butterworth high-pass, and a first-order low-pass at each corner."""
    rise = (frequencies / noise.highpass_hz) ** 4
    response = rise / (1 + rise)
    for corner in noise.corners_hz:
        response /= 1 + (frequencies / corner) ** 2
    return np.asarray(np.sqrt(response))


def running_speech(
    clips: Sequence[Floats],
    samples: int,
    longest_pause: float,
    random: np.random.Generator,
    rate: int = NARROWBAND_RATE,
) -> Floats:
    """Random clips one after another, starting anywhere in the first."""
    signal = np.zeros(samples, np.float32)
    clip = clips[int(random.integers(len(clips)))]
    clip, start = clip[random.integers(len(clip) // 2 + 1) :], 0
    while start < samples:
        signal[start : start + len(clip)] = clip[: samples - start]
        start += len(clip) + round(random.uniform(0, longest_pause) * rate)
        clip = clips[int(random.integers(len(clips)))]
    return signal


@lru_cache(maxsize=512)
def _shape(noise: Noise, length: int, rate: int) -> Floats:
    frequencies = np.arange(length // 2, dtype=np.float32) * (rate / length)
    return magnitude_response(noise, frequencies) * rumble_filter(frequencies)


def _diffuse_pickup(environment: Environment) -> float:
    """A calibrated level is the microphones' own, whatever their pattern."""
    is_relative = environment.mixing.speech_level_db is None
    is_omni = environment.array.pattern == "omni" and environment.reference_microphone is not None
    return _CARDIOID_DIRECTIVITY if is_omni and is_relative else 1


def _transfer(responses: Floats, length: int) -> Complexes:
    return _transfer_of_bytes(responses.tobytes(), len(responses), length)


@lru_cache(maxsize=128)
def _transfer_of_bytes(responses: bytes, channels: int, length: int) -> Complexes:
    taps = np.frombuffer(responses, np.float32).reshape(channels, -1)
    return np.asarray(scipy.fft.rfft(taps, length)[:, :-1])


def drift(
    decibels: float, samples: int, random: np.random.Generator, rate: int = NARROWBAND_RATE
) -> Floats:
    """(samples,) gains that wander within ±`decibels`."""
    step = round(_DRIFT_SECONDS * rate)
    levels = random.uniform(-decibels, decibels, samples // step + 2)
    gains = (10 ** (levels / 20)).astype(np.float32)
    ramp = np.arange(step, dtype=np.float32) / step
    return np.asarray((gains[:-1, None] + np.diff(gains)[:, None] * ramp).ravel()[:samples])


@lru_cache(maxsize=16)
def _coherence_roots(positions: bytes, rate: int) -> Floats:
    """Symmetric square roots. Unlike other factors they are unique and smooth over frequency."""
    frequencies = (np.arange(_BANDS) + 0.5) * rate / 2 / _BANDS
    coherence = diffuse_coherence(np.frombuffer(positions).reshape(-1, 3), frequencies)
    values, vectors = np.linalg.eigh(coherence)
    roots = vectors * np.sqrt(np.maximum(values, 0))[:, None, :] @ vectors.swapaxes(1, 2)
    return np.asarray(roots, np.float32)
