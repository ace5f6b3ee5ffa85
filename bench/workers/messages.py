"""What passes between the runner and a worker process."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Protocol

Watch = Callable[[str, int], AbstractContextManager[None]]
"""Wraps a call of a plugin's code. It takes a phrase such as "on utterance X", and how many time
limits the call may take. Whatever goes wrong inside is that plugin's failure."""

LOADING = "while loading"
"""Only under this phrase is a UserError the user's, such as a wrong name, and ends the run."""


@dataclass(frozen=True)
class Task[Result]:
    """A module's function, with all its arguments but the last, which is a `Watch`."""

    run: Callable[[Watch], Result]
    plugin: str | None = None
    """The outside code that it runs, if any. A worker that has run some runs no other."""


class Workers(Protocol):
    """The local pool, or a cluster."""

    jobs: int

    def map[Result](
        self, tasks: Sequence[Task[Result]], most: int | None = None
    ) -> Iterator[Result]: ...


class PluginError(Exception):
    """A plugin raised, broke the contract, ended its process or hung. Others can go on."""


@dataclass(frozen=True)
class Watching:
    """A worker enters a plugin's code or, with no phrase, has left it."""

    phrase: str | None = None
    limits: int = 1


@dataclass(frozen=True)
class Finished:
    """A task's result, or the exception to raise in its place."""

    result: object = None
    error: Exception | None = None
