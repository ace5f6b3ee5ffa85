"""How users name a front-end: `NAME`, `FILE.py` or `FILE.py:NAME`, then `[key=value, ...]`."""

import re
from dataclasses import dataclass
from itertools import product
from math import prod
from pathlib import Path

from arraybench.errors import UserError

MAX_SWEEP = 1000

_SPEC = re.compile(r"(?P<source>.+?)(?:\[(?P<parameters>[^\[\]]*)\])?", re.DOTALL)
_FILE = re.compile(r"(?P<path>.+\.(?:py|toml))(?::(?P<name>.+))?", re.DOTALL | re.IGNORECASE)
_NEXT_PARAMETER = re.compile(r"[,;](?=\s*\w+\s*=|\s*$)")


@dataclass(frozen=True)
class Spec:
    """A front-end as named, with its parameters still as text."""

    name: str | None
    """None for the only front-end in a file."""
    path: Path | None = None
    parameters: tuple[tuple[str, str], ...] = ()

    def __str__(self) -> str:
        source = ":".join(str(part) for part in (self.path, self.name) if part)
        return source + self.suffix

    @property
    def suffix(self) -> str:
        """The parameters in brackets, or nothing."""
        pairs = ",".join(f"{key}={value}" for key, value in self.parameters)
        return f"[{pairs}]" if pairs else ""


def parse_specs(text: str) -> list[Spec]:
    """The front-ends that a name stands for: several where values are swept, as in `[gain=1|2]`."""
    match = _SPEC.fullmatch(text.strip())
    file = match and _FILE.fullmatch(match["source"].strip())
    if not match or (not file and re.search(r"[\[\]]", match["source"])):
        raise UserError(f"Cannot read '{text}'. Name a front-end as in das-postfilter[floor=0.3].")
    name, path = (file["name"], Path(file["path"])) if file else (match["source"].strip(), None)

    choices: dict[str, list[str]] = {}
    for parameter in filter(str.strip, _NEXT_PARAMETER.split(match["parameters"] or "")):
        key, equals, values = (part.strip() for part in parameter.partition("="))
        if not equals or not key.isidentifier() or key in choices:
            raise UserError(f"'{text}': give each parameter once, as key=value, not '{parameter}'.")
        choices[key] = [value.strip() for value in values.split("|")]
    if prod(map(len, choices.values())) > MAX_SWEEP:
        raise UserError(f"'{text}' sweeps more than {MAX_SWEEP} settings. Sweep fewer at a time.")
    return [
        Spec(name, path, tuple(sorted(zip(choices, values, strict=True))))
        for values in product(*choices.values())
    ]
