"""Getting past a guard: `/allow`, and the record of what was stopped and what the user let through.

Only a host's flow calls `allow`, for words that the user typed. There is no command for it in a terminal,
since an agent could run one.
"""

from __future__ import annotations

import json
import os
import re
import shlex
from collections.abc import Sequence
from typing import Any, NamedTuple

from ..context import Context
from ..errors import CorrectionMemoryError
from ..store import evidence
from ..store.records import changed
from ..text.display import inert, quoted, shorten
from ..text.redact import redact
from ..text.terms import digest
from ..workspace import state_home
from .call import Edit, Guard, GuardError, ToolCall
from .check import describe, validate
from .edits import path_of
from .globs import names_below, root_of
from .kinds import KEYS, Match
from .shell.commands import covers, parse_forbidden
from .shell.files import files_named
from .shell.invocation import UNKNOWN, Invocation
from .shell.programs import FILE_CHANGERS
from .tampering import tampering
from .verdict import Hit, Verdict

_LAST_STOP = "last-stop"
_LAST_RUN = "last-overridden"  # The mark of the call that last ran by the user's leave.
_LIFTED = "lifted-guards"
_ALLOWED = "allowed-"  # With a call's mark: it may run once.
_AWAITED = "overriding-"  # With a call's id: its result says whether it ran.
_ALLOWED_SECONDS = 3600
_LONGEST_EXCEPTION = 300
_FORMS = {
    "once": r"|it|(?:just )?(?:this )?(?:once|time)",
    "session": r"(?:for )?(?:this |the )?session",
    "always": r"always|forever",
}
_USAGE = (
    "`/allow` lets the call that was last stopped run once, `/allow session` lifts its guard for this "
    "session, and `/allow always` gives the guard an exception."
)
_RETRY = "The agent can now make that call again, exactly as it was."


class _Objection(NamedTuple):
    rule: str
    wording: str
    guard: str  # Its `_name`.
    exceptions: dict[str, list[str]]  # What `/allow always` would add to the guard.


class _Stop(NamedTuple):
    id: str
    mark: str  # The same for a call that is made again. It is empty for the end of a turn.
    summary: str
    objections: list[_Objection]


def decide(
    context: Context, call: ToolCall, hits: Sequence[Hit], agent: str, call_id: str = ""
) -> Verdict | None:
    """Returns what objects to a call or a turn, less what the user has allowed, and records the stop."""
    hits = unlifted(context, hits)
    tampers = _tampering_in(context, call)
    if not hits and not tampers:
        return None
    verdict = Verdict(call, hits, tampers)
    mark = _mark(call)
    now = context.store.now()
    allowance = context.session.take(_ALLOWED + mark) if mark and verdict.level != "warn" else None
    if allowance and now < allowance["until"]:
        context.session.set(_AWAITED + call_id, {"allowance": allowance, "mark": mark})
        return None
    stop_id = f"{mark[:6]}-{os.urandom(4).hex()}"
    for level, rule in verdict.rules():
        evidence.note_guard_hit(context.store.layout, now, rule["id"], level, agent, stop_id)
    if verdict.level != "warn":
        objections = [_objection(hit, call) for hit in verdict.hits if hit.strictness != "warn"]
        stop = _Stop(stop_id, mark, shorten(redact(call.summary()[:2000]), 120), objections)
        context.session.set(_LAST_STOP, stop)
        context.session.take(_LAST_RUN)
        if verdict.level == "ask" and mark:
            context.session.set(_AWAITED + call_id, {"stop": stop_id, "mark": mark})
    return verdict


def unlifted(context: Context, hits: Sequence[Hit]) -> list[Hit]:
    """Leaves out the guards that the user has lifted for this session."""
    lifted = {note["guard"] for note in context.session.added(_LIFTED)} if hits else set()
    return [hit for hit in hits if _name(hit.rule["id"], hit.guard) not in lifted]


def awaits(context: Context, call_id: str) -> bool:
    """Tells whether `note_result` needs this call's result."""
    return bool(context.session.get(_AWAITED + call_id))


def note_result(context: Context, call_id: str, ran: bool) -> bool:
    """Returns whether the call ran by the user's leave, which a yes in a guard's dialog gives too."""
    awaited = context.session.take(_AWAITED + call_id)
    if not awaited:
        return False
    if "allowance" in awaited and not ran:  # Something else refused it, so it is still owed its one run.
        context.session.set(_ALLOWED + awaited["mark"], awaited["allowance"])
    if "stop" in awaited and ran:
        evidence.note_override(context.store.layout, awaited["stop"], "dialog")
    if ran:
        context.session.set(_LAST_RUN, awaited["mark"])
    return ran


def allow(context: Context, words: str) -> str:
    """Carries out `/allow`, and returns what to tell the user."""
    said = words.strip().strip("-—.!").lower()
    how = next((form for form, pattern in _FORMS.items() if re.fullmatch(pattern, said)), None)
    if not how:
        return f"Nothing was allowed. {_USAGE}"
    noted = context.session.get(_LAST_STOP)
    if not noted:
        return f"No guard has stopped anything in this session, so there is nothing to allow. {_USAGE}"
    stop = _Stop(*noted)._replace(objections=[_Objection(*each) for each in noted[-1]])
    if not stop.mark and how == "once":
        return "The last stop was at the end of a turn, so no call waits. `/allow session` lifts that guard."
    if how == "once":
        lines = [f"Allowed once: {stop.summary}"]
    elif not stop.objections:
        how = "once"
        lines = [f"A change to your rules is allowed only one call at a time. Allowed once: {stop.summary}"]
    elif how == "session":
        lines = _lift(context, stop)
    else:
        lines = _add_exceptions(context, stop)
    evidence.note_override(context.store.layout, stop.id, how)
    # A user who said yes in the dialog, and now wants to be asked less, does not want the call made twice.
    if stop.mark and (how == "once" or context.session.get(_LAST_RUN) != stop.mark):
        context.session.set(_ALLOWED + stop.mark, {"until": context.store.now() + _ALLOWED_SECONDS})
        lines.append(_RETRY)
    return "\n".join(map(inert, dict.fromkeys(lines)))


def _lift(context: Context, stop: _Stop) -> list[str]:
    for objection in stop.objections:
        context.session.add(_LIFTED, {"guard": objection.guard})
    return [
        f"The guard on {each.wording} is lifted for the rest of this session." for each in stop.objections
    ]


def _add_exceptions(context: Context, stop: _Stop) -> list[str]:
    lines = []
    try:
        with context.store.transaction("allow", wait=3) as transaction:
            for objection in stop.objections:
                if not (record := transaction.get(objection.rule)):
                    continue
                guards = [_with_exceptions(guard, objection) for guard in record["guards"]]
                transaction.put(changed(record, guards=guards))
                lines += _outcome(objection, guards, is_call=bool(stop.mark))
    except CorrectionMemoryError as error:
        return [f"No exception was added: {error}"]
    return lines


def _with_exceptions(guard: Any, objection: _Objection) -> Any:
    if not isinstance(guard, dict) or _name(objection.rule, guard) != objection.guard:
        return guard
    exceptions = objection.exceptions.items()
    return {**guard, **{key: list(dict.fromkeys([*(guard.get(key) or ()), *new])) for key, new in exceptions}}


def _outcome(objection: _Objection, guards: Sequence[Any], *, is_call: bool) -> list[str]:
    amended = [
        each for each in guards if isinstance(each, dict) and _name(objection.rule, each) == objection.guard
    ]
    if not amended:
        return [f"The guard on {objection.wording} has changed since that stop, so it got no exception."]
    if objection.exceptions:
        return [
            f"The guard on {objection.wording} has an exception now, which `/reflect undo` takes back:",
            describe(*amended),
        ]
    once = ", so the call is allowed just once" if is_call else ""
    return [
        f"No exception to the guard on {objection.wording} could cover only this{once}. "
        f"`/allow session` lifts the guard for now, and `/reflect guard {objection.rule} off` turns it off."
    ]


def _objection(hit: Hit, call: ToolCall) -> _Objection:
    rule = hit.rule
    exceptions: dict[str, list[str]] = {}
    for match in hit.matches:
        key, values = _exception_for(hit.guard, match, call)
        if not values or not all(map(_can_be_stored, values)):
            exceptions = {}
            break
        exceptions.setdefault(key, []).extend(values)
    try:
        validate({**hit.guard, **exceptions})
    except GuardError:
        exceptions = {}
    return _Objection(rule["id"], quoted(rule["correction"], 80), _name(rule["id"], hit.guard), exceptions)


def _exception_for(guard: Guard, match: Match, call: ToolCall) -> tuple[str, list[str]]:
    """Returns the key, and its values, that would let this much through and as little else as they can."""
    if isinstance(match, Edit):
        return "except", [_as_glob(path_of(match, call), call)]
    if isinstance(match, ToolCall):
        return "except", [call.tool] if guard.get("tool") else []
    if not guard.get("command"):  # Text in a commit message.
        return "except", []
    return _exception_for_run(guard["command"], match, call)


def _exception_for_run(banned: str, run: Invocation, call: ToolCall) -> tuple[str, list[str]]:
    if run.route and run.route.script:
        return "except", [shlex.join(run.route.words)]
    if run.program in FILE_CHANGERS and not run.route:
        # As a command, `rm -r build` would also let `rm -r build src` through.
        return "except_in", [
            _as_glob(path, call) for path in files_named(run, parse_forbidden(banned).operands)
        ]
    command = shlex.join(run.words)
    try:
        return "except_exactly" if covers(command, banned) else "except", [command]
    except GuardError:
        return "except", []


def _as_glob(path: str, call: ToolCall) -> str:
    names = names_below(call.once(root_of), path)
    if not names:
        return path
    # A name with no slash would match at any depth.
    return "/".join(path.split("/")[-len(names) :]) if names[1:] else f"./{path.rpartition('/')[2]}"


def _can_be_stored(value: str) -> bool:
    is_plain = UNKNOWN not in value and value.isprintable() and len(value) <= _LONGEST_EXCEPTION
    return is_plain and redact(value) == value


def _name(rule_id: str, guard: Guard) -> str:
    """Names a guard, whatever its level and its exceptions."""
    subject = [guard.get(key) for key in KEYS if key != "level" and not key.startswith("except")]
    return f"{rule_id}-{digest(json.dumps(subject), length=8)}"


def _mark(call: ToolCall) -> str:
    if not call.tool and not call.command and not call.edits:
        return ""
    edits = [(edit.path, edit.new) for edit in call.edits]
    return digest(call.tool, call.cwd, ascii(call.command or edits or call.given), length=32)


def _tampering_in(context: Context, call: ToolCall) -> str:
    if not call.command and not call.edits:
        return ""
    layout = context.store.layout
    try:
        return tampering(call, (layout.rules, layout.settings, state_home(context.home)))
    except GuardError:  # Such as before the parser is installed, when no call may be held up.
        return ""
