"""A plugin's parameters are its keyword-only arguments. Their annotations check the values."""

import inspect
import re
from collections.abc import Callable, Collection
from typing import Annotated, Any, get_args

lazy from pydantic import Field, PydanticUserError, TypeAdapter, ValidationError

from arraybench.declaration import DECLARATION
from arraybench.errors import UserError, listing, suggestion


def defaults(target: Callable[..., Any]) -> dict[str, Any]:
    """The default of each parameter that has one."""
    values = _all_defaults(target)
    return {key: value for key, value in values.items() if key not in _ignored(target, values)}


def resolve(
    name: str, target: Callable[..., Any], given: Collection[tuple[str, str]]
) -> dict[str, Any]:
    """The value of every parameter: its default, or the given text as the annotated type."""
    parameters, values = _keyword_only(target), _all_defaults(target)
    for key, text in given:
        if key not in parameters:
            hint = suggestion(key, parameters) if parameters else "It has none."
            raise UserError(f"'{name}' has no parameter '{key}'. {hint}")
        values[key] = _convert(name, target, parameters[key], text)
    for key in sorted(parameters.keys() - values.keys()):
        raise UserError(f"'{name}' needs a value for '{key}'. Add [{key}=VALUE] to its name.")
    used = {key: value for key, value in values.items() if key not in _ignored(target, values)}
    for key in sorted(dict(given).keys() - used.keys()):
        raise UserError(f"'{name}' makes no use of '{key}' here. Its parameters: {listing(used)}.")
    return used


def _all_defaults(target: Callable[..., Any]) -> dict[str, Any]:
    parameters = _keyword_only(target).items()
    return {key: p.default for key, p in parameters if p.default is not p.empty}


def _ignored(target: Callable[..., Any], values: dict[str, Any]) -> Collection[str]:
    rule = getattr(getattr(target, DECLARATION, None), "ignored", None)
    return rule(values) if rule else ()


def annotated_with(target: Callable[..., Any], key: str) -> tuple[Any, ...]:
    """The types and markers in a parameter's annotation, such as Path in `Path | None`."""
    annotation = getattr(_keyword_only(target).get(key), "annotation", None)
    return annotation, *get_args(annotation)


def _keyword_only(target: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    parameters = inspect.signature(target).parameters.items()
    return {key: p for key, p in parameters if p.kind is p.KEYWORD_ONLY}


def _convert(name: str, target: Callable[..., Any], parameter: inspect.Parameter, text: str) -> Any:
    kind = parameter.annotation
    if isinstance(kind, str):
        kind = inspect.signature(target, eval_str=True).parameters[parameter.name].annotation
    if kind is parameter.empty:
        kind = _implied_type(parameter.default)
    try:
        adapter = TypeAdapter(kind)
    except PydanticUserError:
        raise UserError(
            f"'{name}': '{parameter.name}' is of a type that text cannot give."
        ) from None

    # A list is typed with spaces or commas between its items.
    readings = [text, re.split(r"[\s,]+", text.strip("() "))]
    faults = []
    for reading in [None, text] if text.lower() == "none" else readings:
        try:
            value = adapter.validate_python(reading)
        except ValidationError as error:
            faults.append(error.errors()[0]["msg"])
        else:
            if value == value:  # NaN passes every bound.
                return value
            faults.append("Input should be a number")
    raise UserError(f"'{name}': {parameter.name}={text} is not valid. {faults[0]}.")


def _implied_type(default: Any) -> Any:
    """Without an annotation, `gain=1` may well be given 0.5."""
    if isinstance(default, bool | float | str):
        return type(default)
    return Annotated[int | float | str, Field(union_mode="left_to_right")]
