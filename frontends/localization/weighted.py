"""The default localizer: PDAS with context and weighted votes, trained through the vote."""

from pathlib import Path

import numpy as np

from arraybench.arrays import Floats
from arraybench.audio import NARROWBAND_RATE
from arraybench.frontends import Localization, Setup, localizer
from arraybench.frontends.localization import context
from arraybench.frontends.localization.directions import delays_from
from arraybench.frontends.localization.frames import Window, frame_ends
from arraybench.frontends.localization.spatial_spectrum import SpatialSpectrum
from arraybench.frontends.networks.inference import SHIPPED, load_weights, perceptron

_LEAST_CONFIDENCE = 0.5
"""The votes must at least halve the variance that the delays have with no evidence."""
_SETTLING_FRAMES = 6
"""With no past to compare them with, the first frames all look like onsets."""
_BLOCK_FRAMES = 512
"""Their cues stay in the processor's cache."""


@localizer("pdas-weighted", sample_rate=NARROWBAND_RATE)
def pdas_weighted(
    audio: Floats, setup: Setup, *, window: Window = 1.0, weights: Path | None = None
) -> Localization:
    """A network cleans each bin's phase difference from its context, and weighs its vote."""
    network = load_weights(weights or SHIPPED / "pdas-weighted.npz")
    # The context counts as part of the window, so that all methods hear the same past.
    spectrum = SpatialSpectrum(
        audio, setup, max(window - context.CONTEXT_SECONDS, window / 2), frugal=True
    )
    pairs = list(spectrum.pairs())
    # Neighbouring bins overlap. Where several pairs vote, every other bin says as much as all.
    step = 2 if len(pairs) > 1 else 1
    voting = np.arange(_SETTLING_FRAMES, spectrum.channel_spectra.shape[1])
    powers = [context.Powers(channel) for channel in spectrum.channel_spectra]
    histories = [context.History(pair.cross) for pair in pairs]
    for start in range(0, len(voting), _BLOCK_FRAMES):
        frames = voting[start : start + _BLOCK_FRAMES]
        levels = [channel.levels(frames, step) for channel in powers]
        for pair, history in zip(pairs, histories, strict=True):
            heard = history.at(frames, step), levels[pair.first], levels[pair.second]
            cues, phasors = context.pair_context(*heard, pair.spacing, step)
            unaliased = slice(-(-pair.bins // step))
            cues, phasors = cues[..., unaliased], phasors[..., unaliased]
            mixing = perceptron(network, cues.reshape(context.CUES, -1).T).T
            votes = np.zeros((len(frames), pair.bins), np.complex64)
            votes[:, ::step] = step * (mixing.reshape(phasors.shape) * phasors).sum(axis=0)
            spectrum.accumulate(pair, pair.steered_response(votes), abs(votes).sum(axis=1), frames)

    scores = context.tempered(*spectrum.windowed())
    posterior = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -50))
    posterior /= posterior.sum(axis=1, keepdims=True)
    delays = posterior @ spectrum.candidates
    variance = posterior @ (spectrum.candidates**2).sum(axis=1) - (delays**2).sum(axis=1)
    prior_variance = spectrum.candidates.var(axis=0).sum()
    confidence = 1 - variance / prior_variance if prior_variance else np.zeros_like(variance)
    confidence = np.where(confidence >= _LEAST_CONFIDENCE, confidence.clip(max=1), 0)
    # Delays crowd together towards a line's ends, so their mean would lie too near broadside.
    mean = posterior @ spectrum.directions
    directions = mean / np.linalg.norm(mean, axis=1, keepdims=True).clip(1e-9)
    return Localization(frame_ends(len(mean)), delays_from(directions, setup), confidence)
