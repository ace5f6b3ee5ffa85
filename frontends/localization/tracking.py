"""Running a localizer by its name, and steering by it."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from arraybench.arrays import Floats
from arraybench.audio import resample
from arraybench.errors import UserError
from arraybench.frontends.contract import Localization, Setup
from arraybench.frontends.localization.rumble import without_rumble
from arraybench.frontends.plugins.plugin import Plugin
from arraybench.frontends.plugins.registry import LOCALIZERS
from arraybench.frontends.plugins.specs import parse_specs

DEFAULT_LOCALIZER = "pdas-weighted"

_PIECE_SECONDS, _HISTORY_SECONDS = 48, 12
"""Long audio goes in pieces, each with enough of its past. Both are whole numbers of steps."""


@lru_cache(maxsize=32)
def load_localizer(name: str) -> Plugin:
    spec, *others = parse_specs(name)
    if others:
        raise UserError(f"'{name}' names several localizers. Name one.")
    return Plugin.load(spec, LOCALIZERS)


def locate(localizer: Plugin, audio: Floats, setup: Setup, rate: int | None = None) -> Localization:
    """Estimates for (channels, samples) audio of any length, in bounded memory.

    `rate` is the audio's, where that is not the setup's.
    """
    rate, pieces = rate or setup.sample_rate, []
    for start in range(0, -(-audio.shape[1] // rate), _PIECE_SECONDS):
        origin = max(start - _HISTORY_SECONDS, 0)
        # Before resampling, which would turn an offset into a click at each end.
        piece = without_rumble(audio[:, origin * rate : (start + _PIECE_SECONDS) * rate], rate)
        found = localizer.localize(resample(piece, rate, setup.sample_rate), setup)
        found = replace(found, times=found.times + origin)
        new = found.times > start + 1e-6 if start else slice(None)
        pieces.append((found.times[new], found.delays[new], found.confidence[new]))
    return Localization(*map(np.concatenate, zip(*pieces, strict=True)))


def held_delays(found: Localization, times: Floats, nominal: Floats, least: float) -> Floats:
    """(channels, times): the latest estimate of at least some confidence, or else the nominal."""
    confident = found.confidence >= max(least, 1e-9)
    delays = found.delays[confident]
    choices = np.vstack([nominal, delays - delays.mean(axis=1, keepdims=True)])
    return choices[np.searchsorted(found.times[confident], times + 1e-6)].T
