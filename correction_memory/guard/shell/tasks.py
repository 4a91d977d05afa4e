"""The tasks that a project defines for mise, or for Task."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from .invocation import UNKNOWN

_TEMPLATE = r"\{\{[^{}]*\}\}"


class Task(NamedTuple):
    needs: list[str]  # The tasks that it starts.
    commands: list[str]


@lru_cache(maxsize=16)
def read_tasks(text: str, runner: str) -> dict[str, Task]:
    """A file that cannot be read has none, and its runner would run none."""
    try:
        written = (_from_toml(text) if runner == "mise" else _from_yaml(text))["tasks"].items()
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return {}
    return {name: _task(each if isinstance(each, dict) else {"run": each}) for name, each in written}


def _task(keys: dict[str, Any]) -> Task:
    steps = [*_items(keys, "run", "cmds", "cmd")]
    needs = [*_texts(_items(keys, "depends", "deps"), "task")]
    needs += _texts((step for step in steps if isinstance(step, dict)), "task")
    move = f"cd {shlex.quote(folder)}\n" if isinstance(folder := keys.get("dir"), str) else ""
    return Task(needs, [re.sub(_TEMPLATE, UNKNOWN, move + line) for line in _texts(steps, "cmd")])


def _texts(items: Iterable[object], key: str) -> Iterator[str]:
    """An item is a text, or a table that has it under this key."""
    for item in items:
        yield from (each for each in (item, *_items(item, key)) if isinstance(each, str))


def _items(keys: object, *names: str) -> Iterator[Any]:
    for value in filter(None, map(keys.get, names)) if isinstance(keys, dict) else ():
        yield from value if isinstance(value, list) else [value]


def _from_toml(text: str) -> Any:
    import tomli

    return tomli.loads(text)


def _from_yaml(text: str) -> Any:
    import yaml

    with suppress(yaml.YAMLError):
        return yaml.load(text, yaml.BaseLoader)
    return None
