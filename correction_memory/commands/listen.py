"""Runs the listener: for a prompt's hook, before a bare `/keep`, or on lines from stdin to measure it."""

import json
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, Any, NamedTuple

import typer
from pydantic import TypeAdapter

from ..ask import can_ask, is_ignored
from ..ask.calling import parse_answer, question_text
from ..capture import LISTENING, NOTICE, listener
from ..capture.detect import detect_with_settings
from ..capture.exchange import Answer, read_answer, wordings_queued
from ..capture.hear import Job, leave_notice
from ..context import Context, Message
from ..errors import InvalidInputError
from ..history.past import HistoryError, PastCall, Prompt
from ..project import find_project
from ..text.own_words import own_words
from .common import answer_lines, open_context


class _Lead(NamedTuple):
    """What the agent said and did just before a message."""

    agent: str
    calls: list[str]


def listen(
    call: typer.Context,
    jsonl: Annotated[
        bool, typer.Option("--jsonl", help='Read {"text", "prev", "answer"} lines from stdin.')
    ] = False,
    job: Annotated[bool, typer.Option("--job", hidden=True)] = False,
) -> None:
    """Show what the listener would send, and what it would make of an answer. Calls no model."""
    if not (jsonl or job):
        raise InvalidInputError('Give --jsonl, and lines such as {"text": "stop doing that"} on stdin.')
    context = open_context(call)
    if job:
        _run_job(context, TypeAdapter(Job).validate_python(json.load(sys.stdin)))
    else:
        answer_lines(lambda row: _preview(context, row))


def word_last_message(context: Context, captures: Sequence[str]) -> None:
    """Have the model word the user's last message as a rule, in the place of these unclear captures."""
    if not (context.may_listen and can_ask(context, "listen")):
        return
    messages = _recent_messages(context)
    while messages and (messages[-1].is_agents or not own_words(messages[-1].text)):
        messages.pop()
    if not messages or is_ignored(context.store.settings, messages[-1].text):
        return
    last = messages.pop()
    job = Job(last.text, context.channel, last.refused, captures=captures)
    exchange = listener.exchange_of(context, job.text, *_lead(messages), job.refused)
    reading = listener.consult(context, exchange, to_keep=True)
    if reading and reading.rules:
        listener.apply_reading(context, job, reading, "")


def _run_job(context: Context, job: Job) -> None:
    context.host = job.host
    context.join(job.session)
    context.project = find_project(context.cwd, context.home, job.checkout) if job.checkout else None
    context.transcript = job.transcript
    context.talk = job.talk
    try:
        lead = _Lead("", []) if job.subagent else _lead(_recent_messages(context, before=job.at))
        reading = listener.consult(context, listener.exchange_of(context, job.text, *lead, job.refused))
        held = NOTICE.take(context.session, job.key)
        leave_notice(context, job, listener.apply_reading(context, job, reading, held.line if held else ""))
    finally:
        LISTENING.take(context.session, job.key)


def _recent_messages(context: Context, before: float = float("inf")) -> list[Message]:
    """Return the end of the main conversation, the oldest first. No tool's output is part of it."""
    messages = list(context.talk)
    histories = context.histories(context.host) if context.transcript else []
    with suppress(HistoryError):
        for history in histories:
            for step in history.transcript(context.transcript).steps():
                if not step or step.at > before:
                    continue
                if isinstance(step, Prompt):
                    messages += [
                        Message(True, step.previous),
                        Message(False, step.text, refused=step.refused),
                    ]
                elif isinstance(step, PastCall) and not step.actor:
                    calls = [] if step.call.reply else [f"{step.call.tool}: {step.call.summary()}"]
                    messages.append(Message(True, step.call.reply, calls))
    return messages


def _lead(messages: Sequence[Message]) -> _Lead:
    """Return the agent's latest turn among these messages."""
    lead = _Lead("", [])
    for message in reversed(messages):
        if message.is_agents:
            lead = _Lead(lead.agent or message.text, [*message.calls, *lead.calls])
        elif lead.agent or lead.calls:
            break
    return lead


def _preview(context: Context, row: dict[str, Any]) -> dict[str, object]:
    settings = context.store.settings
    detection = detect_with_settings(context.store, row["text"])
    exchange = None
    if detection.passes_gate and settings.listener and not settings.problems:
        exchange = listener.exchange_of(context, row["text"], str(row.get("prev") or ""))
    question = question_text("listen", exchange.data()) if exchange else None
    result: dict[str, object] = {"asked": bool(exchange), "question": question}
    if (given := row.get("answer")) is not None:
        answer = parse_answer(given if isinstance(given, str) else json.dumps(given), Answer)
        reading = read_answer(answer, exchange) if exchange else None
        result["corrections"] = wordings_queued(reading, detection.candidates)
    return result
