"""What a front-end is given, and how it declares itself."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np

from arraybench.arrays import Floats, Integers
from arraybench.declaration import Declaration, Need
from arraybench.geometry import arrival_delays

Output = Literal["waveform", "features"]


@dataclass(frozen=True, eq=False)
class Setup:
    """What a car's maker would know. Positions are in metres."""

    sample_rate: int
    positions: Floats
    """(microphones, 3)."""
    orientations: Floats
    """(microphones, 3): the unit vector along which each microphone is aimed."""
    talker: Floats
    """(3,): where the mouth is expected, not where it is."""

    @property
    def nominal_delays(self) -> Floats:
        """Seconds by which each microphone hears the nominal talker later than the average one."""
        return arrival_delays(self.positions, self.talker)

    @property
    def nearest_microphone(self) -> int:
        """To the nominal talker. Of several that are equally near, the first."""
        return int(self.nominal_delays.round(9).argmin())

    def of_channels(self, channels: Collection[int] | None) -> Setup:
        """The setup of some of the microphones, or of all."""
        rows = slice(None) if channels is None else np.array(channels)
        return replace(self, positions=self.positions[rows], orientations=self.orientations[rows])


@dataclass(frozen=True, eq=False)
class Oracle:
    """The truth about an utterance, for bounds. What a front-end did not declare is None."""

    delays: Floats | None = None
    """(microphones,): seconds by which each hears the talker later than the average one."""
    speech: Floats | None = None
    """(microphones, samples). With `noise` it adds up to the audio."""
    noise: Floats | None = None


@dataclass(frozen=True, eq=False)
class Lesson:
    """A training utterance, for a front-end that has a `fit` method."""

    speech: Floats
    """(microphones, samples), at the sample rate of the `Setup` that `fit` is given."""
    noise: Floats
    words: tuple[str, ...]
    states: Integers
    """(frames,): the baseline recognizer's state in each frame. Frame m starts at m * 10 ms."""

    @property
    def audio(self) -> Floats:
        return self.speech + self.noise


@dataclass(frozen=True, eq=False)
class Localization:
    """A localizer's estimates. Each may rest only on the audio up to its time."""

    times: Floats
    """(frames,): seconds from the start, rising."""
    delays: Floats
    """(frames, microphones): seconds by which each hears the talker later than the average one."""
    confidence: Floats
    """(frames,): up to 1, and 0 where there is no estimate."""


def frontend(
    name: str,
    *,
    output: Output = "waveform",
    sample_rate: int | None = None,
    microphones: Collection[int] = Declaration.microphones,
    max_workers: int | None = None,
    oracle: Collection[Need] = (),
    training_data: str = "",
    features: str = Declaration.features,
    block_ms: float | None = None,
) -> Declaration:
    """Declare a function `(audio, setup, *, parameters)` as a front-end, and leave it unchanged.

    A class works too. It is built once per worker, with the parameters, and its instance is called
    with `(audio, setup)`. No state may survive an utterance. A class that learns from the track's
    training set has `fit(lessons, setup)`, which returns a dict of arrays, and `load(arrays)`,
    which every worker calls with them.

    Args:
        name: What tables call it.
        output: One "waveform" of the input's length, or (frames, columns) "features".
        sample_rate: The one rate that it works at, if any. Audio is resampled around it.
        microphones: The numbers of microphones that it supports.
        max_workers: At most this many copies run at once, as a model on a GPU may need.
        oracle: What it needs of an `Oracle`, its third argument. It is then a bound, never ranked.
        training_data: What it was trained on, for the leaderboard.
        features: The kind of features that follows its waveform, unless a run names another.
        block_ms: Makes a class a streaming front-end. Its `reset(setup)` is called before each
            utterance. `process(block)` then gets (channels, samples) of this length in turn, and
            returns as many samples.
    """
    if output not in get_args(Output):
        raise ValueError(f"output must be one of {get_args(Output)}, not {output!r}")
    return Declaration(
        name,
        output,
        sample_rate,
        microphones,
        max_workers,
        oracle,
        training_data,
        features,
        block_ms,
    )


def localizer(
    name: str,
    *,
    sample_rate: int | None = None,
    microphones: Collection[int] = Declaration.microphones,
) -> Declaration:
    """Declare a function or class like a front-end's, which returns a `Localization`."""
    return Declaration(name, "localization", sample_rate, microphones)
