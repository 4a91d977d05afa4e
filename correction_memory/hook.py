"""The error boundary of every hook: it prints one JSON object or nothing, and never fails."""

from __future__ import annotations

import sys

from .app.context import Context
from .errors import CorrectionMemoryError
from .hosts.payload import text_at
from .hosts.registry import HOSTS
from .store import health
from .system import fastjson

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MAX_INPUT_BYTES = 64 * 1024 * 1024


def run_hook(event: str, bundle_root: str) -> None:
    data = sys.stdin.buffer.read(_MAX_INPUT_BYTES + 1)
    if not data or data.isspace():
        return
    try:
        reply = _answer(event, _parse(data), bundle_root)
    except OSError as error:  # With no workspace to log in, once a session is the nearest to once.
        problem = f"correction-memory cannot read {error.filename}: {error.strerror}. No rules are delivered."
        reply = {"systemMessage": problem} if event == "session-start" else {}
    if reply:
        sys.stdout.buffer.write(fastjson.dumps(reply) + b"\n")
        sys.stdout.buffer.flush()


def _answer(event: str, payload: dict[str, Any] | None, bundle_root: str) -> dict[str, Any]:
    try:
        context = Context(HOSTS, cwd=text_at(payload, "cwd"))
    except ValueError:  # Its `cwd` is no path.
        context, payload = Context(HOSTS), None
    context.fetch_packages = lambda: _fetch_packages(context, bundle_root)
    reply: dict[str, Any] = {}
    try:
        context.host = next(name for name, host in HOSTS.items() if event in host.HOOKS)
        context.hook = event if event.startswith(context.host) else f"{context.host}-{event}"
        if payload is None:
            context.fault(f"The {event} hook passed over input that was malformed, or over 64 MB.")
        else:
            context.has_bridge = payload.get("correction_memory_bridge") is True
            health.beat(context.store.layout, context.hook)
            if event.endswith("session-start"):
                _ensure_packages(context, bundle_root)
            reply = HOSTS[context.host].handle(context, event, payload)
    except Exception as error:
        _report(context, error)
    if context.messages:
        reply["systemMessage"] = "\n".join(context.messages)
    return reply


def _parse(data: bytes) -> dict[str, Any] | None:
    """Hook input is UTF-8, whatever the locale says."""
    try:
        payload = fastjson.loads(data.decode("utf-8", "replace").removeprefix("\ufeff"))
    except ValueError:
        return None
    return payload if isinstance(payload, dict) else None


def _ensure_packages(context: Context, bundle_root: str) -> None:
    from .setup.first_use import ensure_environment

    context.messages += filter(None, [ensure_environment(context.home, bundle_root)])


def _fetch_packages(context: Context, bundle_root: str) -> str:
    from .setup.first_use import doubt_environment, why_not_ready

    doubt_environment(context.home, bundle_root)
    _ensure_packages(context, bundle_root)
    return why_not_ready(context.home)


def _report(context: Context, error: Exception) -> None:
    import traceback

    if isinstance(error, ImportError):
        context.fetch_packages()
    expected = isinstance(error, (CorrectionMemoryError, OSError))
    # An unexpected error's own message may quote the prompt, so only its type and place are kept.
    message = str(error) if expected else f"The {context.hook} hook failed ({type(error).__name__})."
    context.fault(message, "".join(traceback.format_tb(error.__traceback__)))
