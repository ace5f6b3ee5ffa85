"""What a decorator says of a plugin: a front-end, a localizer or a recognizer."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, Literal, get_args

from arraybench.geometry import MAX_MICROPHONES

Need = Literal["delays", "speech", "noise"]

DECLARATION = "__arraybench__"
"""The attribute in which a plugin carries its `Declaration`."""


@dataclass(frozen=True)
class Declaration:
    """Call it on a function or class to declare that. `frontend` explains the fields."""

    name: str
    output: Literal["waveform", "features", "channels", "localization", "words"] = "waveform"
    """With "channels", each row of the output is recognized, and their errors are pooled."""
    sample_rate: int | None = None
    microphones: Collection[int] = range(1, MAX_MICROPHONES + 1)
    max_workers: int | None = None
    oracle: Collection[Need] = ()
    training_data: str = ""
    features: str = "afe"
    block_ms: float | None = None
    language: str = "en"
    ignored: Callable[[dict[str, Any]], Collection[str]] | None = None
    """The parameters that have no effect, given the values of all."""

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.strip():
            raise TypeError('a plugin needs a name, as in @frontend("my-name")')
        if not set(self.oracle) <= set(get_args(Need)):
            raise ValueError(f"oracle must be a list from {get_args(Need)}, not {self.oracle!r}")
        if self.sample_rate is not None and not 8000 <= self.sample_rate <= 96000:
            raise ValueError(f"sample_rate must be from 8000 to 96000 Hz, not {self.sample_rate}")
        if not isinstance(self.microphones, Collection) or not self.microphones:
            raise TypeError("microphones must be the supported counts, as in [4] or range(2, 9)")
        if self.max_workers is not None and self.max_workers < 1:
            raise ValueError("max_workers must be at least 1")
        if self.block_ms is not None and not 0 < self.block_ms <= 1000:
            raise ValueError(f"block_ms must be above 0 and at most 1000, not {self.block_ms}")
        if self.block_ms and (self.output != "waveform" or self.oracle):
            raise ValueError("a streaming front-end returns a waveform, and is no oracle")

    def __call__[Target: Callable[..., Any]](self, target: Target) -> Target:
        if self.block_ms and not (hasattr(target, "reset") and hasattr(target, "process")):
            raise TypeError("with block_ms, decorate a class that has `reset` and `process`")
        setattr(target, DECLARATION, self)
        return target


def description_of(target: object) -> str:
    """The first paragraph of a plugin's docstring."""
    return " ".join((target.__doc__ or "").strip().split("\n\n")[0].split())
