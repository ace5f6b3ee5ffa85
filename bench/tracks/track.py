"""A track: the corpus on which entries are comparable."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, TypedDict

from pydantic import AfterValidator, Field

from arraybench.errors import UserError, choice
from arraybench.validation import Record

PROTOCOL = 2
"""Raised whenever the same plan would give other audio, or the recognizer's recipe changes."""


def printable(text: str) -> str:
    return "".join(c if c.isprintable() else " " for c in text)


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


Text = Annotated[str, Field(max_length=2000), AfterValidator(one_line)]
"""Users' words, without the control characters that would steer a terminal."""
NameOrPath = Annotated[str, Field(max_length=4096), AfterValidator(printable)]
Digest = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]


class Source(Record):
    """Where a plugin's code is."""

    kind: Literal["built-in", "package", "file", "program", "folder", "object"]
    spec: Text = Field(description="What names it to `run`, from the top of its repository.")
    digest: Digest | None = None
    package: Text | None = Field(default=None, description="The installed package and its version.")
    repository: Text | None = None
    commit: Text | None = None
    place: Text | None = Field(default=None, description="A digest of its path, if not published.")

    @property
    def can_be_rerun(self) -> bool:
        return self.kind not in {"folder", "object"}


class RecognizerRecord(Record):
    """A recognizer that needs no training, with its parameters set."""

    name: Text
    parameters: dict[str, Text]
    source: Source
    revision: Text = Field(description="Of its model.")
    language: Text

    @property
    def identity(self) -> tuple[object, ...]:
        """What must be the same for entries to be comparable."""
        name, parameters = self.name.partition("[")[0], sorted(self.parameters.items())
        return name, parameters, self.source.digest, self.revision, self.language


class TrackOptions(TypedDict, total=False):
    """The keyword arguments that choose a track. `Track.of` has their defaults."""

    speech: str | Path
    size: str
    seed: int
    split: str
    rate: int | None


class Track(Record):
    """It names built-ins or a user's files. In results, the files' folders are left out."""

    speech: NameOrPath
    environment: NameOrPath
    size: Annotated[str, Field(pattern="^[a-z]{1,20}$")]
    seed: int
    split: Literal["test", "dev"] = "test"
    recordings: NameOrPath | None = None
    """Real multi-channel recordings that stand in for the simulated test set."""
    protocol: int = Field(default=1, ge=1, description="Only entries that share it are comparable.")
    rate: Literal[8000, 16000] = 8000
    recognizer: RecognizerRecord | None = Field(default=None, description="Null for the HMM.")

    @classmethod
    def of(
        cls,
        environment: str | Path = "car",
        recordings: str | Path | None = None,
        *,
        speech: str | Path = "synthetic",
        size: str = "paper",
        seed: int = 0,
        split: str = "test",
        rate: int | None = None,
    ) -> Track:
        """From a user's options. A Path never stands for the built-in of its name.

        A rate that is not given stays unset, for the corpus to choose.
        """
        if rate not in {None, 8000, 16000}:
            raise UserError(f"--rate is 8000 or 16000, not {rate}.")
        return cls(
            speech=speech if isinstance(speech, str) else str(speech.absolute()),
            environment=str(environment),
            recordings=None if recordings is None else str(recordings),
            size=choice("size", size, ("quick", "paper", "large")),
            seed=seed,
            split=choice("split", split, ("test", "dev")),
            protocol=PROTOCOL,
        ).model_copy(update={"rate": rate} if rate else {})

    @property
    def judge(self) -> str:
        """The recognizer's name."""
        return self.recognizer.name if self.recognizer else "HMM"

    @property
    def run_options(self) -> dict[str, Any]:
        """Those with which `run` makes this track again."""
        options = self.model_dump(
            include={"speech", "environment", "size", "seed", "split", "rate"}
        )
        return options | ({"recognizer": self.recognizer.source.spec} if self.recognizer else {})

    @property
    def short_name(self) -> str:
        """Enough to tell the official tracks apart."""
        return f"{self.speech} in {self.environment}" + (
            f", {self.judge}" if self.recognizer else ""
        )

    @property
    def could_be_official(self) -> bool:
        """A quick test that spares most runs a look at the official standings."""
        return self.split == "test" and (self.size == "large" or self.recognizer is not None)

    def __str__(self) -> str:
        more = ", dev split" if self.split == "dev" else ""
        more += f", tested on {self.recordings}" if self.recordings else ""
        more += f", {self.rate // 1000} kHz" if self.rate != 8000 or self.recognizer else ""
        more += f", judged by {self.judge}" if self.recognizer else ""
        more += f", protocol {self.protocol}" if self.protocol != PROTOCOL else ""
        return f"{self.speech} in {self.environment}, size {self.size}, seed {self.seed}{more}"

    def folder_name(self, fingerprint: str) -> str:
        """Different corpora never share a folder, even under the same names."""
        names = f"{self.speech}-{self.environment}-{self.judge if self.recognizer else ''}"
        return f"{slug(names)}-{self.size}-{fingerprint[:8]}"


def slug(text: str) -> str:
    """Text as a harmless part of a file name."""
    return "-".join(re.findall(r"[a-z0-9]+(?:\.[0-9]+)?", text.lower()))[:80]
