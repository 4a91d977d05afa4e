"""A conversation's last messages, as a host's bridge hands them to the listener."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

_TELLING_KEYS = ("command", "file_path", "path", "url", "pattern", "description")


class Message(NamedTuple):
    """No tool's output is ever part of one."""

    is_agents: bool
    text: str
    calls: Sequence[str] = ()


class Said(NamedTuple):
    """A message in the user's place, whoever wrote it, and what the agent had just said and done."""

    text: str
    agent: str = ""
    calls: Sequence[str] = ()


def said_in(messages: Iterable[Message]) -> list[Said]:
    """The newest first."""
    found: list[Said] = []
    agent, is_new_turn = "", False
    calls: list[str] = []
    for message in messages:
        if message.is_agents:
            agent = message.text or ("" if is_new_turn else agent)
            calls = [*([] if is_new_turn else calls), *message.calls]
            is_new_turn = False
        elif message.text:
            found.append(Said(message.text, agent, calls))
            is_new_turn = True
    return found[::-1]


def describe_call(tool: str, given: Mapping[str, object]) -> str:
    """The tool and what it was aimed at. What it wrote is left out."""
    target = next((given[key] for key in _TELLING_KEYS if isinstance(given.get(key), str)), "")
    return f"{tool}: {target}" if target else tool
