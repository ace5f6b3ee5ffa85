"""Strict records for the files that users write or keep, and plain words for what is wrong."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from arraybench.errors import UserError, suggestion

_MOST_FAULTS = 5


class Record(BaseModel):
    """Frozen and finite. A key may be in any letter case, and an unknown one is refused."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, values: Any) -> Any:
        if not isinstance(values, dict) or values.keys() <= cls.model_fields.keys():
            return values
        lowered = {key.lower(): value for key, value in values.items()}
        if len(lowered) < len(values):
            raise ValueError("a key comes twice, in different letter case")
        for key in sorted(lowered.keys() - cls.model_fields.keys()):
            raise ValueError(f"there is no key '{key}'. {suggestion(key, cls.model_fields)}")
        return lowered


@contextmanager
def validating(source: object) -> Iterator[None]:
    """Turn a failed validation into a user's error that names the source and the keys."""
    try:
        yield
    except ValidationError as error:
        faults: dict[str, None] = {}
        for fault in error.errors():
            where = ".".join(map(str, fault["loc"]))
            message = fault["msg"].removeprefix("Value error, ").rstrip(".")
            faults[f"{where}: {message}" if where else message] = None
        raise UserError(f"{source}: {'; '.join(list(faults)[:_MOST_FAULTS])}") from None
