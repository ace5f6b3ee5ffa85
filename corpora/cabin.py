"""A box-shaped cabin or room, as the image method sees it."""

from typing import Self

import numpy as np
from pydantic import Field, model_validator

from arraybench.geometry import SPEED_OF_SOUND, Point
from arraybench.validation import Record

MAX_REFLECTIONS = 120
"""The image method's cost grows with the cube of this."""
_LARGEST_ROOM = 60.0


class Cabin(Record):
    """A box with one corner at the origin, whose walls absorb alike."""

    size: Point
    rt60: float = Field(gt=0)

    @property
    def shortest_rt60(self) -> float:
        """Sabine's reverberation time with walls that absorb everything."""
        x, y, z = self.size
        return float(24 * np.log(10) * x * y * z / (SPEED_OF_SOUND * 2 * (x * y + y * z + z * x)))

    @property
    def reflections(self) -> int:
        """The image order that covers every path up to the reverberation time."""
        shortest, middle, _ = sorted(self.size)
        step = shortest * middle / np.hypot(shortest, middle)
        return int(np.ceil(SPEED_OF_SOUND * self.rt60 / step - 1))

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if not 0 < min(self.size) <= max(self.size) <= _LARGEST_ROOM:
            raise ValueError(f"each side is in metres, above 0 and at most {_LARGEST_ROOM:g}")
        if self.rt60 < self.shortest_rt60:
            shortest = np.ceil(self.shortest_rt60 * 1000) / 1000
            raise ValueError(f"the shortest possible rt60 for this size is {shortest:.3f} s")
        if self.reflections > MAX_REFLECTIONS:
            raise ValueError(
                f"an rt60 of {self.rt60:g} seconds needs {self.reflections} reflections in a "
                f"cabin of this size, and the limit is {MAX_REFLECTIONS}"
            )
        return self
