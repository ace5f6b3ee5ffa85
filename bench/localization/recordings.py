"""Where the talker is in a user's recording."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from arraybench.arrays import Floats
from arraybench.audio import NARROWBAND_RATE, Take, channel_files
from arraybench.bench.workers.cores import job_count
from arraybench.errors import ContractError, UserError
from arraybench.frontends import Localization
from arraybench.frontends.localization.directions import (
    assumed_side,
    azimuths,
    closest_pairs,
    far_setup,
)
from arraybench.frontends.localization.tracking import DEFAULT_LOCALIZER, load_localizer, locate
from arraybench.frontends.plugins.registry import LOCALIZERS
from arraybench.layouts import parse_layout

_MOST_THREADS = 4
"""Each holds a piece of the recording and its spectra."""


@dataclass(frozen=True, eq=False)
class Bearings:
    """The azimuth in degrees at each time in seconds. It is NaN where there is no estimate."""

    times: Floats
    azimuths: Floats
    confidence: Floats
    side: str | None = None
    """On which side of a flat array the talker is taken to be, where the azimuth depends on it."""

    @classmethod
    def of(cls, found: Localization, positions: Floats) -> Bearings:
        degrees = np.where(found.confidence > 0, azimuths(found.delays, positions), np.nan)
        return cls(found.times, degrees, found.confidence, assumed_side(positions))

    @property
    def azimuth(self) -> float | None:
        """The median over the recording, weighted by confidence."""
        degrees, weights = (a[self.confidence > 0] for a in (self.azimuths, self.confidence))
        if not len(degrees):
            return None
        mean = np.angle(weights @ np.exp(1j * np.radians(degrees)), deg=True)
        offset = np.quantile(wrapped(degrees - mean), 0.5, weights=weights, method="inverted_cdf")
        return float(wrapped(mean + offset))


def wrapped(degrees: Floats) -> Floats:
    """The same directions, from -180 to 180."""
    return (degrees + 180) % 360 - 180


def localize(
    recording: str | Path,
    array: str,
    method: str = DEFAULT_LOCALIZER,
    *,
    channels: Sequence[int] | None = None,
) -> Bearings:
    """Follow the talker through a multi-channel file, or through files that a pattern matches.

    `channels` names each microphone's channel in the recording, from 0.
    """
    positions, localizer = parse_layout(array), load_localizer(method)
    take = Take.of(channel_files(Path(recording)), channels)
    take.check_microphones(len(positions))
    if not closest_pairs(positions):
        raise UserError("Finding a direction takes at least two microphones, in different places.")
    # Only our own methods are known to bear threads.
    threads = min(job_count(None), _MOST_THREADS) if method in LOCALIZERS.built_in else 1
    try:
        with threadpool_limits(1), ThreadPoolExecutor(threads) as pool:
            setup, mapping = far_setup(positions, NARROWBAND_RATE), pool.map if threads > 1 else map
            found = locate(localizer, take.read(), setup, take.rate, mapping)
    except ContractError as error:
        raise UserError(f"'{method}' failed: {error}") from None
    return Bearings.of(found, positions)
