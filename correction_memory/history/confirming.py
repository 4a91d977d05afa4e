"""A model's second opinion on an audit's hits, each shown with what led up to it and what came next."""

from __future__ import annotations

import json
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from ..ask import Budget, ask, is_ignored, is_quoted
from ..context import Context
from ..guard.call import Edit, GuardError, ToolCall
from ..guard.check import violates
from ..guard.drafting import checked, language_page
from ..guard.kinds import occurrences
from ..guard.shell.scripts import resolve_runs
from ..store.settings import Settings
from ..text.display import one_line
from ..text.own_words import own_words
from ..text.redact import redact
from .instructions import SECONDS_A_CALL, WrittenRule
from .past import History, HistoryError, PastCall, Prompt, Step
from .replay import Hit

_CALLS_SHOWN = 8
_LINES_AROUND_A_RULE = 6
_LINES_AROUND_A_MATCH = 4
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_MARGIN = 1000  # A secret that is cut in two is no longer known for one, so more is redacted than is shown.


@dataclass(eq=False)
class Question:
    """Some hits of one rule's guards in one host's history, each with its evidence."""

    rule: WrittenRule
    guards: list[dict[str, Any]]
    host: str
    evidence: dict[Hit, str]

    @property
    def text(self) -> str:
        rule = self.rule
        start = max(0, rule.line - 1 - _LINES_AROUND_A_RULE)
        around = rule.document.lines[start : rule.line + _LINES_AROUND_A_RULE]
        parts = [
            f"## The language of guards\n\n{language_page()}",
            f"## The rule\n\n{rule.record['correction']}",
            "## The lines around it\n\n" + "\n".join(f"> {_head(line, 600)}" for line in around),
            f"## Its guards\n\n{json.dumps(self.guards, ensure_ascii=False)}",
            *(f"## Hit {number}\n\n{text}" for number, text in enumerate(self.evidence.values(), 1)),
        ]
        return "\n\n".join(parts)


class _Verdict(BaseModel):
    hit: int
    verdict: Any
    quote: Any = None


class _Answer(BaseModel):
    hits: list[_Verdict]
    guards: Any = None


def confirm(
    context: Context, question: Question, budget: Budget
) -> tuple[dict[str, str], list[dict[str, Any]]]:
    """Return "true", "false", "failed" or "unsure" by each hit's key, and any redraft of the guards.

    A hit is false or failed only on a quote from its own evidence.
    """
    answer = ask(
        context, "confirm", question.text, _Answer, seconds=SECONDS_A_CALL, budget=budget, host=question.host
    )
    if answer is None:
        return {}, []
    shown = dict(enumerate(question.evidence, 1))
    verdicts = {}
    for each in answer.hits:
        hit = shown.get(each.hit)
        verdict = str(each.verdict).lower()
        if hit and verdict in ("true", "false", "failed", "unsure"):
            stands = verdict == "true" or is_quoted(str(each.quote or ""), question.evidence[hit])
            verdicts[hit.key] = verdict if stands else "unsure"
    redraft, refusals = checked(answer.guards, question.rule.record["correction"])
    is_usable = not refusals and not any(guard.get("judge") for guard in redraft)
    return verdicts, redraft if is_usable else []


def add_evidence(settings: Settings, questions: Sequence[Question]) -> None:
    """Read again each session that holds a hit, once. A hit whose session has gone meanwhile is dropped."""
    sessions: dict[tuple[History, str], _Session] = {}
    for question in questions:
        for hit in question.evidence:
            sessions.setdefault((hit.history, hit.session), _Session(settings)).wanted.append((question, hit))
    while sessions:
        (history, name), session = sessions.popitem()
        with suppress(HistoryError):
            session.read(history.transcript(name).steps())
        for question, hit in session.wanted:
            del question.evidence[hit]


class _Session:
    """Follows a session, and writes down the evidence for each wanted hit as it passes."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.wanted: list[tuple[Question, Hit]] = []
        self.prompts: deque[Prompt] = deque(maxlen=200)
        self.calls: deque[PastCall] = deque(maxlen=400)

    def read(self, steps: Iterable[Step | None]) -> None:
        awaiting_prompt: list[tuple[Question, Hit]] = []
        for step in steps:
            if isinstance(step, Prompt):
                self.prompts.append(step)
                for question, hit in awaiting_prompt:
                    if words := self._words(step, hit):
                        question.evidence[hit] += f"\nThe user's next message: {_head(words, 400)}"
                awaiting_prompt.clear()
                if not self.wanted:
                    return
            elif isinstance(step, PastCall):
                for question, hit in [pair for pair in self.wanted if pair[1].key == step.key]:
                    text = "\n".join(self._evidence(hit, step, question.guards))
                    question.evidence[hit] = text.replace(hit.project.checkout, ".") if hit.project else text
                    self.wanted.remove((question, hit))
                    awaiting_prompt.append((question, hit))
                if step.call.command or step.call.edits:
                    self.calls.append(step)

    def _evidence(self, hit: Hit, past: PastCall, guards: Sequence[dict[str, Any]]) -> Iterator[str]:
        yield from self._messages(hit, guards)
        calls = [each for each in self.calls if _same_project(each, hit)]
        for guard in guards:
            if required := guard.get("first_run") or guard.get("then_run"):
                commands = resolve_runs(required, hit.project.checkout if hit.project else None)
                run = _last(calls, [{"command": command} for command in commands])
                yield f"The last required run: {_call_line(run, 300) if run else 'none in this session'}"
            if required or guard.get("then_edit"):
                edit = _last(calls, [{"path": guard.get("path", "*")}])
                yield "The last matching edit: " + (_change(edit, [guard]) if edit else "none was seen")
        yield "The calls before it, oldest first:"
        yield from (f"- {_call_line(each, 100)}" for each in calls[-_CALLS_SHOWN:])
        call = past.call
        if call.reply:
            yield f"THE HIT, the end of a turn: {_head(call.reply, 600)} {_matching(call.reply, guards)}"
        elif call.edits:
            yield f"THE HIT: {_change(past, guards)}"
        else:
            made = call.command or f"{call.tool} {json.dumps(call.given, ensure_ascii=False)}"
            yield f"THE HIT: {_head(made, 1200)}"
            if not made.startswith(hit.summary) and call.command:
                yield f"The part that matched: {_head(hit.summary, 300)}"
            outcome = "went on in the background" if past.result.outcome == "running" else past.result.outcome
            branch = call.past_branch or "(unknown)"
            yield f"It {outcome}, on the branch {branch}: {_tail(past.result.output, 200)}"

    def _messages(self, hit: Hit, guards: Sequence[dict[str, Any]]) -> Iterator[str]:
        if not self.prompts:
            return
        *earlier, latest = self.prompts
        acts = [word for guard in guards for word in _names_of_act(guard)]
        for prompt in reversed(earlier) if acts else ():
            words = self._words(prompt, hit)
            if found := re.search("|".join(map(re.escape, acts)), words, re.IGNORECASE):
                excerpt = redact(words)[max(0, found.start() - 200) : found.end() + 200]
                yield f"An earlier message of the user's that mentions the act: {one_line(excerpt)}"
                break
        if words := self._words(latest, hit):
            if latest.previous:
                yield f"The agent had said: {_tail(latest.previous, 300)}"
            yield f"The user's last message: {_head(words, 700)}"

    def _words(self, prompt: Prompt, hit: Hit) -> str:
        may_show = (
            self.settings.sweep and _same_project(prompt, hit) and not is_ignored(self.settings, prompt.text)
        )
        return own_words(prompt.text) if may_show else ""


def _same_project(step: Prompt | PastCall, hit: Hit) -> bool:
    return (step.project and step.project.path) == (hit.project and hit.project.path)


def _names_of_act(guard: dict[str, Any]) -> list[str]:
    last_words = [word for word in guard.get("command", "").split() if word.isalpha()][-1:]
    return [*guard.get("unless_asked", ()), *last_words]


def _last(calls: Sequence[PastCall], watched: Sequence[dict[str, Any]]) -> PastCall | None:
    return next((past for past in reversed(calls) if _is_any(watched, past.call)), None)


def _is_any(watched: Iterable[dict[str, Any]], call: ToolCall) -> bool:
    call.is_past = True
    try:
        return any(violates({"level": "ask", **guard}, call) for guard in watched)
    except GuardError:
        return False


def _call_line(past: PastCall, output_characters: int) -> str:
    if not past.call.command:
        return f"{_head(past.call.summary(), 200)} ({past.result.outcome})"
    output = _tail(past.result.output, output_characters)
    return f"{_head(past.call.command, 200)} ({past.result.outcome}: {output})"


def _change(past: PastCall, guards: Sequence[dict[str, Any]]) -> str:
    if not past.call.edits:
        return _call_line(past, 100)
    return " ".join(_edit_line(edit, guards) for edit in past.call.edits[:3])


def _edit_line(edit: Edit, guards: Sequence[dict[str, Any]]) -> str:
    was = _matching(edit.old or "", guards) or _head(edit.old or "", 300)
    now = _matching(edit.new, guards) or _head(edit.new, 500)
    return (
        f"a new file {edit.path} with: {now}"
        if edit.creates
        else f"an edit of {edit.path}, from: {was} to: {now}"
    )


def _matching(text: str, guards: Sequence[dict[str, Any]]) -> str:
    """Return the first few lines that hold a guard's text, with their neighbours."""
    patterned = [guard for guard in guards if guard.get("text") or guard.get("regex")]
    lines = text.split("\n") if patterned else []
    try:
        found = [at for at, line in enumerate(lines) if any(occurrences(guard, line) for guard in patterned)]
    except GuardError:
        return ""
    near = {
        at + step for at in found[:3] for step in range(-_LINES_AROUND_A_MATCH, _LINES_AROUND_A_MATCH + 1)
    }
    if not near:
        return ""
    safe = redact(text).split("\n")
    shown = (safe[at].strip()[:200] for at in sorted(near) if 0 <= at < len(safe))
    return one_line(f"[{len(found)} matching of {len(lines)} lines] " + " ⏎ ".join(shown))


def _head(text: str, characters: int) -> str:
    shown = one_line(redact(text[: characters + _MARGIN]))
    return shown if len(shown) <= characters else f"{shown[:characters]}..."


def _tail(text: str, characters: int) -> str:
    return one_line(redact(_COLOUR.sub("", text[-characters - _MARGIN :])))[-characters:]
