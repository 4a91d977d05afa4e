"""`guard test`: one made-up turn, of which nothing is run or stored."""

import json
from typing import Annotated, Optional

import typer

from ..deliver.audience import Audience, subagent_names
from ..errors import InvalidInputError
from ..guard.call import CallResult, Edit, ToolCall
from ..guard.places import Places
from ..guard.progress import MemorySession
from ..guard.verdict import Verdict
from ..guard.watch import Actor, Watch, entries_of
from ..store.records import MAIN, agent_key
from .common import Agent, AsJson, open_context, print_json, warn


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
            *(f"Not checked: {error}." for _, error in watch.unchecked[:1]),
        ]
    )
    hits = [objection._replace(goes_back_first=False).hit() for objection in objections]
    verdict = Verdict(last, hits) if hits else None
    if as_json:
        ids = [rule["id"] for _, rule in verdict.rules()] if verdict else []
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
