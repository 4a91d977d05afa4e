"""What the commands share in a terminal. Data goes to stdout, and messages to stderr."""

from __future__ import annotations

import json
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import count
from typing import Annotated, Any, Literal, Optional

import typer

from ..context import Context
from ..errors import InvalidInputError
from ..hosts import HOSTS
from ..project import Project
from ..review.conversation import Conversation
from ..review.grammar import Clause, Name, UnclearError, parse
from ..share.team_watch import refresh_project
from ..store.records import TARGETS
from ..store.snapshot import Snapshot
from ..text.display import one_line, shorten
from . import chat
from .reply import Offer, Reply, respelt

_PROBLEMS_SHOWN = 5
_MOST_CHARACTERS = 64 << 20


def _complete_id(ctx: typer.Context, incomplete: str) -> list[tuple[str, str]]:
    store = Context(HOSTS, ctx.find_root().params.get("workspace")).store
    found = (r for r in store.read().newest_first() if r["id"].startswith(incomplete))
    return [(r["id"], shorten(r["correction"], 60)) for r in found if r["status"] != "rejected"]


_NAMES = typer.Argument(
    metavar="RULE...",
    help="A number such as R3 or R3-R5, the start of an id, or a few of the rule's words.",
    autocompletion=_complete_id,
    show_default=False,
)
Names = Annotated[list[str], _NAMES]
OptionalNames = Annotated[Optional[list[str]], _NAMES]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
InProject = Annotated[bool, typer.Option("--project", help="Hold in this project only.")]
OnlyHere = Annotated[bool, typer.Option("--project", help="Only what holds in this project.")]
Everywhere = Annotated[bool, typer.Option("--everywhere", help="Hold in every project.")]
Paths = Annotated[
    Optional[list[str]], typer.Option("--paths", metavar="GLOB", help='Only for these files; "**" for all.')
]
Agent = Annotated[Optional[str], typer.Option("--agent", metavar="NAME", help="An agent, or `global`.")]
Target = Annotated[
    Optional[str],
    typer.Option(
        "--target", metavar="TYPE", help="skill, agent, memory or preference.", autocompletion=lambda: TARGETS
    ),
]


def open_context(call: typer.Context) -> Context:
    """All the terminals in a project share one session, so that a list's numbers outlast the command."""
    context = Context.here(HOSTS, call.obj)
    place = context.project.path if context.project else ""
    context.join(f"terminal-{zlib.crc32(place.encode(errors='replace')):08x}")
    warn([*context.workspace.refused, *context.store.settings.problems])
    refresh_project(context, context.project)
    return context


def open_conversation(call: typer.Context) -> Conversation:
    """What is printed in an agent's shell goes to its model, as a chat's replies do."""
    context = open_context(call)
    in_agents_shell = any(host.shell_variable in context.environ for host in context.hosts.values())
    conversation = Conversation(context, is_private=not in_agents_shell, in_terminal=True)
    warn_unreadable(conversation.snapshot.problems)
    return conversation


def read_clause(conversation: Conversation, verb: str, words: Sequence[str], **options: Any) -> Clause:
    """Reads a command's arguments as a chat would, and adds the flags that were given."""
    if all(conversation.is_id(word) and not word.isdigit() for word in words):
        clause = Clause(
            verb, [Name("id", word) for word in words]
        )  # There may be more than fit in a sentence.
    else:
        try:
            clause, *others = parse(" ".join([verb, *words]), chat.vocabulary_of(conversation))
        except UnclearError:
            unknown = next(word for word in words if not conversation.is_id(word) or word.isdigit())
            if not re.fullmatch(r"[0-9a-f]+", unknown):
                raise
            clause, others = Clause(verb, [Name("id", unknown)]), []
        if others:
            raise InvalidInputError(
                "For several decisions at once, put the sentence after `correction-memory reflect`."
            )
    return with_flags(clause, **options)


def with_flags(clause: Clause, **options: Any) -> Clause:
    clause.options.update(
        (name, value) for name, value in options.items() if value is not None and value is not False
    )
    return clause


def run_clause(
    conversation: Conversation, clause: Clause, as_json: bool = False, *, yes: bool = False
) -> None:
    conversation.takes_offers = not as_json
    finish(conversation, chat.run(conversation, [clause]), as_json, yes=yes)


def finish(conversation: Conversation, reply: Reply, as_json: bool = False, *, yes: bool = False) -> None:
    """Prints a reply, and asks about its offers. `yes` takes the first of them without asking."""
    text = respelt("\n".join(filter(None, [reply.for_user_alone, reply.text.rstrip("\n")])))
    if not reply.is_output:
        say(text)
    elif not as_json:
        print(text)
    data = reply.data
    for offer in reply.offers:
        is_taken = yes and offer is reply.offers[0]
        if is_taken or (is_interactive() and typer.confirm(_question(offer), err=True)):
            result = offer.accept() if offer.accept else _run_command(conversation, offer.command)
            finish(conversation, result)
            data = result.data if data is None else data
        elif not is_interactive() and not yes:
            say(respelt(offer.line()))
    if as_json and data is not None:
        print_json(data)


def _question(offer: Offer) -> str:
    return one_line(f"{offer.action[0].upper()}{offer.action[1:]}?")


def _run_command(conversation: Conversation, command: str) -> Reply:
    return chat.run(conversation, parse(command.removeprefix("/reflect "), chat.vocabulary_of(conversation)))


def read_store(context: Context) -> Snapshot:
    snapshot = context.store.read()
    warn_unreadable(snapshot.problems)
    return snapshot


def this_project(context: Context) -> Project:
    if not context.project:
        raise InvalidInputError("This folder is no project; run this inside the project.")
    return context.project


def scope_choice(project: bool, everywhere: bool) -> Literal["project", "everywhere"] | None:
    if project and everywhere:
        raise InvalidInputError("--project and --everywhere exclude each other; give one.")
    return "project" if project else "everywhere" if everywhere else None


def say(message: str) -> None:
    for line in message.splitlines():
        print(line[: len(line) - len(line.lstrip(" "))] + one_line(line), file=sys.stderr)


def warn(problems: Iterable[str]) -> None:
    for problem in problems:
        say(f"warning: {problem}")


def warn_unreadable(problems: list[str]) -> None:
    warn(f"{problem} (skipped, and left as it is)" for problem in problems[:_PROBLEMS_SHOWN])
    if problems[_PROBLEMS_SHOWN:]:
        warn([f"{len(problems) - _PROBLEMS_SHOWN} more unreadable lines; see `correction-memory doctor`"])


def print_json(value: object) -> None:
    text = json.dumps(value, ensure_ascii=False, indent=2 if sys.stdout.isatty() else None)
    # json escapes only the ASCII controls, and the others can drive a terminal too.
    if not text.isascii():
        text = text.translate({code: f"\\u{code:04x}" for code in (*range(0x7F, 0xA0), 0x2028, 0x2029)})
    print(text)


def working(conversation: Conversation, task: str) -> AbstractContextManager[object]:
    """Shows a spinner in a terminal, since a model or a long history can take a while."""
    if not (conversation.in_terminal and sys.stderr.isatty()):
        return nullcontext()
    from rich.console import Console

    return Console(stderr=True).status(task)


def is_interactive() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def read_stdin() -> str:
    return _checked(sys.stdin.read(_MOST_CHARACTERS + 1), "The input")


def answer_lines(answer: Callable[[dict[str, Any]], dict[str, object]]) -> None:
    """Prints a line for each `{"text"}`. A bad one gets that of no text, so that the two stay in step."""
    failed = False
    for number in count(1):
        if not (line := _checked(sys.stdin.readline(_MOST_CHARACTERS + 1), f"Line {number}")):
            break
        if not (line := line.strip("\ufeff \t\r\n")):
            continue
        try:
            row = json.loads(line)
        except (ValueError, RecursionError):
            row = None
        if isinstance(row, dict) and isinstance(row.get("text"), str):
            result = answer(row)
        else:
            failed = True
            problem = f'line {number} is not a JSON object with a "text"'
            say(f"correction-memory: {problem}; fix or remove it.")
            result = {**answer({"text": ""}), "error": problem}
        print(json.dumps(result), flush=True)
    if failed:
        raise typer.Exit(1)


def _checked(text: str, what: str) -> str:
    if len(text) > _MOST_CHARACTERS:
        raise InvalidInputError(f"{what} is too long: the limit is {_MOST_CHARACTERS >> 20} MB.")
    return text
