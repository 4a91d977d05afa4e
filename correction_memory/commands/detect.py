import json
from typing import Annotated, Optional

import typer

from ..capture.detect import detect_with_settings
from ..errors import InvalidInputError
from ..store.store import Store
from ..text.display import one_line
from .common import AsJson, answer_lines, open_context, print_json, say


def detect(
    call: typer.Context,
    text: Annotated[Optional[str], typer.Argument(help="A prompt.")] = None,
    jsonl: Annotated[bool, typer.Option("--jsonl", help='Read {"text", "prev"} lines from stdin.')] = False,
    as_json: AsJson = False,
) -> None:
    """Show what the prompt hook would capture. Stores nothing."""
    if (text is not None) == jsonl:
        raise InvalidInputError("Give either a text or --jsonl.")
    store = open_context(call).store
    if text is None:
        answer_lines(lambda row: _result(store, row["text"]))
    elif as_json:
        print_json(_result(store, text))
    else:
        for key, value in _result(store, text).items():
            if value not in (None, ""):
                print(f"{key}: {one_line(value) if isinstance(value, str) else json.dumps(value)}")


def _result(store: Store, text: str) -> dict[str, object]:
    detection = detect_with_settings(store, text)
    if detection.problem:
        say(f"correction-memory: {detection.problem}")
    best = detection.candidates[0] if detection.candidates else None
    fields = {key: getattr(best, key, None) for key in ("pattern", "issue", "correction", "target", "agent")}
    return {"captured": bool(best), "confidence": round(detection.confidence, 6), **fields}
