"""A recognizer that learns: prepare for a track, then turn a waveform into words.

A plugin in `plugins.py` needs no preparing, and runs in workers of its own.
"""

from collections.abc import Callable
from typing import Any, Protocol

from arraybench.arrays import Floats
from arraybench.progress import Progress
from arraybench.transcripts import Words

TrainingSet = Callable[[Callable[[Floats], Floats]], list[tuple[Floats, Words]]]
"""Applies a function to each training waveform, in the workers, and pairs it with its words."""


class Recognizer(Protocol):
    """Plain data that travels to the workers."""

    @property
    def key(self) -> str | None:
        """Changes with whatever could change its words. None if nothing can vouch for that."""

    def prepare(self, training: TrainingSet, jobs: int, progress: Progress) -> Any:
        """What it learns from a track, as JSON holds it."""

    def transcribe(self, waveform: Floats, prepared: Any) -> str: ...
