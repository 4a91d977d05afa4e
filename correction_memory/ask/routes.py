"""Chooses the route to a model. Every prompt's hook imports this, so it starts and parses nothing."""

from __future__ import annotations

import importlib
import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol, cast

from ..context import Context

TASK_VARIABLE = "CORRECTION_MEMORY_TASK"
# A process that a hook leaves behind is bound by the same rules as the hook.
STARTED_BY_VARIABLE = "CORRECTION_MEMORY_STARTED_BY"
_BRIDGE_VARIABLE = "CORRECTION_MEMORY_BRIDGE_"
_FOLDERS = {"claude": "claude_code"}
_LISTENERS_TASKS = ("listen", "same", "asked")


class Question(NamedTuple):
    prompt: str
    model: str  # Empty for the host's default.
    max_tokens: int
    seconds: float


class Reply(NamedTuple):
    text: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    error: str = ""


class Invocation(NamedTuple):
    arguments: Sequence[str]
    stdin: str
    variables: Mapping[str, str] = {}


class CommandLine(Protocol):
    """A host's model.py meets this as a plain module."""

    def find_program(self, context: Context) -> str | None: ...

    def invocation(self, context: Context, program: str, question: Question, folder: str) -> Invocation:
        """Return how to ask. The program runs in `folder`, which is empty and is removed afterwards."""

    def read_reply(self, output: str) -> Reply:
        """Read what the program printed, whatever its exit status."""


class Route(NamedTuple):
    """With neither `bridge` nor `program`, the route is the setting `model_command`."""

    key: str
    title: str
    host: str = ""
    bridge: str = ""  # How the path of a question's file begins.
    program: str = ""


def find_route(context: Context, task: str, host: str | None = None) -> Route | None:
    settings = context.store.settings
    if settings.problems or TASK_VARIABLE in context.environ:
        return None
    if task in _LISTENERS_TASKS and not settings.listener:
        return None
    if settings.model_command is not None:
        return Route("command", "your `model_command`") if settings.model_command else None
    running = context.host or context.environ.get(STARTED_BY_VARIABLE)
    may_start_host = not running or task == "judge" or settings.is_listener_chosen
    for name in _candidates(context, host or running):
        if bridge := context.environ.get(_BRIDGE_VARIABLE + name.upper()):
            return Route(name, f"the running {name}, on your login", name, bridge=bridge)
        if may_start_host and (route := command_line_route(context, name)):
            return route
    return None


def command_line_route(context: Context, host: str) -> Route | None:
    module = command_line(context, host)
    if not module or not (program := module.find_program(context)):
        return None
    title = f"{host}'s command line, on your login"
    return Route(f"{host}-command-line", title, host, program=os.path.abspath(program))


def command_line(context: Context, host: str) -> CommandLine | None:
    try:
        return cast(
            CommandLine, importlib.import_module(f"..hosts.{_FOLDERS.get(host, host)}.model", __package__)
        )
    except ModuleNotFoundError:
        return None


def _candidates(context: Context, host: str | None) -> list[str]:
    """A terminal may use any host, and prefers the one whose agent runs the command."""
    if host:
        return [host] if host in context.hosts else []
    return sorted(context.hosts, key=lambda name: context.hosts[name].shell_variable not in context.environ)
