"""One front-end in which steering, masks, beamformer and post-filter combine, and its presets."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, Literal

import numpy as np
from annotated_types import Interval

from arraybench.arrays import Complexes, Floats
from arraybench.coherence import diffuse_coherence
from arraybench.declaration import Declaration
from arraybench.frontends import Oracle, Setup, frontend
from arraybench.frontends.beamforming import guided, weights
from arraybench.frontends.beamforming.canceller import cancel_sidelobes
from arraybench.frontends.beamforming.covariances import BLOCK, apply, bands, covariance, loaded
from arraybench.frontends.beamforming.masks import cautious, presence, spatial_mixture
from arraybench.frontends.beamforming.postfilter import Postfilter
from arraybench.frontends.beamforming.steering import align, aligned_spectra, steering_vectors
from arraybench.frontends.methods.steered import Steering, delays_towards
from arraybench.frontends.networks.masking import load_masks
from arraybench.frontends.plugins.registry import NOMINAL

Method = Literal["das", "superdirective", "gsc", "mvdr", "gev", "mwf"]
Masks = Literal["presence", "spatial", "network"]
Loading = Annotated[float, Interval(ge=1e-5, le=10)]

_WIENER_TRADEOFF = 0.1
_METHODS_PARAMETERS = {"das": set(), "superdirective": {"wng_db"}, "gsc": {"masks"}}
"""The other methods take masks, online and loading."""


def _ignored(values: dict[str, Any]) -> set[str]:
    adaptive = {"masks", "online", "loading"}
    return {*adaptive, "wng_db"} - _METHODS_PARAMETERS.get(values["method"], adaptive)


@Declaration("beamformer", ignored=_ignored)
def beamformer(
    audio: Floats,
    setup: Setup,
    *,
    method: Method = "mvdr",
    steering: Steering = NOMINAL,
    masks: Masks = "presence",
    online: bool = True,
    postfilter: Literal["none", "coherence"] = "none",
    loading: Loading = 0.003,
    wng_db: Annotated[float, Interval(ge=-40, le=20)] = -5,
) -> Floats:
    """Any beamformer, with any steering, masks and post-filter."""
    stft = guided.STFT.at(setup.sample_rate)
    frequencies = stft.frequencies(setup.sample_rate)
    vectors = steering_vectors(delays_towards(steering, audio, setup, stft), frequencies)
    spectra = stft.analyse(audio)
    aligned = align(spectra, vectors)

    if method == "das":
        output = aligned.mean(axis=0)
    elif method == "superdirective":
        field = diffuse_coherence(setup.positions, frequencies)
        towards = vectors[:, ::BLOCK].transpose(1, 2, 0)
        output = apply(weights.superdirective(field, towards, wng_db), spectra)
    else:
        output = _adaptive(method, aligned, _speech_mask(masks, aligned), online, loading)
    if postfilter == "coherence":
        output = output * Postfilter().gains(aligned, vectors, setup.positions, frequencies)
    return stft.synthesise(output, audio.shape[1])


def _preset(name: str, description: str, **settings: Any) -> Callable[..., Floats]:
    preset = partial(beamformer, **settings)
    preset.__doc__, preset.__module__ = description, __name__
    return Declaration(name, ignored=_ignored)(preset)


superdirective = _preset(
    "superdirective",
    "MVDR for diffuse noise, with a limit on white-noise gain.",
    method="superdirective",
)
gsc = _preset("gsc", "A generalised sidelobe canceller that adapts in the pauses.", method="gsc")
mvdr = _preset("mvdr", "Blind MVDR, with a tracked noise covariance and steering vector.")
gev = _preset(
    "gev",
    "The highest SNR with blind normalisation, from a spatial mixture model's masks.",
    method="gev",
    masks="spatial",
    online=False,
)
mwf = _preset(
    "mwf", "The multi-channel Wiener filter, over the utterance.", method="mwf", online=False
)


@frontend("oracle-mvdr", oracle=["delays", "speech", "noise"])
def oracle_mvdr(audio: Floats, setup: Setup, oracle: Oracle, *, loading: Loading = 1e-4) -> Floats:
    """MVDR from the true covariances of the speech and of the noise."""
    stft = guided.STFT.at(setup.sample_rate)
    signals = np.array([audio, oracle.speech, oracle.noise])
    mixture, speech, noise = aligned_spectra(
        stft, signals, np.asarray(oracle.delays), setup.sample_rate
    )
    everywhere = np.ones(mixture.shape[1:], np.float32)
    unwanted = loaded(covariance(noise, everywhere), loading)
    expected = np.ones(unwanted.shape[:-1], np.complex64)
    talker = weights.transfer_function(
        covariance(speech, everywhere), unwanted, expected, trust=1e-4
    )
    return stft.synthesise(apply(weights.mvdr(unwanted, talker), mixture), audio.shape[1])


def _speech_mask(kind: Masks, aligned: Complexes) -> Floats:
    if kind != "network":
        mask = presence(aligned.mean(axis=0))
        if kind == "spatial":
            return np.hstack([spatial_mixture(aligned[..., b], mask[:, b]) for b in bands(aligned)])
        return mask
    return guided.GuidedMvdr(aligned, load_masks()).mask


def _adaptive(
    method: Method, aligned: Complexes, mask: Floats, online: bool, loading: float
) -> Complexes:
    noise_mask = cautious(mask)
    if method == "gsc":
        return cancel_sidelobes(aligned, noise_mask)
    output = np.empty(aligned.shape[1:], aligned.dtype)
    for band, speech, noise in guided.psds(aligned, mask, noise_mask, loading, online):
        output[:, band] = apply(_weights(method, speech, noise), aligned[..., band])
    return output


def _weights(method: Method, speech: Complexes, noise: Complexes) -> Complexes:
    expected = np.ones(noise.shape[:-1], np.complex64)
    if method == "gev":
        return weights.gev(speech, noise, expected)
    talker = weights.transfer_function(speech, noise, expected, guided.TRUST)
    if method == "mwf":
        return weights.wiener(speech, noise, talker, _WIENER_TRADEOFF)
    return weights.mvdr(noise, talker)
