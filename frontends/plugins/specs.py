"""How users name a front-end: `NAME`, `FILE.py` or `FILE.py:NAME`, then `[key=value, ...]`."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from arraybench.errors import UserError
from arraybench.settings import Settings, in_brackets, parse_settings

_FILE = re.compile(r"(?P<path>.+\.(?:py|toml))(?::(?P<name>.+))?", re.DOTALL | re.IGNORECASE)


@dataclass(frozen=True)
class Spec:
    """A front-end as named, with its parameters still as text."""

    name: str | None
    """None for the only front-end in a file."""
    path: Path | None = None
    parameters: Settings = ()
    pickled: bytes | None = field(default=None, repr=False)
    """A function or class that was handed over itself, as from a notebook."""

    def __str__(self) -> str:
        source = ":".join(str(part) for part in (self.path, self.name) if part)
        return source + self.suffix

    def absolute(self) -> str | None:
        """What names a file's plugin from any folder."""
        return str(replace(self, path=self.path.absolute())) if self.path else None

    @property
    def suffix(self) -> str:
        """The parameters in brackets, or nothing."""
        return in_brackets(self.parameters)


def parse_specs(text: str) -> list[Spec]:
    """The front-ends that a name stands for: several where values are swept, as in `[gain=1|2]`."""
    source, sweep = parse_settings(text)
    file = _FILE.fullmatch(source)
    if not file and re.search(r"[\[\]]", source):
        raise UserError(f"Cannot read '{text}'. Name a front-end as in das-postfilter[floor=0.3].")
    name, path = (file["name"], Path(file["path"])) if file else (source, None)
    return [Spec(name, path, parameters) for parameters in sweep]
