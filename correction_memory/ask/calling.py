"""Makes one call: words the question, sends it by its route, checks the answer and records the cost."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter

from ..context import Context
from ..programs import exit_reason, run_alone
from ..text import files
from ..text.display import shorten
from ..text.redact import redact
from ..text.terms import digest
from ..workspace import state_home
from . import TASK_VARIABLE, Budget, Invocation, Question, Reply, Route, command_line, usage

T = TypeVar("T")

# A host takes a question that opens with "/" for a command, and our own hooks pass over this label.
_OPENING = "[A question from correction-memory]"
_CACHED_TASKS = ("draft", "confirm", "same")
_MAX_TOKENS = 4000
_MAX_DRAFT_TOKENS = 16_000
_MAX_ANSWER_CHARS = 200_000
_MOST_OBJECTS = 500
_OPENING_OF_OBJECT = re.compile(r'\{\s*["}]')
_BYTES_PER_TOKEN = 4
_POLL_SECONDS = 0.03
_ABANDONED_SECONDS = 600


def call(
    context: Context,
    route: Route,
    task: str,
    prompt: str,
    answer: type[T],
    seconds: float,
    budget: Budget | None,
    is_useful: Callable[[T], bool],
) -> T | None:
    cache = cache_path(context, route, task, prompt)
    with suppress(OSError):
        if cache and (known := parse_answer(files.read(cache).decode(errors="replace"), answer)) is not None:
            return known
    if (seconds_left := context.deadline - time.monotonic()) < 1:
        return None
    if not usage.reserve(context.store, task, budget):
        return None
    max_tokens = _MAX_DRAFT_TOKENS if task == "draft" else _MAX_TOKENS
    question = Question(prompt, _model_name(context, route), max_tokens, min(seconds, seconds_left))
    reply = _send(context, route, task, question)
    result = None if reply.error else parse_answer(reply.text, answer)
    if result is None:
        problem = reply.error or "its answer was not the JSON that was asked for"
        reply = reply._replace(error=shorten(redact(problem[:2000]), 200))
    elif cache and is_useful(result):
        with suppress(OSError):
            context.store.layout.prepare(context.store.layout.cache)
            files.replace(cache, reply.text.encode(errors="replace"), durable=False)
    usage.record(context.store, task, route.title, reply, budget)
    return result


_redacted_once = lru_cache(64)(redact)  # A question is looked for in the cache before it is asked.


def question_text(task: str, data: object, note: str = "") -> str:
    instructions = Path(__file__).with_name(f"{task}.md").read_text(encoding="utf-8").strip()
    body = _redacted_once(data) if isinstance(data, str) else json.dumps(_redacted(data), ensure_ascii=False)
    return "\n\n".join(filter(None, [_OPENING, instructions, note, body])).encode(errors="replace").decode()


def parse_answer(text: str, answer: type[T]) -> T | None:
    """Return the last JSON object that is a valid answer, since a model may think aloud before it."""
    if len(text) > _MAX_ANSWER_CHARS:
        return None
    decoder = json.JSONDecoder(strict=False)
    adapter = TypeAdapter(answer)
    last = None
    position = 0
    for _ in range(_MOST_OBJECTS):
        if not (opening := _OPENING_OF_OBJECT.search(text, position)):
            return last
        try:
            value, position = decoder.raw_decode(text, opening.start())
        except json.JSONDecodeError as error:
            position = max(opening.start() + 1, error.pos)
            continue
        except (RecursionError, ValueError):
            break
        with suppress(ValueError):
            last = adapter.validate_python(value)
    return None


def cache_path(context: Context, route: Route, task: str, prompt: str) -> str:
    """Return where the answer is kept, or "" for a task that is asked afresh each time."""
    if task not in _CACHED_TASKS:
        return ""
    model = repr((context.store.settings.model_command, route.host, _model_name(context, route)))
    name = digest(model, prompt, length=24)
    return os.path.join(context.store.layout.cache, f"{task}-{name}")


def estimate_tokens(text: str) -> int:
    return len(text.encode()) // _BYTES_PER_TOKEN


def _redacted(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _redacted(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_redacted(item) for item in value]
    return redact(value) if isinstance(value, str) else value


def _model_name(context: Context, route: Route) -> str:
    names = context.store.settings.listener_model
    return names if isinstance(names, str) else names.get(route.host, "")


def _send(context: Context, route: Route, task: str, question: Question) -> Reply:
    try:
        if route.bridge:
            return _through_bridge(context, route.bridge, question)
        if route.program:
            return _through_command_line(context, route, task, question)
        return _through_model_command(context, task, question)
    except (TimeoutError, subprocess.TimeoutExpired):
        return Reply(error=f"no answer in {question.seconds:.0f} seconds")
    except (OSError, ValueError) as error:
        return Reply(error=str(error))


def _through_model_command(context: Context, task: str, question: Question) -> Reply:
    """The program runs in the workspace, so that a project cannot supply a relative path's file."""
    program, *arguments = context.store.settings.model_command or ()
    program = os.path.expanduser(program)
    if not os.path.dirname(program):
        program = shutil.which(program) or program
    invocation = Invocation([program, *arguments], question.prompt)
    result = _run(context, task, invocation, context.store.layout.root, question.seconds)
    if result.returncode:
        return Reply(error=exit_reason(result))
    return Reply(result.stdout, estimate_tokens(question.prompt), estimate_tokens(result.stdout))


def _through_command_line(context: Context, route: Route, task: str, question: Question) -> Reply:
    host = command_line(context, route.host)
    assert host
    folder = tempfile.mkdtemp(prefix="correction-memory-")
    try:
        invocation = host.invocation(context, route.program, question, folder)
        result = _run(context, task, invocation, folder, question.seconds)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        reply = host.read_reply(result.stdout)
        if reply.text or reply.error:
            return reply
    return Reply(error=exit_reason(result))


def _run(
    context: Context, task: str, invocation: Invocation, folder: str, seconds: float
) -> subprocess.CompletedProcess[str]:
    environ = {**context.environ, **invocation.variables, TASK_VARIABLE: task}
    return run_alone(invocation.arguments, folder, environ, invocation.stdin, seconds)


def _through_bridge(context: Context, prefix: str, question: Question) -> Reply:
    """Leave the question in a private file, which the host's bridge overwrites with the reply."""
    folder = os.path.join(state_home(context.home), "questions")
    os.makedirs(folder, 0o700, exist_ok=True)
    _remove_abandoned(folder)
    path = os.path.join(folder, f"{prefix}{os.urandom(8).hex()}.json")
    request = {
        "prompt": question.prompt,
        "model": question.model,
        "maxTokens": question.max_tokens,
        "timeoutMs": round(question.seconds * 1000),
    }
    deadline = time.monotonic() + question.seconds
    files.replace(path, json.dumps(request).encode(), durable=False)
    try:
        while time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
            with suppress(KeyError, ValueError, PermissionError):  # It is not there yet, or half written.
                given = json.loads(files.read(path))["reply"]
                return TypeAdapter(Reply).validate_python({key: given[key] for key in given if given[key]})
        raise TimeoutError
    finally:
        files.remove(path)


def _remove_abandoned(folder: str) -> None:
    for entry in os.scandir(folder):
        with suppress(OSError):
            if entry.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
                os.remove(entry.path)
