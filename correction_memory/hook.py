"""The error boundary of every hook: it prints one JSON object or nothing, and never fails."""

from __future__ import annotations

import os
import sys
import time

from .app import locate
from .errors import CorrectionMemoryError
from .store import health
from .store.layout import Layout
from .store.store import Store
from .system import fastjson

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from .store.sessions import Session

# Event -> the module whose `handle(HookCall)` returns the reply. Only that one is imported.
_HANDLERS = {
    "session-start": "claude_code.on_session_start",
    "prompt": "claude_code.on_prompt",
    "tool": "claude_code.on_tool",
    "tool-batch": "claude_code.on_tool_batch",
    "subagent-start": "claude_code.on_subagent_start",
    "stop": "claude_code.on_stop",
    "openclaw": "openclaw.on_event",
}
_MAX_INPUT_BYTES = 64 * 1024 * 1024


class HookCall:
    """One run of a hook. What goes into `messages` is shown to the user."""

    def __init__(self, event: str, payload: dict[str, Any], bundle_root: str) -> None:
        self.name = event if event == "openclaw" else f"claude-{event}"
        self.payload = payload
        self.bundle_root = bundle_root
        self.environ = os.environ
        self.home = locate.home_folder()
        self.cwd = self.text("cwd") or locate.current_folder()
        self.workspace = locate.find_workspace(self.environ, self.home, self.cwd)
        self.store = Store(self.workspace.root, time.time)
        self.messages: list[str] = []

    def text(self, key: str) -> str:
        value = self.payload.get(key)
        return value if isinstance(value, str) else ""

    def fault(self, message: str, detail: str = "") -> None:
        """Logs a fault, and tells the user unless they have been told."""
        from .text.display import shorten

        for layout in (self.store.layout, Layout(locate.state_home(self.home))):
            try:
                if not health.log_fault(layout, self.store.now(), self.name, message, detail):
                    return
                break
            except OSError:
                continue
        self.messages.append(f"correction-memory: {shorten(message, 400)} See `correction-memory doctor`.")

    def report_problems(self, session: Session, problems: Iterable[str]) -> None:
        """For lasting trouble, such as a wrong setting, which every later hook will find again."""
        import zlib

        found = [*self.workspace.refused, *self.store.settings.problems, *problems]
        if found:
            mark = zlib.crc32(fastjson.dumps(found))
            if session.get("problems") != mark:
                session.set("problems", mark)
                for problem in found[:3]:
                    self.fault(problem.rstrip(".") + ".")

    def check_environment(self, *, import_failed: bool = True) -> None:
        from .setup.first_use import doubt_environment, ensure_environment

        if import_failed:
            doubt_environment(self.home, self.bundle_root)
        if message := ensure_environment(self.home, self.bundle_root):
            self.messages.append(message)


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
        call = HookCall(event, payload or {}, bundle_root)
    except ValueError:  # Its `cwd` is no path.
        call, payload = HookCall(event, {}, bundle_root), None
    reply: dict[str, Any] = {}
    try:
        if payload is None:
            call.fault(f"The {event} hook passed over input that was malformed, or over 64 MB.")
        else:
            health.beat(call.store.layout, call.name)
            handler = __import__(f"{__package__}.hosts.{_HANDLERS[event]}", fromlist=["handle"])
            reply = handler.handle(call) or {}
    except Exception as error:
        _report(call, error)
    if call.messages:
        reply["systemMessage"] = "\n".join(call.messages)
    return reply


def _parse(data: bytes) -> dict[str, Any] | None:
    """Hook input is UTF-8, whatever the locale says."""
    try:
        payload = fastjson.loads(data.decode("utf-8", "replace").removeprefix("\ufeff"))
    except ValueError:
        return None
    return payload if isinstance(payload, dict) else None


def _report(call: HookCall, error: Exception) -> None:
    import traceback

    if isinstance(error, ImportError):
        call.check_environment()
    expected = isinstance(error, (CorrectionMemoryError, OSError))
    # An unexpected error's own message may quote the prompt, so only its type and place are kept.
    message = str(error) if expected else f"The {call.name} hook failed ({type(error).__name__})."
    call.fault(message, "".join(traceback.format_tb(error.__traceback__)))
