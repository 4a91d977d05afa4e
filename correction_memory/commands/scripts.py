"""The commands that scripts and agents run: `log`, `propose`, `preamble`, `detect` and `tracker`."""

import json
import sys
from collections.abc import Callable
from typing import Annotated, Any, Optional

import typer
from pydantic import TypeAdapter, ValidationError, validate_call

from .. import api
from ..capture.detect import detect_with_settings
from ..deliver.session import preview
from ..errors import InvalidInputError
from ..review import intake
from ..review.decide import Outcome
from ..review.intake import describe_proposal
from ..review.queue import public
from ..review.wording import reach
from ..store import records
from ..store.sessions import Session
from ..store.store import Store
from ..text.display import one_line, quoted
from .common import (
    Agent,
    AsJson,
    Everywhere,
    InProject,
    Paths,
    Target,
    answer_lines,
    finish,
    open_context,
    open_conversation,
    print_json,
    read_input,
    say,
    scope_choice,
    warn_unreadable,
)
from .decide import follow_ups
from .keep import note_shown

_TRACKER_CALLS: dict[str, Callable[..., object]] = {
    "log": api.log_correction,
    "get": api.get_corrections,
    "preamble": api.build_correction_preamble,
    "mark": api.mark_applied,
}


def log(
    call: typer.Context,
    agent: Annotated[str, typer.Argument(help="Who gets the rule: an agent, `main` or `global`.")],
    issue: Annotated[str, typer.Argument(help="What was wrong.")],
    correction: Annotated[str, typer.Argument(help="What to do.")],
    channel: Annotated[str, typer.Option(help="Where it was said.")] = "unknown",
    project: InProject = False,
    everywhere: Everywhere = False,
    paths: Paths = None,
    as_json: AsJson = False,
) -> None:
    """Store an approved rule for one kind of agent, in every project."""
    context = open_context(call)
    result = intake.log(context, agent, issue, correction, channel, scope_choice(project, everywhere), paths)
    rule = result.record
    verb = "Renewed" if result.kind == "renewed" else "Kept"
    say(f"{verb} {rule['id']} {quoted(rule['correction'])} {reach(rule, context.store.settings)}.")
    if result.opposes:
        conversation = open_conversation(call)
        outcome = Outcome("approve", rule["id"], rule, result.opposes)
        finish(conversation, follow_ups(conversation, [outcome], {}))
    if as_json:
        print_json(public(context.store, [rule])[0])


def propose(
    call: typer.Context,
    correction: Annotated[str, typer.Argument(help="What to do, or - to read it from stdin.")],
    issue: Annotated[str, typer.Option(metavar="TEXT", help="What was wrong.")] = "",
    agent: Agent = None,
    target: Target = None,
    project: InProject = False,
    everywhere: Everywhere = False,
    paths: Paths = None,
    as_json: AsJson = False,
) -> None:
    """Store a correction for the user to review."""
    context = open_context(call)
    text = read_input("-").decode(errors="replace") if correction == "-" else correction
    result = intake.propose(context, text, issue, agent, target, scope_choice(project, everywhere), paths)
    # An agent's shell is told its session, which is then the only one whose bare `/keep` takes this.
    for host in context.hosts.values():
        if session_id := context.environ.get(host.session_variable):
            note_shown(Session(context.store.layout, session_id), [result.record])
    say(describe_proposal(result, context.project))
    if as_json:
        print_json(public(context.store, [result.record])[0])


def preamble(
    call: typer.Context,
    agent: Annotated[Optional[str], typer.Argument(help="An agent's name or type, or `main`.")] = None,
    task: Annotated[Optional[str], typer.Option(metavar="TEXT", help="Detect the type from a task.")] = None,
) -> None:
    """Print what a subagent would get, in this folder."""
    if agent is None and task is None:
        raise InvalidInputError("Name an agent, or give --task TEXT.")
    context = open_context(call)
    warn_unreadable(context.store.index().problems)
    sys.stdout.write(preview(context, agent, task))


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
        answer_lines(lambda row: _detection(store, row["text"]))
    elif as_json:
        print_json(_detection(store, text))
    else:
        for key, value in _detection(store, text).items():
            if value not in (None, ""):
                print(f"{key}: {one_line(value) if isinstance(value, str) else json.dumps(value)}")


def _detection(store: Store, text: str) -> dict[str, object]:
    detection = detect_with_settings(store, text)
    if detection.problem:
        say(f"correction-memory: {detection.problem}")
    best = detection.candidates[0] if detection.candidates else None
    fields = {key: getattr(best, key, None) for key in ("pattern", "issue", "correction", "target", "agent")}
    return {"captured": bool(best), "confidence": round(detection.confidence, 6), **fields}


def tracker(name: str) -> None:
    """Answers compat/correction-tracker.js, whose arguments come as JSON on stdin."""
    function = _TRACKER_CALLS[records.checked_choice("function", name, tuple(_TRACKER_CALLS))]
    # pydantic 2.7 takes PathLike only as an arbitrary type.
    checked = validate_call(config={"arbitrary_types_allowed": True})(function)
    try:
        arguments = TypeAdapter(dict[str, Any]).validate_json(read_input("-").decode(errors="replace"))
        result = checked(**arguments)
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"])) or "The input"
        raise InvalidInputError(f"{field}: {first['msg']}.") from None
    print_json(result)
