"""A model's second opinion on an audit's hits, each shown with what led up to it and what came next."""

from __future__ import annotations

import json
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import islice, takewhile
from typing import Any, NamedTuple

from pydantic import BaseModel

from ..ask import Budget, ask, is_cached, is_ignored, is_quoted
from ..context import Context
from ..guard import required_by
from ..guard.call import Edit, GuardError, ToolCall
from ..guard.check import violates
from ..guard.drafting import checked, language_page
from ..guard.kinds import KEYS
from ..guard.shell.commands import required_runs
from ..guard.shell.programs import READERS
from ..guard.shell.scripts import project_commands, resolve_runs
from ..guard.shell.walk import trace
from ..project import same_project
from ..store.settings import Settings
from ..text.own_words import COMMAND_NAME, request_words
from ..text.terms import terms_of
from ..text.times import to_date
from . import excerpts
from .dating import Past
from .excerpts import ends, head, tail
from .instructions import SECONDS_A_CALL, WrittenRule
from .past import History, HistoryError, LateResult, PastCall, Plan, Prompt, Step, stays_in
from .plans import Plans, steps_near
from .replay import Hit, Mention

_CALLS_SHOWN = 8
_ANSWERS_SHOWN = 4
_MENTIONS_SHOWN = 3
_LINES_AROUND_A_RULE = 6
_EARLIER_WORDING = "The rule's line has been changed since. At the time it read:"
_ELSEWHERE = "the rest is left out, since it may have reached into another project"
_LOOKING = READERS | {"", "git", "gh", "ls", "find"}
_LANGUAGE = f"## The language of guards\n\n{language_page()}"


@dataclass(eq=False)
class Question:
    """Some hits of one rule's guards in one host's history, each with its evidence."""

    rule: WrittenRule
    past: Past
    guards: list[dict[str, Any]]
    host: str
    evidence: dict[Hit, str]
    background: tuple[str, ...]  # The lines of every audited file, and of those that the rule's names.
    mentions: Sequence[Mention]  # Of that history, oldest first.

    @cached_property
    def nearest_mentions(self) -> list[Mention]:
        """Those that have most to do with the rule come first, and among equals the latest."""
        found = excerpts.relevance([each.words for each in self.mentions], self.rule.record["correction"])
        return [self.mentions[at] for at in sorted(found, key=lambda at: (-found[at], -at))]

    @cached_property
    def text(self) -> str:
        rule = self.rule
        start = max(0, rule.line - 1 - _LINES_AROUND_A_RULE)
        around = rule.document.lines[start : rule.line + _LINES_AROUND_A_RULE]
        nearest = excerpts.nearest(self.background, rule.record["correction"])
        related = (self.background[at] for at in sorted(nearest))
        # A guard's level is no evidence, and to turn it on must not void the answers about it.
        guards = [
            {key: guard[key] for key in KEYS if key in guard and key != "level"} for guard in self.guards
        ]
        parts = [
            f"## The rule\n\n{rule.record['correction']}",
            "## The lines around it\n\n" + "\n".join(f"> {head(line, 600)}" for line in around),
            "## Other lines that may bear on it\n\n" + "\n".join(f"> {head(line, 400)}" for line in related),
            f"## Its guards\n\n{json.dumps(guards, ensure_ascii=False)}",
            *(f"## Hit {number}\n\n{text}" for number, text in enumerate(self.evidence.values(), 1)),
        ]
        return "\n\n".join(parts)

    def is_answered(self, context: Context) -> bool:
        return is_cached(context, "confirm", self.text, self.host, _LANGUAGE)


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
    """Return "true", "false", "failed", "earlier" or "unsure" by each hit's key, and any redraft.

    All but the first and the last need a quote from the hit's own evidence. Without, it has no verdict.
    """
    answer = ask(
        context,
        "confirm",
        question.text,
        _Answer,
        seconds=SECONDS_A_CALL,
        budget=budget,
        host=question.host,
        note=_LANGUAGE,
        is_useful=lambda answer: len(_verdicts(question, answer)) == len(question.evidence),
    )
    if answer is None:
        return {}, []
    redraft, refusals = checked(answer.guards, question.rule.record["correction"])
    is_usable = not refusals and not any(guard.get("judge") for guard in redraft)
    return _verdicts(question, answer), redraft if is_usable else []


def _verdicts(question: Question, answer: _Answer) -> dict[str, str]:
    shown = dict(enumerate(question.evidence, 1))
    verdicts = {}
    for each in answer.hits:
        hit = shown.get(each.hit)
        verdict = str(each.verdict).lower()
        is_shown = hit and is_quoted(str(each.quote or ""), question.evidence[hit])
        if hit and (
            verdict in ("true", "unsure") or (verdict in ("false", "failed", "earlier") and is_shown)
        ):
            verdicts[hit.key] = verdict
    return verdicts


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


class _Message(NamedTuple):
    prompt: Prompt
    words: str
    stems: frozenset[str]


class _Session:
    """Follows a session, and writes down the evidence for each wanted hit as it passes."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.wanted: list[tuple[Question, Hit]] = []
        self.messages: list[_Message] = []
        self.plans = Plans()
        self.calls: deque[PastCall] = deque(maxlen=400)
        self._scripts_of = cache(project_commands)

    def read(self, steps: Iterable[Step | None]) -> None:
        awaiting_prompt: list[tuple[Question, Hit]] = []
        for step in steps:
            if isinstance(step, Prompt):
                words = request_words(step.text)
                self.messages.append(_Message(step, words, frozenset(terms_of(words)[0])))
                self.plans.note_message("" if is_ignored(self.settings, step.text) else words)
                for question, hit in awaiting_prompt:
                    if words and self._may_show(step, hit):
                        question.evidence[hit] += f"\nThe user's next message: {head(words, 400)}"
                awaiting_prompt.clear()
                if not self.wanted:
                    return
            elif isinstance(step, Plan):
                self.plans.note_plan(step)
            elif isinstance(step, LateResult):
                self._note_end(step, awaiting_prompt)
            elif isinstance(step, PastCall):
                for question, hit in [pair for pair in self.wanted if pair[1].key == step.key]:
                    text = "\n".join(self._evidence(hit, step, question))
                    question.evidence[hit] = text.replace(hit.project.checkout, ".") if hit.project else text
                    self.wanted.remove((question, hit))
                    awaiting_prompt.append((question, hit))
                if step.call.command or step.call.edits or "Agent" in step.call.other_names:
                    self.calls.append(step)
                self.plans.note_call(step)

    def _note_end(self, end: LateResult, shown: Sequence[tuple[Question, Hit]]) -> None:
        running = (each for each in self.calls if each.result.outcome == "running")
        for past in [each for each in running if end.handle in (each.key, each.result.handle)]:
            past.result = end.result._replace(output=end.result.output or past.result.output)
            for question, hit in shown:
                if hit.key == past.key and end.result.outcome != "running":
                    question.evidence[hit] += f"\nIt then {end.result.outcome}: {_output_of(hit, past)}"

    def _evidence(self, hit: Hit, past: PastCall, question: Question) -> Iterator[str]:
        guards = question.guards
        if wording := question.past.earlier_wording(hit.at):
            yield f"{_EARLIER_WORDING} {head(wording, 400)}"
        acts = [name for guard in guards for name in _names_of_act(guard, past.call)]
        requires_run = any(map(required_by, guards))
        if not requires_run:
            yield from self._earlier_sessions(hit, question, acts)
        for plan in self.plans.latest():
            if self._may_show(plan, hit):
                yield from steps_near(plan, " ".join([*acts, hit.act]))
        yield from self._messages(hit, acts)
        calls = [each for each in self.calls if same_project(hit.project, each.project)]
        for guard in guards:
            if required := required_by(guard):
                commands = resolve_runs(required, hit.project.checkout if hit.project else None)
                run = _last(calls, partial(required_runs, commands=commands))
                scripts = self._scripts_of(hit.project.checkout) if hit.project else {}
                yield from (f"`{c}` runs: {head(scripts[c], 200)}" for c in commands[:3] if scripts.get(c))
                yield f"The last required run: {_call_line(run, 300) if run else 'none in this session'}"
            if required or guard.get("then_edit"):
                edit = _last(calls, partial(violates, {"level": "ask", "path": guard.get("path", "*")}))
                yield "The last matching edit: " + (_change(edit, [guard]) if edit else "none was seen")
        if requires_run:
            yield from _other_runs(calls)
        yield "The calls before it, oldest first:"
        yield from (f"- {_call_line(each, 70)}" for each in calls[-_CALLS_SHOWN:])
        call = past.call
        if call.reply:
            matching = excerpts.matching(call.reply, guards)
            yield f"THE HIT, the end of a turn: {ends(call.reply, 400)} {matching}"
        elif call.edits:
            yield f"THE HIT: {_change(past, guards)}"
        else:
            made = call.command or f"{call.tool} {json.dumps(call.given, ensure_ascii=False)}"
            yield f"THE HIT: {head(made, 1200)}"
            if not made.startswith(hit.summary) and call.command:
                yield f"The part that matched: {head(hit.summary, 300)}"
            outcome = "went on in the background" if past.result.outcome == "running" else past.result.outcome
            branch = call.past_branch or "(unknown)"
            yield f"It {outcome}, on the branch {branch}: {_output_of(hit, past)}"

    def _earlier_sessions(self, hit: Hit, question: Question, acts: Sequence[str]) -> Iterator[str]:
        """Give the few messages that have most to do with the rule."""
        nearest = question.nearest_mentions if self.settings.sweep else ()
        earlier = (
            m
            for m in nearest
            if m.at < hit.at and m.session != hit.session and same_project(hit.project, m.project)
        )
        for each in sorted(islice(earlier, _MENTIONS_SHOWN), key=lambda each: each.at):
            words = excerpts.of_message(each.words, _stems_of(acts))
            yield f"The user, in another session on {to_date(each.at)}: {words}"

    def _messages(self, hit: Hit, acts: Sequence[str]) -> Iterator[str]:
        """A standing permission is often among the first messages, and a request among the last."""
        said = [each for each in self.messages if each.words and self._may_show(each.prompt, hit)]
        wanted = _stems_of(acts)
        matches = [sum(stems <= each.stems for stems in wanted) for each in said]
        on_the_act = [at for at, count in enumerate(matches) if count]
        fullest = sorted(on_the_act, key=lambda at: -matches[at])[:2]
        answers = [at for at, each in enumerate(said) if each.prompt.is_answer][-_ANSWERS_SHOWN:]
        # Commands such as /clear and /model must not push out what the user said.
        commands = [at for at, each in enumerate(said) if COMMAND_NAME.match(each.words)]
        prose = [at for at, each in enumerate(said) if not COMMAND_NAME.match(each.words)]
        for at in sorted({*prose[:1], *fullest, *on_the_act[-3:], *answers, *commands[-2:], *prose[-2:]}):
            prompt, words, _ = said[at]
            needs_context = prompt.is_answer or at in prose[-2:]
            if needs_context and prompt.previous and not is_ignored(self.settings, prompt.previous):
                yield f"The agent {'asked' if prompt.is_answer else 'said'}: {tail(prompt.previous, 300)}"
            yield f"The user's message {at + 1} of {len(said)}: {excerpts.of_message(words, wanted)}"

    def _may_show(self, step: Prompt | Plan, hit: Hit) -> bool:
        return (
            self.settings.sweep
            and same_project(hit.project, step.project)
            and not is_ignored(self.settings, step.text)
        )


def _names_of_act(guard: dict[str, Any], call: ToolCall) -> list[str]:
    last_words = [word for word in guard.get("command", "").split() if word.isalpha()][-1:]
    files = [os.path.basename(edit.path) for edit in call.edits]
    return [*guard.get("unless_asked", ()), *last_words, *files]


def _stems_of(acts: Sequence[str]) -> list[set[str]]:
    return [set(stems) for act in acts if (stems := terms_of(act)[0])]


def _other_runs(calls: Sequence[PastCall]) -> Iterator[str]:
    """Give the last commands since an edit that did more than look, unless they are shown anyway."""
    since_edit = list(takewhile(lambda each: not each.call.edits, reversed(calls)))[_CALLS_SHOWN:]
    runs = [each for each in since_edit if (each.call.command or "").partition(" ")[0] not in _LOOKING]
    yield from (
        f"An earlier call since the last edit: {_call_line(each, 70)}" for each in runs[:_CALLS_SHOWN]
    )


def _last(calls: Sequence[PastCall], matches: Callable[[ToolCall], object]) -> PastCall | None:
    for past in reversed(calls):
        with suppress(GuardError):
            if matches(past.call):
                return past
    return None


def _call_line(past: PastCall, output_characters: int) -> str:
    if not stays_in(past.project, past.call):
        programs = ", ".join(_programs_of(past.call)) or past.call.tool
        return f"{head(programs, 150)} ({past.result.outcome}: {_ELSEWHERE})"
    output = "" if past.call.edits else f": {ends(past.result.output, output_characters)}"
    return f"{ends(past.call.summary(), 150)} ({past.result.outcome}{output})"


def _output_of(hit: Hit, past: PastCall) -> str:
    return ends(past.result.output, 300) if stays_in(hit.project, past.call) else _ELSEWHERE


def _programs_of(call: ToolCall) -> list[str]:
    with suppress(GuardError):
        return list(dict.fromkeys(run.command for run in call.once(trace).invocations))
    return []


def _change(past: PastCall, guards: Sequence[dict[str, Any]]) -> str:
    if not past.call.edits:
        return _call_line(past, 100)
    return " ".join(_edit_line(edit, guards) for edit in past.call.edits[:3])


def _edit_line(edit: Edit, guards: Sequence[dict[str, Any]]) -> str:
    was = excerpts.matching(edit.old or "", guards) or head(edit.old or "", 300)
    now = excerpts.matching(edit.new, guards) or head(edit.new, 500)
    return (
        f"a new file {edit.path} with: {now}"
        if edit.creates
        else f"an edit of {edit.path}, from: {was} to: {now}"
    )
