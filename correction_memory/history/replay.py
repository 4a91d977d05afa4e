"""Shows what a guard would have stopped, before the user turns it on."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..deliver.agent_types import detect_agent_type
from ..deliver.audience import Audience, subagent_names
from ..deliver.preamble import split
from ..guard.call import Edit, GuardError, ToolCall
from ..guard.check import violates
from ..model.agents import MAIN, agent_key
from ..model.lifecycle import as_rule
from ..model.record import Record
from ..model.records import clipped
from ..model.scope import holds_in
from ..review.wording import where, who
from ..store.store import Store
from ..text.display import counted, shorten
from ..text.times import to_date
from .past import History, HistoryError, PastCall

_SECONDS, _SECONDS_IF_SLOW = 5, 45
_EXAMPLES = 5


def describe_replay(
    store: Store, histories: Sequence[History], record: Record, guard: Mapping[str, Any]
) -> str:
    """A few lines for the user. History that is missing or damaged is left out, and never an error."""
    replay, covered = _Replay(store, record, guard), []
    came_from_chat = record["session_channel"] not in (
        "unknown",
        *(h.channel for h in histories if not h.is_slow),
    )
    for history in histories:
        if history.is_slow and replay.checked and not came_from_chat:
            covered.append(f"not {history.title}, whose history is slow to read")
        else:
            covered.append(replay.cover(history))
    return "\n".join([*replay.outcome(), f"Covered: {'; '.join(covered)}."])


class _Replay:
    def __init__(self, store: Store, record: Record, guard: Mapping[str, Any]) -> None:
        self._settings = store.settings
        self._record = record
        self._rule = as_rule(record)
        self._guard = {"level": "ask", **guard}
        self._seen: set[str] = set()
        self._stopped: list[tuple[float, str]] = []
        self._unchecked = 0
        self.checked = 0

    def cover(self, history: History) -> str:
        """Replays as much as time allows, and says how much that was."""
        try:
            transcripts = history.transcripts()
        except HistoryError as error:
            return f"not {history.title} ({str(error).rstrip('.')})"
        deadline = time.monotonic() + (_SECONDS_IF_SLOW if history.is_slow else _SECONDS)
        finished, shortfall = 0, "the newest first"
        for transcript in transcripts:
            try:
                finished += self._replay_until(deadline, transcript.calls())
            except HistoryError as error:
                shortfall = str(error).rstrip(".")
            if time.monotonic() > deadline:
                break
        total = counted(len(transcripts), f"{history.title} transcript")
        return total if finished == len(transcripts) else f"{finished} of {total} ({shortfall})"

    def outcome(self) -> list[str]:
        calls = "shell command" if self._guard.get("command") else "edit"
        if self._guard.get("path") and not self._is_on_text():
            calls = "tool call"
        audience = f"by {who(self._record)}, {where(self._record)}"
        if not self.checked:
            lines = [f"No past {calls}s to replay it on ({audience})."]
        else:
            share = f"{len(self._stopped)} of {counted(self.checked, f'past {calls}')}"
            lines = [f"It would have stopped {share} ({audience}).", *self._examples()]
        if self._unchecked:
            lines.append(
                f"{counted(self._unchecked, 'call')} could not be checked, and would have gone through."
            )
        return lines

    def _replay_until(self, deadline: float, calls: Iterator[PastCall | None]) -> bool:
        for past in calls:
            if (
                past
                and past.key not in self._seen
                and self._could_concern(past.call)
                and self._is_meant(past)
            ):
                self._seen.add(past.key)
                self._check(past)
            if time.monotonic() > deadline:
                return False
        return True

    def _is_on_text(self) -> bool:
        return bool(self._guard.get("text") or self._guard.get("regex"))

    def _could_concern(self, call: ToolCall) -> bool:
        if self._guard.get("command"):
            return bool(call.command)
        return bool(call.edits) or not self._is_on_text()

    def _is_meant(self, past: PastCall) -> bool:
        rule = self._rule
        if not rule["agent"] or past.task is None:
            return Audience([MAIN, *past.agents], past.project).is_meant(rule)
        if not past.agents and not past.task:  # Some subagent: it may have been this one.
            return agent_key(rule["agent"]) != MAIN and holds_in(rule, past.project)
        detected = detect_agent_type(split(past.task)[1], self._settings.agent_types)
        return Audience(subagent_names(self._settings, past.agents, detected), past.project).is_meant(rule)

    def _check(self, past: PastCall) -> None:
        call = past.call
        # What a file held before it was overwritten is gone, and today's file is no guide to it.
        edits = [Edit(edit.path, edit.new, edit.old or "") for edit in call.edits]
        self.checked += 1
        try:
            if violates(self._guard, ToolCall(call.command, edits, call.cwd, call.root)):
                shown = call.command or f"edit of {call.edits[0].path}"
                self._stopped.append((past.at, shorten(clipped(shown))))
        except GuardError:
            self._unchecked += 1

    def _examples(self) -> list[str]:
        times: dict[str, list[float]] = {}
        for at, shown in sorted(self._stopped, reverse=True):
            times.setdefault(shown, []).append(at)
        return [
            f"- {to_date(moments[0])}: {shown}" + (f" ({len(moments)} times)" if moments[1:] else "")
            for shown, moments in list(times.items())[:_EXAMPLES]
        ]
