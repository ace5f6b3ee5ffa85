"""Recordings that an environment names: described here, and read in pieces when needed."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from pydantic import Field

from arraybench.arrays import Floats
from arraybench.audio import audio_shape, read_channels, resample
from arraybench.corpora.r3vival import read_responses
from arraybench.errors import UserError
from arraybench.rumble import without_rumble
from arraybench.validation import Record

PARTS = {"train": (0.0, 0.5), "dev": (0.5, 0.7), "test": (0.7, 1.0)}
"""The share of a noise recording that each part of a corpus may take."""

_MARGIN = 0.05
"""Seconds read beyond a piece for the resampler, and the length of a loop's cross-fade."""


class Sound(Record):
    """Some channels of a recording, in one file or in several."""

    files: tuple[Path, ...] = Field(exclude=True)
    rate: int = Field(exclude=True)
    frames: int = Field(exclude=True)
    channels: tuple[int, ...]
    gains: tuple[float, ...]

    @classmethod
    def of(
        cls, files: list[Path], channels: Sequence[int] | None, gains: Sequence[float] | None
    ) -> Sound:
        """`gains` correct the picked `channels`. By default all are taken, as they are."""
        counts, frames, rates = zip(*map(audio_shape, files), strict=True)
        if len({*zip(frames, rates, strict=True)}) > 1:
            raise UserError(f"{files[0]} and its other channels differ in rate or length.")
        channels = list(range(sum(counts))) if channels is None else channels
        if max(channels) >= sum(counts):
            raise UserError(
                f"{files[0]} has {sum(counts)} channels, and none numbered {max(channels)}."
            )
        gains = gains or [1.0] * len(channels)
        return cls(
            files=tuple(files),
            rate=rates[0],
            frames=frames[0],
            channels=tuple(channels),
            gains=tuple(gains),
        )

    @property
    def seconds(self) -> float:
        return self.frames / self.rate

    def whole(self, new_rate: int) -> Floats:
        """As (channels, taps) responses, with the gain that they have at their own rate.

        They have silence around them, for the resampler to ring in.
        """
        audio, rate = read_responses(self.files)
        padded = np.pad(self._corrected(audio), ((0, 0), (round(_MARGIN * rate),) * 2))
        return resample(padded, rate, new_rate) * np.float32(rate / new_rate)

    def pieces(
        self, part: str, rate: int, samples: int, count: int, random: np.random.Generator
    ) -> Floats:
        """(count * channels, samples) from a part's share, at places as far apart as can be.

        A share that is too short is looped.
        """
        first, last = (round(share * self.frames) for share in PARTS[part])
        places = (random.random() + np.arange(count) / count) % 1
        margin = round(_MARGIN * rate)
        needed = int(np.ceil((samples + 2 * margin + 1) * self.rate / rate))
        if last - first >= 2 * needed:
            starts = (first + int(place * (last - first - needed)) for place in places)
            return np.vstack(
                [self._noise(s, s + needed, rate)[:, margin : margin + samples] for s in starts]
            )
        share = self._noise(first, last, rate)
        turn = np.linspace(0, np.pi / 2, margin, dtype=np.float32)
        loop = share[:, :-margin]
        loop[:, :margin] = loop[:, :margin] * np.sin(turn) + share[:, -margin:] * np.cos(turn)
        times = ((places[:, None] * loop.shape[1]).astype(int) + np.arange(samples)) % loop.shape[1]
        return np.vstack([loop[:, row] for row in times])

    def _noise(self, start: int, stop: int, rate: int) -> Floats:
        audio = self._corrected(read_channels(self.files, start, stop)[0])
        return resample(without_rumble(audio, self.rate), self.rate, rate)

    def _corrected(self, audio: Floats) -> Floats:
        return audio[list(self.channels)] * np.array(self.gains, np.float32)[:, None]
