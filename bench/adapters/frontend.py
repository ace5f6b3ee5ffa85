"""A front-end as the runner knows it, and the one interface of all its kinds."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from arraybench.arrays import Floats
from arraybench.bench.cache.keys import code_key, key
from arraybench.bench.results.entry import FrontendRecord
from arraybench.bench.workers.messages import Task, Watch
from arraybench.declaration import Declaration
from arraybench.frontends import Oracle, Setup
from arraybench.frontends.plugins.plugin import Fitted
from arraybench.frontends.plugins.registry import FRONTENDS
from arraybench.frontends.plugins.specs import Spec


@dataclass(frozen=True, eq=False)
class Frontend:
    """Plain data, from which a worker loads an `Adapter`. The runner never imports outside code."""

    spec: Spec
    declaration: Declaration
    record: FrontendRecord
    files: tuple[Path, ...] = ()
    """A plugin file and the local files that it is known to use."""
    all_at_once: bool = False
    """Starting it is costly, so it gets a whole set of utterances in one task."""
    channels: tuple[int, ...] | None = None
    """The microphones that it gets, where not all."""
    fitted: Fitted | None = None
    """What it has learnt from the track's training set."""

    @property
    def key(self) -> str | None:
        """Outside code may read any file, so no key can vouch for its results, and it has none."""
        if not FRONTENDS.is_self_contained(self.spec):
            return None
        return key(code_key("frontends", "bench.adapters"), self.spec, self.channels)

    @property
    def can_be_probed(self) -> bool:
        """Whether it takes any audio at all, with no truth about it."""
        return self.record.source.kind != "folder" and not self.record.oracle

    @property
    def worker(self) -> str:
        """The name of the processes that run it, if it is outside code."""
        return str(self.spec)

    def task[Result](self, function: Callable[..., Result], *arguments: Any) -> Task[Result]:
        """A call of `function(self, *arguments, watch)`, in a worker of this front-end's."""
        return Task(partial(function, self, *arguments), None if self.key else self.worker)


@dataclass(frozen=True, eq=False)
class Input:
    """An utterance for a front-end. Its id is for messages; a plugin never sees it."""

    id: str
    audio: Floats
    oracle: Oracle | None = None


@dataclass(frozen=True, eq=False)
class Output:
    """Waveforms or feature matrices that are each recognized: one, or one for each channel."""

    signals: list[Floats]
    speed: float | None = None
    """Times real time."""
    block_seconds: Sequence[float] = ()
    """What each block took, if it is a streaming front-end."""


class Adapter(Protocol):
    """A loaded front-end: utterances in, outputs out."""

    def describe(self) -> Frontend: ...

    def enhance(self, inputs: Iterable[Input], setup: Setup, watch: Watch) -> Iterator[Output]: ...
