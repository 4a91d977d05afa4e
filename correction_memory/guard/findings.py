"""Applies guards to a change in git, as far as its diff and its commit messages can answer them."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

from ..errors import InvalidInputError
from ..store.records import Rule
from ..text.display import counted, shorten
from ..text.redact import redact
from .call import BrokenGuard, Guard, GuardError, ToolCall
from .check import phrase, reads_messages, validate
from .diff import Change, File, Line, Message
from .globs import Glob, root_of
from .kinds import COMMAND, EDIT, FOLLOW_UP, JUDGE, LEVELS, OFF, either, kind_of
from .texts import bans_text, occurrences, search

# A pattern that names an option other than the message's, or a variable, is about the command line.
_ABOUT_THE_COMMAND = r"(?:(?<![\w\]\[])|(?<=\\[sb]))(?:--(?!message)[a-z]|-(?!a?m\b)[a-zA-Z]\b)|[A-Z_]{2,}="
_NEEDS_A_SESSION = {
    "unless_asked": "whether you asked for it",
    "first_run": "what was run",
    "then_run": "what was run",
    "branch": "on which branch it was done",
}


class Finding(NamedTuple):
    rule: Rule
    level: str
    why: str
    file: str | None = None  # None for the message of a commit that has been made.
    line: int | None = None
    commit: str = ""


class Unchecked(NamedTuple):
    rule: Rule
    why: str


@dataclass
class Report:
    findings: list[Finding] = field(default_factory=list)
    unchecked: list[Unchecked] = field(default_factory=list)
    guards_checked: int = 0

    @property
    def fails(self) -> bool:
        return any(finding.level != "warn" for finding in self.findings)


class _Side:
    """The old or the new text of a hunk, in which a pattern may match across lines."""

    def __init__(self, hunk: Sequence[Line], sign: str) -> None:
        self._lines = [line for line in hunk if line.sign in (sign, " ")]
        self._starts = [0, *accumulate(len(line.text) + 1 for line in self._lines)]
        has_change = any(line.is_change for line in self._lines)
        self._text = "".join(f"{line.text}\n" for line in self._lines) if has_change else ""

    def changes_with(self, guard: Guard) -> list[Line]:
        """Returns a line for each piece of the guard's text that the change touches."""
        found = []
        for start, end in occurrences(guard, self._text):
            first = bisect_right(self._starts, start) - 1
            touched = self._lines[first : max(bisect_right(self._starts, end - 1), first + 1)]
            # A pattern that begins with `\s*` takes in the blank lines before what it is about.
            touched = [line for line in touched if line.text.strip()] or touched
            found += [line for line in touched if line.is_change][:1]
        return found


class Checker:
    """Checks one change in the repository at `root`."""

    def __init__(self, root: str, change: Change) -> None:
        self._change = change
        self._files = change.files or []
        self._place = ToolCall(root=root)
        self._place.is_past = True  # The files on disk are no guide to a commit.
        self._hunks = [
            (file, _Side(hunk, "-"), _Side(hunk, "+")) for file in self._files for hunk in file.hunks
        ]
        self._globs: dict[str, Glob] = {}
        self._report = Report()

    def run(self, rules: Sequence[Rule]) -> Report:
        for rule in rules:
            for guard in rule["guards"]:
                if isinstance(guard, dict) and guard.get("level") == OFF:
                    continue
                if why := self._why_not(guard):
                    self._report.unchecked.append(Unchecked(rule, why))
                    continue
                self._report.guards_checked += 1
                self._apply(rule, guard)
        self._report.findings = _in_order(self._report.findings)
        return self._report

    def _why_not(self, guard: Guard) -> str:
        try:
            validate(guard)
        except BrokenGuard as error:
            return f"Its guard is broken: {error}."
        kind = kind_of(guard)
        has_files = self._change.files is not None
        has_messages = self._change.messages is not None
        if kind is JUDGE:
            return "Only a model can judge it."
        if need := next((need for key, need in _NEEDS_A_SESSION.items() if guard.get(key)), None):
            return f"A commit does not show {need}."
        if kind not in (EDIT, FOLLOW_UP) and not _is_about_the_message(guard):
            return f"A commit does not show {phrase(guard)}."
        if kind is COMMAND:
            return "" if has_messages else "It is about the commit's message; add --message FILE."
        return "" if has_files or reads_messages(guard) else "It is about files; add --staged."

    def _apply(self, rule: Rule, guard: Guard) -> None:
        kind = kind_of(guard)
        try:
            if kind is COMMAND or (kind is EDIT and reads_messages(guard)):
                for message in self._change.messages or ():
                    self._check_message(rule, guard, message)
            if kind is FOLLOW_UP:
                self._check_follow_up(rule, guard)
            elif kind is EDIT and bans_text(guard):
                self._check_text(rule, guard)
            elif kind is EDIT:
                self._check_paths(rule, guard)
        except GuardError as error:  # Or a line that makes a pattern run away would get past it.
            raise InvalidInputError(f"The rule {rule['id']} could not be checked: {error}.") from None

    def _check_paths(self, rule: Rule, guard: Guard) -> None:
        verbs = {"A": "created", "D": "deleted", "R": "moved"}
        for file in self._files:
            if self._watches(guard, file):
                why = f"This file is {verbs.get(file.status, 'changed')}."
                self._add(rule, guard, why, file, _first_change(file))

    def _check_text(self, rule: Rule, guard: Guard) -> None:
        for file, old, new in self._hunks:
            added = new.changes_with(guard)
            if added and self._watches(guard, file):
                # A line that had the text already, and was only changed, adds none.
                for line in added[len(old.changes_with(guard)) :]:
                    self._add(rule, guard, f"This line is added: {_excerpt(line.text)}", file, line.number)
        unread = [
            file.path
            for file in self._files
            if file.is_binary and file.status != "D" and self._watches(guard, file)
        ]
        if unread:
            amount = counted(len(unread), "binary file")
            why = f"Its text was not looked for in {amount}, such as {shorten(unread[0])}."
            self._report.unchecked.append(Unchecked(rule, why))

    def _check_follow_up(self, rule: Rule, guard: Guard) -> None:
        if any(self._matches(glob, file.path) for glob in guard["then_edit"] for file in self._files):
            return
        if bans_text(guard):
            touched = (
                (file, new.changes_with(guard) or old.changes_with(guard)) for file, old, new in self._hunks
            )
            causes = ((file, lines[0].number) for file, lines in touched if lines)
        else:
            causes = ((file, _first_change(file)) for file in self._files)
        for file, number in causes:
            if self._watches(guard, file):
                self._add(
                    rule, guard, f"This is changed, and {either(guard['then_edit'])} is not.", file, number
                )
                return

    def _check_message(self, rule: Rule, guard: Guard, message: Message) -> None:
        text = message.text.strip("\n")
        # A guard on `git commit` was written for the command line, or for a message that is fed to it.
        command = f'git commit -m "{text}"\n{text}' if guard.get("command") else text
        if bans_text(guard) and not occurrences(guard, command):
            return
        if guard.get("lacks") and (message.is_merge or search(guard["lacks"], command)):
            return
        spans = occurrences(guard, message.text) if bans_text(guard) else []
        number = message.text.count("\n", 0, spans[0][0]) + 1 if spans else 1
        line = _excerpt(message.text.split("\n")[number - 1])
        name = f"The message of commit {message.commit[:10]}" if message.commit else "The commit's message"
        why = f"{name} has: {line}" if bans_text(guard) else f"{name} lacks what the rule asks for: {line}"
        self._report.findings.append(Finding(rule, guard["level"], why, message.file, number, message.commit))

    def _watches(self, guard: Guard, file: File) -> bool:
        """A file that is renamed is not new, but it does leave one place and arrive in another."""
        if guard.get("new") is not None and guard["new"] != (file.status in "AC"):
            return False
        if bans_text(guard) or file.path == file.old_path:
            paths = [file.path]
        else:
            paths = [file.old_path] if guard.get("new") is False else [file.path, file.old_path]
        return any(
            (not guard.get("path") or self._matches(guard["path"], path))
            and not any(self._matches(glob, path) for glob in guard.get("except") or ())
            for path in paths
        )

    def _matches(self, glob: str, path: str) -> bool:
        if glob not in self._globs:
            self._globs[glob] = Glob(glob, self._place)
        return self._globs[glob].matches(f"{self._place.once(root_of)}/{path}")

    def _add(self, rule: Rule, guard: Guard, why: str, file: File, number: int) -> None:
        self._report.findings.append(Finding(rule, guard["level"], why, file.path, number))


def _is_about_the_message(guard: Guard) -> bool:
    patterns = [guard[key] for key in ("text", "regex", "lacks") if guard.get(key)]
    is_on_commits = (guard.get("command") or "").split() == ["git", "commit"]
    return (
        is_on_commits and bool(patterns) and not any(re.search(_ABOUT_THE_COMMAND, each) for each in patterns)
    )


def _first_change(file: File) -> int:
    return next((line.number for hunk in file.hunks for line in hunk if line.sign != " "), 1)


def _excerpt(text: str) -> str:
    """A finding ends up in a public log, and the guard may be one against secrets."""
    return shorten(redact(text[:2000]), 120)


def _in_order(findings: Sequence[Finding]) -> list[Finding]:
    """Keeps one finding for each rule and place, the strictest."""
    strictest: dict[tuple[object, ...], Finding] = {}
    for finding in sorted(findings, key=lambda finding: LEVELS.index(finding.level), reverse=True):
        strictest.setdefault((finding.rule["id"], finding.file, finding.line, finding.commit), finding)
    return sorted(strictest.values(), key=lambda each: (each.file is None, each.file or "", each.line or 0))
