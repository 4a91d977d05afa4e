"""The rows of a Claude Code transcript: which are the user's own words."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import Any, Optional

from ...history.past import Prompt, Tally, parts_of, text_of, time_of
from ...project import Project
from ...text.terms import digest
from ..payload import NO_USER
from . import CHANNEL, is_program
from .calls import describe_refused, feedback_in

Row = dict[str, Any]
ProjectAt = Callable[[object], Optional[Project]]

_REPLIES_KEPT = 8  # A reply takes one row for each of its parts.
# `planContent` marks the agent's own plan, which the host hands back to it as a prompt.
_NOT_TYPED_FLAGS = ("isSidechain", "isMeta", "isCompactSummary", "isVisibleInTranscriptOnly", "planContent")


class PromptReader:
    """Takes one transcript's rows in order, and remembers what each prompt answers."""

    def __init__(self, tally: Tally, project_at: ProjectAt, default_time: float) -> None:
        self._tally = tally
        self._project_at = project_at
        self._default_time = default_time
        self._replies: deque[object] = deque(maxlen=_REPLIES_KEPT)
        self._feedback = ""
        self._scheduled: object = None
        self._has_user = True

    def read(self, row: Row, position: int) -> Prompt | None:
        kind, message = row.get("type"), row.get("message")
        if kind == "attachment":
            self._has_user &= not _says_no_user(row.get("attachment"))
            return self._mid_turn(row, position)
        if kind == "system" and row.get("subtype") == "scheduled_task_fire":
            self._scheduled = row.get("prompt")
        if kind != "user" and kind != "assistant":
            # The host keeps adding kinds of rows for itself. A prompt would have a message and a time.
            self._tally.unknown += not isinstance(kind, str) or {"message", "timestamp"} <= row.keys()
        elif not isinstance(message, dict) or not isinstance(message.get("content"), (str, list)):
            self._tally.damaged += 1
        elif kind == "user":
            return self._from_user(row, message["content"], position)
        elif not row.get("isSidechain"):
            self._replies.append(message["content"])
            self._feedback = ""
        return None

    def _from_user(self, row: Row, content: object, position: int) -> Prompt | None:
        if results := parts_of(content, "tool_result"):
            return self._rejection(row, results, position)
        text, scheduled, self._scheduled = text_of(content), self._scheduled, None
        return self._prompt(row, text, position) if text != scheduled and _is_typed(row) else None

    def _mid_turn(self, row: Row, position: int) -> Prompt | None:
        queued = row.get("attachment")
        if not isinstance(queued, dict) or queued.get("type") != "queued_command":
            return None
        if queued.get("commandMode", "prompt") != "prompt" or not _is_typed({**row, **queued}):
            return None
        return self._prompt(row, text_of(queued.get("prompt")), position)

    def _rejection(self, row: Row, results: list[dict[str, object]], position: int) -> Prompt | None:
        for result in results:
            if not result.get("is_error") or row.get("isSidechain") or is_program(row.get("entrypoint")):
                continue
            typed = row.get("userFeedback")
            feedback = typed if isinstance(typed, str) else feedback_in(result.get("content"))
            if feedback and feedback != self._feedback:  # One refusal is copied to each parallel call.
                self._feedback = feedback
                calls = (call for reply in self._replies for call in parts_of(reply, "tool_use"))
                call = next((c for c in calls if c.get("id") == result.get("tool_use_id")), None)
                refused = describe_refused(call.get("name"), call.get("input")) if call else ""
                return self._prompt(row, feedback, position, refused)
        return None

    def _prompt(self, row: Row, text: str, position: int, refused: str = "") -> Prompt | None:
        if not text or not (self._has_user or "origin" in row):
            return None
        key = digest(identity_of(row) or f"{row.get('sessionId')} {position}", text)
        at = time_of(row.get("timestamp"), self._default_time)
        previous = next(filter(None, map(text_of, reversed(self._replies))), "")
        return Prompt(key, position, at, text, CHANNEL, self._project_at(row.get("cwd")), previous, refused)


def _is_typed(row: Row) -> bool:
    """Older versions have none of these fields: there, the detector knows the host's text by its tags."""
    origin = row.get("origin")
    author = origin.get("kind") if isinstance(origin, dict) else origin
    if any(map(row.get, _NOT_TYPED_FLAGS)):
        return False
    if author is not None:
        return bool(author == "human")
    return (
        not is_program(row.get("entrypoint"))
        and row.get("promptSource") in (None, "typed", "queued", "sdk")
        and row.get("turnOrigin") in (None, "human", "sdk")
        # A prompt given with `-p` is "local" too, but has a source.
        and (row.get("rowSource") not in ("local", "harness") or "promptSource" in row)
    )


def _says_no_user(attachment: object) -> bool:
    is_notice = isinstance(attachment, dict) and attachment.get("type") == "hook_system_message"
    return is_notice and NO_USER in str(attachment)


def identity_of(row: Row) -> str:
    """Survives being copied into a resumed or forked session."""
    fork = row.get("forkedFrom")
    original = fork.get("messageUuid") if isinstance(fork, dict) else None
    return str(original or row.get("uuid") or row.get("timestamp") or "")
