"""The error boundary of every hook: it prints the host's reply or nothing, and never fails."""

from __future__ import annotations

import json
import sys
from contextlib import suppress
from functools import partial
from typing import Any

from . import idle
from .context import Context, Host
from .errors import CorrectionMemoryError
from .hosts import HOSTS, flow, unknown
from .hosts.adapter import Adapter, Call, Result, Start
from .hosts.payload import Json, parse_json, text_at
from .store import evidence

_WAIT_SECONDS = 12  # For the packages. The command must then run too, and a host ends a hook after 20.


class _AnsweredByRerun(BaseException):
    """Passes through every handler of errors on its way back to the boundary."""

    def __init__(self, output: bytes) -> None:
        self.output = output


def answer_hook(hook: str, data: bytes, bundle_root: str) -> None:
    try:
        replies = _answer(hook, data, bundle_root)
    except OSError as error:  # With no workspace to log in, once a session is the nearest to once.
        problem = f"correction-memory cannot read {error.filename}: {error.strerror}. No rules are delivered."
        replies = _host_of(hook).part("hooks").Hooks.showing(problem, {}) if "session-start" in hook else []
    for reply in filter(None, replies):  # This is ASCII, since PowerShell would encode anything else anew.
        sys.stdout.buffer.write(json.dumps(reply).encode() + b"\n")
    sys.stdout.buffer.flush()


def _answer(hook: str, data: bytes, bundle_root: str) -> list[Json]:
    payload = parse_json(data)
    try:
        context = Context(HOSTS, cwd=text_at(payload, "cwd"))
    except ValueError:  # Its `cwd` is no path.
        context = Context(HOSTS)
        payload = None
    context.fetch_packages = partial(_fetch_packages, context, bundle_root)
    context.redo_with_packages = partial(_redo_with_packages, context, bundle_root, hook, data)
    adapter = _adapter_for(context, hook, payload or {})
    try:
        if payload is None:
            context.fault(f"The {hook} hook passed over input that was malformed, or over 64 MB.")
            return adapter.with_messages({})
        evidence.beat(context.store.layout, context.hook)
        return adapter.with_messages(_handle(adapter, hook, bundle_root))
    except _AnsweredByRerun as rerun:
        *notices, reply = [parse_json(line) or {} for line in rerun.output.splitlines()] or [{}]
        if message := reply.pop("systemMessage", ""):
            context.messages.append(message)
        return [*notices, *adapter.with_messages(reply)]
    except Exception as error:
        _report(context, error)
        return adapter.with_messages({})


def _host_of(hook: str) -> Host:
    """A hook's word begins with its host's name, but for those of the default host."""
    return next((host for host in HOSTS.values() if hook.startswith(host.name)), next(iter(HOSTS.values())))


def _adapter_for(context: Context, hook: str, payload: Json) -> Adapter:
    host = _host_of(hook)
    context.host = host.name
    hooks = host.part("hooks").Hooks
    if not hooks.recognises(payload, context.environ):
        context.host = "unknown"
        hooks = unknown.Hooks
    word = hook.removeprefix(f"{host.name}-")
    context.hook = word if word == context.host else f"{context.host}-{word}"
    adapter: Adapter = hooks(context, word, payload)
    return adapter


def _handle(adapter: Adapter, hook: str, bundle_root: str) -> Json:
    context = adapter.context
    event = adapter.parse()
    if isinstance(event, Start) and event.source != "run":
        idle.drop_notes(context.home, adapter.payload)
        _ensure_packages(context, bundle_root)
    outcome = flow.handle(adapter, event)
    if isinstance(event, (Call, Result)) and adapter.plain_tools:
        from .hosts.work import spare_later_hooks

        with suppress(OSError):
            spare_later_hooks(adapter, hook, outcome)
    return adapter.render(event, outcome)


def _environment() -> Any:
    from .setup import environment  # Few hooks need the installer, which is slow to import.

    return environment


def _ensure_packages(context: Context, bundle_root: str) -> None:
    if message := _environment().ensure_environment(context.home, bundle_root):
        context.messages.append(message)


def _fetch_packages(context: Context, bundle_root: str) -> None:
    _environment().doubt_environment(context.home, bundle_root)
    _ensure_packages(context, bundle_root)


def _redo_with_packages(context: Context, bundle_root: str, hook: str, data: bytes) -> str:
    try:
        rerun = _environment().rerun_when_ready(
            context.home, bundle_root, ["hook", hook], _WAIT_SECONDS, data
        )
    except CorrectionMemoryError as error:
        return str(error)
    raise _AnsweredByRerun(rerun.stdout)


def _report(context: Context, error: Exception) -> None:
    import traceback

    if isinstance(error, ImportError):
        context.fetch_packages()
    expected = isinstance(error, (CorrectionMemoryError, OSError))
    # An unexpected error's own message may quote the prompt, so only its type and place are kept.
    message = str(error) if expected else f"The {context.hook} hook failed ({type(error).__name__})."
    context.fault(message, "".join(traceback.format_tb(error.__traceback__)))
