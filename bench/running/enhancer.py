"""The one interface of all kinds of front-end: utterances in, outputs out."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from arraybench.arrays import Floats
from arraybench.bench.results.entry import Frontend
from arraybench.bench.running.protocol import Watch
from arraybench.frontends import Oracle, Setup
from arraybench.frontends.contract import Declaration
from arraybench.frontends.specs import Spec


@dataclass(frozen=True, eq=False)
class Input:
    """An utterance for a front-end. Its id is for messages; a plugin never sees it."""

    id: str
    audio: Floats
    oracle: Oracle | None = None


@dataclass(frozen=True, eq=False)
class Output:
    """Waveforms or feature matrices that are each decoded: one, or for `mono` one per channel."""

    streams: list[Floats]
    speed: float | None = None
    """Times real time."""


@dataclass(frozen=True)
class Profile:
    """What the runner knows of a front-end without importing it."""

    spec: Spec
    declaration: Declaration
    frontend: Frontend
    files: tuple[Path, ...] = ()
    """A plugin file and the local files that it is known to use."""
    all_at_once: bool = False
    """Starting it is costly, so it gets a whole set of utterances in one task."""

    @property
    def can_be_probed(self) -> bool:
        """Whether it takes any audio at all, with no truth about it."""
        return self.frontend.source.kind != "folder" and not self.frontend.oracle


class Enhancer(Protocol):
    @property
    def declaration(self) -> Declaration: ...

    def profile(self) -> Profile: ...

    def enhance(self, inputs: Iterable[Input], setup: Setup, watch: Watch) -> Iterator[Output]: ...
