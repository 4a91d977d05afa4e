"""An audit in words, for the terminal and for a chat alike, and as JSON."""

from __future__ import annotations

import os
import textwrap
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from ..context import Context
from ..guard.verdict import phrase
from ..project import is_inside, same_project
from ..store.records import clipped
from ..text.display import counted, one_line, quoted, shorten
from ..text.times import to_date, to_iso
from .audit import GROUPS, Audit, Finding
from .instructions import Mention, WrittenRule
from .replay import Hit

_BYTES_PER_TOKEN = 4
_NOTES_OF_A_KIND = 2
_UUID_CHARACTERS = 36  # The name of a session's file ends in the id by which its host resumes it.
_INDENT = " " * 4
# Each may take the rules' numbers, their breaches, and what their guards would have stopped.
_SUMMARIES = {
    "broken": "Your agents also broke {rules}, {times}; a guard would have stopped {stops}.",
    "shared": "The same {noun}s also broke {rules}, where a guard would have stopped {stops}.",
    "unsure": "It is unclear whether your agents broke {rules}, in {stops}.",
    "before": "Only {noun}s older than the rule went against {rules}; a guard would have stopped {stops}.",
    "cleared": "Some calls seemed to break {rules}, but none was left once a model had checked them.",
    "held": "No call went against {rules}, so a guard would have stopped nothing.",
    "untried": "Code can check {rules}, but there is no past session to replay.",
    "withheld": "No guard is offered for {rules}, since the draft also stopped innocent work.",
    "judged": "No literal guard can check {rules}, but a model can, as the judge of each turn.",
    "unchecked": "No guard can check {rules}.",
    "left out": "It takes a model to draft a guard for {rules}.",
}


class Line(NamedTuple):
    text: str
    style: str = ""  # As rich names it.


class Report:
    def __init__(self, context: Context, audit: Audit, *, in_full: bool = False) -> None:
        self._context = context
        self._audit = audit
        self._in_full = in_full

    def lines(self, width: int, height: int) -> list[Line]:
        """Unless the report is in full, the least broken rules give way so that it fits on one screen."""
        broken = self._group("broken")
        rest = [*self._summaries(), Line(""), *(Line(note, "yellow") for note in self.notes())]
        rest += [Line(sentence, "dim") for sentence in self._costs()]
        lines = [Line(self._headline(), "bold"), Line("")]
        first = list(self._entry(broken[0])) if broken else []
        if _rows([*lines, *first, *rest], width) + 3 > height and not self._in_full:
            lines = lines[:1]
            rest = _run_together(rest)
        elif broken:
            rest.insert(0, Line(""))
        room = height - _rows([*lines, *rest], width) - 2
        for at, finding in enumerate(broken):
            entry = list(self._entry(finding))
            room -= _rows(entry, width)
            if room < 0 and at and not self._in_full:
                lines += self._summary("broken", broken[at:])
                break
            lines += entry
        return [*lines, *rest]

    def _group(self, name: str) -> list[Finding]:
        return [finding for finding in self._audit.findings if finding.group == name]

    def _headline(self) -> str:
        findings = self._audit.findings
        if not findings:
            return "No rule was found in your instruction files."
        # With no model, a line is taken for a rule by its first words alone.
        rules = counted(len(findings), "written rule" if self._audit.was_read_by_model else "likely rule")
        checked = sum(bool(finding.literal_guards) for finding in findings)
        opening = f"You have {rules}, and code can check {checked or 'none'}."
        start = self._audit.options.since
        if hits := [hit for finding in findings for hit in finding.broken]:
            broken = sum(bool(finding.broken or finding.shared) for finding in findings)
            period = f"since {to_date(start)}" if start else "in all"
            amount = _times(len(hits))
            if len(hits) < broken:  # One call can break several rules.
                amount = f"with {_amount(hits)}"
            return f"{opening} Your agents broke {broken} of those, {amount} {period}."
        if any(finding.sessions for finding in findings):
            surely = " surely" if any(finding.unsure for finding in findings) else ""
            since = to_date(start) if start else "it was written"
            return f"{opening} None of those was{surely} broken since {since}."
        return opening

    def _entry(self, finding: Finding) -> Iterator[Line]:
        wording = self._fitted(finding.rule.record["correction"], 120)
        title = f"{finding.number:>2}  {wording} ({self._place(finding.rule)})"
        yield Line(title, "bold" if finding.broken else "")
        if finding.broken:
            yield Line(_INDENT + self._count(finding), "red")
            yield Line(_INDENT + self._example(finding), "cyan")
        if finding.literal_guards:
            yield Line(_INDENT + self._offer(finding), "dim")

    def _count(self, finding: Finding) -> str:
        first = to_date(finding.broken[0].at)
        last = to_date(finding.broken[-1].at)
        when = f"on {last}" if first == last else f"from {first} to {last}"
        sentence = (
            f"Written on {to_date(finding.past.since)} and broken {_times(len(finding.broken))}, {when}."
        )
        checked = sum(hit.key in finding.asked for hit in finding.broken)
        if finding.confirmed and checked < len(finding.broken):
            sentence += f" A model confirmed {finding.confirmed} of a sample of {checked}."
        elif finding.confirmed:
            sentence += f" A model confirmed {finding.confirmed}."
        elif budget := self._audit.budget:
            cause = (
                "the call to the model failed" if checked and budget.failures else "no model gave a verdict"
            )
            sentence += f" This was not confirmed, since {cause}."
        if finding.unsure:
            sentence += f" That leaves out {_unsure([finding])}."
        if finding.before:
            is_older = all(hit.at < finding.past.since for hit in finding.before)
            when = "Before it was written" if is_older else "When it was not in force as it is today"
            sentence += f" {when}, {_amount(finding.before)} went against it."
        return sentence

    def _example(self, finding: Finding) -> str:
        hit = _example_of(finding)
        here = self._context.project
        if self._context.host and hit.project and not same_project(here, hit.project):
            return "That was in another project. `correction-memory audit` in a terminal shows it."
        moment = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(hit.at))
        session = one_line(os.path.basename(hit.session).removesuffix(".jsonl"))[-_UUID_CHARACTERS:]
        act = self._fitted(_in_project(hit.act, hit), 120)
        return f"{act} ({moment}, session {session})"

    def _offer(self, finding: Finding) -> str:
        if finding.is_refuted:
            return "No guard is offered, since the draft also stopped innocent work."
        phrases = (phrase({"level": "ask", **guard}) for guard in finding.literal_guards)
        what = self._fitted("; ".join(phrases) + ".", 160)
        if finding.is_on:
            return f"Its guard is on, against {what}"
        doubt = ", perhaps some innocent" if finding.is_risky else ""
        sentence = f"A guard would have stopped {_stops([finding])}{doubt}: {what}"
        if finding.rule.uncovered and self._in_full:
            sentence += f" It leaves out: {'; '.join(finding.rule.uncovered)}."
        return sentence

    def _summaries(self) -> Iterator[Line]:
        for name in GROUPS[1:]:
            is_left_out = name == "unchecked" and not self._audit.was_read_by_model
            if findings := self._group(name):
                yield from self._summary("left out" if is_left_out else name, findings)
        if risky := [finding.number for finding in self._audit.findings if finding.is_risky]:
            yield Line(f"No guard is offered for {numbered(risky)}, since the draft may stop innocent work.")
        if self._audit.findings[len(self._group("broken")) :] and not self._in_full:
            yield Line("`--all` lists every rule.", "dim")
        if on := [finding.number for finding in self._audit.findings if finding.is_on]:
            yield Line(f"Guards are already on for {numbered(on)}.")

    def _summary(self, name: str, findings: Sequence[Finding]) -> Iterator[Line]:
        rules = numbered([finding.number for finding in findings])
        times = _times(sum(len(finding.broken) for finding in findings))
        noun = min((hit.noun for finding in findings for hit in finding.hits), default="call")
        sentence = _SUMMARIES[name].format(rules=rules, times=times, stops=_stops(findings), noun=noun)
        if name != "unsure" and any(finding.unsure for finding in findings):
            sentence += f" The count of breaches leaves out {_unsure(findings)}."
        yield Line(sentence, "bold" if self._in_full else "")
        if self._in_full:
            for finding in findings:
                yield from self._entry(finding)

    def notes(self) -> Iterator[str]:
        """Say what is amiss with the files, and what makes the result a partial one."""
        audit = self._audit
        instructions = audit.instructions
        mentions = instructions.mentions
        for (host, name), count in audit.unloaded().items():
            yield (
                f"For {count} of these calls, {host} was too old to load {name}, which is the likely cause. "
                f"Update it, or add a CLAUDE.md with the line `@{name}`."
            )
        yield from self._some(self._not_loaded(each) for each in mentions if each.holds_rules)
        if others := list(dict.fromkeys(self._path(each.path) for each in mentions if not each.holds_rules)):
            yield f"Only mentioned, and so neither loaded nor audited: {self._listed(others)}."
        if others := list(map(self._path, instructions.passed_over())):
            yield f"Not loaded here, and so audited only if you name them: {self._listed(others)}."
        yield from self._some(
            f"{self._path(document.path)}:{line} imports @{name}, which does not exist."
            for document, line, name in instructions.library.dangling
        )
        yield from self._some(
            f"{self._quoted(one)} may contradict {self._quoted(other)}."
            for one, other in audit.contradictions
        )
        reads = [f.number for f in audit.findings if f.is_offered and any(g.get("read") for g in f.guards)]
        if reads:
            yield (
                f"The guard for {numbered(reads)} also stops a search that would reach the file, such as "
                "`grep -r`. Past searches were not replayed."
            )
        yield from self._some(f"{self._path(path)} {why}." for path, why in audit.undated.items())
        yield from self._some(f"{self._path(problem)}." for problem in instructions.problems)
        yield from self._about_the_model()

    def _about_the_model(self) -> Iterator[str]:
        budget = self._audit.budget
        if not budget:
            yield "No model was asked, so only plain bans and required runs were checked, and none confirmed."
            if self._audit.options.use_model and self._context.host:
                yield "None can be asked from this chat. Try `correction-memory audit` in a terminal."
            elif self._audit.options.use_model:
                yield "None can be asked here. `correction-memory doctor` says why."
            return
        if unread := ", ".join(map(self._path, self._audit.instructions.unread)):
            yield f"The model did not read all of {unread}, so only the plain rules there were checked."
        again = "Another audit asks only for what is missing."
        if budget.failures:
            failed = f"{budget.failures} of {counted(budget.calls, 'model call')} failed ({budget.problem})"
            yield f"{failed}, so this result is partial. {again}"
        elif budget.calls >= budget.limit:
            yield f"An audit stops at {budget.limit} model calls, so this result may be partial. {again}"

    def _not_loaded(self, mention: Mention) -> str:
        holder = self._path(mention.document.path)
        relative = os.path.relpath(mention.path, os.path.dirname(mention.document.path))
        if os.path.basename(mention.document.origin).startswith("AGENTS"):
            cure = f"copy its rules into {holder}"
        else:
            cure = f"add the line `@{relative}` to {holder}"
        return (
            f"{holder}:{mention.line} only mentions {self._path(mention.path)}, so "
            f"{self._context.hosts[mention.host].title} does not load it. To load it, {cure}."
        )

    def _listed(self, names: Sequence[str]) -> str:
        shown = names if self._in_full else names[:_NOTES_OF_A_KIND]
        more = f" and {len(names) - len(shown)} more" if shown != names else ""
        return one_line(", ".join(shown) + more)

    def _some(self, of_a_kind: Iterable[str]) -> Iterator[str]:
        notes = list(of_a_kind)
        shown = notes if self._in_full else notes[:_NOTES_OF_A_KIND]
        yield from map(one_line, shown)
        if more := len(notes) - len(shown):
            yield f"`--all` shows {more} more of that kind."

    def _costs(self) -> Iterator[str]:
        covered = f"Replayed: {self._audit.covered}. " if self._audit.covered else ""
        yield f"{covered}Your files add about {self._tokens_a_session():,} tokens to every session."
        budget = self._audit.budget
        if budget and budget.calls:
            tokens = budget.input_tokens + budget.output_tokens
            yield f"This audit took {counted(budget.calls, 'model call')} and about {tokens:,} tokens."
        elif budget:
            yield "This audit took no model call, since every answer was known from an earlier one."

    def _tokens(self) -> dict[str, int]:
        instructions = self._audit.instructions
        mentioned = {mention.path for mention in instructions.mentions}
        return {
            document.path: len("\n".join(document.lines).encode(errors="replace")) // _BYTES_PER_TOKEN
            for document in instructions.library.documents
            if not document.paths and document.origin not in mentioned
        }

    def _tokens_a_session(self) -> int:
        """Each host loads files of its own, so this is the most that one of them loads."""
        instructions = self._audit.instructions
        tokens = self._tokens()
        by_host: Counter[str] = Counter()
        for document in instructions.library.documents:
            for host in instructions.hosts_of(document) or self._context.hosts:
                by_host[host] += tokens.get(document.path, 0)
        return max(by_host.values())

    def _fitted(self, text: str, limit: int) -> str:
        return one_line(text) if self._in_full else shorten(text, limit)

    def _path(self, path: str) -> str:
        if is_inside(path, self._context.cwd):
            return path[len(self._context.cwd.rstrip(os.sep)) + 1 :]
        return f"~{path[len(self._context.home) :]}" if is_inside(path, self._context.home) else path

    def _place(self, rule: WrittenRule) -> str:
        return one_line(f"{self._path(rule.document.path)}:{rule.line}")

    def _quoted(self, rule: WrittenRule) -> str:
        return f"{quoted(rule.record['correction'], 60)} ({self._place(rule)})"

    def as_json(self) -> dict[str, Any]:
        audit = self._audit
        instructions = audit.instructions
        budget = audit.budget
        spent = ("calls", "failures", "input_tokens", "output_tokens")
        return {
            "rules": [_rule_as_json(finding) for finding in audit.findings],
            "contradictions": [
                [{"file": rule.document.path, "line": rule.line} for rule in pair]
                for pair in audit.contradictions
            ],
            "missing": [
                {"file": document.path, "line": line, "name": f"@{name}"}
                for document, line, name in instructions.library.dangling
            ],
            "not_loaded": [
                {"file": each.path, "host": each.host, "mentioned_in": each.document.path, "line": each.line}
                for each in instructions.mentions
            ],
            "tokens": self._tokens(),
            "covered": audit.covered,
            "notes": list(self.notes()),
            "model": {name: getattr(budget, name) for name in spent} if budget else None,
        }


def _rule_as_json(finding: Finding) -> dict[str, Any]:
    example = _example_of(finding) if finding.broken else None
    shown = example and _in_project(example.act if example.noun == "turn" else example.summary, example)
    guards = finding.guards if finding.is_on or finding.is_offered else []
    return {
        "text": finding.rule.record["correction"],
        "file": finding.rule.document.path,
        "line": finding.rule.line,
        "guards": [{"level": "ask", **guard} for guard in guards],
        "uncovered": finding.rule.uncovered,
        "since": to_date(finding.past.since),
        "broken": len(finding.broken),
        "confirmed": finding.confirmed,
        "unsure": len(finding.unsure),
        "before": len(finding.before),
        "shared": finding.shared,
        "false": len(finding.false_hits),
        "last_broken": to_iso(finding.broken[-1].at) if finding.broken else None,
        "example": shorten(shown) if shown else None,
        "session": example.session if example else None,
    }


def _example_of(finding: Finding) -> Hit:
    """Return the latest hit that a model confirmed, or else the latest."""
    confirmed = [hit for hit in finding.broken if finding.verdicts.get(hit.key) == "true"]
    return (confirmed or finding.broken)[-1]


def _in_project(text: str, hit: Hit) -> str:
    checkout = hit.project.checkout if hit.project else ""
    text = clipped(text.replace(checkout + os.sep, "").replace(checkout, ".") if checkout else text)
    return " ⏎ ".join(line for line in text.splitlines() if line.strip())


def _stops(findings: Sequence[Finding]) -> str:
    hits = [hit for finding in findings for hit in finding.hits]
    keys = {hit.key for hit in hits}
    later = {hit.key for finding in findings for hit in finding.hits if not finding.is_earlier(hit)}
    older = f" ({len(keys - later)} from before the rule)" if later and keys != later else ""
    return _amount(hits) + older if hits else "nothing"


def _unsure(findings: Sequence[Finding]) -> str:
    hits = [hit for finding in findings for hit in finding.unsure]
    has_unchecked = any(hit.is_certain and hit.key not in f.asked for f in findings for hit in f.unsure)
    return _amount(hits, "unclear or unchecked " if has_unchecked else "unclear ")


def _amount(hits: Sequence[Hit], adjective: str = "") -> str:
    """Return words such as "2 calls and 1 turn"."""
    nouns = Counter({hit.key: hit.noun for hit in hits}.values())
    return " and ".join(counted(nouns[noun], adjective + noun) for noun in sorted(nouns))


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")


def numbered(numbers: Sequence[int]) -> str:
    """Return words such as "7 rules (4-9, 12)"."""
    starts = [number for number in numbers if number - 1 not in numbers]
    ends = [number for number in numbers if number + 1 not in numbers]
    spans = ", ".join(str(start) if start == end else f"{start}-{end}" for start, end in zip(starts, ends))
    return f"{counted(len(numbers), 'rule')} ({spans})"


def _run_together(lines: Sequence[Line]) -> list[Line]:
    """Return a paragraph for each style, which takes fewer rows."""
    texts: dict[str, list[str]] = {}
    for text, style in lines:
        texts.setdefault(style, []).extend(text.split())
    return [Line(" ".join(words), style) for style, words in texts.items() if words]


def _rows(lines: Sequence[Line], width: int) -> int:
    return sum(len(textwrap.wrap(line.text, width, subsequent_indent=_INDENT)) or 1 for line in lines)
