"""Tries the judge on a few past turns, before the user turns it on."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from ..ask import Budget, can_ask, is_ignored
from ..context import Context
from ..guard.call import Guard
from ..guard.globs import absolute
from ..guard.judge import (
    MESSAGES_SHOWN,
    SECONDS_FOR_A_TURN,
    Breach,
    FileDiff,
    Turn,
    concerns,
    evidence_of,
    file_diff,
    judge,
    turn_message,
)
from ..guard.places import Places
from ..guard.turn import call_elsewhere, turn_call
from ..project import Project, is_inside, same_project
from ..store.records import Rule
from ..store.settings import Settings
from ..text.display import counted, inert
from ..text.own_words import request_words
from ..text.times import to_date
from ..workspace import home_folder
from .past import History, HistoryError, PastCall, Prompt, Transcript

TURNS_TRIED = 3
_READING_SECONDS = 3


class PastTurn(NamedTuple):
    at: float
    project: Project | None
    turn: Turn


def describe_trial(context: Context, histories: Sequence[History], rule: Rule, guard: Guard) -> str:
    """Judges this project's latest turns that the rule concerns, each through its own host."""
    if not context.store.settings.sweep:
        return "It was not tried on past turns, since `sweep = false` keeps them from a model."
    usable = [history for history in histories if can_ask(context, "judge", history.name)]
    if not usable:
        return ""
    found = [(h.name, past) for h in usable if not h.is_slow for past in _latest(context, h, rule, guard)]
    found = sorted(found, key=lambda each: -each[1].at)[:TURNS_TRIED]
    if not found:
        return "No recent turn of this project concerns it, so it was not tried."
    budget = Budget(TURNS_TRIED)

    def judged(host: str, past: PastTurn) -> list[Breach] | None:
        evidence = evidence_of(past.turn, [(rule, guard)])
        return judge(context, [rule], evidence, SECONDS_FOR_A_TURN, budget, host)

    with ThreadPoolExecutor(TURNS_TRIED) as pool:
        answers = list(pool.map(judged, *zip(*found)))
    lines = [
        f"- {to_date(past.at)}: {inert(breaches[0].describe())}"
        for (_, past), breaches in zip(found, answers)
        if breaches
    ]
    if answered := len(answers) - answers.count(None):
        tokens = budget.input_tokens + budget.output_tokens
        turns = counted(answered, "past turn")
        lines.insert(0, f"Tried on {turns}, for about {tokens:,} tokens, the judge objected to {len(lines)}.")
    if budget.failures:
        lines.append(
            f"The model gave no usable answer on {counted(budget.failures, 'turn')}: {budget.problem}."
        )
    return "\n".join(lines)


def past_turns(
    transcript: Transcript, settings: Settings, rule_ids: Sequence[str]
) -> Iterator[PastTurn | None]:
    """Yields each turn, and None between steps. A diff has only the edits that the calls spell out."""
    messages: list[str] = []
    calls: list[PastCall] = []
    places = Places(home_folder(), None)
    for step in transcript.steps():
        yield None
        if isinstance(step, Prompt):
            if (words := request_words(step.text)) and not is_ignored(settings, step.text):
                messages.append(turn_message(words, step.previous))
            if not step.is_mid_turn and not step.is_answer and not step.refused:
                calls = []
        elif isinstance(step, PastCall) and not step.call.reply:
            calls.append(step)
        elif isinstance(step, PastCall) and not step.actor:
            places.move_to(step.project)
            made = [
                turn_call(past.call, past.result, past.actor, rule_ids)
                if places.stays_in(past.call, partial(_is_here, step.project))
                else call_elsewhere(rule_ids)._replace(outcome=past.result.outcome)
                for past in calls
            ]
            diffs = _diffs(calls, absolute(step.project.checkout if step.project else step.call.cwd, ""))
            yield PastTurn(
                step.at, step.project, Turn(messages[-MESSAGES_SHOWN:], made, diffs, step.call.reply)
            )
            calls = []


def _latest(context: Context, history: History, rule: Rule, guard: Guard) -> list[PastTurn]:
    deadline = time.monotonic() + _READING_SECONDS
    found: list[PastTurn] = []
    with suppress(HistoryError):
        for transcript in (each for each in history.transcripts() if not each.is_automated):
            for past in past_turns(transcript, context.store.settings, [rule["id"]]):
                if time.monotonic() > deadline:
                    return found
                if past and not _is_here(context.project, past.project):
                    break
                if past and concerns(past.turn, rule, guard):
                    found.append(past)
            if len(found) >= TURNS_TRIED:
                break
    return found


def _is_here(here: Project | None, there: Project | None) -> bool:
    return bool(here) and same_project(here, there)


def _diffs(calls: Sequence[PastCall], root: str) -> list[FileDiff]:
    """An edit of text that the turn itself wrote is applied to that text, which leaves the net change."""
    changes: dict[str, list[tuple[str | None, str]]] = {}
    for past in (past for past in calls if past.result.outcome in ("succeeded", "ran")):
        for edit in past.call.edits:
            pairs = changes.setdefault(absolute(edit.path, past.call.cwd), [])
            if edit.old is None:
                pairs.clear()
            for at, (old, new) in enumerate(pairs):
                if edit.old and edit.old in new:
                    pairs[at] = (old, new.replace(edit.old, edit.new, 1))
                    break
            else:
                pairs.append((edit.old, edit.new))
    diffs = []
    for path in (path for path in changes if is_inside(path, root)):
        first, *others = (file_diff(root, path, old, new) for old, new in changes[path])
        first.file.hunks.extend(hunk for other in others for hunk in other.file.hunks)
        diffs.append(first)
    return diffs
