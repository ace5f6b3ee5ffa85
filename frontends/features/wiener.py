"""The Advanced Front-End's noise reduction: two mel-warped Wiener filters in a row.

A stage takes one step per block of 80 samples, and loses two blocks at the end. Its noise estimate
and its denoised spectrum are magnitudes on 65 bins. The constants are those of ES 202 050.
"""

from dataclasses import dataclass

import numpy as np

from arraybench.arrays import Floats, Integers
from arraybench.audio import NARROWBAND_RATE
from arraybench.frontends.features.framing import FRAME, HOP, blocks, mel_bins, power_spectra
from arraybench.kernels import kernel

_BINS = 65
_BIN_WIDTH = 62.5
_REACH = 8
"""The filters have taps from -8 to 8."""
_WINDOW_LEAD = 20
"""A step's window starts this many samples before its block."""
_WINDOW = 0.5 - 0.5 * np.cos(2 * np.pi * (np.arange(FRAME) + 0.5) / FRAME)
_NOISE_FLOOR = float(np.exp(-10))
_LEAST_SNR = 0.079432823  # -22 dB


def _mel_smoothing() -> Floats:
    """(bins, 25 bands): triangles that each sum to 1."""
    centres = mel_bins(0, _BIN_WIDTH)
    triangles = [np.interp(np.arange(_BINS), centres, peak) for peak in np.eye(len(centres))]
    return np.column_stack([triangle / triangle.sum() for triangle in triangles])


def _mel_idct(smoothing: Floats) -> Floats:
    """(25 bands, taps 0 to 8): from band gains to half of the symmetric, windowed response."""
    centres = _BIN_WIDTH * np.arange(_BINS) @ smoothing
    centres[[0, -1]] = 0, NARROWBAND_RATE / 2
    edges = np.pad(centres, 1, mode="edge")
    widths = (edges[2:] - edges[:-2]) / NARROWBAND_RATE
    taps = np.arange(_REACH + 1)
    window = 0.5 + 0.5 * np.cos(2 * np.pi * taps / (2 * _REACH + 1))
    cosines = np.cos(2 * np.pi * np.outer(centres, taps) / NARROWBAND_RATE)
    return np.asarray(widths[:, None] * cosines * window)


MEL_SMOOTHING = _mel_smoothing()
_GAINS_TO_TAPS = MEL_SMOOTHING @ _mel_idct(MEL_SMOOTHING)
_UNIT_GAIN_TAPS = _GAINS_TO_TAPS.sum(axis=0)


@dataclass(frozen=True, eq=False)
class FirstStage:
    """The first stage's output, and what later parts read from each of its steps."""

    output: Floats
    gains: Floats
    """(steps, 65)."""
    denoised_sums: Floats
    """The denoised magnitudes, summed over the bins."""
    speech_runs: Integers
    """How many loud blocks in a row the energy detector has seen."""


def first_stage(signal: Floats) -> FirstStage:
    """Filter with a noise estimate that rests while an energy detector hears speech."""
    powers = _half_resolution_powers(signal)
    steps = len(powers) - 1
    samples = signal[: steps * HOP].reshape(steps, HOP)
    levels = 0.5 + 16 * np.log2(1 + np.einsum("tn,tn->t", samples, samples) / 64)
    noise_rates, speech_runs = np.empty(steps), np.empty(steps, np.int64)
    _detect_speech(levels, noise_rates, speech_runs)
    noise = np.empty((steps, _BINS))
    _track_gated_noise(powers, noise_rates, noise)
    gains, denoised_sums = _wiener_gains(powers, noise)
    return FirstStage(_filtered(signal, gains @ _GAINS_TO_TAPS), gains, denoised_sums, speech_runs)


def second_stage(first: FirstStage) -> Floats:
    """Filter again, with a noise estimate that never rests, and more gently during speech."""
    powers = _half_resolution_powers(first.output)
    noise = np.empty((len(powers) - 1, _BINS))
    _track_noise(powers, noise)
    gains, _ = _wiener_gains(powers, noise)
    strengths = np.empty(len(gains))
    _factorise(first.denoised_sums, noise.sum(axis=1), strengths)
    taps = _UNIT_GAIN_TAPS + strengths[:, None] * (gains @ _GAINS_TO_TAPS - _UNIT_GAIN_TAPS)
    return _filtered(first.output, taps)


def _half_resolution_powers(signal: Floats) -> Floats:
    """(1 + steps, 65) power spectra. Row 0 is the silence before the first step."""
    steps = len(signal) // HOP - 2
    padded = np.concatenate([np.zeros(_WINDOW_LEAD), signal])
    powers = np.zeros((1 + steps, _BINS))
    for run, buffer in blocks(steps):
        _window(padded[run.start * HOP :], _WINDOW, buffer)
        _halve_resolution(power_spectra(buffer), powers[1:][run])
    return powers


def _wiener_gains(powers: Floats, noise: Floats) -> tuple[Floats, Floats]:
    gains, denoised_sums = np.empty_like(noise), np.empty(len(noise))
    _decide_gains(powers, noise, gains, denoised_sums)
    return gains, denoised_sums


def _filtered(signal: Floats, taps: Floats) -> Floats:
    output = np.empty((len(taps), HOP))
    _convolve(np.concatenate([np.zeros(_REACH), signal]), taps, output)
    return output.ravel()


@kernel
def _window(signal: Floats, window: Floats, frames: Floats) -> None:
    for step in range(len(frames)):
        samples = signal[step * HOP :]
        for n in range(FRAME):
            frames[step, n] = samples[n] * window[n]


@kernel
def _halve_resolution(fine: Floats, coarse: Floats) -> None:
    for step in range(len(fine)):
        for b in range(_BINS - 1):
            coarse[step, b] = (fine[step, 2 * b] + fine[step, 2 * b + 1]) / 2
        coarse[step, -1] = fine[step, -1]


@kernel
def _detect_speech(levels: Floats, noise_rates: Floats, speech_runs: Integers) -> None:
    """The energy detector. It sets how fast the noise estimate moves: not at all during speech."""
    background, run, hangover, speech = 0.0, 0, 0, False
    for step in range(len(levels)):
        excess = levels[step] - background
        if step < 9:
            background += excess / (step + 1)
        elif excess < 20:
            background += (0.03 if excess < 0 else 0.01) * excess
        background = max(background, 80.0)

        if step >= 4 and levels[step] - background > 15:
            speech, run = True, run + 1
        elif step >= 4:
            hangover = 15 if run > 4 else hangover
            speech, run, hangover = hangover > 0, 0, max(hangover - 1, 0)
        noise_rates[step] = 0.0 if speech else max(1 / (step + 1), 0.01)
        speech_runs[step] = run


@kernel
def _track_gated_noise(powers: Floats, rates: Floats, noise: Floats) -> None:
    estimate = np.zeros(_BINS)
    for step in range(len(noise)):
        for b in range(_BINS):
            magnitude = np.sqrt((powers[step, b] + powers[step + 1, b]) / 2)
            estimate[b] = max(estimate[b] + rates[step] * (magnitude - estimate[b]), _NOISE_FLOOR)
            noise[step, b] = estimate[b]


@kernel
def _track_noise(powers: Floats, noise: Floats) -> None:
    estimate = np.zeros(_BINS)
    for step in range(len(noise)):
        for b in range(_BINS):
            old, power = estimate[b], (powers[step, b] + powers[step + 1, b]) / 2
            if step < 10:
                new = old + (power - old) / (step + 1)
            else:
                new = old * (0.9 + 0.1 * power / (power + old) * (1 + old / (old + 0.1 * power)))
            estimate[b] = max(new, _NOISE_FLOOR**2)
            noise[step, b] = np.sqrt(estimate[b])


@kernel
def _decide_gains(powers: Floats, noise: Floats, gains: Floats, denoised_sums: Floats) -> None:
    """The decision-directed Wiener gain, refined once, on ratios of magnitudes."""
    denoised = np.zeros(_BINS)
    for step in range(len(gains)):
        total = 0.0
        for b in range(_BINS):
            observed = np.sqrt((powers[step, b] + powers[step + 1, b]) / 2) / noise[step, b]
            prior = 0.98 * denoised[b] / noise[step, b] + 0.02 * max(observed - 1, 0.0)
            refined = max(observed * prior / (1 + prior), _LEAST_SNR)
            gains[step, b] = refined / (1 + refined)
            denoised[b] = gains[step, b] * np.sqrt(powers[step + 1, b])
            total += denoised[b]
        denoised_sums[step] = total


@kernel
def _factorise(denoised_sums: Floats, noise_sums: Floats, strengths: Floats) -> None:
    """Gain factorisation: the filter acts at 80 % in pauses, and at 10 % during speech."""
    low_snr, strength = 0.0, 0.8
    for step in range(len(strengths)):
        speech = denoised_sums[step] * denoised_sums[step + 1] * denoised_sums[step + 2]
        snr = 20 / 3 * np.log10(max(speech / noise_sums[step] ** 3, 1e-5))
        if step < 9:
            low_snr += (snr - low_snr) / (step + 1)
        elif snr - low_snr < 10:
            low_snr += (0.05 if snr < low_snr else 0.01) * (snr - low_snr)
        if denoised_sums[step + 2] > 100:
            in_pause = snr < low_snr + 3.5
            strength = min(strength + 0.15, 0.8) if in_pause else max(strength - 0.3, 0.1)
        strengths[step] = strength


@kernel
def _convolve(padded: Floats, taps: Floats, output: Floats) -> None:
    """Filter each block with its own symmetric taps. `padded` starts _REACH samples early."""
    for step in range(len(output)):
        samples, block = padded[step * HOP :], output[step]
        for n in range(HOP):
            block[n] = taps[step, 0] * samples[n + _REACH]
        for lag in range(1, _REACH + 1):
            tap, early, late = taps[step, lag], samples[_REACH - lag :], samples[_REACH + lag :]
            for n in range(HOP):
                block[n] += tap * (early[n] + late[n])
