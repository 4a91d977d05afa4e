"""One guard by itself: what it objects to in a call, and how to say so. A session may excuse more."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from . import edits
from .branches import touches_branch
from .call import BrokenGuard, Guard, GuardError, ToolCall
from .globs import Glob, name_matches, names_below, root_of, spellings_for
from .kinds import (
    COMMAND,
    EDIT,
    FOLLOW_UP,
    JUDGE,
    KEYS,
    OFF,
    READ,
    REPLY,
    TOOL,
    Kind,
    Match,
    either,
    kind_of,
    one_of,
    pattern_in_words,
)
from .shell.commands import parse_forbidden, runs_of
from .shell.files import files_named, message_files, shell_writes
from .shell.invocation import UNKNOWN, Invocation
from .shell.programs import FILE_CHANGERS, PUBLISHING, REWORDING, WRAPPERS
from .texts import bans_text, fits, input_of, prose_of

_BEFORE_A_CALL = {"warn": "warns the agent against", "ask": "asks you before", "block": "blocks"}
_AFTER_A_TURN = {
    "warn": "tells you of",
    "ask": "sends the agent back for",
    "block": "sends the agent back for",
}
_MOST_NAMED = 4


def matches(kind: Kind, guard: Guard, call: ToolCall, wording: str = "") -> Sequence[Match]:
    """Returns the parts of the call that the guard watches for. `wording` is that of the guard's rule."""
    found = _FINDERS[kind](guard, call)
    if not found:
        return []
    if kind is COMMAND:
        found = [
            run for run in found if not (isinstance(run, Invocation) and _is_by_right_route(run, wording))
        ]
    if guard.get("branch"):
        found = [match for match in found if touches_branch(guard["branch"], match, call)]
    return found


def violates(guard: Guard, call: ToolCall) -> bool:
    """Tells whether `call` is what `guard` watches for. Raises `GuardError` if that cannot be told."""
    return bool(matches(kind_of(guard), guard, call))


def validate(guard: Guard) -> None:
    """Raises `BrokenGuard`, saying what to change, unless `guard` can be enforced."""
    kind_of(guard)
    for name, key in KEYS.items():
        value = guard.get(name)
        if not value or not key.check:
            continue
        try:
            for item in value if isinstance(value, list) else [value]:
                key.check(item, guard)
        except GuardError as error:
            raise BrokenGuard(f"`{name}`: {error}") from None


def reads_messages(guard: Guard) -> bool:
    """Text that is forbidden in every file is also forbidden in a commit message or a pull request."""
    return bans_text(guard) and not guard.get("path") and guard.get("new") is None


def _find_commands(guard: Guard, call: ToolCall) -> list[Invocation]:
    if not call.command:
        return []
    excepted = [*(guard.get("except") or ()), *filter(None, [guard.get("except_via")])]
    runs = runs_of(call, guard["command"], excepted)
    if bans_text(guard) and not guard.get("lacks") and guard["command"] in REWORDING:
        runs += runs_of(call, REWORDING[guard["command"]], excepted)
    if not runs:
        return []
    exact = [parse_forbidden(command).words for command in guard.get("except_exactly") or ()]
    runs = [run for run in runs if run.words not in exact]
    if bans_text(guard) or guard.get("lacks"):
        runs = [run for run in runs if fits(guard, _text_of(run, call))]
    if guard.get("except_in"):
        runs = [run for run in runs if not _stays_within(guard, run, call)]
    return runs


def _is_by_right_route(run: Invocation, wording: str) -> bool:
    """Tells whether a run inside a project's script or a container is the project's business.

    "Run `npm test`, never jest" must let `npm test` run jest, and a build clears its own output away.
    """
    if not run.route:
        return False
    if run.route.script and run.program in FILE_CHANGERS:
        return True
    name = " ".join(run.route.words) if run.route.program == run.program else run.route.program
    return bool(re.search(rf"(?i)(?<![\w-]){re.escape(name)}(?!\w)", wording))


def _text_of(run: Invocation, call: ToolCall) -> str:
    """Returns the command with its variables, wrappers and long flags, and any message from a file."""
    texts = [run.source]
    if run.variables:
        assignments = " ".join(f"{name}={value}" for name, value in run.variables.items())
        texts.insert(0, f"{assignments} {run.source}")
    texts += [outer.source for outer in run.wrappers()[-1:] if outer.command in WRAPPERS]
    texts += [flag for flag in run.flags if flag.startswith("--") and flag not in run.source]
    for path in message_files(run, call):
        text = "" if call.is_past else edits.text_on_disk(path)
        for write in call.once(shell_writes):
            if write.path == path and write.position <= run.position:
                text = write.new if write.old is None else f"{text}\n{write.new}"
        texts.append(text)
    return "\n".join(texts)


def _stays_within(guard: Guard, run: Invocation, call: ToolCall) -> bool:
    places = [Glob(glob, call) for glob in guard["except_in"]]
    root = call.once(root_of)

    def is_within(path: str) -> bool:
        # `dist/**` covers `rm -r dist`, whereas `/tmp/**` does not cover `rm -r /tmp`.
        in_project = any(names_below(spelling, path) for spelling in spellings_for(call, root))
        forms = [path, f"{path}/{UNKNOWN}"] if in_project else [path]
        return any(place.matches(form) for place in places for form in forms)

    paths = files_named(run, parse_forbidden(guard["command"]).operands)
    return bool(paths) and UNKNOWN not in paths and all(map(is_within, paths))


def _find_tool(guard: Guard, call: ToolCall) -> Sequence[Match]:
    names = [name for name in (call.tool, *call.other_names) if name and name_matches(name, guard["tool"])]
    if not names or any(name_matches(name, glob) for name in names for glob in guard.get("except") or ()):
        return []
    return [call] if fits(guard, call.once(input_of)) else []


def _find_reply(guard: Guard, call: ToolCall) -> Sequence[Match]:
    prose = call.once(prose_of)
    return [call] if prose.strip() and fits(guard, prose) else []


def _find_edits(guard: Guard, call: ToolCall) -> Sequence[Match]:
    found: list[Match] = [*edits.offending(guard, call)] if call.once(edits.paths_of) else []
    if call.command and reads_messages(guard):
        found += [run for run in call.once(_publishing) if fits(guard, _text_of(run, call))]
    return found


def _publishing(call: ToolCall) -> list[Invocation]:
    return [run for command in PUBLISHING for run in runs_of(call, command)]


_FINDERS: dict[Kind, Callable[[Guard, ToolCall], Sequence[Match]]] = {
    JUDGE: lambda guard, call: [],
    COMMAND: _find_commands,
    TOOL: _find_tool,
    REPLY: _find_reply,
    READ: edits.reading,
    FOLLOW_UP: edits.changing,
    EDIT: _find_edits,
}


def describe(*guards: Guard) -> str:
    """Says in one plain sentence what the guards of a rule do. It never raises."""
    groups: dict[tuple[str, str], list[str]] = {}
    for guard in guards:
        try:
            kind = kind_of(guard)
        except GuardError as error:
            groups.setdefault(("does nothing, since", ""), []).append(str(error))
            continue
        verbs = _AFTER_A_TURN if kind.noun == "turn" else _BEFORE_A_CALL
        verb = "is off, and would stop" if guard["level"] == OFF else verbs[guard["level"]]
        groups.setdefault((verb, _excuses(guard)), []).append(_subject(kind, guard))
    sentence = "; ".join(
        f"{verb} {_listed(subjects)}{excuses}" for (verb, excuses), subjects in groups.items()
    )
    return f"{sentence[:1].upper()}{sentence[1:]}." if sentence else ""


def phrase(guard: Guard) -> str:
    """Says what the guard stops, as in "running `npm`". It never raises."""
    try:
        return _subject(kind_of(guard), guard) + _excuses(guard)
    except GuardError as error:
        return f"a broken guard ({error})"


def _listed(subjects: Sequence[str]) -> str:
    distinct = list(dict.fromkeys(subjects))
    named = distinct if len(distinct) <= _MOST_NAMED + 1 else distinct[:_MOST_NAMED]
    phrases = named[:1]
    for before, subject in zip(named, named[1:]):
        verb, _, rest = subject.partition(" `")
        # "running `a` or `b`", unless an exception stands between them.
        is_same_verb = rest and before.startswith(f"{verb} `") and "," not in before
        phrases.append(f"`{rest}" if is_same_verb else subject)
    if len(named) < len(distinct):
        phrases.append(f"{len(distinct) - len(named)} more of the kind")
    return one_of(phrases)


def _words_for(part: str, guard: Guard) -> list[str]:
    return [
        key.words(guard[name], guard) for name, key in KEYS.items() if key.part == part and guard.get(name)
    ]


def _excuses(guard: Guard) -> str:
    excuses = _words_for("excuse", guard)
    return f", unless {' or '.join(excuses)}" if excuses else ""


def _subject(kind: Kind, guard: Guard) -> str:
    return _act(kind, guard) + "".join(_words_for("limit", guard))


def _act(kind: Kind, guard: Guard) -> str:
    content = " and".join(f" {words}" for words in _words_for("content", guard))
    files = f"`{guard['path']}`" if guard.get("path") else "a file"
    if guard.get("new") is False:
        files = f"an existing file of {files}" if guard.get("path") else "an existing file"
    if kind is JUDGE:
        scope = f" within {files}" if guard.get("path") else ""
        return f"a turn that a model finds to break the rule{scope}"
    if kind is COMMAND:
        return f"running `{guard['command']}`{content}"
    if kind is TOOL:
        return f"calling the tool `{guard['tool']}`{content}"
    if kind is REPLY:
        return f"a reply{content}"
    if kind is READ:
        return f"reading {files}"
    if kind is FOLLOW_UP:
        edit = f"changing lines{content} in {files}" if content else f"changing {files}"
        if guard.get("new"):
            edit = f"creating {files}{content}"
        if guard.get("then_run"):
            return f"ending a turn after {edit} without running {either(guard['then_run'])}"
        return f"ending a turn after {edit} without editing {either(guard['then_edit'])}"
    if guard.get("new"):
        return f"creating {files}{content}"
    if not content:
        return f"writing to {files}"
    added = f"`{guard['text']}`" if guard.get("text") else pattern_in_words(guard["regex"])
    if reads_messages(guard):
        return f"adding {added} to a file, a commit message or a pull request"
    return f"adding {added} in {files}"
