"""A track: the corpus on which entries are comparable."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from arraybench.validation import Record

PROTOCOL = 2
"""Raised whenever the same plan would give other audio, or the recognizer's recipe changes."""


def one_line(text: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


Text = Annotated[str, Field(max_length=2000), AfterValidator(one_line)]
"""Users' words, without the control characters that would steer a terminal."""
Digest = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]


class Track(Record):
    """`speech` and `environment` are built-in names, or the names of a user's files."""

    speech: Text
    environment: Text
    size: Annotated[str, Field(pattern="^[a-z]{1,20}$")]
    seed: int
    split: Literal["test", "dev"] = "test"
    recordings: Text | None = None
    """Real multi-channel recordings that stand in for the simulated test set."""
    protocol: int = Field(default=1, ge=1, description="Only entries that share it are comparable.")

    def __str__(self) -> str:
        dev = ", dev split" if self.split == "dev" else ""
        dev += f", tested on {self.recordings}" if self.recordings else ""
        dev += f", protocol {self.protocol}" if self.protocol != PROTOCOL else ""
        return f"{self.speech} in {self.environment}, size {self.size}, seed {self.seed}{dev}"

    def folder_name(self, fingerprint: str) -> str:
        """Different corpora never share a folder, even under the same names."""
        return f"{slug(f'{self.speech}-{self.environment}')}-{self.size}-{fingerprint[:8]}"


def slug(text: str) -> str:
    """Text as a harmless part of a file name."""
    return "-".join(re.findall(r"[a-z0-9]+(?:\.[0-9]+)?", text.lower()))[:80]
