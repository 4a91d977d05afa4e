"""A host that we do not know has loaded the plugin, such as Cursor or VS Code.

This follows the payloads that those two document, and has not been run in either.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import NamedTuple

from ..deliver.audience import Agent
from ..guard import call as calls
from ..guard import is_on
from ..project import find_project
from ..store.scope import holds_in
from ..store.sessions import Note
from ..text.display import inert, quoted
from .adapter import Adapter, Call, Event, Outcome, Result, Spawn, Start, read_prompt
from .payload import NAME, Json, text_at
from .tools import SYSTEM_SHELL, read_call

# Nothing says that such a host reports a command's exit status, or the end of a turn with its reply.
_NEVER_SEEN = frozenset(("first_run", "then_run", "then_edit", "reply", "judge"))
# The first of these words that is in a tool's name says what kind of tool it is.
_KINDS = {
    "patch": "Patch",
    "delete": "Delete",
    "write": "Write",
    "create": "Write",
    "edit": "Edit",
    "replace": "Edit",
    "read": "Read",
    "grep": "Grep",
}


class _Seen(NamedTuple):
    is_seen: bool = True


_HAS_PROMPTS = Note("has-prompts", _Seen)
_TOLD_OFF = Note("told-off", _Seen)


class Hooks(Adapter):
    command_prefix = "$"  # Such a message reaches the hook as it was typed.

    def parse(self) -> Event | None:
        context = self.context
        context.join(self.text("session_id", "sessionId", "conversation_id") or "unknown")
        context.is_watched = True
        context.may_listen = False
        context.cwd = self._folder()
        context.project = find_project(context.cwd, context.home)
        key = self.text("agent_id", "subagent_id")
        self.agent = Agent(key, [self.text("agent_type", "subagent_type")] if key else [])
        self._is_cursor = "timestamp" not in self.payload
        self.can_ask = not self._is_cursor  # Cursor takes an `ask` for a yes.
        if self.hook == "prompt":
            _HAS_PROMPTS.set(context.session, _Seen())
        context.unseen = _NEVER_SEEN if _HAS_PROMPTS.get(context.session) else _NEVER_SEEN | {"unless_asked"}
        if self.hook == "session-start":
            return Start("new")
        if self.hook == "prompt":  # Nothing tells the user's prompts from a program's.
            return read_prompt(self.text("prompt"), "driver")
        if self.hook == "tool":
            return self._call()
        if self.hook == "subagent-start":
            return Spawn()
        return Result() if self.hook == "tool-result" else None

    def render(self, event: Event | None, outcome: Outcome) -> Json:
        off = self._guards_off() if isinstance(event, (Start, Call)) else ""
        if off:
            self.context.messages.append(off)
        if off and self._is_cursor:  # It shows the user a hook's words only with a refusal.
            outcome = outcome._replace(context=f"{outcome.context}\n\nTell the user: {off}".strip())
        reply = super().render(event, outcome)
        if self._is_cursor and outcome.context:
            reply["additional_context"] = outcome.context
        if self._is_cursor and outcome.decision == "deny":
            reply.update(permission="deny", user_message=outcome.reason, agent_message=outcome.reason)
        return reply

    def finished(self) -> Iterator[tuple[str, calls.CallResult]]:
        if self.hook == "tool-result":
            yield self.text("tool_use_id"), calls.CallResult("ran")

    def _call(self) -> Call:
        tool = self.text("tool_name")
        given = self.payload.get("tool_input")
        kind = next((kind for word, kind in _KINDS.items() if word in tool.lower()), tool)
        call = read_call(tool, SYSTEM_SHELL if calls.command_in(given) else kind, given, self.context.cwd)
        return Call(self.text("tool_use_id"), call)

    def _folder(self) -> str:
        """Cursor's `cwd` may be empty, and it starts a hook in a folder of its own."""
        roots = self.payload.get("workspace_roots")
        root = str(roots[0]) if isinstance(roots, list) and roots else self.context.cwd
        given = self.payload.get("tool_input")
        return os.path.join(root, text_at(given, "working_directory", "cwd") or self.text("cwd"))

    def _guards_off(self) -> str:
        """Names each rule whose guard is off here, once in a session."""
        context = self.context
        keys = context.unseen if self.hook == "tool" else _NEVER_SEEN  # A prompt may yet come.
        rules = [
            quoted(rule["correction"], 80)
            for rule in context.store.index().guarded()
            if holds_in(rule, context.project)
            and any(is_on(guard) and any(map(guard.get, keys)) for guard in rule["guards"])
            and _TOLD_OFF.claim(context.session, rule["id"])
        ]
        if not rules:
            return ""
        why = "this host is not known to report what they need, such as whether a command passed"
        return inert(f"{NAME}: the guards on these rules are off here, since {why}: {', '.join(rules[:10])}.")
