"""The commands under `guard` in a terminal: `add`, `list`, `test`, `spec` and `remove`."""

import inspect
import json
from typing import Annotated, Any, Optional

import typer

from ..deliver.audience import Audience, subagent_names
from ..errors import InvalidInputError
from ..guard import LEVELS
from ..guard.call import CallResult, Edit, ToolCall
from ..guard.drafting import spec_page
from ..guard.kinds import KEYS
from ..guard.places import Places
from ..guard.progress import MemorySession
from ..guard.verdict import Verdict
from ..guard.watch import Actor, Watch, entries_of
from ..store.jsonl import entries
from ..store.lifecycle import LIVE
from ..store.records import MAIN, agent_key, checked_choice
from .common import (
    Agent,
    AsJson,
    finish,
    is_interactive,
    open_context,
    open_conversation,
    print_json,
    read_input,
    warn,
)
from .guard import propose_guards, run_guard
from .reply import Reply
from .verbs import Names, read_clause, verb_command, with_flags

guard = typer.Typer(
    short_help="Enforce a rule with a check, or change its level.",
    help="Enforce a rule with a check.\n\n"
    "`guard RULE` shows its guard, or drafts one.\n\n"
    "`guard RULE warn` sets the level: warn, ask, block, off, or on again.\n\n"
    '`guard RULE except "npm audit"` adds an exception.\n\n'
    "`guard RULE judge` offers a model's judgement, for a rule that no check can express.",
)


def add(
    call: typer.Context,
    names: Names,
    spec: Annotated[
        Optional[str], typer.Option(metavar="FILE", help="A guard or an array of them as JSON; - is stdin.")
    ] = None,
    level: Annotated[
        Optional[str],
        typer.Option(help="`warn` reminds, `ask` asks you, and `block` refuses. A new guard asks."),
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Turn it on without asking.")] = False,
    as_json: AsJson = False,
    **flags: Any,
) -> None:
    """Guard a live rule. With no check given, one is drafted from its words. Repeat a flag for a list."""
    conversation = open_conversation(call, as_json=as_json)
    clause = with_flags(read_clause(conversation, "guard", names), {"level": level})
    rules = conversation.find(clause.names, "guard")
    for rule in rules:
        if conversation.store.status(rule) not in LIVE:
            raise InvalidInputError(f"Only a live rule can carry a guard; approve {rule['id']} first.")
    keys = {name.rstrip("_"): value for name, value in flags.items() if value not in (None, [], ())}
    if spec and keys:
        raise InvalidInputError("Give --spec or the guard's keys as flags, not both.")
    if level := clause.options.get("level"):
        level = checked_choice("level", level, (*LEVELS, "on", "off"))
        clause.options["level"] = level
    is_in_words = clause.text or clause.options.keys() & {"except", "judge", "remove"}
    if is_in_words and (spec or keys):
        raise InvalidInputError("Give the guard in words or as flags, not both.")
    is_change = not spec and keys.keys() <= {"except"} and (keys or level)
    if is_in_words or (is_change and all(rule["guards"] for rule in rules)):
        finish(conversation, run_guard(conversation, with_flags(clause, keys)), yes=yes)
        return
    given = _read_spec(spec) if spec else keys or None
    is_decided = yes or (given is not None and not is_interactive())
    reply = propose_guards(conversation, rules, given, level, is_decided=is_decided)
    if not is_decided and not is_interactive():
        reply = Reply(f"{reply.text} Add --yes to turn it on.")
    finish(conversation, reply, yes=is_decided)


def _read_spec(name: str) -> list[Any]:
    try:
        found = list(entries(read_input(name, megabytes=1)))
    except UnicodeError as error:
        raise InvalidInputError(f"Cannot read {name}: {error}; save it as UTF-8.") from None
    if damaged := next((entry for entry in found if entry.problem), None):
        raise InvalidInputError(f"The spec is {damaged.problem}, at line {damaged.line}.")
    return [entry.value for entry in found]


def _flag_for(name: str) -> inspect.Parameter:
    key = KEYS[name]
    flag = name.replace("_", "-")
    declaration = f"--{flag}/--no-{flag}" if name == "new" else f"--{flag}"
    option = typer.Option(
        None,
        declaration,
        help=key.help,
        metavar=None if key.type is bool else key.metavar,
        show_default=False,
        rich_help_panel="Keys",
    )
    kind: Any = list[str] if key.type is list else key.type
    return inspect.Parameter(
        f"{name}_", inspect.Parameter.KEYWORD_ONLY, default=option, annotation=Optional[kind]
    )


# typer reads a command's flags from its signature, and each key of a guard is one.
_parameters = list(inspect.signature(add).parameters.values())[:-1]
_parameters += [_flag_for(name) for name in KEYS if name != "level" and KEYS[name].metavar]
add.__signature__ = inspect.Signature(_parameters)  # type: ignore[attr-defined]
guard.command()(add)
guard.command("list")(verb_command("guard", "List the rules that have guards."))
guard.command("remove")(
    verb_command("guard", "Delete a rule's guards. To keep them, use `guard RULE off`.", Names, remove=True)
)


@guard.command("spec")
def print_spec(call: typer.Context) -> None:
    """Print the page that a model drafts guards from: the language, and this project's commands."""
    context = open_context(call)
    print(spec_page(context.project.checkout if context.project else context.cwd).rstrip("\n"))


@guard.command()
def test(
    call: typer.Context,
    command: Annotated[Optional[str], typer.Argument(help="A shell command. It is never run.")] = None,
    path: Annotated[Optional[str], typer.Option(help="Or: a file that would be written.")] = None,
    tool: Annotated[Optional[str], typer.Option(help="Or: a tool that would be called.")] = None,
    reply: Annotated[Optional[str], typer.Option(help="Or: the message that would end the turn.")] = None,
    text: Annotated[str, typer.Option(help="What --path would add, or the input of --tool as JSON.")] = "",
    said: Annotated[str, typer.Option(help="Your latest message.")] = "",
    edited: Annotated[Optional[list[str]], typer.Option(help="A file edited earlier in the turn.")] = None,
    ran: Annotated[Optional[list[str]], typer.Option(help="A command that succeeded after that.")] = None,
    powershell: Annotated[bool, typer.Option("--powershell", help="The commands are PowerShell.")] = False,
    agent: Agent = None,
    as_json: AsJson = False,
) -> None:
    """Show what the guards would do with a call made in this folder, or with the end of a turn."""
    if sum(each is not None for each in (command, path, tool, reply)) != 1:
        raise InvalidInputError("Give either a command or --path, --tool or --reply.")
    context = open_context(call)
    settings = context.store.settings
    names = [MAIN] if agent_key(agent or MAIN) == MAIN else subagent_names(settings, [agent], None)
    actor = Actor(Audience(names, context.project).is_addressed)

    def made(command: Optional[str] = None, path: Optional[str] = None) -> ToolCall:
        result = ToolCall(command, [Edit(path, text)] if path else [], context.cwd, in_powershell=powershell)
        result.launchers = settings.launchers
        return result

    entries, broken = entries_of(context.store.index().guarded())
    watch = Watch(entries, MemorySession(), Places(context.home, context.project))
    watch.note_message(said)
    for earlier in [*(made(path=each) for each in edited or ()), *map(made, ran or ())]:
        watch.check(earlier, actor)
        watch.finish("", CallResult("succeeded"), actor)
    last = made(command, path)
    last.reply = reply or ""
    last.tool = tool or ""
    last.given = _input(text) if tool else None
    objections = watch.check(last, actor) if reply is None else watch.shortfalls(last, actor, lambda _: True)
    warn(
        [
            *dict.fromkeys([*broken, *watch.broken]),
            *(f"Not checked: {error}." for error in list(watch.unchecked.values())[:1]),
        ]
    )
    hits = [objection._replace(level="") for objection in objections]
    verdict = Verdict(hits, context.store.label) if hits else None
    if as_json:
        ids = [rule["id"] for rule, _ in verdict.rules()] if verdict else []
        print_json({"level": verdict and verdict.level, "ids": ids})
    elif verdict:
        reason = verdict.reason() if reply is None else verdict.sending_back(is_subagent=False)
        print(f"{verdict.level}: {reason}")
    else:
        print("No guard objects.")


def _input(text: str) -> object:
    try:
        return json.loads(text or "{}")
    except (ValueError, RecursionError):
        return {"text": text}
