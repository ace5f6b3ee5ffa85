"""Delay-and-sum for a talker whose seat is not known."""

from typing import Annotated, Any

import numpy as np
from annotated_types import Predicate

from arraybench.arrays import Floats
from arraybench.declaration import Declaration
from arraybench.frontends import Oracle, Setup, frontend
from arraybench.frontends.beamforming.postfilter import BelowOne, Coherence, Gain, Postfilter
from arraybench.frontends.localization.tracking import (
    DEFAULT_LOCALIZER,
    held_delays,
    load_localizer,
    locate,
)
from arraybench.frontends.methods.delay_and_sum import STFT, summed
from arraybench.frontends.plugins.registry import LOCALIZERS, NOMINAL
from arraybench.stft import Stft

Steering = Annotated[
    str, LOCALIZERS, Predicate(lambda name: name == NOMINAL or bool(load_localizer(name)))
]
"""A localizer's name. Loading it refuses a wrong one before any work is done."""


def _ignored(values: dict[str, Any]) -> list[str]:
    return ["confidence"] if values["localizer"] == NOMINAL else []


@Declaration("pdas-das", ignored=_ignored)
def steered_delay_and_sum(
    audio: Floats, setup: Setup, *, localizer: Steering = DEFAULT_LOCALIZER, confidence: Gain = 0
) -> Floats:
    """Delay-and-sum, steered on-line by a localizer."""
    return summed(
        audio,
        setup,
        delays_towards(localizer, audio, setup, STFT.at(setup.sample_rate), confidence),
    )


@Declaration("pdas-das-postfilter", ignored=_ignored)
def steered_delay_and_sum_with_postfilter(
    audio: Floats,
    setup: Setup,
    *,
    localizer: Steering = DEFAULT_LOCALIZER,
    confidence: Gain = 0,
    coherence: Coherence = Postfilter.coherence,
    floor: Gain = Postfilter.floor,
    smoothing: BelowOne = Postfilter.smoothing,
    cap: BelowOne = Postfilter.cap,
) -> Floats:
    """Steered delay-and-sum, then the Wiener post-filter."""
    delays = delays_towards(localizer, audio, setup, STFT.at(setup.sample_rate), confidence)
    return summed(audio, setup, delays, Postfilter(coherence, floor, smoothing, cap))


@frontend("oracle-das", oracle=["delays"])
def oracle_delay_and_sum(audio: Floats, setup: Setup, oracle: Oracle) -> Floats:
    """Delay-and-sum, steered by the true delays."""
    return summed(audio, setup, np.asarray(oracle.delays)[:, None])


def delays_towards(
    localizer: str, audio: Floats, setup: Setup, stft: Stft, confidence: float = 0
) -> Floats:
    """(channels, frames): a localizer's last estimate by each block's end. "nominal" is none."""
    if localizer == NOMINAL:
        return setup.nominal_delays[:, None]
    block_ends = np.arange(1, stft.frames(audio.shape[1]) + 1) * stft.hop / setup.sample_rate
    found = locate(load_localizer(localizer), audio, setup)
    return held_delays(found, block_ends, setup.nominal_delays, confidence)
