"""What a decorator says of a plugin: a front-end, a localizer or a recognizer."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, Literal, TypeVar, get_args

from arraybench.geometry import MAX_MICROPHONES

Need = Literal["delays", "speech", "noise"]
Target = TypeVar("Target", bound=Callable[..., Any])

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
    language: str = "en"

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

    def __call__(self, target: Target) -> Target:
        setattr(target, DECLARATION, self)
        return target


def description_of(target: object) -> str:
    """The first paragraph of a plugin's docstring."""
    return " ".join((target.__doc__ or "").strip().split("\n\n")[0].split())
