"""Records as versioned JSON files."""

import json
from pathlib import Path

from arraybench.errors import UserError
from arraybench.files import read_text, write_text
from arraybench.validation import Record, validating

MAX_BYTES = 50_000_000


def save(path: Path, record: Record) -> None:
    write_text(path, record.model_dump_json(indent=1) + "\n")


def load[Stored: Record](path: Path, kind: type[Stored]) -> Stored:
    try:
        content = json.loads(read_text(path, MAX_BYTES))
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is not valid JSON: {error}.") from error
    version = content.get("format") if isinstance(content, dict) else None
    if not isinstance(version, int):
        raise UserError(f"{path} was not written by `arraybench run`: it has no format number.")
    if version > kind.model_fields["format"].default:
        raise UserError(f"{path} has format {version}. Upgrade arraybench to read it.")
    with validating(path):
        return kind.model_validate(content)
