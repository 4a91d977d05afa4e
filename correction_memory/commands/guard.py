import json
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any, Optional

import typer

from ..context import Context
from ..errors import InvalidInputError
from ..guard.drafting import draft, spec_page
from ..guard.session import caveats
from ..history.replay import describe_replay
from ..review.decision import Decision
from ..review.guarding import checked_guards
from ..review.reviewing import reviewer_for
from ..review.views import notes
from ..review.views.effect import guard_label
from ..review.views.report import confirmation
from ..review.wording import where, who
from ..store.jsonl import decode
from ..store.lifecycle import LIVE
from ..store.records import Record
from ..store.scope import holds_in
from ..store.snapshot import resolve
from ..text.display import quoted
from .common import AsJson, Id, is_interactive, open_context, print_json, read_store, say
from .deciding import decide
from .guard_test import test

guard = typer.Typer(help="Enforce a rule with a check on tool calls and turns.")

_MAX_SPEC_BYTES = 1 << 20


def _option(about: str, metavar: str = "TEXT", *names: str) -> Any:
    return typer.Option(*names, help=about, metavar=metavar, show_default=False)


@guard.command()
def add(
    call: typer.Context,
    record_id: Id,
    command: Annotated[Optional[str], _option("A program, with any subcommands and flags.")] = None,
    path: Annotated[Optional[str], _option("Files not to write, or to check for text.", "GLOB")] = None,
    tool: Annotated[Optional[str], _option("A tool's name, MCP tools included.", "GLOB")] = None,
    reply: Annotated[bool, typer.Option("--reply", help="The agent's last message of a turn.")] = False,
    text: Annotated[Optional[str], _option("Text that must not be added, or in what is watched.")] = None,
    regex: Annotated[Optional[str], _option("As --text, by regular expression.")] = None,
    lacks: Annotated[Optional[str], _option("A regular expression that must be found.")] = None,
    spared: Annotated[Optional[list[str]], _option("What is let through.", "TEXT", "--except")] = None,
    new: Annotated[bool, typer.Option("--new", help="Only a file that did not exist.")] = False,
    branch: Annotated[Optional[str], _option("Only a push to this branch, or a call on it.", "NAME")] = None,
    unless_asked: Annotated[Optional[list[str]], _option("Unless your message asks for it.", "WORD")] = None,
    first_run: Annotated[Optional[list[str]], _option("Must succeed first, after the last edit.")] = None,
    then_run: Annotated[Optional[list[str]], _option("Must succeed before the turn ends.")] = None,
    then_edit: Annotated[Optional[list[str]], _option("Must be edited in the same turn.", "GLOB")] = None,
    spec: Annotated[
        Optional[str], _option("A guard or an array of them as JSON; - is stdin.", "FILE")
    ] = None,
    level: Annotated[Optional[str], _option("warn the model, ask you (the default), or block.")] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Turn it on without asking.")] = False,
    as_json: AsJson = False,
) -> None:
    """Guard a live rule. With no check given, one is drafted from its words. Repeat a flag for a list."""

    context = open_context(call)
    record = resolve(read_store(context).records.values(), record_id)
    if context.store.status(record) not in LIVE:
        raise InvalidInputError(f"Only a live rule can carry a guard; approve {record['id']} first.")
    flags = {
        "command": command,
        "path": path,
        "tool": tool,
        "text": text,
        "regex": regex,
        "lacks": lacks,
        "reply": reply,
        "new": new,
        "except": spared,
        "branch": branch,
        "unless_asked": unless_asked,
        "first_run": first_run,
        "then_run": then_run,
        "then_edit": then_edit,
    }
    given = {key: value for key, value in flags.items() if value or value == ""}
    if spec and given:
        raise InvalidInputError("Give --spec or the guard's keys as flags, not both.")
    specs, left = (_read_spec(spec) if spec else [given], []) if spec or given else _drafted(context, record)
    guards = checked_guards(
        record, [g | {"level": level} if level and isinstance(g, dict) else g for g in specs]
    )
    lines = [f"Guard: {guard_label(each)}." for each in guards]
    lines += [f"Not covered: {quoted(part, 200)}." for part in left] + caveats(context, guards)
    say("\n".join([*lines, describe_replay(context.store, context.histories(), record, guards)]))
    if yes or (typer.confirm("Turn it on?", err=True) if is_interactive() else spec or given):
        decide(context, Decision(action="guard", ids=[record["id"]], guard=guards), as_json)
    else:
        say("It is not on. Add --yes to turn it on.")


def _read_spec(name: str) -> list[Any]:
    try:
        with nullcontext(sys.stdin.buffer) if name == "-" else Path(name).open("rb") as file:
            data = file.read(_MAX_SPEC_BYTES + 1)
        if len(data) > _MAX_SPEC_BYTES:
            raise InvalidInputError("The spec is larger than 1 MB; give one rule's guards.")
        value = json.loads(decode(data))
    except OSError as error:
        raise InvalidInputError(f"Cannot read {name}: {error.strerror}. --spec takes a file, or -.") from None
    except (json.JSONDecodeError, UnicodeError, RecursionError) as error:
        raise InvalidInputError(f"The spec is not valid JSON: {error}.") from None
    return value if isinstance(value, list) else [value]


def _drafted(context: Context, record: Record) -> tuple[list[Any], list[str]]:
    """The guards that came with an import, or else a draft and what it leaves out."""
    if imported := notes.guards_off(record):
        return [{**each, "level": "ask"} for each in imported], []
    [drafted] = draft(context, [record["correction"]], record["project"] and _root(context, record))
    if not drafted.guards:
        raise InvalidInputError(f"No guard can be drafted from this rule. {drafted.reason}")
    return drafted.guards, list(drafted.uncovered)


def _root(context: Context, record: Optional[Record] = None) -> str:
    here = context.project.checkout if context.project else context.cwd
    return here if not record or holds_in(record, context.project) else record["project"] or here


@guard.command("list")
def list_(call: typer.Context, as_json: AsJson = False) -> None:
    """List the guards that are on."""
    context = open_context(call)
    guards = [(r, g) for r in read_store(context).newest_first() if r["status"] in LIVE for g in r["guards"]]
    if as_json:
        print_json([{"id": r["id"], "correction": r["correction"], "guard": g} for r, g in guards])
        return
    for record, spec in guards:
        print(f"{notes.named(record)}: {guard_label(spec)} ({who(record)}, {where(record)})")
    if not guards:
        say("No guards. `correction-memory guard add ID` drafts one.")


guard.command()(test)


@guard.command("spec")
def spec_(call: typer.Context) -> None:
    """Print the page that a model drafts guards from: the language, and this project's commands."""
    print(spec_page(_root(open_context(call))).rstrip("\n"))


@guard.command()
def remove(call: typer.Context, record_id: Id) -> None:
    """Take the guards off a rule. The rule stays, and its period starts again."""
    context = open_context(call)
    [outcome] = reviewer_for(context).decide([Decision(action="unguard", ids=[record_id])])
    say(confirmation(outcome, context.store.settings))
