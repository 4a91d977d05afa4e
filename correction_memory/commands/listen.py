import json
from typing import Annotated, Any

import typer

from ..capture.detect import hear
from ..capture.listener.answer import parse, read_answer, wordings_queued
from ..capture.listener.asking import exchange_of
from ..capture.listener.conversation import Said
from ..capture.listener.question import question
from ..context import Context
from ..errors import InvalidInputError
from .common import answer_lines, open_context


def listen(
    call: typer.Context,
    jsonl: Annotated[
        bool, typer.Option("--jsonl", help='Read {"text", "prev", "answer"} lines from stdin.')
    ] = False,
) -> None:
    """Show what the listener would send, and what it would make of an answer. Calls no model."""
    if not jsonl:
        raise InvalidInputError('Give --jsonl, and lines such as {"text": "stop doing that"} on stdin.')
    context = open_context(call)
    answer_lines(lambda row: _result(context, row))


def _result(context: Context, row: dict[str, Any]) -> dict[str, object]:
    said = Said(row["text"], str(row.get("prev") or ""))
    detection = hear(context.store, said.text)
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
