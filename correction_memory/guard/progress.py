"""What a session has edited and run, as far as a guard needs to know: a note or two for each guard.

A call is read once, before it runs, into events. They wait under the call's id until its result is known.
"""

from __future__ import annotations

import re
from typing import Any, Protocol

from .call import Outcome

# What happened, the guard's key, and a detail.
Event = tuple[str, str, Any]


class Notes(Protocol):
    def get(self, name: str) -> Any: ...
    def set(self, name: str, value: object) -> None: ...
    def take(self, name: str) -> Any: ...


_EDGE = 20_000
_RUNNERS_WORDS = re.compile(
    r"""\b[1-9]\d*[ ](?:failed|failing|failures?|errors?)\b | \b(?:Failures|Errors|Failed|fail):?[ ]+[1-9]
    | ^[ \t]*(?:---[ ])?(?:FAIL|FAILED|FAILURES?)\b | \bBUILD[ ]FAIL | test[ ]result:[ ]FAILED
    | \.{5}Failed$ | ^(?:error|Error|ERROR)(?:\[\w+\])?: | \berror[ ]TS\d | ^npm[ ](?:ERR!|error) | ELIFECYCLE
    | ^g?make(?:\[\d+\])?:[ ]\*\*\* | ^Traceback[ ]\(most | ^not[ ]ok\b | ^panic: | command[ ]not[ ]found
    | \.\.\.[ ]?FAILED | ^![ ]LaTeX[ ]Error | No[ ]module[ ]named""",
    re.VERBOSE | re.MULTILINE,
)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_FAILURE = r"(?:fail\w*|errors?|broken|broke|crash\w*|red)\b"
_DENIED = re.compile(
    rf"\b(?:no|not|0|zero|without|nothing|none|fixed|resolved)(?: \w+){{0,2}} {_FAILURE}"
    r"|[没无]有?(?:失败|报错|错误)"
)
_ADMITTED = re.compile(
    rf"\b{_FAILURE}(?! (?:handl|messag))|(?:not|n['’]t) (?:\w+ )?(?:pass|succeed|compile|build|run)"
    r"|失败|报错|[没未不]有?通过|没过"
)


# For `first_run`; for `then_run` and `then_edit`. The detail of a run is whether the exit status is its own.
RAN, UNDONE = "ran", "undone"
OWED, PAID, EDITED_TOO = "owed", "paid", "edited-too"
AWAITED = "call-"


def shows_failure(output: str) -> bool:
    return bool(_RUNNERS_WORDS.search(_COLOUR.sub("", f"{output[:_EDGE]}\n{output[-_EDGE:]}")))


def admits_failure(reply: str) -> bool:
    return bool(_ADMITTED.search(_DENIED.sub("", reply.lower())))


class MemoryNotes(dict):  # type: ignore[type-arg]
    """For a session that is only replayed or tried."""

    def set(self, name: str, value: object) -> None:
        self[name] = value

    def take(self, name: str) -> Any:
        return self.pop(name, None)


def is_awaited(notes: Notes, call_id: str) -> bool:
    return bool(notes.get(AWAITED + call_id))


def take_awaited(notes: Notes, call_id: str) -> Any:
    return notes.take(AWAITED + call_id)


def await_result(notes: Notes, call_id: str, events: list[Event], *, is_shell: bool) -> None:
    notes.set(AWAITED + call_id, {"events": events, "is_shell": is_shell})


def apply_result(notes: Notes, awaited: dict[str, Any], outcome: Outcome, output: str) -> None:
    # A command line that fails has still made its edits, while an edit tool has not.
    if outcome == "unfinished" or (outcome == "failed" and not awaited["is_shell"]):
        return
    for what, key, detail in awaited["events"]:
        if what == UNDONE:
            notes.take(f"{RAN}-{key}")
        elif what in (OWED, EDITED_TOO):
            notes.set(f"{what}-{key}", detail)
        elif not _has_succeeded(outcome, output, is_decisive=detail):
            if what == PAID and (debt := notes.get(f"{OWED}-{key}")):
                notes.set(f"{OWED}-{key}", {**debt, "failed": True})
        elif what == RAN:
            notes.set(f"{RAN}-{key}", {"succeeded": True})
        else:
            notes.take(f"{OWED}-{key}")


def _has_succeeded(outcome: Outcome, output: str, *, is_decisive: bool) -> bool:
    if outcome == "failed" or (outcome == "succeeded" and is_decisive):
        return outcome == "succeeded"

    return not shows_failure(output)
