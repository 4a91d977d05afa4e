import sys
from typing import Annotated, Optional

import typer

from ..app.reviewing import reviewer_for
from ..deliver.audience import Audience, subagent_names
from ..errors import InvalidInputError
from ..guard.call import Edit, ToolCall
from ..guard.enforce import judge
from ..model.agents import MAIN, agent_key
from ..model.lifecycle import LIVE
from ..review.decision import Decision
from ..review.guarding import checked_guard
from ..review.views import notes
from ..review.views.effect import guard_label
from ..review.views.report import confirmation
from ..review.wording import where, who
from ..store.snapshot import resolve
from .common import Agent, AsJson, Id, is_interactive, open_context, print_json, read_store, say, warn
from .deciding import decide

guard = typer.Typer(help="Enforce a rule with a check on tool calls.")

_Command = Annotated[Optional[str], typer.Option(help="A program, with any subcommands and flags.")]
_Path = Annotated[
    Optional[str], typer.Option(metavar="GLOB", help="Files not to write, or to check for text.")
]
_Text = Annotated[Optional[str], typer.Option(help="Text that an edit must not add.")]


@guard.command()
def add(
    call: typer.Context,
    record_id: Id,
    command: _Command = None,
    path: _Path = None,
    text: _Text = None,
    regex: Annotated[Optional[str], typer.Option(help="As --text, by regular expression.")] = None,
    level: Annotated[str, typer.Option(help="warn the model, ask you, or block the call.")] = "ask",
    yes: Annotated[bool, typer.Option("--yes", help="Turn it on without asking.")] = False,
    as_json: AsJson = False,
) -> None:
    """Guard a live rule. With no check given, one is drafted from the rule's words."""
    from ..history.replay import describe_replay

    context = open_context(call)
    record = resolve(read_store(context).records.values(), record_id)
    if context.store.status(record) not in LIVE:
        raise InvalidInputError(f"Only a live rule can carry a guard; approve {record['id']} first.")
    given = {"command": command, "path": path, "text": text, "regex": regex}
    check = {kind: value for kind, value in given.items() if value is not None}
    if not (spec := check or notes.guard_hint(record)):
        raise InvalidInputError("No guard can be drafted from this rule; give --command, --path or --text.")
    spec = checked_guard(record, {**spec, "level": level.lower()})
    say(f"Guard: {guard_label(spec)}.\n{describe_replay(context.store, context.histories(), record, spec)}")
    if yes or (typer.confirm("Turn it on?", err=True) if is_interactive() else check):
        decide(context, Decision(action="guard", ids=[record["id"]], guard=spec), as_json)
    else:
        say("It is not on. Add --yes to turn it on.")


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


@guard.command()
def test(
    call: typer.Context,
    command: Annotated[
        Optional[str], typer.Argument(help="A shell command. It is parsed, never run.")
    ] = None,
    path: Annotated[Optional[str], typer.Option(help="Or: a file that would be written.")] = None,
    text: Annotated[str, typer.Option(help="With --path: the text that would be added.")] = "",
    agent: Agent = None,
    as_json: AsJson = False,
) -> None:
    """Show what the guards would do with a call made in this folder."""
    if (command is None) == (path is None):
        raise InvalidInputError("Give either a command or --path.")
    context = open_context(call)
    root = context.project.checkout if context.project else None
    tool_call = ToolCall(command, [Edit(path, text)] if path else [], context.cwd, root)
    is_main = agent_key(agent or MAIN) == MAIN
    audience = Audience(
        [MAIN] if is_main else subagent_names(context.store.settings, [agent], None), context.project
    )
    verdict = judge(context.store.index().guarded(), tool_call, audience.is_meant)
    warn(verdict.faults)
    if as_json:
        print_json({"level": verdict.level, "ids": [rule["id"] for _, rule in verdict.hits]})
    else:
        sys.stdout.write(f"{verdict.level}: {verdict.reason()}\n" if verdict.level else "No guard objects.\n")


@guard.command()
def remove(call: typer.Context, record_id: Id) -> None:
    """Take the guards off a rule. The rule stays, and its period starts again."""
    context = open_context(call)
    [outcome] = reviewer_for(context).decide([Decision(action="unguard", ids=[record_id])])
    say(confirmation(outcome, context.store.settings))
