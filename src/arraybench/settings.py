"""Settings after a name, as in `NAME[key=value, ...]`. `key=1|2` sweeps over its values."""

import re
from itertools import product
from math import prod

from arraybench.errors import UserError

MAX_SWEEP = 1000

Settings = tuple[tuple[str, str], ...]
"""Keys in order, with their values still as text."""

_LIST = r"\[(?:[^\[\]]|\[[^\[\]]*\])*\]"
_NAMED = re.compile(rf"(.+?)(?:\[((?:[^\[\]]|{_LIST})*)\])?", re.DOTALL)
_KEY = r"[^\W\d][\w.-]*"
_OUTSIDE_LISTS = r"(?![^\[]*\])"
_NEXT_SETTING = re.compile(rf"[,;](?=\s*{_KEY}\s*=|\s*$){_OUTSIDE_LISTS}")
_NEXT_VALUE = re.compile(rf"\|{_OUTSIDE_LISTS}")


def parse_settings(text: str) -> tuple[str, list[Settings]]:
    """The name, and every combination of the values."""
    match = _NAMED.fullmatch(text.strip())
    if not match:
        raise UserError("A name is empty.")
    choices: dict[str, list[str]] = {}
    for setting in filter(str.strip, _NEXT_SETTING.split(match[2] or "")):
        key, equals, values = (part.strip() for part in setting.partition("="))
        if not equals or not re.fullmatch(_KEY, key) or key in choices:
            raise UserError(f"'{text}': give each setting once, as key=value, not '{setting}'.")
        choices[key] = [value.strip() for value in _NEXT_VALUE.split(values)]
    if prod(map(len, choices.values())) > MAX_SWEEP:
        raise UserError(f"'{text}' sweeps more than {MAX_SWEEP} settings. Sweep fewer at a time.")
    combinations = (zip(choices, values, strict=True) for values in product(*choices.values()))
    return match[1].strip(), [tuple(sorted(pairs)) for pairs in combinations]


def in_brackets(settings: Settings) -> str:
    """As they follow a name; nothing if there are none."""
    return f"[{','.join(f'{key}={value}' for key, value in settings)}]" if settings else ""
