"""`guard test`: one made-up turn, of which nothing is run or stored."""

import json
from typing import Annotated, Optional

import typer

from ..deliver.audience import Audience, subagent_names
from ..errors import InvalidInputError
from ..guard import asked
from ..guard.call import Edit, ToolCall
from ..guard.progress import MemoryNotes, apply_result, take_awaited
from ..guard.verdict import Hit, Verdict
from ..guard.watch import Roster, Watch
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
    store, project = context.store, context.project
    is_main = agent_key(agent or MAIN) == MAIN
    is_meant = Audience(
        [MAIN] if is_main else subagent_names(store.settings, [agent], None), project
    ).is_meant

    def made(command: Optional[str] = None, path: Optional[str] = None) -> ToolCall:
        edits, root = [Edit(path, text)] if path else [], project.checkout if project else None
        result = ToolCall(command, edits, context.cwd, root, in_powershell=powershell)
        result.launchers = store.settings.launchers
        return result

    rules, notes = store.index().guarded(), MemoryNotes()
    watch = Watch(Roster(rules), notes)
    asked.hear(notes, said, asked.phrases_of(rules))
    for earlier in [*(made(path=each) for each in edited or ()), *map(made, ran or ())]:
        watch.check(earlier, is_meant)
        if awaited := take_awaited(notes, ""):
            apply_result(notes, awaited, "succeeded", "")
    last = made(command, path)
    last.reply, last.tool, last.given = reply or "", tool or "", _input(text) if tool else None
    hits = watch.check(last, is_meant) if reply is None else watch.shortfalls(last, is_meant, lambda _: True)
    warn([*dict.fromkeys(watch.broken), *(f"Not checked: {error}." for _, error in watch.unchecked[:1])])
    verdict = Verdict(last, [Hit(hit.rule, hit.guard) for hit in hits]) if hits else None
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
