"""The one way to a model. A task's instructions are the file TASK.md in this folder."""

from __future__ import annotations

import os
import re
import unicodedata
from typing import TypeVar

from ..context import Context
from ..store.settings import Settings
from ..text import files
from ..text.patterns import search
from .routes import find_route
from .usage import Budget

__all__ = ["Budget", "ask", "can_ask", "claim_notice", "disclose", "is_cached", "is_ignored", "is_quoted"]

T = TypeVar("T")

_SENTENCE_END = r"(?<=[.!?])\s+|(?<=[。！？])|\n"


def ask(
    context: Context,
    task: str,
    data: object,
    answer: type[T],
    *,
    seconds: float = 30,
    budget: Budget | None = None,
    host: str | None = None,
) -> T | None:
    """Ask a model, and return its answer as pydantic validates it, or None for any failure.

    `data` is a text, or lists and dictionaries that are sent as JSON. Every string in it is redacted.
    `host` names the host whose words it holds. A call counts against `budget`, or else the daily cap.
    """
    if not (route := find_route(context, task, host)):
        return None
    try:
        from .calling import call
    except ImportError:
        context.fetch_packages()
        return None
    disclose(context, task, host)
    return call(context, route, task, data, answer, seconds, budget)


def can_ask(context: Context, task: str, host: str | None = None) -> bool:
    """Say whether the settings allow this task, and a model is within reach."""
    return find_route(context, task, host) is not None


def is_cached(context: Context, task: str, data: object, host: str | None = None) -> bool:
    """Say whether `ask` would answer without a call."""
    from .calling import cache_path

    route = find_route(context, task, host)
    return route is not None and os.path.exists(cache_path(context, route, task, data))


def disclose(context: Context, task: str, host: str | None = None) -> None:
    """Tell the user, once for each route, what hooks send to a model without being asked to."""
    route = find_route(context, task, host)
    if route and task in ("listen", "asked") and context.host and claim_notice(context, route.key):
        context.messages.append(
            "correction-memory: While the listener is on, a prompt that may hold a rule is also sent, "
            "redacted, with the end of the agent's last message, its last calls and your rules, to a model "
            f"through {route.title}. To turn that off, put `listener = false` in "
            f"{context.store.layout.settings}."
        )


def claim_notice(context: Context, name: str) -> bool:
    """Return True only the first time. A session that shows no notice does not use up the one telling."""
    layout = context.store.layout
    marker = os.path.join(layout.state, f"listener-told-{name}" + "")
    if os.path.exists(marker):
        return False
    try:
        layout.prepare()
        files.append(marker, b"", durable=False)
    except OSError:
        return False
    return True


def is_ignored(settings: Settings, prompt: str) -> bool:
    """Say whether `ignore_patterns` keeps a prompt from every model. A pattern that is too slow does."""
    if not settings.ignore_patterns:
        return False
    sentences = [sentence.strip() for sentence in re.split(_SENTENCE_END, prompt)]
    found, problem = search("ignore_patterns", settings.ignore_patterns, [prompt, *sentences])
    return bool(found or problem)


def is_quoted(quote: str, evidence: str) -> bool:
    """Say whether the evidence holds the quote, whatever its case and spacing."""
    wanted = _folded(quote)
    return any(map(str.isalnum, wanted)) and wanted in _folded(evidence)


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).replace("’", "'").casefold().split())
