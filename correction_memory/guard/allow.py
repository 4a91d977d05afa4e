"""Only the user gets past a guard, or changes one: `/allow`, and the check on an agent that tries to.

Only a host's flow calls `allow`, for words that the user typed. There is no command for it in a terminal,
since an agent could run one.
"""

from __future__ import annotations

import glob
import os
import re
import shlex
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import NamedTuple

from ..context import Context
from ..errors import CorrectionMemoryError
from ..store import evidence
from ..store.records import changed
from ..store.sessions import Note
from ..text.display import inert, quoted, shorten
from ..text.redact import redact
from ..text.terms import digest
from ..workspace import state_home
from .call import Guard, GuardError, ToolCall
from .check import guard_key
from .globs import absolute, names_below, spellings
from .kinds import validate
from .places import Match
from .searches import Reached
from .shell.commands import parse_forbidden
from .shell.files import Access, files_named, files_written
from .shell.invocation import UNKNOWN, Invocation
from .shell.programs import FILE_CHANGERS, INLINE_CODE_FLAGS
from .shell.walk import mentions, trace
from .verdict import Hit, Verdict, describe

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

_NAMES = ("correction-memory", "correction_memory", "correction-tracker")
_LAUNCHERS = ("launch.sh", "launch.cmd", "launch.ps1", "entry.py")
# These only read, or fill the queue. `chat` acts only in a turn that the user began with /reflect.
_HARMLESS = frozenset(
    """list search why stats preamble detect listen export doctor audit propose scan import chat
    check help""".split()
)
_HARMLESS_OF_GUARD = ("list", "test", "spec")
_CHANGING_CODE = (
    *("log_correction", "logCorrection", "correction_update", "mark_applied", "memory_store"),
    *(f"correction_memory.{part}" for part in ("commands", "guard", "store", "review", "hook", "entry")),
)
_WRITING_CODE = ("write", "remove", "unlink", "rmtree", "rename", "'w", '"w')
# Like a host's own program, each can put words into a session as if the user had typed them.
_TYPISTS = ("tmux", "screen")
_ALLOW = r"(?<![\w/.])[/$](?:correction-memory:)?allow\b"


class _Objection(NamedTuple):
    rule: str
    wording: str
    guard: str  # Its key.
    exceptions: dict[str, list[str]]  # What `/allow always` would add to the guard.


class _Stop(NamedTuple):
    id: str  # That of the first rule. A purge removes the notes that have its record's id.
    stop_id: str
    mark: str  # The same for a call that is made again. It is empty for a hidden write, or a turn.
    summary: str
    objections: list[_Objection]


class _Leave(NamedTuple):
    """The user's leave for a call: by `/allow`, which lasts `until`, or in the dialog of a `stop`."""

    mark: str
    until: float = 0
    stop: str = ""


_LAST_STOP = Note("last-stop", _Stop)
_LIFTED = Note("lifted", _Objection)
_ALLOWED = Note("allowed", _Leave)  # By a call's mark: it may run once.
_LAST_RUN = Note("last-overridden", _Leave)
OVERRIDING = Note("overriding", _Leave)  # By a call's id: its result says whether it ran.


def decide(
    context: Context, call: ToolCall, hits: Sequence[Hit], agent: str, call_id: str = ""
) -> Verdict | None:
    """Returns what objects to a call or a turn, less what the user has allowed, and records the stop."""
    session = context.session
    layout = context.store.layout
    hits = unlifted(context, hits)
    tampers = tampering(call, (layout.rules, layout.settings, state_home(context.home)), context.hosts)
    if not hits and not tampers:
        return None
    verdict = Verdict(hits, context.store.label, tampers)
    mark = _mark(call)
    now = context.store.now()
    leave = _ALLOWED.take(session, mark) if verdict.level != "warn" else None
    if leave and now < leave.until:
        OVERRIDING.set(session, leave, call_id)
        return None
    stop_id = f"{mark[:6]}-{os.urandom(4).hex()}"
    for rule, hit in verdict.rules():
        evidence.note_guard_hit(layout, now, rule["id"], hit.strictness, agent, stop_id)
    if verdict.level != "warn":
        objections = [_objection(hit) for hit in verdict.hits if hit.strictness != "warn"]
        summary = shorten(redact(call.summary()[:2000]), 120)
        rule_id = objections[0].rule if objections else ""
        _LAST_STOP.set(session, _Stop(rule_id, stop_id, mark, summary, objections))
        _LAST_RUN.take(session)
    if verdict.level == "ask" and mark:
        OVERRIDING.set(session, _Leave(mark, stop=stop_id), call_id)
    return verdict


def unlifted(context: Context, hits: Sequence[Hit]) -> list[Hit]:
    """Leaves out the guards that the user has lifted for this session."""
    lifted = {objection.guard for objection in _LIFTED.added(context.session)}
    return [hit for hit in hits if hit.entry.key not in lifted]


def note_result(context: Context, call_id: str, ran: bool) -> bool:
    """Returns whether the call ran by the user's leave, which a yes in a guard's dialog gives too."""
    if not (leave := OVERRIDING.take(context.session, call_id)):
        return False
    if ran:
        _LAST_RUN.set(context.session, leave)
    if leave.stop and ran:
        evidence.note_override(context.store.layout, leave.stop, "dialog")
    elif leave.until and not ran:  # Something else refused it, so it is still owed its one run.
        _ALLOWED.set(context.session, leave, leave.mark)
    return ran


def allow(context: Context, words: str) -> str:
    """Carries out `/allow`, and returns what to tell the user."""
    session = context.session
    said = words.strip().strip("-—.!").lower()
    how = next((form for form, pattern in _FORMS.items() if re.fullmatch(pattern, said)), None)
    if not how:
        return f"Nothing was allowed. {_USAGE}"
    if not (stop := _LAST_STOP.get(session)):
        return f"No guard has stopped anything in this session, so there is nothing to allow. {_USAGE}"
    if not stop.mark and how == "once":
        return "The guard objected to work already done, so no call waits. `/allow session` lifts that guard."
    objections = [_Objection(*fields) for fields in stop.objections]
    is_excepted = False
    if how == "once":
        lines = [f"Allowed once: {stop.summary}"]
    elif not objections:
        how = "once"
        lines = [f"A change to your rules is allowed only one call at a time. Allowed once: {stop.summary}"]
    elif how == "session":
        lines = [
            f"The guard on {each.wording} is lifted for the rest of this session." for each in objections
        ]
        for objection in objections:
            _LIFTED.add(session, objection)
    else:
        lines, is_excepted = _add_exceptions(context, objections, is_call=bool(stop.mark))
    evidence.note_override(context.store.layout, stop.stop_id, how)
    # A user who said yes in the dialog, and now wants to be asked less, does not want the call made twice.
    last_run = _LAST_RUN.get(session)
    if stop.mark and (how == "once" or not last_run or last_run.mark != stop.mark):
        if not is_excepted:  # The leave would go unused, and so outlast an `undo` of the exception.
            _ALLOWED.set(session, _Leave(stop.mark, context.store.now() + _ALLOWED_SECONDS), stop.mark)
        lines.append(_RETRY)
    return "\n".join(map(inert, dict.fromkeys(lines)))


def _add_exceptions(
    context: Context, objections: Sequence[_Objection], *, is_call: bool
) -> tuple[list[str], bool]:
    """Returns what to tell the user, and whether every guard that objected now has its exception."""
    lines = []
    excepted = 0
    try:
        with context.store.transaction("allow", wait=3) as transaction:
            for objection in objections:
                if not (record := transaction.get(objection.rule)):
                    continue
                guards = [_amended(guard, objection) for guard in record["guards"]]
                own = [guard for guard in guards if _is_its_guard(guard, objection)]
                lines += _account_of(objection, own, is_call=is_call)
                if own and objection.exceptions:
                    excepted += 1
                    transaction.put(changed(record, guards=guards))
    except CorrectionMemoryError as error:
        return [f"No exception was added: {error}"], False
    return lines, excepted == len(objections)


def _is_its_guard(guard: object, objection: _Objection) -> bool:
    return isinstance(guard, dict) and guard_key(objection.rule, guard) == objection.guard


def _amended(guard: Guard, objection: _Objection) -> Guard:
    if not _is_its_guard(guard, objection):
        return guard
    lists = {name: [*(guard.get(name) or ()), *values] for name, values in objection.exceptions.items()}
    return {**guard, **{name: list(dict.fromkeys(values)) for name, values in lists.items()}}


def _account_of(objection: _Objection, guards: Sequence[Guard], *, is_call: bool) -> list[str]:
    rule, wording, _, exceptions = objection
    if not guards:
        return [f"The guard on {wording} has changed since that stop, so it got no exception."]
    if exceptions:
        return [
            f"The guard on {wording} has an exception now, which `/reflect undo` takes back:",
            describe(*guards),
        ]
    once = ", so the call is allowed just once" if is_call else ""
    return [
        f"No exception to the guard on {wording} could cover only this{once}. "
        f"`/allow session` lifts the guard for now, and `/reflect guard {rule} off` turns it off."
    ]


def _objection(hit: Hit) -> _Objection:
    rule = hit.entry.rule
    objection = _Objection(rule["id"], quoted(rule["correction"], 80), hit.entry.key, {})
    exceptions: dict[str, list[str]] = {}
    try:
        for match in hit.matches:
            key, values = _exception_for(hit.entry.guard, match, hit.place.root)
            if not values or not all(map(_can_be_stored, values)):
                return objection
            exceptions.setdefault(key, []).extend(values)
        validate({**hit.entry.guard, **exceptions})
    except GuardError:
        return objection
    return objection._replace(exceptions=exceptions)


def _exception_for(guard: Guard, match: Match, root: str) -> tuple[str, list[str]]:
    """Returns the key, and its values, that would let this much through and as little else as they can."""
    if isinstance(match, Access):
        # Leave to search or remove a folder is no leave for each file in it.
        is_wider = isinstance(match, Reached) or os.path.isdir(match.path)
        return "except", [] if is_wider else [_as_glob(match.path, root)]
    if isinstance(match, ToolCall):
        return "except", [match.tool] if guard.get("tool") else []
    if not guard.get("command"):  # Text in a commit message.
        return "except", []
    if match.program in FILE_CHANGERS and not match.route:
        # As a command, `rm -r build` would also let `rm -r build src` through.
        paths = files_named(match, parse_forbidden(guard["command"]).operands)
        return "except_in", [_as_glob(path, root) for path in paths]
    # Under `except`, `git push origin main` would also let `git push --force origin main` through.
    words = (match.route if match.route and match.route.script else match).words
    command = shlex.join(words)
    return "except_exactly", [command] if parse_forbidden(command).words == words else []


def _as_glob(path: str, root: str) -> str:
    names = names_below(root, path)
    path = re.sub(r"[{}\\]", "?", glob.escape(path))  # Our globs have no way to quote these.
    if not names:
        return path
    # A name with no slash would match at any depth.
    return "/".join(path.split("/")[-len(names) :]) if names[1:] else f"./{path.rpartition('/')[2]}"


def _can_be_stored(value: str) -> bool:
    is_plain = UNKNOWN not in value and value.isprintable() and len(value) <= _LONGEST_EXCEPTION
    return is_plain and redact(value) == value


def _mark(call: ToolCall) -> str:
    if not call.tool and not call.command and not call.edits:
        return ""
    edits = [(edit.path, edit.new) for edit in call.edits]
    return digest(call.tool, call.cwd, ascii(call.command or edits or call.given), length=32)


def tampering(call: ToolCall, ours: Sequence[str], hosts: Collection[str]) -> str:
    """Says how the call would change the rules, if it would. `ours` are the paths that hold them."""
    names = (*_NAMES, *_LAUNCHERS, *map(os.path.basename, ours), "allow")
    with suppress(GuardError):  # Such as before the parser is installed, when no call may be held up.
        for run in call.once(trace).invocations if mentions(call, names) else ():
            if how := _by_command(run, ours, hosts):
                return how
        paths = [absolute(path, "") for path in ours]
        if call.edits or any(_may_reach(path, call) for path in paths):
            for own in (spelling for path in paths for spelling in spellings(path)):
                if any(_changes(edit, own) for edit in call.once(files_written)):
                    return f"would change {os.path.basename(own)}"
    return ""


def _may_reach(path: str, call: ToolCall) -> bool:
    """Every call comes by here, so only one that names a folder near ours, or runs in one, is parsed."""
    cwd = absolute(call.cwd, "")
    names = tuple(filter(None, path.split("/")[-3:]))
    is_near = names_below(path, cwd) is not None or names_below(cwd, path) is not None
    return is_near or ".." in (call.command or "") or mentions(call, names)


def _changes(edit: Access, own: str) -> bool:
    is_inside = any(names_below(own, path) is not None for path in edit.spellings)
    return is_inside or (edit.removes and any(names_below(path, own) for path in edit.spellings))


def _by_command(run: Invocation, ours: Sequence[str], hosts: Collection[str]) -> str:
    if run.program in (*hosts, *_TYPISTS):
        return "would send `/allow` in the user's place" if re.search(_ALLOW, run.source) else ""
    if run.command in INLINE_CODE_FLAGS and not run.wrapped:
        code = run.source
        writes = any(sign in code for sign in _WRITING_CODE)
        touches = writes and any("/".join(path.split(os.sep)[-2:]) in code for path in ours)
        calls = any(name in code for name in _NAMES) and any(name in code for name in _CHANGING_CODE)
        return "runs code that can change them" if touches or calls else ""
    words = _arguments(run)
    if not words or run.has_any("--help") or words[0] in _HARMLESS or words == ["reflect"]:
        return ""
    if words[0] == "guard" and (not words[1:] or words[1] in _HARMLESS_OF_GUARD):
        return ""
    name = " ".join(words[:2]) if words[0] == "guard" else words[0]
    return f"runs its `{name}` command" if name.replace(" ", "").isalpha() else "runs one of its commands"


def _arguments(run: Invocation) -> list[str]:
    """Returns the words after our own program, less options; none if it is some other program."""
    skipped = {at + 1 for at, word in enumerate(run.words) if word == "--workspace"}
    words = [word for at, word in enumerate(run.words) if at and at not in skipped and word[:1] != "-"]
    if run.words[0].replace("\\", "/").rpartition("/")[2] in _LAUNCHERS:
        if words[:1] == ["cli"]:
            return words[1:]
        return words if words[:1] == ["hook"] else []
    is_module = run.program == "__main__.py" and _NAMES[1] in run.words[0]
    return words if is_module or run.program.partition(".")[0] in _NAMES else []
