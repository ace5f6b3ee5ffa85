"""Localizers that need no training: GCC-PHAT, and three from pyroomacoustics."""

from typing import Annotated

import numpy as np
from annotated_types import Interval
lazy import pyroomacoustics

from arraybench.arrays import Floats
from arraybench.audio import NARROWBAND_RATE
from arraybench.frontends import Localization, Setup, localizer
from arraybench.frontends.localization.directions import (
    ANGLES,
    AZIMUTHS,
    ELEVATIONS,
    closest_pairs,
    principal_axes,
)
from arraybench.frontends.localization.frames import (
    FREQUENCIES,
    STFT,
    Window,
    analyse,
    frame_ends,
    frames_in,
    live_channels,
    unaliased,
    unit_phasors,
)
from arraybench.frontends.localization.spatial_spectrum import SpatialSpectrum
from arraybench.geometry import SPEED_OF_SOUND

STEP = 0.096
"""Seconds between the estimates of pyroomacoustics, each of which takes milliseconds."""
Step = Annotated[float, Interval(ge=0.008, le=1)]

_LOWEST_FREQUENCY, _HIGHEST_FREQUENCY = 500, 3700


@localizer("gcc-phat", sample_rate=NARROWBAND_RATE)
def gcc_phat(audio: Floats, setup: Setup, *, window: Window = 1.0) -> Localization:
    """The peak of the cross-correlation with the phase transform (Knapp and Carter, 1976)."""
    spectrum = SpatialSpectrum(audio, setup, window)
    for pair in spectrum.pairs():
        phasors = unit_phasors(pair.cross)
        spectrum.accumulate(
            pair, pair.steered_response(phasors), abs(phasors[:, : pair.bins]).sum(axis=1)
        )
    return spectrum.peak()


@localizer("music", sample_rate=NARROWBAND_RATE)
def music(audio: Floats, setup: Setup, *, window: Window = 1.0, step: Step = STEP) -> Localization:
    """MUSIC (Schmidt, 1986), the paper's baseline."""
    return _pyroomacoustics("MUSIC", audio, setup, window, step)


@localizer("normmusic", sample_rate=NARROWBAND_RATE)
def normalised_music(
    audio: Floats, setup: Setup, *, window: Window = 1.0, step: Step = STEP
) -> Localization:
    """MUSIC in which every frequency has the same say."""
    return _pyroomacoustics("NormMUSIC", audio, setup, window, step)


@localizer("srp-phat", sample_rate=NARROWBAND_RATE)
def srp_phat(
    audio: Floats, setup: Setup, *, window: Window = 1.0, step: Step = STEP
) -> Localization:
    """The steered response power with the phase transform."""
    return _pyroomacoustics("SRP", audio, setup, window, step)


def _pyroomacoustics(
    algorithm: str, audio: Floats, setup: Setup, window: float, step: float
) -> Localization:
    """It searches along the array's own axes. While any channel is dead there is no estimate."""
    spectra, length, stride = analyse(audio), frames_in(window), frames_in(step)
    frames = np.arange(stride - 1, spectra.shape[1], stride)
    delays, confidence = np.zeros((len(frames), len(audio))), np.zeros(len(frames))
    estimates = Localization(frame_ends(spectra.shape[1])[frames], delays, confidence)
    pairs = closest_pairs(setup.positions)
    if not pairs:
        return estimates
    usable = unaliased(min(spacing for *_, spacing in pairs)) & (FREQUENCIES <= _HIGHEST_FREQUENCY)
    high = usable & (FREQUENCIES >= _LOWEST_FREQUENCY)
    bins = np.flatnonzero(high if high.sum() > 1 else usable)
    if len(bins) < 2:
        return estimates

    axes, dimensions = principal_axes(setup.positions)
    coordinates = (setup.positions - setup.positions.mean(axis=0)) @ axes.T
    if dimensions == 1:
        grid = {"dim": 2, "azimuth": ANGLES + np.pi / 2}
    else:
        grid = {"dim": 3, "azimuth": AZIMUTHS, "colatitude": np.pi / 2 - ELEVATIONS[dimensions]}
    spanned = coordinates[:, : 2 if dimensions == 1 else 3]
    finder = pyroomacoustics.doa.algorithms[algorithm](
        spanned.T, setup.sample_rate, STFT.fft_size, SPEED_OF_SOUND, **grid
    )
    candidates = -(spanned @ finder.grid.cartesian[: spanned.shape[1]]).T / SPEED_OF_SOUND
    live = live_channels(spectra, length)
    for index, frame in enumerate(frames):
        if not live[frame].all():
            continue
        past = spectra[:, max(frame + 1 - length, 0) : frame + 1]
        with np.errstate(divide="ignore", invalid="ignore"):  # A perfect fit divides by 0.
            finder.locate_sources(
                np.pad(past, ((0, 0), (0, 0), (1, 1))).swapaxes(1, 2), freq_bins=bins + 1
            )
        delays[index] = candidates[np.argmax(finder.grid.values)]
        # It reports no confidence, so take how well the channels' phases agree once aligned.
        phasors = unit_phasors(past[:, :, bins])
        aligned = phasors * np.exp(2j * np.pi * delays[index, :, None, None] * FREQUENCIES[bins])
        agreement = (np.mean(abs(aligned.sum(axis=0)) ** 2) / len(audio) - 1) / (len(audio) - 1)
        confidence[index] = np.clip(agreement, 0, 1)
    return estimates
