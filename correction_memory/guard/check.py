"""One guard by itself: the parts of a call that it watches for. A session may excuse them."""

from __future__ import annotations

import json
import os
import re
import shlex
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import cast

from ..store.records import Rule
from . import required_by
from .call import Guard, GuardError, TooLarge, ToolCall, checksum, without_code
from .globs import (
    absolute,
    alternatives,
    glob_lies_within,
    glob_matches,
    glob_surrounds,
    name_matches,
    names_below,
    spellings,
)
from .kinds import COMMAND, EDIT, FOLLOW_UP, JUDGE, READ, REPLY, TOOL, bans_text, fits, kind_of, occurrences
from .places import Match, touches_branch
from .reach import may_concern
from .searches import files_searched
from .shell.commands import covers, parse_forbidden, runs_of
from .shell.files import Access, files_named, files_read, files_written, message_files
from .shell.invocation import UNKNOWN, Invocation
from .shell.programs import (
    COPIERS,
    FILE_CHANGERS,
    MESSAGE_FILE_FLAGS,
    PUBLISHING,
    READERS,
    REWORDING,
    WRAPPERS,
)

MAX_FILE_BYTES = 16 << 20
_EXPANDING_HEREDOC = r"<<-? ?\w.*\n\s*\$"  # With a bare marker, and an expansion where its text begins.
# A pattern that names an option other than the message's, or a variable, is about the command line.
_ABOUT_THE_COMMAND = r"(?:(?<![\w\]\[])|(?<=\\[sb]))(?:--(?!message)[a-z]|-(?!a?m\b)[a-zA-Z]\b)|[A-Z_]{2,}="
# Hosts have their agents keep plans and memory here. Only a guard that names such a folder watches it.
_AGENTS_NOTES = ("/.claude/plans/", "/.claude/agent-memory/", "/.claude/agent-memory-local/")


class Entry:
    """One guard of one rule. `number` is its place among the rule's."""

    def __init__(self, rule: Rule, number: int) -> None:
        self.rule = rule
        self.number = number
        self.guard: Guard = rule["guards"][number]
        self.kind = kind_of(self.guard)
        self.required = required_by(self.guard)
        self.minds_edits = self.kind in (EDIT, FOLLOW_UP) or bool(self.required)
        self.reads_messages = self.kind is EDIT and reads_messages(self.guard) and not rule["paths"]

    @cached_property
    def key(self) -> str:
        return guard_key(self.rule["id"], self.guard)

    def concerns(self, call: ToolCall, roots: Iterable[str]) -> bool:
        """Rules out, at little cost, most of the calls in which `matches` would find nothing."""
        if self.kind is COMMAND:
            return self.guard["command"] in REWORDING or bool(runs_of(call, self.guard["command"]))
        if self.kind in (EDIT, FOLLOW_UP) and (glob := self.guard.get("path")):
            return any(call.once(_written_within, glob, root) for root in roots)
        if self.kind is READ and not call.command:
            return bool(call.reads) or "Grep" in call.other_names
        return self.kind is not TOOL or _is_tool(self.guard, call)

    def watches_passive(self, tool: str) -> bool:
        """Tells whether it has to see the calls of a tool that neither runs nor writes anything."""
        return self.kind in (READ, JUDGE) or (self.kind is TOOL and name_matches(tool, self.guard["tool"]))

    def matches(self, call: ToolCall, root: str) -> Sequence[Match]:
        """Returns the parts of the call that it watches for. Its globs start at `root`."""
        guard = self.guard
        found: Sequence[Match] = []
        if self.kind is COMMAND:
            found = [run for run in _commands(guard, call, root) if not self._is_by_right_route(run)]
        elif self.kind is EDIT:
            runs = call.once(_publishing) if self.reads_messages else []
            messages = [run for run in runs if fits(guard, _text_of(run, call))]
            found = [*_forbidden_edits(guard, call, root), *messages]
        elif self.kind is FOLLOW_UP:
            found = _changes(guard, call, root)
        elif self.kind is READ:
            reads = [*call.once(files_read), *files_searched(call, guard["path"], root)]
            found = _unexcepted(guard, within([guard["path"]], reads, root), root)
        elif (self.kind is TOOL and _is_tool(guard, call)) or (self.kind is REPLY and _is_reply(guard, call)):
            found = [call]
        if not found:
            return []
        if self.kind in (EDIT, READ) and guard.get("path") and self.rule.get("project"):
            found = [
                file for file in found if isinstance(file, Access) and _is_meant(guard["path"], file, root)
            ]
        found = [match for match in found if may_concern(self.rule, guard, match, root)]
        branch = guard.get("branch")
        return [match for match in found if not branch or touches_branch(branch, match, call)]

    def edits_before_run(self, call: ToolCall, root: str) -> list[Access]:
        """Returns the edits that call for the guard's `first_run`."""
        edits = [edit for edit in edits_in(self.guard, call, root) if edit.is_by_hand or edit.removes]
        edits = [edit for edit in edits if not _reaches(self.guard.get("except_in") or (), edit, root)]
        return [edit for edit in edits if may_concern(self.rule, self.guard, edit, root)]

    def cannot_see(self, match: Match, call: ToolCall, root: str) -> bool:
        """Tells whether what would excuse the match may lie in a part that is known only when it runs."""
        if not isinstance(match, Invocation):
            return False
        if self.guard.get("except_in") and _stays_within(self.guard, match, root) is None:
            return True
        return bool(self.guard.get("lacks")) and _has_unseen_text(match, call)

    def _is_by_right_route(self, run: Invocation) -> bool:
        """Tells whether a run inside a project's script or a container is the project's business.

        "Run `npm test`, never jest" must let `npm test` run jest, and a script handles files in its own way.
        """
        if not run.route:
            return False
        if run.route.script and run.command in FILE_CHANGERS | (READERS - COPIERS):
            return True
        name = " ".join(run.route.words) if run.route.program == run.program else run.route.program
        return bool(re.search(rf"(?i)(?<![\w-]){re.escape(name)}(?!\w)", self.rule["correction"]))


def guard_key(rule_id: str, guard: Guard) -> str:
    """Names a guard, whatever its level and its exceptions."""
    subject = {name: value for name, value in guard.items() if not name.startswith(("level", "except"))}
    return f"{rule_id}-{checksum(sorted(pair for pair in subject.items() if pair[1] is not None))}"


def violates(guard: Guard, call: ToolCall) -> bool:
    """Tells whether `call` is what `guard` watches for. Raises `GuardError` if that cannot be told."""
    entry = Entry(cast(Rule, {"guards": [guard], "correction": "", "paths": []}), 0)
    return bool(entry.matches(call, absolute(call.root or call.cwd, "")))


def reads_messages(guard: Guard) -> bool:
    """Text that is forbidden in every file is also forbidden in a commit message or a pull request."""
    return bans_text(guard) and not guard.get("path") and guard.get("new") is None


def is_about_the_message(guard: Guard) -> bool:
    if not guard.get("command") or not covers(guard["command"], "git commit --message text"):
        return False
    patterns = [guard[key] for key in ("text", "regex", "lacks") if guard.get(key)]
    return bool(patterns) and not any(re.search(_ABOUT_THE_COMMAND, pattern) for pattern in patterns)


def within(globs: Sequence[str], files: Iterable[Access], root: str) -> list[Access]:
    return [file for file in files if _reaches(globs, file, root)]


def _reaches(globs: Sequence[str], file: Access, root: str) -> bool:
    for glob in globs:
        for path in file.spellings:
            if glob_matches(glob, root, path) or (file.removes and glob_lies_within(glob, root, path)):
                return True
    return False


def _is_meant(glob: str, file: Access, root: str) -> bool:
    """A project's own rule against `/tmp/**` does not mean the project, although that may lie in /tmp."""
    narrower = [each for each in alternatives(glob) if not glob_surrounds(each, root)]
    return _reaches(narrower, file, root) or not _reaches(["./**"], file, root)


def edits_in(guard: Guard, call: ToolCall, root: str) -> list[Access]:
    """Returns the edits within the guard's `path`, or else within the project."""
    if guard.get("path"):
        return call.once(_written_within, guard["path"], root)
    return [edit for edit in call.once(_written_within, "./**", root) if not _is_note(edit)]


def _written_within(call: ToolCall, glob: str, root: str) -> list[Access]:
    return within([glob], call.once(files_written), root)


def creates(edit: Access, call: ToolCall) -> bool:
    if edit.creates is not None:
        return edit.creates
    return not edit.old and not call.is_past and not os.path.lexists(edit.path)


def may_create(edit: Access, call: ToolCall) -> bool:
    """Nothing on record says whether a file was there before a past command wrote it whole."""
    return creates(edit, call) or (call.is_past and edit.creates is None and not edit.old and not call.edits)


def _commands(guard: Guard, call: ToolCall, root: str) -> list[Invocation]:
    excepted = [*(guard.get("except") or ()), *filter(None, [guard.get("except_via")])]
    runs = runs_of(call, guard["command"], excepted)
    if bans_text(guard) and not guard.get("lacks") and guard["command"] in REWORDING:
        runs += runs_of(call, REWORDING[guard["command"]], excepted)
    exact = [parse_forbidden(command).words for command in guard.get("except_exactly") or ()]
    runs = [run for run in runs if run.words not in exact and (run.route or run).words not in exact]
    if guard.get("lacks") and is_about_the_message(guard):
        runs = [run for run in runs if not _gives_no_message(run)]
    if bans_text(guard) or guard.get("lacks"):
        runs = [run for run in runs if fits(guard, _text_of(run, call, expands=bool(guard.get("lacks"))))]
    return [run for run in runs if not guard.get("except_in") or not _stays_within(guard, run, root)]


def _gives_no_message(run: Invocation) -> bool:
    """Git then has one already, as with `--amend --no-edit` and `--fixup`."""
    may_give_one = run.has_any("--message", *MESSAGE_FILE_FLAGS) or UNKNOWN in "".join(run.operands)
    return run.command == "git commit" and not may_give_one


def _text_of(run: Invocation, call: ToolCall, *, expands: bool = False) -> str:
    """Returns the command with its variables, wrappers and long flags, and any message from a file."""
    texts = [run.source, shlex.join(run.words)] if expands and "$" in run.source else [run.source]
    if run.variables:
        assignments = " ".join(f"{name}={value}" for name, value in run.variables.items())
        texts.insert(0, f"{assignments} {run.source}")
    texts += [outer.source for outer in run.wrappers()[-1:] if outer.command in WRAPPERS]
    texts += [flag for flag in run.flags if flag.startswith("--") and flag not in run.source]
    texts += [_message_in(path, run, call) for path in message_files(run, call)]
    return "\n".join(texts)


def _message_in(path: str, run: Invocation, call: ToolCall) -> str:
    text = _text_on_disk(path, call)
    for write in call.once(files_written):
        if write.path == path and write.position <= run.position:
            text = write.new if write.old is None else f"{text}\n{write.new}"
    return text


def _has_unseen_text(run: Invocation, call: ToolCall) -> bool:
    if paths := message_files(run, call):
        return not all(_message_in(path, run, call) for path in paths)
    is_piped = run.is_fed_operands or (["-"] in run.flags.values() and run.stdin == UNKNOWN)
    is_expanded = bool(re.search(_EXPANDING_HEREDOC, call.command or ""))
    return is_piped or is_expanded or UNKNOWN in "".join([*run.words, *run.variables.values()])


def _stays_within(guard: Guard, run: Invocation, root: str) -> bool | None:
    """Returns None if that depends on a name that is known only when the command runs."""

    def is_within(path: str) -> bool:
        # `dist/**` covers `rm -r dist`, whereas `/tmp/**` does not cover `rm -r /tmp`.
        in_project = any(names_below(spelling, path) for spelling in spellings(root))
        forms = [path, f"{path}/{UNKNOWN}"] if in_project else [path]
        return any(glob_matches(glob, root, form) for glob in guard["except_in"] for form in forms)

    paths = files_named(run, parse_forbidden(guard["command"]).operands)
    takes_staged = run.command == "git commit" and run.has_any("-i", "--include")
    if takes_staged or not paths or not all(is_within(path) for path in paths if path != UNKNOWN):
        return False
    return None if UNKNOWN in paths else True


def _is_tool(guard: Guard, call: ToolCall) -> bool:
    names = [name for name in {call.tool, *call.other_names} if name and name_matches(name, guard["tool"])]
    if not names or any(name_matches(name, glob) for name in names for glob in guard.get("except") or ()):
        return False
    return fits(guard, call.once(_input_of))


def _input_of(call: ToolCall) -> str:
    """Returns a tool's input as JSON; then again with real line breaks, so that words can begin a line."""
    given = call.given or {}
    if call.command and isinstance(given, dict):
        # What the agent says about its command is no part of it.
        given = {key: value for key, value in given.items() if key != "description"}
    text = json.dumps(given, ensure_ascii=False, separators=(",", ":"))
    broken = text.replace("\\\\", "\0").replace("\\n", "\n").replace("\\t", "\t").replace("\0", "\\\\")
    return text if broken == text else f"{text}\n{broken}"


def _is_reply(guard: Guard, call: ToolCall) -> bool:
    prose = without_code(call.reply, spans=True)
    return bool(prose.strip()) and fits(guard, prose)


def _publishing(call: ToolCall) -> list[Invocation]:
    return [run for command in PUBLISHING for run in runs_of(call, command)]


def _forbidden_edits(guard: Guard, call: ToolCall, root: str) -> list[Access]:
    """Returns the edits of a guarded file, or those that leave more of the guarded text than they found."""
    written = edits_in(guard, call, root) if guard.get("path") else call.once(files_written)
    edits = _watched(guard, call, written, root)
    return [edit for edit in edits if not bans_text(guard) or _adds_text(guard, edit, call)]


def _changes(guard: Guard, call: ToolCall, root: str) -> list[Access]:
    """Returns the agent's own changes to the guard's files that touch its text."""
    edits = _watched(guard, call, [edit for edit in edits_in(guard, call, root) if edit.is_by_hand], root)
    return [edit for edit in edits if not bans_text(guard) or occurrences(guard, _changed_lines(edit, call))]


def _unexcepted(guard: Guard, files: Sequence[Access], root: str) -> list[Access]:
    excepted = guard.get("except")
    return [file for file in files if not excepted or not _reaches(excepted, file, root)]


def _watched(guard: Guard, call: ToolCall, edits: Sequence[Access], root: str) -> list[Access]:
    if not (edits := _unexcepted(guard, edits, root)):
        return []
    if not any(name in (guard.get("path") or "") for name in (".claude", "plans", "agent-memory")):
        edits = [edit for edit in edits if not _is_note(edit)]
    if guard.get("new"):
        edits = [edit for edit in edits if creates(edit, call) and not _only_moves(guard, edit, root)]
    elif guard.get("new") is False:
        made = {*call.own_files, *(edit.path for edit in edits if may_create(edit, call))}
        edits = [edit for edit in edits if edit.path not in made]
    if bans_text(guard) and call.is_past:  # A file that was written whole may have held the same text before.
        edits = [edit for edit in edits if edit.old is not None or edit.creates]
    return edits


def _only_moves(guard: Guard, edit: Access, root: str) -> bool:
    """Tells whether the file was already one of the guard's, under another name."""
    source = Access(edit.moved_from, may_be_folder=os.path.isdir(edit.moved_from))
    return bool(
        edit.moved_from and _unexcepted(guard, within([guard.get("path") or "./**"], [source], root), root)
    )


def _is_note(edit: Access) -> bool:
    return any(map(edit.path.__contains__, _AGENTS_NOTES))


def _adds_text(guard: Guard, edit: Access, call: ToolCall) -> bool:
    after = len(occurrences(guard, edit.new))
    return after > 0 and after > len(occurrences(guard, _text_before(edit, call)))


def _changed_lines(edit: Access, call: ToolCall) -> str:
    before = _text_before(edit, call)
    after = edit.new
    # An edit may quote only part of a line, such as the number in `"version": "1.4.0"`.
    whole = _text_on_disk(edit.path, call) if edit.old else ""
    if whole and (at := whole.find(before)) >= 0:
        head = whole[whole.rfind("\n", 0, at) + 1 : at]
        tail = "" if before.endswith("\n") else whole[at + len(before) :].partition("\n")[0]
        before = head + before + tail
        after = head + after + tail
    return "\n".join(sorted(set(before.splitlines()) ^ set(after.splitlines())))


def _text_before(edit: Access, call: ToolCall) -> str:
    return _text_on_disk(edit.path, call) if edit.old is None else edit.old


def _text_on_disk(path: str, call: ToolCall) -> str:
    if call.is_past or not os.path.isfile(path):  # Opening a named pipe would hang.
        return ""
    try:
        if os.path.getsize(path) > MAX_FILE_BYTES:
            raise TooLarge(f"{path} is larger than {MAX_FILE_BYTES >> 20} MB, too large to compare")
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read()
    except OSError as error:
        raise GuardError(f"cannot read {path}: {error.strerror}") from error
