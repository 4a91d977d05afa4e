"""Guards as they come in from a person or a model."""

from __future__ import annotations

import difflib
from typing import Annotated, Any, Literal, Optional

from pydantic import BeforeValidator, ConfigDict, Field, ValidationError, create_model

from .call import BrokenGuard
from .check import validate
from .kinds import KEYS

MAX_GUARDS = 50

_Text = Annotated[str, Field(max_length=2000)]
_OneOrMany = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
_Level = Annotated[Literal["warn", "ask", "block"], BeforeValidator(lambda value: str(value).lower())]
_TYPES = {str: _Text, bool: bool, list: Annotated[list[_Text], Field(max_length=100), _OneOrMany]}
_FIELDS: dict[str, Any] = {key: (Optional[_TYPES[kind]], None) for key, kind in KEYS.items()}
_FIELDS["level"] = (_Level, "ask")
_Spec = create_model("Guard", __config__=ConfigDict(extra="forbid"), **_FIELDS)


def read_guards(value: object) -> list[dict[str, Any]]:
    """One guard or a list of them, as they are stored. Raises `BrokenGuard` with the key and the cause."""
    specs = value if isinstance(value, list) else [value]
    if not 0 < len(specs) <= MAX_GUARDS:
        raise BrokenGuard(f"give between 1 and {MAX_GUARDS} guards")
    guards = []
    for number, spec in enumerate(specs, 1):
        try:
            guards.append(_read(spec))
        except BrokenGuard as error:
            raise BrokenGuard(f"in guard {number}, {error}" if specs[1:] else str(error)) from None
    return guards


def _read(spec: object) -> dict[str, Any]:
    if not isinstance(spec, dict):
        raise BrokenGuard('a guard must be an object, such as {"command": "npm"}')
    try:
        fields = _Spec.model_validate(spec).model_dump()
    except ValidationError as error:
        first = error.errors()[0]
        key = str(first["loc"][0])
        cause = _unknown(key) if key not in KEYS else first["msg"].removeprefix("Input ")
        raise BrokenGuard(f"`{key}`: {cause}") from None
    guard = {key: value for key, value in fields.items() if value or value == ""}
    validate(guard)
    return guard


def _unknown(key: str) -> str:
    close = difflib.get_close_matches(key, KEYS, n=1)
    return "no such key; " + (f"the nearest is `{close[0]}`" if close else f"the keys are {', '.join(KEYS)}")
