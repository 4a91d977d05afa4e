"""Guards as they come in from a person or a model."""

from __future__ import annotations

import difflib
from functools import cache
from typing import Annotated, Any, Literal, Optional

from .call import BrokenGuard
from .check import validate
from .kinds import KEYS, is_set

MAX_GUARDS = 50


def read_guards(value: object) -> list[dict[str, Any]]:
    """Returns one guard or a list of them as they are stored. Raises `BrokenGuard` with the key and cause."""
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
    from pydantic import ValidationError

    if not isinstance(spec, dict):
        raise BrokenGuard('a guard must be an object, such as {"command": "npm"}')
    try:
        fields = _model().model_validate(spec).model_dump()
    except ValidationError as error:
        first = error.errors()[0]
        key = str(first["loc"][0])
        cause = first["msg"].removeprefix("Input ") if key in KEYS else _unknown(key)
        raise BrokenGuard(f"`{key}`: {cause}") from None
    # An empty text is kept, so that it is refused by name.
    guard = {key: value for key, value in fields.items() if is_set(key, value) or value == ""}
    validate(guard)
    return guard


@cache
def _model() -> Any:
    from pydantic import BeforeValidator, ConfigDict, Field, create_model

    text: Any = Annotated[str, Field(max_length=2000)]
    one_or_many = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
    types: dict[type, Any] = {str: text, bool: bool}
    types[list] = Annotated[list[text], Field(max_length=100), one_or_many]
    fields: dict[str, Any] = {name: (Optional[types[key.type]], None) for name, key in KEYS.items()}
    in_any_case = BeforeValidator(lambda value: str(value).lower())
    fields["level"] = (Annotated[Literal["warn", "ask", "block", "off"], in_any_case], "ask")
    return create_model("Guard", __config__=ConfigDict(extra="forbid"), **fields)


def _unknown(key: str) -> str:
    if close := difflib.get_close_matches(key, KEYS, n=1):
        return f"no such key; the nearest is `{close[0]}`"
    return f"no such key; the keys are {', '.join(KEYS)}"
