"""Reading a host's JSON and its files, where anything may be missing or of another type."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

Json = dict[str, Any]

_LONGEST_ROW = 1 << 20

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
    for key in keys:
        if isinstance(fields, dict) and isinstance(value := fields.get(key), str):
            return value
    return ""


def texts_at(fields: object, key: str) -> list[str]:
    """Returns a list of texts, which may be given as one."""
    value = fields.get(key) if isinstance(fields, dict) else None
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)]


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
    """Yields the JSON lines that begin in a part of a file and hold one of the signs."""
    if not (size := size_of(path)):
        return
    with suppress(OSError), open(path, "rb") as file:
        file.seek(max(0, size + start) if start < 0 else start)
        while length > 0 and (line := file.readline(_LONGEST_ROW)):
            length -= len(line)
            if any(sign in line for sign in signs) and (row := parse_json(line)):
                yield row


def parse_json(data: bytes) -> Json | None:
    """Reads an object as UTF-8, whatever the locale says."""
    try:
        parsed = json.loads(data.decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        return None
    return parsed if isinstance(parsed, dict) else None


def object_in(text: str) -> Json:
    """Reads an object that a host has put in a string. It is empty if there is none."""
    return parse_json(text.encode(errors="replace")) or {}
