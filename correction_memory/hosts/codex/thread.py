"""What a thread's transcript tells a hook that its payload does not. A missing one tells nothing."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterator
from functools import cached_property

from ..payload import Json, object_at, objects_at, rows_in, size_of, text_at

_OPENING_BYTES = 512 << 10
_CLOSING_BYTES = 4 << 20
_INHERITED_BYTES = 64 << 20
_MOST_FORKS = 20
# The events that stood for finished items in a thread's `legacy` form.
_LEGACY_ITEMS = {
    "user_message": "UserMessage",
    "agent_message": "AgentMessage",
    "exec_command_end": "CommandExecution",
    "patch_apply_end": "FileChange",
    "mcp_tool_call_end": "McpToolCall",
}
MADE_UP_ID = "item-"  # As `codex migrate-rollouts` begins the id of a legacy message.


class Thread:
    def __init__(self, path: str, end: int | None = None) -> None:
        """What lies past `end` is not read."""
        self._path = path
        self._end = end

    @cached_property
    def facts(self) -> Json:
        """The first row says who started the thread, and how."""
        first = next(self._rows(0, 1, b"session_meta"), {})
        return object_at(first, "payload") if first.get("type") == "session_meta" else {}

    @property
    def is_a_programs(self) -> bool:
        """Tells whether it is a subagent's, or another client drives it. `codex exec` is the user's."""
        client = text_at(self.facts, "originator").lower() or "codex"
        source = self.facts.get("source", "")
        is_own_client = client.startswith("codex") and "sdk" not in client
        is_users = source == "cli" or self.facts.get("thread_source") in (None, "user")
        return not (is_own_client and is_users and isinstance(source, str)) or source == "mcp"

    @property
    def spawned_in(self) -> str:
        """The id of a subagent's session or, where that is not on record, of its parent."""
        spawn = object_at(object_at(object_at(self.facts, "source"), "subagent"), "thread_spawn")
        parent = text_at(self.facts, "parent_thread_id") or text_at(spawn, "parent_thread_id")
        session = text_at(self.facts, "session_id")
        return session if parent and session not in ("", self.facts.get("id")) else parent

    def is_at_work(self) -> bool:
        """Tells whether a turn has begun and not ended. No hook tells of a subagent that was interrupted."""
        marks = ("task_started", "task_complete", "turn_aborted")
        rows = self._rows(-_CLOSING_BYTES, _CLOSING_BYTES, *map(str.encode, marks))
        events = [event for row in rows if (event := text_at(row.get("payload"), "type")) in marks]
        return events[-1:] == ["task_started"]

    def opening_text(self) -> str:
        """It holds the instruction files, as far as the host has loaded them."""
        rows = (row for t in self._lineage() for row in t._rows(0, _OPENING_BYTES, b"AGENTS.md instructions"))
        return "\n".join(map(_text, rows))

    def opens_with(self, note: str) -> bool:
        """Tells whether a hook said this as the thread began."""
        return any(_text(row).startswith(note) for row in self._rows(0, _OPENING_BYTES, note.encode()))

    def hook_context(self) -> str:
        """Returns what hooks have told it, or its parent before the fork, and it still has."""
        told: list[str] = []
        wanted = -_INHERITED_BYTES, _INHERITED_BYTES, b'"developer"', b'"compacted"'
        for row in (row for thread in self._lineage() for row in thread._rows(*wanted)):
            if row.get("type") == "compacted":
                told = []
            elif object_at(row, "payload").get("role") == "developer":
                told.append(_text(row))
        return "\n".join(told)

    def finished_item(self, call_id: str) -> Json:
        items = (item_in(row) for row in self._rows(-_CLOSING_BYTES, _CLOSING_BYTES, call_id.encode()))
        return next((item for item in items if item.get("id") == call_id), {})

    def _lineage(self) -> list[Thread]:
        """Lists the oldest first. A fork's file only points to its part of its parent's."""
        found = [self]
        while len(found) < _MOST_FORKS and (base := object_at(found[0].facts, "history_base")):
            name = text_at(base, "thread_id")
            end = base.get("end_byte_offset")
            is_sound = name.replace("-", "").isalnum() and isinstance(end, int)
            sessions = glob.escape(os.path.normpath(os.path.join(self._path, "../../../..")))
            if not is_sound or not (path := next(glob.iglob(f"{sessions}/*/*/*/*{name}.jsonl"), None)):
                break
            found.insert(0, Thread(path, end))
        return found

    def _rows(self, start: int, length: int, *signs: bytes) -> Iterator[Json]:
        """Returns the rows of a stretch that hold a sign. A negative start is from the end."""
        end = size_of(self._path) if self._end is None else self._end
        start = max(0, end + start) if start < 0 else start
        return rows_in(self._path, start, min(length, end - start), *signs)


def item_in(row: Json) -> Json:
    """Returns the finished item that a row records, if any: a typed message, a command or an edit."""
    event = object_at(row, "payload")
    if row.get("type") == "event_msg" and (kind := _LEGACY_ITEMS.get(text_at(event, "type"))):
        item = {**event, **object_at(event, "invocation"), "content": [{"text": event.get("message")}]}
        return {**item, "type": kind, "id": text_at(event, "call_id") or MADE_UP_ID}
    return object_at(event, "item") if event.get("type") == "item_completed" else {}


def text_in(message: object, key: str = "content") -> str:
    return "\n".join(filter(None, (text_at(part, "text") for part in objects_at(message, key))))


def request_in(prompt: str) -> str:
    """Leaves out what the desktop app or an IDE put first, such as the selected lines of a file."""
    return (
        prompt.rpartition("\n## My request for Codex:")[2].lstrip()
        if prompt.lstrip().startswith("# ")
        else prompt
    )


def _text(row: Json) -> str:
    return text_in(row.get("payload"))
