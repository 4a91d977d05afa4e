"""The error boundary of every hook: it prints one JSON object or nothing, and never fails."""

from __future__ import annotations

import sys
from typing import Any

from .context import Context
from .errors import CorrectionMemoryError
from .hosts.payload import text_at
from .hosts.registry import HOSTS
from .store import evidence, jsonl

_MAX_INPUT_BYTES = 64 * 1024 * 1024
_WAIT_SECONDS = 12  # For the packages. The command must then run too, and a host ends a hook after 20.


class _AnsweredByRerun(Exception):
    def __init__(self, reply: dict[str, Any]) -> None:
        self.reply = reply


def run_hook(event: str, bundle_root: str) -> None:
    data = sys.stdin.buffer.read(_MAX_INPUT_BYTES + 1)
    if not data or data.isspace():
        return
    try:
        reply = _answer(event, data, bundle_root)
    except OSError as error:  # With no workspace to log in, once a session is the nearest to once.
        problem = f"correction-memory cannot read {error.filename}: {error.strerror}. No rules are delivered."
        reply = {"systemMessage": problem} if event == "session-start" else {}
    if reply:
        sys.stdout.buffer.write(jsonl.dumps(reply) + b"\n")
        sys.stdout.buffer.flush()


def _answer(event: str, data: bytes, bundle_root: str) -> dict[str, Any]:
    payload = _parse(data)
    try:
        context = Context(HOSTS, cwd=text_at(payload, "cwd"))
    except ValueError:  # Its `cwd` is no path.
        context, payload = Context(HOSTS), None
    context.fetch_packages = lambda: _fetch_packages(context, bundle_root)
    context.redo_with_packages = lambda: _redo_with_packages(context, bundle_root, event, data)
    reply: dict[str, Any] = {}
    try:
        context.host = next(name for name, host in HOSTS.items() if event in host.HOOKS)
        context.hook = event if event.startswith(context.host) else f"{context.host}-{event}"
        if payload is None:
            context.fault(f"The {event} hook passed over input that was malformed, or over 64 MB.")
        else:
            context.has_bridge = payload.get("correction_memory_bridge") is True
            evidence.beat(context.store.layout, context.hook)
            if event.endswith("session-start"):
                _ensure_packages(context, bundle_root)
            reply = HOSTS[context.host].handle(context, event, payload)
    except _AnsweredByRerun as rerun:
        reply = rerun.reply
        context.messages += filter(None, [text_at(reply, "systemMessage")])
    except Exception as error:
        _report(context, error)
    if context.messages:
        reply["systemMessage"] = "\n".join(context.messages)
    return reply


def _parse(data: bytes) -> dict[str, Any] | None:
    """Hook input is UTF-8, whatever the locale says."""
    try:
        payload = jsonl.loads(data.decode("utf-8", "replace").removeprefix("\ufeff"))
    except ValueError:
        return None
    return payload if isinstance(payload, dict) else None


def _ensure_packages(context: Context, bundle_root: str) -> None:
    from .setup.first_use import ensure_environment

    context.messages += filter(None, [ensure_environment(context.home, bundle_root)])


def _fetch_packages(context: Context, bundle_root: str) -> None:
    from .setup.first_use import doubt_environment

    doubt_environment(context.home, bundle_root)
    _ensure_packages(context, bundle_root)


def _redo_with_packages(context: Context, bundle_root: str, event: str, data: bytes) -> str:
    from .setup.first_use import rerun_when_ready

    try:
        rerun = rerun_when_ready(context.home, bundle_root, ["hook", event], _WAIT_SECONDS, data)
    except CorrectionMemoryError as error:
        return str(error)
    raise _AnsweredByRerun(_parse(rerun.stdout) or {})


def _report(context: Context, error: Exception) -> None:
    import traceback

    if isinstance(error, ImportError):
        context.fetch_packages()
    expected = isinstance(error, (CorrectionMemoryError, OSError))
    # An unexpected error's own message may quote the prompt, so only its type and place are kept.
    message = str(error) if expected else f"The {context.hook} hook failed ({type(error).__name__})."
    context.fault(message, "".join(traceback.format_tb(error.__traceback__)))
