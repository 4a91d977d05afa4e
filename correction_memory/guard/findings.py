"""Applies guards to a change in git, as far as its diff and its commit messages can answer them."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate
from typing import NamedTuple

from ..ask import Budget, can_ask, is_quoted
from ..context import Context
from ..errors import InvalidInputError
from ..store.layout import TEAM_FILE
from ..store.records import Rule
from ..text.display import counted, shorten
from ..text.redact import redact
from . import LEVELS, OFF, diff, kinds
from .call import BrokenGuard, Guard, GuardError
from .check import Entry, is_about_the_message
from .diff import Change, File, Line, Message
from .globs import absolute, glob_matches
from .judge import MAX_EVIDENCE, Breach, Evidence, judge
from .kinds import COMMAND, EDIT, FOLLOW_UP, JUDGE, bans_text, fits, kind_of, occurrences
from .reach import in_scope
from .verdict import either, phrase

MAX_JUDGE_CALLS = 50

_SECONDS_FOR_A_CALL = 60
_NO_MODEL = "No model can be asked; see `correction-memory doctor`."
_NO_ANSWER = "got no usable answer from the model"
_NEEDS_A_SESSION = {
    "unless_asked": "whether you asked for it",
    "first_run": "what was run",
    "then_run": "what was run",
    "branch": "on which branch it was done",
}
_VERBS = {"A": "created", "D": "deleted", "R": "moved"}


class Location(NamedTuple):
    file: str | None  # None for the message of a commit that has been made.
    line: int
    commit: str = ""


class Finding(NamedTuple):
    rule: Rule
    level: str
    location: Location
    why: str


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
        has_change = any(line.is_change or line.sources for line in self._lines)
        self._text = "".join(f"{line.text}\n" for line in self._lines) if has_change else ""

    def changes_with(self, guard: Guard, is_guarded: Callable[[str], bool] = lambda _: True) -> list[Line]:
        """Returns a line for each piece of the guard's text that the change touches, or brings in."""

        def is_new(line: Line) -> bool:
            return line.is_change or bool(line.sources and not any(map(is_guarded, line.sources)))

        found = []
        for start, end in occurrences(guard, self._text):
            first = bisect_right(self._starts, start) - 1
            touched = self._lines[first : max(bisect_right(self._starts, end - 1), first + 1)]
            # A pattern that begins with `\s*` takes in the blank lines before what it is about.
            touched = [line for line in touched if line.text.strip()] or touched
            found += [line for line in touched if is_new(line)][:1]
        return found


class Checker:
    """Checks one change in the repository at `root`. Only with `judge` is a model asked."""

    def __init__(self, root: str, change: Change, judge: Context | None = None) -> None:
        self._change = change
        self._judge = judge
        self._files = change.files or []
        self._messages = change.messages or []
        self._hunks = _sides(self._files)
        self._root = absolute(root, "")

    def run(self, rules: Sequence[Rule]) -> Report:
        report = Report()
        judged = []
        for rule in rules:
            for number, guard in enumerate(rule["guards"]):
                if isinstance(guard, dict) and guard.get("level") == OFF:
                    continue
                if why := self._why_not(rule, number):
                    report.unchecked.append(Unchecked(rule, why))
                    continue
                report.guards_checked += 1
                if kind_of(guard) is JUDGE:
                    judged.append(Entry(rule, number))
                else:
                    self._apply(Entry(rule, number), report)
        if self._judge and judged:
            self._ask_judge(self._judge, judged, report)
        report.findings = _in_order(report.findings)
        return report

    def _why_not(self, rule: Rule, number: int) -> str:
        """Says why the guard cannot be applied to this change, if it cannot."""
        guard = rule["guards"][number]
        try:
            kinds.validate(guard)
        except BrokenGuard as error:
            return f"Its guard is broken: {error}."
        kind = kind_of(guard)
        if kind is JUDGE and not self._judge:
            return "Only a model can judge it; add --judge."
        if kind is JUDGE and self._judge:
            return "" if can_ask(self._judge, "judge") else _NO_MODEL
        for key, need in _NEEDS_A_SESSION.items():
            if guard.get(key):
                return f"A commit does not show {need}."
        if kind not in (EDIT, FOLLOW_UP) and not is_about_the_message(guard):
            return f"A commit does not show {phrase(guard)}."
        if kind is COMMAND and self._change.messages is None:
            return "It is about the commit's message; add --message FILE."
        if kind is not COMMAND and self._change.files is None and not Entry(rule, number).reads_messages:
            return "It is about files; add --staged."
        return ""

    def _apply(self, entry: Entry, report: Report) -> None:
        rule = entry.rule
        guard = entry.guard
        try:
            report.findings += [Finding(rule, guard["level"], *found) for found in self._find(entry)]
        except GuardError as error:  # Otherwise a line that makes a pattern run away would get past it.
            raise InvalidInputError(f"The rule {rule['id']} could not be checked: {error}.") from None
        if kind_of(guard) is EDIT and bans_text(guard):
            binaries = (file for file in self._files if file.is_binary and file.status != "D")
            if unread := [file.path for file in binaries if self._watches(entry, file)]:
                amount = counted(len(unread), "binary file")
                why = f"Its text was not looked for in {amount}, such as {shorten(unread[0])}."
                report.unchecked.append(Unchecked(rule, why))

    def _find(self, entry: Entry) -> Iterator[tuple[Location, str]]:
        guard = entry.guard
        kind = entry.kind
        if (kind is COMMAND and self._may_concern(entry.rule)) or entry.reads_messages:
            for message in self._messages:
                yield from _faults_in_message(guard, message)
        if kind is FOLLOW_UP:
            yield from self._missing_follow_up(entry)
        elif kind is EDIT and bans_text(guard):
            yield from self._added_text(entry)
        elif kind is EDIT:
            for file in self._files:
                if self._watches(entry, file):
                    yield _first_change(file), f"This file is {_VERBS.get(file.status, 'changed')}."

    def _added_text(self, entry: Entry) -> Iterator[tuple[Location, str]]:
        """What is moved is not new, unless it comes from where the guard does not hold."""
        guard = entry.guard
        is_guarded = partial(in_scope, entry.rule, guard, self._root)
        renamed = [file for file in self._files if file.status == "R" and is_guarded(file.path)]
        arrived = [diff.as_added(self._root, file) for file in renamed if not is_guarded(file.old_path)]
        whole = {file.path for file in arrived}
        for file, old, new in [
            *(each for each in self._hunks if each[0].path not in whole),
            *_sides(arrived),
        ]:
            added = new.changes_with(guard, is_guarded)
            # The team's file has to spell out the text that it bans.
            if added and file.path != TEAM_FILE and self._watches(entry, file):
                # A line that had the text already, and was only changed, adds none.
                for line in added[len(old.changes_with(guard)) :]:
                    yield Location(file.path, line.number), f"This line is added: {_excerpt(line.text)}"

    def _missing_follow_up(self, entry: Entry) -> list[tuple[Location, str]]:
        guard = entry.guard
        paths = [f"{self._root}/{file.path}" for file in self._files]
        if any(glob_matches(glob, self._root, path) for glob in guard["then_edit"] for path in paths):
            return []
        if bans_text(guard):
            causes = [
                Location(file.path, line.number)
                for file, old, new in self._hunks
                if self._watches(entry, file)
                for line in new.changes_with(guard) or old.changes_with(guard)
            ]
        else:
            causes = [_first_change(file) for file in self._files if self._watches(entry, file)]
        return [(cause, f"This is changed, and {either(guard['then_edit'])} is not.") for cause in causes[:1]]

    def _ask_judge(self, context: Context, judged: Sequence[Entry], report: Report) -> None:
        files = [file for file in self._files if any(self._watches(entry, file) for entry in judged)]
        messages = [message.text for message in self._messages]
        budget = Budget(MAX_JUDGE_CALLS)
        missed: dict[str, Unchecked] = {}
        for piece in list(diff.pieces(files)) or [[]]:
            concerned = [
                entry
                for entry in judged
                if any(self._watches(entry, file) for file in piece)
                or (messages and not entry.guard.get("path") and self._may_concern(entry.rule))
            ]
            rules = list({entry.rule["id"]: entry.rule for entry in concerned}.values())
            is_spent = budget.calls >= budget.limit
            evidence = _evidence(piece, messages)
            breaches = judge(context, rules, evidence, _SECONDS_FOR_A_CALL, budget) if rules else []
            messages = []  # They go with the first piece alone.
            if breaches is None:
                cause = f"needs over {budget.limit} calls" if is_spent else _NO_ANSWER
                missed.update({rule["id"]: Unchecked(rule, f"Part of the change {cause}.") for rule in rules})
                continue
            for entry in concerned:
                for breach in breaches:
                    if breach.rule is entry.rule and (location := self._locate(breach, entry, piece)):
                        why = shorten(redact(breach.why), 500)
                        report.findings.append(Finding(entry.rule, entry.guard["level"], location, why))
        report.unchecked += missed.values()

    def _locate(self, breach: Breach, entry: Entry, piece: Sequence[File]) -> Location | None:
        """Finds the breach's quote in what is new. One that is only in the lines around that is void."""
        parts = [part.lstrip("+-") for part in breach.quote.split("\n")]
        files = [file for file in piece if self._watches(entry, file)]
        changes = [(file, line) for file in files for hunk in file.hunks for line in hunk if line.is_change]
        for file, line in sorted(changes, key=lambda change: change[1].sign != "+"):
            if any(is_quoted(part, diff.lines_of([line])[0][1:]) for part in parts):
                return Location(file.path, line.number)
        for message in self._messages:
            if is_quoted(breach.quote.lstrip(">"), redact(message.text)):
                return Location(message.file, 1, message.commit)
        return next((_first_change(file) for file in files if file.path in breach.quote), None)

    def _may_concern(self, rule: Rule) -> bool:
        """Tells whether the change, and so its messages, may be within the rule's paths."""
        if not rule["paths"] or self._change.files is None:
            return True
        return any(in_scope(rule, {}, self._root, path) for f in self._files for path in (f.path, f.old_path))

    def _watches(self, entry: Entry, file: File) -> bool:
        guard = entry.guard
        is_new = file.status in "AC"
        if file.status == "R" and guard.get("new"):
            is_new = not in_scope(entry.rule, guard, self._root, file.old_path)
        if guard.get("new") not in (None, is_new):
            return False
        # A file that is renamed leaves one place and arrives in another.
        if bans_text(guard):
            paths = {file.path}
        elif guard.get("new") is False:
            paths = {file.old_path}
        else:
            paths = {file.path, file.old_path}
        return any(in_scope(entry.rule, guard, self._root, path) for path in paths)


def _sides(files: Sequence[File]) -> list[tuple[File, _Side, _Side]]:
    return [(file, _Side(hunk, "-"), _Side(hunk, "+")) for file in files for hunk in file.hunks]


def _evidence(files: Sequence[File], messages: Sequence[str]) -> Evidence:
    lines = "\n".join(f"> {line}" for message in messages for line in message.splitlines())
    return Evidence("", redact(f"# Diff\n{diff.as_text(files)}\n\n# Commit messages\n{lines}")[:MAX_EVIDENCE])


def _faults_in_message(guard: Guard, message: Message) -> Iterator[tuple[Location, str]]:
    text = message.text.strip("\n")
    # A guard on `git commit` was written for the command line, or for a message that is fed to it.
    command = f'git commit -m "{text}"\n{text}' if guard.get("command") else text
    if not fits(guard, command) or (guard.get("lacks") and message.is_merge):
        return
    spans = occurrences(guard, message.text) if bans_text(guard) else []
    number = message.text.count("\n", 0, spans[0][0]) + 1 if spans else 1
    line = _excerpt(message.text.split("\n")[number - 1])
    name = f"The message of commit {message.commit[:10]}" if message.commit else "The commit's message"
    fault = "has" if bans_text(guard) else "lacks what the rule asks for"
    yield Location(message.file, number, message.commit), f"{name} {fault}: {line}"


def _first_change(file: File) -> Location:
    numbers = (line.number for hunk in file.hunks for line in hunk if line.sign != " ")
    return Location(file.path, next(numbers, 1))


def _excerpt(text: str) -> str:
    # A finding ends up in a public log, and the guard may be one against secrets.
    return shorten(redact(text[:2000]), 120)


def _in_order(findings: Sequence[Finding]) -> list[Finding]:
    """Keeps the strictest finding for each rule and place. Files come before commits."""
    strictest: dict[tuple[str, Location], Finding] = {}
    for finding in sorted(findings, key=lambda finding: LEVELS.index(finding.level), reverse=True):
        strictest.setdefault((finding.rule["id"], finding.location), finding)
    in_files = [finding for finding in strictest.values() if finding.location.file]
    in_commits = [finding for finding in strictest.values() if not finding.location.file]
    return sorted(in_files, key=lambda finding: finding.location) + in_commits
