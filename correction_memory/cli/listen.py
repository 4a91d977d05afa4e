import json
import sys
from typing import Annotated, Any

import typer

from ..app.context import Context
from ..app.listener.asking import exchange_of
from ..app.listener.conversation import Said
from ..capture.hearing import hear
from ..errors import InvalidInputError
from ..listen.answer import parse, read_answer, wordings_queued
from ..listen.question import question
from ..system import fastjson
from .common import open_context, say


def listen(
    call: typer.Context,
    jsonl: Annotated[
        bool, typer.Option("--jsonl", help='Read {"text", "prev", "answer"} lines from stdin.')
    ] = False,
) -> None:
    """Show what the listener would send, and what it would make of an answer. Calls no model."""
    if not jsonl:
        raise InvalidInputError('Give --jsonl, and lines such as {"text": "stop doing that"} on stdin.')
    context, failed = open_context(call), False
    for number, line in enumerate(sys.stdin, 1):
        if not (line := line.strip("\ufeff \t\r\n")):
            continue
        try:
            row = fastjson.loads(line)
        except ValueError:
            row = None
        if isinstance(row, dict) and isinstance(row.get("text"), str):
            result = _result(context, row)
        else:  # It still gets its line, so that input and output stay in step.
            failed, problem = True, f'line {number} is not a JSON object with a "text"'
            say(f"correction-memory: {problem}; fix or remove it.")
            result = {"asked": False, "question": None, "error": problem}
        print(json.dumps(result), flush=True)
    if failed:
        raise typer.Exit(1)


def _result(context: Context, row: dict[str, Any]) -> dict[str, object]:
    said = Said(row["text"], str(row.get("prev") or ""))
    detection = hear(context.store, said.text, said.agent)
    exchange = (
        exchange_of(context, said) if detection.passes_gate and context.store.settings.listener else None
    )
    result: dict[str, object] = {"asked": bool(exchange), "question": exchange and question(exchange)}
    if (text := row.get("answer")) is not None:
        answer = exchange and read_answer(
            parse(text if isinstance(text, str) else json.dumps(text)), exchange
        )
        result["corrections"] = wordings_queued(answer or None, detection.candidates)
    return result
