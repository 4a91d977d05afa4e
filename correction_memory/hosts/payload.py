"""Reading a host's JSON and its files, where anything may be missing or of another type."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]

NAME = "correction-memory"
# The host keeps this notice in the transcript, where a scan finds it.
NO_USER = "correction-memory: a program or an agent started this session, so its prompts teach no rules."


def object_at(fields: object, key: str) -> Json:
    value = fields.get(key) if isinstance(fields, dict) else None
    return value if isinstance(value, dict) else {}


def objects_at(fields: object, key: str) -> list[Json]:
    items = fields.get(key) if isinstance(fields, dict) else None
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def text_at(fields: object, *keys: str) -> str:
    """Returns the value of the first of the keys that holds text."""
    values = map(fields.get, keys) if isinstance(fields, dict) else ()
    return next((value for value in values if isinstance(value, str)), "")


def size_of(path: str) -> int:
    return os.path.getsize(path) if os.path.isfile(path) else 0


def stretch_of(path: str, start: int, length: int) -> bytes:
    """Returns a part of a file, or nothing if it cannot be read. A negative start counts from the end."""
    try:
        if not os.path.isfile(path):  # Opening a named pipe would hang.
            return b""
        with open(path, "rb") as file:
            file.seek(max(0, os.path.getsize(path) + start) if start < 0 else start)
            return file.read(length)
    except OSError:
        return b""


def rows_in(path: str, start: int, length: int, *signs: bytes) -> Iterator[Json]:
    """Yields the whole JSON lines in a part of a file that hold one of the signs."""
    for line in stretch_of(path, start, length).splitlines():
        if any(sign in line for sign in signs):
            try:
                row = json.loads(line.decode("utf-8", "replace"))
            except (ValueError, RecursionError):
                continue
            if isinstance(row, dict):
                yield row
