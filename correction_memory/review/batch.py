"""Reads a batch that a model sends on stdin.

Claude Code asks the user's permission for any command with a quote after an opening brace, even inside a
quoted here-document. That rules JSON out there, so a batch may be TOML tables.
"""

import json
import re
from typing import Any, TypeVar

import tomli
from pydantic import BaseModel, ValidationError

from ..errors import InvalidInputError

Item = TypeVar("Item", bound=BaseModel)


def read_batch(text: str, shape: type[Item]) -> list[Item]:
    """`[[item]]` tables, or a JSON array."""
    items = []
    for number, fields in enumerate(_parse(text), 1):
        try:
            items.append(shape.model_validate(fields))
        except ValidationError as error:
            first = error.errors()[0]
            place = " ".join(map(str, (f"Item {number}", *first["loc"])))
            raise InvalidInputError(f"Nothing was changed. {place}: {first['msg']}.") from None
    return items


def _parse(text: str) -> list[Any]:
    if not text.strip():
        return []
    try:
        table = {"item": json.loads(text)} if re.match(r"\s*\[\s*[{\]]", text) else tomli.loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(f"Nothing was changed. The batch does not parse: {error}.") from None
    if list(table) != ["item"] or not isinstance(table["item"], list):
        raise InvalidInputError("Nothing was changed. Start each item of the batch with a line `[[item]]`.")
    return table["item"]
