"""Reading an environment from TOML: a built-in one by its name, or a user's file."""

from pathlib import Path
from typing import Any

from arraybench.corpora.environment import Environment
from arraybench.errors import UserError, suggestion
from arraybench.files import read_toml
from arraybench.layouts import parse_layout
from arraybench.validation import validating

BUILT_IN = {path.stem: path for path in sorted(Path(__file__).parent.glob("environments/*.toml"))}

Table = dict[str, Any]


def load_environment(name: str | Path) -> Environment:
    """The environment of this name, or in this file."""
    path = BUILT_IN.get(str(name).lower(), Path(name))
    if not path.is_file():
        raise UserError(
            f"There is no environment or file '{name}'. {suggestion(str(name), BUILT_IN)}"
        )
    table = _read_table(path, ())
    table["situations"] = _situations(path, table.pop("noises", {}), table.get("situations"))
    with validating(path):
        return Environment.model_validate(table)


def _read_table(path: Path, heirs: tuple[Path, ...]) -> Table:
    """The file's keys, laid over those of the environment that it `extends`."""
    if path.resolve() in heirs:
        raise UserError(f"{path} extends itself.")
    table = _lower_keys(path, read_toml(path))
    array = table.get("array")
    if isinstance(array, dict) and isinstance(array.get("layout"), str):
        array["layout"] = parse_layout(array["layout"], path.parent).round(9).tolist()
    if "extends" not in table:
        return table
    parent = str(table.pop("extends"))
    parent_path = BUILT_IN.get(parent.lower(), path.parent / parent)
    return _merged(_read_table(parent_path, (*heirs, path.resolve())), table)


def _lower_keys(path: Path, table: Table) -> Table:
    lowered = {
        key.lower(): _lower_keys(path, value) if isinstance(value, dict) else value
        for key, value in table.items()
    }
    if len(lowered) < len(table):
        raise UserError(f"{path}: one of {', '.join(table)} comes twice, in other letter case.")
    return lowered


def _merged(base: Table, changes: Table) -> Table:
    """Tables merge key by key, and `false` takes a key away."""
    merged = dict(base)
    for key, value in changes.items():
        if value is False and key in base:
            del merged[key]
        elif isinstance(value, dict) and isinstance(base.get(key), dict):
            merged[key] = _merged(base[key], value)
        else:
            merged[key] = value
    return merged


def _situations(path: Path, noises: Any, situations: Any) -> Table:
    """Each situation holds the common `noises`, with its own changes."""
    situations = situations or {"default": {}}
    tables = [noises, *situations.values()] if isinstance(situations, dict) else [situations]
    if not all(isinstance(table, dict) for table in tables):
        raise UserError(f"{path}: write these as tables, [noises.NAME] and [situations.NAME].")
    for name, changes in situations.items():
        for key, change in changes.items():
            if key not in noises and not (isinstance(change, dict) and "field" in change):
                raise UserError(
                    f"{path}: situations.{name}: there is no noise '{key}'. "
                    f"{suggestion(key, noises)}"
                )
    return {name: _merged(noises, changes) for name, changes in situations.items()}
