"""Responses of many rooms, quickly: mirror images for the early part, diffuse noise for the rest.

The image method alone would need millions of images for a reverberation time of a second.
"""

import numpy as np
import scipy

from arraybench.arrays import Floats
from arraybench.audio import NARROWBAND_RATE
from arraybench.corpora.cabin import Cabin
from arraybench.corpora.environment import Pattern
from arraybench.corpora.levels import power
from arraybench.corpora.noise import make_diffuse, noise_length
from arraybench.corpora.responses import LATENCY, simulate_responses
from arraybench.geometry import SPEED_OF_SOUND

_EARLY_ORDER = 9
_DIRECT_SAMPLES = 8


def room_responses(
    size: Floats,
    rt60: float,
    source: Floats,
    positions: Floats,
    orientations: Floats,
    pattern: Pattern,
    directivity_db: float,
    random: np.random.Generator,
    rate: int = NARROWBAND_RATE,
) -> Floats:
    """(channels, taps). Reflections are `directivity_db` weaker, as when a talker faces the array.

    An `rt60` below the room's shortest gives free field.
    """
    cabin = Cabin.model_construct(size=tuple(size), rt60=rt60)
    if rt60 <= cabin.shortest_rt60:
        free = cabin.model_copy(update={"rt60": cabin.shortest_rt60})
        return simulate_responses(
            free, source, positions, orientations, pattern, order=0, rate=rate
        )
    order = min(_EARLY_ORDER, cabin.reflections)
    responses = simulate_responses(
        cabin, source, positions, orientations, pattern, order, rate=rate
    )
    farthest = np.linalg.norm(positions - source, axis=1).max()
    direct_end = LATENCY + round(farthest / SPEED_OF_SOUND * rate) + _DIRECT_SAMPLES

    if order < cabin.reflections:
        # Up to here the images are complete. The tail goes on at the level that they end with.
        complete = round(rt60 * rate * order / cabin.reflections)
        join = min(max(LATENCY + complete, direct_end + 64), responses.shape[1])
        measured = slice((direct_end + join) // 2, join)
        taps = max(round(rt60 * rate), join + 1)
        length = noise_length(taps)
        draws = random.standard_normal((len(positions), length), np.float32).view(np.complex64)
        tail = scipy.fft.irfft(make_diffuse(draws, positions, rate), length)[:, :taps]
        tail *= 10 ** (-3 * np.arange(taps) / (rt60 * rate))
        # The images all add up at 0 Hz, which would overstate their level.
        tail *= np.sqrt(power(np.diff(responses[:, measured])) / power(np.diff(tail[:, measured])))
        tail[:, :join] = responses[:, :join]
        responses = tail
    fade = np.clip((np.arange(responses.shape[1]) - direct_end) / _DIRECT_SAMPLES, 0, 1)
    return np.asarray(responses * 10 ** (-directivity_db * fade / 20), np.float32)
