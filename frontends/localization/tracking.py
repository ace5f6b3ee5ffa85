"""Running a localizer by its name, and steering by it."""

from collections.abc import Callable, Iterable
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

_HISTORY_SECONDS = 12
"""Long audio goes in pieces, each with so much of its past. It is a whole number of steps."""
_CHANNEL_SECONDS, _SHORTEST_SECONDS = 432, 48
"""The size of a piece, which bounds the memory. In a shorter one, its past would cost too much."""


@lru_cache(maxsize=32)
def load_localizer(name: str) -> Plugin:
    spec, *others = parse_specs(name)
    if others:
        raise UserError(f"'{name}' names several localizers. Name one.")
    return Plugin.load(spec, LOCALIZERS)


def locate(
    localizer: Plugin,
    audio: Floats,
    setup: Setup,
    rate: int | None = None,
    mapping: Callable[..., Iterable[Localization]] = map,
) -> Localization:
    """Estimates for (channels, samples) audio of any length, in bounded memory.

    `rate` is the audio's, where that is not the setup's. `mapping` may run the pieces side by side.
    """
    own_rate = rate or setup.sample_rate
    seconds = max(_CHANNEL_SECONDS // len(audio), _SHORTEST_SECONDS)

    def in_piece(start: int) -> Localization:
        origin = max(start - _HISTORY_SECONDS, 0)
        piece = audio[:, origin * own_rate : (start + seconds) * own_rate]
        # Before resampling, which would turn an offset into a click at each end.
        piece = resample(without_rumble(piece, own_rate), own_rate, setup.sample_rate)
        found = localizer.localize(piece, setup)
        new = found.times + origin > start + 1e-6 if start else slice(None)
        return Localization(found.times[new] + origin, found.delays[new], found.confidence[new])

    pieces = mapping(in_piece, range(0, -(-audio.shape[1] // own_rate), seconds))
    parts = ((piece.times, piece.delays, piece.confidence) for piece in pieces)
    return Localization(*map(np.concatenate, zip(*parts, strict=True)))


def held_delays(found: Localization, times: Floats, nominal: Floats, least: float) -> Floats:
    """(channels, times): the latest estimate of at least some confidence, or else the nominal."""
    confident = found.confidence >= max(least, 1e-9)
    delays = found.delays[confident]
    choices = np.vstack([nominal, delays - delays.mean(axis=1, keepdims=True)])
    return choices[np.searchsorted(found.times[confident], times + 1e-6)].T
