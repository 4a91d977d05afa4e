"""The one way to a model. A task's instructions are the file TASK.md in this folder.

Every prompt's hook imports this module, so what only a call needs is in calling.py.
"""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol, TypeVar, cast

from ..context import Context
from ..store.settings import Settings
from ..text import files
from ..text.own_words import COMMAND_NAME
from ..text.patterns import search

T = TypeVar("T")

TASK_VARIABLE = "CORRECTION_MEMORY_TASK"
# A process that a hook leaves behind is bound by the same rules as the hook.
STARTED_BY_VARIABLE = "CORRECTION_MEMORY_STARTED_BY"
_BRIDGE_VARIABLE = "CORRECTION_MEMORY_BRIDGE_"
_LISTENERS_TASKS = ("listen", "same", "asked")
_JUDGE_DISCLOSURE = (
    "For the rules that you gave a judge, each turn's diff and calls and the last messages are sent, "
    "redacted, to a model through {}."
)
_SENTENCE_END = r"(?<=[.!?])\s+|(?<=[。！？])|\n"


class Budget:
    """The cap of a command that the user started, and what that command has spent."""

    def __init__(self, calls: int) -> None:
        self.limit = calls
        self.calls = 0
        self.failures = 0
        self.input_tokens = 0
        self.output_tokens = 0
        self.problem = ""  # Why the latest failure gave nothing.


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
    bridge: str = ""  # How the name of a question's file begins.
    program: str = ""


def ask(
    context: Context,
    task: str,
    data: object,
    answer: type[T],
    *,
    seconds: float = 30,
    budget: Budget | None = None,
    host: str | None = None,
    note: str = "",
    is_useful: Callable[[T], bool] = lambda _: True,
) -> T | None:
    """Ask a model, and return its answer as pydantic validates it, or None for any failure.

    `data` is a text, or lists and dictionaries that are sent as JSON. Every string in it is redacted.
    `host` names the host whose words it holds, and `note` adds to the task's instructions.
    With no `budget`, a hook's call counts against the daily cap. Only an answer that `is_useful` is cached.
    """
    if not (route := find_route(context, task, host)):
        return None
    try:
        from .calling import call, question_text
    except ImportError:
        context.fetch_packages()
        return None
    if not budget and context.hook == "command" and STARTED_BY_VARIABLE not in context.environ:
        budget = Budget(1)
    if task in ("asked", "judge") and context.is_watched and (line := disclose(context, task)):
        context.messages.append(f"correction-memory: {line}")
    return call(context, route, task, question_text(task, data, note), answer, seconds, budget, is_useful)


def can_ask(context: Context, task: str, host: str | None = None) -> bool:
    """Say whether the settings allow this task, and a model is within reach."""
    return find_route(context, task, host) is not None


def is_cached(context: Context, task: str, data: object, host: str | None = None, note: str = "") -> bool:
    """Say whether `ask` would answer without a call."""
    from .calling import cache_path, question_text

    route = find_route(context, task, host)
    prompt = question_text(task, data, note)
    return route is not None and os.path.exists(cache_path(context, route, task, prompt))


def disclose(context: Context, task: str) -> str:
    """Return, once for each route, what hooks send to a model without being asked to."""
    route = find_route(context, task)
    if not route:
        return ""
    if task == "judge":
        return _JUDGE_DISCLOSURE.format(route.title) if _claim_notice(context, f"judge-{route.key}") else ""
    return disclosure(route.title, context.store.layout.settings) if _claim_notice(context, route.key) else ""


def disclosure(route: str, settings_path: str) -> str:
    return (
        f"To word your rules better, correction-memory sends likely corrections to a model through {route}. "
        "Each goes redacted, with the end of the agent's last message, its last calls and your rules. "
        f"This is called the listener; to turn it off, put `listener = false` in {settings_path}."
    )


def offer_listener(context: Context) -> str:
    """Return, once, how to turn the listener on where a hook would have to start the host's command line."""
    settings = context.store.settings
    if settings.problems or not settings.listener or settings.model_command is not None or not context.host:
        return ""
    name = f"off-{context.host}"
    route = _command_line_route(context, context.host)
    if not route or not _claim_notice(context, name):
        return ""
    return (
        f"The listener, which words rules better, is off here. To let it ask a model through {route.title}, "
        f"put `listener = true` in {context.store.layout.settings}."
    )


def is_ignored(settings: Settings, prompt: str) -> bool:
    """Say whether `ignore_patterns` keeps a prompt or a rule from a model. One that is too slow does."""
    if not settings.ignore_patterns:
        return False
    sentences = [sentence.strip() for sentence in re.split(_SENTENCE_END, prompt)]
    if command := COMMAND_NAME.match(sentences[0]):  # A pattern may be anchored at its arguments.
        sentences.append(sentences[0][command.end() :].strip())
    found, problem = search("ignore_patterns", settings.ignore_patterns, [prompt, *sentences])
    return bool(found or problem)


def is_quoted(quote: str, evidence: str) -> bool:
    """Say whether the evidence holds the quote, whatever its case and spacing."""
    wanted = _folded(quote)
    return any(map(str.isalnum, wanted)) and wanted in _folded(evidence)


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
        # A project can set variables too, so this one names no folder.
        if bridge := os.path.basename(context.environ.get(_BRIDGE_VARIABLE + name.upper(), "")):
            return Route(name, f"the running {context.hosts[name].title}, on your login", name, bridge=bridge)
        if may_start_host and (route := _command_line_route(context, name)):
            return route
    return None


def _command_line_route(context: Context, host: str) -> Route | None:
    module = command_line(context, host)
    if not module or not (program := module.find_program(context)):
        return None
    title = f"{context.hosts[host].title}'s command line, on your login"
    return Route(f"{host}-command-line", title, host, program=os.path.abspath(program))


def command_line(context: Context, host: str) -> CommandLine | None:
    try:
        return cast(CommandLine, context.hosts[host].part("model"))
    except ModuleNotFoundError:
        return None


def _candidates(context: Context, host: str | None) -> list[str]:
    """A terminal may use any host, and prefers the one whose agent runs the command."""
    if host:
        return [host] if host in context.hosts else []
    return sorted(context.hosts, key=lambda name: context.hosts[name].shell_variable not in context.environ)


def _claim_notice(context: Context, name: str) -> bool:
    """Return True only the first time. A session that shows no notice does not use up the one telling."""
    audience = "" if context.is_watched else "-print"
    marker = os.path.join(context.store.layout.state, f"listener-told-{name}{audience}")
    if os.path.exists(marker):
        return False
    try:
        context.store.layout.prepare()
        files.append(marker, b"", durable=False)
    except OSError:
        return False
    return True


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).replace("’", "'").casefold().split())
