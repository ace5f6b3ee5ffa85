"""The error that stands for a user's mistake, and help in wording it."""

import difflib
from collections.abc import Collection, Iterable
from importlib.util import find_spec


class UserError(Exception):
    """Bad input. The message names the file or option at fault and the remedy."""


class ContractError(Exception):
    """A plugin's output is not what it declared. The message says how to mend that."""


def listing(names: Iterable[str], limit: int = 10) -> str:
    """The first few names, and how many more there are."""
    names = list(names)
    more = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def suggestion(name: str, known: Collection[str]) -> str:
    """A sentence that offers the nearest known name, or else all of them."""
    if nearest := difflib.get_close_matches(name.lower(), known, n=1):
        return f"Did you mean '{nearest[0]}'?"
    return f"Choose from: {listing(known, limit=30)}."


def unknown(kind: str, name: str, known: Collection[str]) -> UserError:
    """The error for a name that is not among the known ones."""
    return UserError(f"There is no {kind} '{name}'. {suggestion(name, known)}")


def choice[Name: str](kind: str, name: str, known: Collection[Name]) -> Name:
    """The known name that a user typed, in any letter case."""
    for candidate in known:
        if candidate == name.strip().lower():
            return candidate
    raise unknown(kind, name, known)


def require_extra(user: str, extra: str, *modules: str) -> None:
    """Refuse a job that needs libraries which a plain install leaves out."""
    if missing := [module for module in modules if not find_spec(module)]:
        raise UserError(
            f'{user} needs {" and ".join(missing)}. In the checkout, run: pip install ".[{extra}]"'
        )
