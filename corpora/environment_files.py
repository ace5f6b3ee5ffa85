"""Reading an environment from TOML: a built-in one by its name, or a user's file."""

import re
import tomllib
from collections.abc import Sequence
from copy import deepcopy
from functools import reduce
from pathlib import Path
from typing import Any

from arraybench.audio import channel_files
from arraybench.corpora import r3vival, restaurant
from arraybench.corpora.environment import Array, Environment
from arraybench.corpora.sounds import Sound
from arraybench.errors import UserError, suggestion
from arraybench.files import read_toml
from arraybench.layouts import parse_layout
from arraybench.progress import Progress, silent
from arraybench.settings import in_brackets, parse_settings
from arraybench.validation import validating

BUILT_IN = dict(
    sorted((path.stem, path) for path in Path(__file__).parent.glob("environments/*.toml"))
)

_DATA_SETS = {module.DOWNLOAD.name: module.DOWNLOAD for module in (r3vival, restaurant)}
"""A path that starts with one of these and a colon lies in that public data set."""
_FILE_KEYS = {"responses", "recording"}
_NAMED_TABLES = {"seats", "noises", "situations", "faults"}

Table = dict[str, Any]


def swept_environments(name: str | Path) -> list[str]:
    """The environments that a name stands for: several where it sweeps, as in `car[key=1|2]`."""
    base, sweep = parse_settings(str(name))
    return [base + in_brackets(settings) for settings in sweep]


def environment_title(name: str | Path) -> str:
    """What results call it: no folder, but its settings."""
    base, (settings, *_) = parse_settings(str(name))
    return Path(base).stem.lower() + in_brackets(settings)


def load_environment(name: str | Path, progress: Progress = silent) -> Environment:
    """The environment of this name, or in this file. Audio files are checked, but not read.

    Settings may follow, as in `car[array.layout=line:2:0.08]`.
    """
    base, (settings, *others) = parse_settings(str(name))
    if others:
        raise UserError(f"'{name}' names several environments. Only `run` takes a sweep.")
    file = BUILT_IN.get(base.lower(), Path(base))
    if not file.is_file():
        raise UserError(f"There is no environment or file '{base}'. {suggestion(base, BUILT_IN)}")
    table = _read_table(file, (), progress)
    for key, text in settings:  # In sorted order, so `noises=false` comes before `noises.NAME`.
        change = reduce(lambda inner, part: {part: inner}, key.split(".")[::-1], _value(text))
        table = _merged(table, _prepared(change, Path(key), progress))
    path = name if settings else file
    for key in table.keys() - {*Environment.model_fields, "noises"}:
        known = [*Environment.model_fields, "noises", "extends"]
        raise UserError(f"{path}: there is no key '{key}'. {suggestion(key, known)}")
    for key in _NAMED_TABLES & table.keys():
        if not isinstance(table[key], dict) or not all(
            isinstance(t, dict) for t in table[key].values()
        ):
            raise UserError(f"{path}: write {key} as tables, such as [{key}.NAME].")
    table["situations"] = _situations(path, table.pop("noises", {}), table.get("situations"))
    with validating(f"{path}, [array]"):
        array = Array.model_validate(table.get("array", {}))
    with validating(path):
        try:
            _describe_sounds(table, array)
        except UserError as error:
            raise UserError(f"{path}: {error}") from None
        return Environment.model_validate(table)


def _read_table(path: Path, heirs: tuple[Path, ...], progress: Progress) -> Table:
    """The file's keys, laid over those of the environment that it `extends`."""
    if path.resolve() in heirs:
        raise UserError(f"{path} extends itself.")
    table = _prepared(read_toml(path), path, progress)
    if "extends" not in table:
        return table
    parent = str(table.pop("extends"))
    parent_path = BUILT_IN.get(parent.lower(), path.parent / parent)
    if not parent_path.is_file():
        raise UserError(
            f"{path} extends '{parent}', which is no file. {suggestion(parent, BUILT_IN)}"
        )
    return _merged(_read_table(parent_path, (*heirs, path.resolve()), progress), table)


def _value(text: str) -> Any:
    """A setting's value as in TOML, but text needs no quotes, and a list of numbers no brackets."""
    numbers = re.fullmatch(r"\(?([-+.\d]+([\s,]+[-+.\d]+)+)\)?", text)
    literal = f"[{','.join(re.split(r'[ ,]+', numbers[1]))}]" if numbers else text
    try:
        return tomllib.loads(f"value = {literal}")["value"]
    except tomllib.TOMLDecodeError:
        return text


def _prepared(written: Table, path: Path, progress: Progress) -> Table:
    table: Table = _normalised(written, path, progress, names_files=False)
    array = table.get("array")
    if isinstance(array, dict) and isinstance(array.get("layout"), str):
        array["layout"] = parse_layout(array["layout"], path.parent).round(9).tolist()
    return table


def _normalised(value: Any, path: Path, progress: Progress, names_files: bool) -> Any:
    """Keys in lower case, and paths made absolute while the file that names them is known."""
    if isinstance(value, list):
        return [_normalised(item, path, progress, names_files) for item in value]
    if isinstance(value, dict):
        lowered = {key.lower(): item for key, item in value.items()}
        if len(lowered) < len(value):
            raise UserError(f"{path}: one of {', '.join(value)} comes twice, in other letter case.")
        return {
            key: _normalised(item, path, progress, names_files or key in _FILE_KEYS)
            for key, item in lowered.items()
        }
    if isinstance(value, str) and names_files:
        data_set, _, inner = value.partition(":")
        if data_set in _DATA_SETS:
            return _DATA_SETS[data_set].folder(progress) / inner
        return path.absolute().parent / value.replace("\\", "/")
    return value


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


def _situations(path: str | Path, noises: Table, situations: Table | None) -> Table:
    """Each situation holds the common `noises`, with its own changes."""
    situations = situations or {"default": {}}
    for name, changes in situations.items():
        for key, change in changes.items():
            if key not in noises and not (isinstance(change, dict) and "field" in change):
                raise UserError(
                    f"{path}: situations.{name}: '{key}' is not one of the [noises], and has no "
                    f"field of its own. {suggestion(key, noises) if noises else ''}"
                )
    return {name: _merged(deepcopy(noises), changes) for name, changes in situations.items()}


def _describe_sounds(table: Table, array: Array) -> None:
    """Put a `Sound` in the place of each path."""

    def sound(path: Any, channels: Sequence[int] | None, gains: Sequence[float] | None) -> Sound:
        if not isinstance(path, Path):
            raise UserError(f"expected the name of an audio file in quotes, not {path!r}.")
        return Sound.of(channel_files(path), channels, gains)

    def of_array(path: Any) -> Sound:
        return sound(path, array.channels, array.gains)

    for seat in table.get("seats", {}).values():
        if "responses" in seat:
            given = seat["responses"]
            by_situation = (
                given if isinstance(given, dict) else dict.fromkeys(table["situations"], given)
            )
            seat["responses"] = {
                name: [of_array(path) for path in (paths if isinstance(paths, list) else [paths])]
                for name, paths in by_situation.items()
            }
    ambient = (noise for noises in table["situations"].values() for noise in noises.values())
    for noise in [*ambient, *(fault.get("noise") for fault in table.get("faults", {}).values())]:
        if isinstance(noise, dict) and "responses" in noise:
            noise["responses"] = of_array(noise["responses"])
        if isinstance(noise, dict) and "recording" in noise:
            path, is_whole = noise["recording"], str(noise.get("field")).lower() == "recorded"
            noise["recording"] = of_array(path) if is_whole else sound(path, [0], None)
