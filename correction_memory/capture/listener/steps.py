"""The listener as any bridge drives it: `ask`, the model, `answer`; and `overdue` if that takes too long.

Each question has a ticket, which the bridge hands back unread with the reply. Whatever goes wrong, the
detector's decision stands. Most prompts have no question, so this imports little until there is one.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ...context import Context
from ...errors import CorrectionMemoryError
from . import handover
from .asking import Question

_MAX_TOKENS = 2000
_TIMEOUT_SECONDS = 30


def run_step(
    context: Context, request: dict[str, Any], questions: Callable[[], Sequence[Question]]
) -> dict[str, Any]:
    """What the bridge is to send, if anything. The lines for the user are left in `context.messages`."""
    try:
        if request.get("step") == "ask":
            return _to_send(context, questions())
        if request.get("step") == "answer":
            from .answers import take_replies

            take_replies(context, request["replies"])
        else:
            _give_up(context)
    except ImportError:
        _give_up(context)
        context.fetch_packages()
    except Exception:
        _give_up(context)
        raise
    return {}


def _to_send(context: Context, wanted: Sequence[Question]) -> dict[str, Any]:
    """As many as the daily cap allows."""
    if not wanted:
        return {}
    from .usage import reserve

    try:
        granted = reserve(context.store, len(wanted))
    except (CorrectionMemoryError, ImportError):
        granted = 0
    for unasked in wanted[granted:]:
        _give_up(context, unasked["ticket"].get("key", ""))
    model = context.store.settings.listener_model
    return {
        "questions": wanted[:granted],
        "model": model if isinstance(model, str) else model.get(context.host or "", ""),
        "maxTokens": _MAX_TOKENS,
        "timeoutMs": _TIMEOUT_SECONDS * 1000,
    }


def _give_up(context: Context, key: str = "") -> None:
    """The user gets the detector's notice after all."""
    context.messages += filter(None, [handover.take_notice(context, key)])
