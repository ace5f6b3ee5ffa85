"""Blind methods from other libraries: dereverberation and source separation."""

from typing import Annotated

import numpy as np
from annotated_types import Interval
lazy from nara_wpe.wpe import wpe
lazy from pyroomacoustics.bss import auxiva as separate

from arraybench.arrays import Complexes, Floats
from arraybench.frontends import Setup, frontend
from arraybench.frontends.beamforming.covariances import covariance
from arraybench.frontends.beamforming.guided import STFT
from arraybench.frontends.beamforming.steering import aligned_spectra

Count = Annotated[int, Interval(ge=1, le=100)]

_FRAMES_PER_UNKNOWN = 2
_WEAKEST = 1e-5
"""A component with less of the strongest one's power is a dead or duplicated channel."""


@frontend("wpe-das")
def wpe_delay_and_sum(
    audio: Floats, setup: Setup, *, taps: Count = 4, delay: Count = 3, iterations: Count = 2
) -> Floats:
    """Dereverberation by weighted prediction error, from nara_wpe, then delay-and-sum."""
    stft = STFT.at(setup.sample_rate)
    spectra = aligned_spectra(stft, audio, setup.nominal_delays, setup.sample_rate)
    # With too few frames for its filters, it would predict the speech itself away.
    taps = min(taps, spectra.shape[1] // (_FRAMES_PER_UNKNOWN * len(audio)) - delay)
    if taps > 0 and spectra.any():
        by_bin = np.ascontiguousarray(spectra.transpose(2, 0, 1), complex)
        spectra = wpe(by_bin, taps, delay, iterations).transpose(1, 2, 0)
    return stft.synthesise(spectra.mean(axis=0), audio.shape[1])


@frontend("auxiva")
def auxiva(audio: Floats, setup: Setup, *, iterations: Count = 10) -> Floats:
    """Independent vector analysis, from pyroomacoustics. It keeps the source most like speech."""
    stft = STFT.at(setup.sample_rate)
    spectra = aligned_spectra(stft, audio, setup.nominal_delays, setup.sample_rate)
    output = spectra.mean(axis=0)
    values, vectors = np.linalg.eigh(covariance(spectra, np.ones(output.shape))[0])
    if len(audio) > 1 and len(output) > _FRAMES_PER_UNKNOWN * len(audio):
        # The two strongest components of each bin, which no order of the channels changes.
        separable = values[:, -2] > _WEAKEST * values[:, -1] + 1e-20
        components = np.einsum("fck,ctf->tfk", vectors[:, :, :-3:-1].conj(), spectra)
        components = components[:, separable] / np.sqrt(values[separable, :-3:-1])
        if separable.any():
            sources = separate(components.astype(complex), n_iter=iterations, proj_back=False)
            output[:, separable] = _most_like_speech(sources, output[:, separable])
    return stft.synthesise(output, audio.shape[1])


def _most_like_speech(sources: Complexes, beam: Complexes) -> Complexes:
    """Of (frames, bins, sources), scaled as the beam hears them, the one with most of its peaks."""
    scales = np.einsum("tfk,tf->fk", sources.conj(), beam) / (
        (abs(sources) ** 2).sum(axis=0) + 1e-30
    )
    images = sources * scales
    return np.asarray(images[..., ((abs(images) ** 2).sum(axis=1) ** 2).sum(axis=0).argmax()])
