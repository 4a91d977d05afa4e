"""What the commands share in a terminal. Data goes to stdout, and messages to stderr."""

from __future__ import annotations

import json
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Literal, Optional

import typer

from ..context import Context
from ..errors import InvalidInputError
from ..hosts import HOSTS
from ..review.conversation import Conversation
from ..share.team_watch import refresh_project
from ..store.records import TARGETS
from ..store.snapshot import Snapshot
from ..text.display import one_line
from ..text.times import DAY
from . import chat
from .reply import Reply, respelt

if TYPE_CHECKING:
    from rich.console import Console

_PROBLEMS_SHOWN = 5
_MOST_MEGABYTES = 64

Show = Callable[[str, int, int], None]  # What is going on, how much of it is done, and of how much.

Days = Annotated[Optional[float], typer.Option(metavar="N", help="Only the last N days.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
InProject = Annotated[bool, typer.Option("--project", help="Make it hold in this project only.")]
OnlyHere = Annotated[bool, typer.Option("--project", help="Show only what holds in this project.")]
Everywhere = Annotated[bool, typer.Option("--everywhere", help="Make it hold in every project.")]
Paths = Annotated[
    Optional[list[str]], typer.Option("--paths", metavar="GLOB", help='Limit it to these files. "**" is all.')
]
Agent = Annotated[Optional[str], typer.Option("--agent", metavar="NAME", help="Name one agent, or `global`.")]
Target = Annotated[
    Optional[str],
    typer.Option(
        "--target", metavar="TYPE", help=f"One of: {', '.join(TARGETS)}.", autocompletion=lambda: TARGETS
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


def open_conversation(call: typer.Context, *, as_json: bool = False) -> Conversation:
    """What is printed in an agent's shell goes to its model, as a chat's replies do."""
    context = open_context(call)
    in_agents_shell = any(host.shell_variable in context.environ for host in context.hosts.values())
    conversation = Conversation(context, is_private=not in_agents_shell, in_terminal=True)
    conversation.wants_json = as_json
    warn_unreadable(conversation.snapshot.problems)
    return conversation


def finish(conversation: Conversation, reply: Reply, *, yes: bool = False) -> None:
    """Prints a reply, and asks about its offers. `yes` takes the first of them without asking."""
    text = respelt("\n".join(filter(None, [reply.for_user_alone, reply.text.rstrip("\n")])))
    if not reply.is_output:
        say(text)
    elif text and not conversation.wants_json:
        print(text)
    data = reply.data
    for offer in reply.offers:
        is_taken = yes and offer is reply.offers[0]
        question = one_line(f"{offer.action[0].upper()}{offer.action[1:]}?")
        if is_taken or (is_interactive() and typer.confirm(question, err=True)):
            sentence = offer.command.removeprefix("/reflect ")
            result = (
                offer.accept() if offer.accept else chat.run(conversation, chat.read(conversation, sentence))
            )
            data = result.data if data is None else data
            result.data = None
            finish(conversation, result)
        elif not is_interactive() and not yes:
            say(respelt(offer.line()))
    if conversation.wants_json and data is not None:
        print_json(data)


def read_store(context: Context) -> Snapshot:
    snapshot = context.store.read()
    warn_unreadable(snapshot.problems)
    return snapshot


def scope_choice(project: bool, everywhere: bool) -> Literal["project", "everywhere"] | None:
    if project and everywhere:
        raise InvalidInputError("--project and --everywhere exclude each other; give one.")
    if project:
        return "project"
    return "everywhere" if everywhere else None


def say(message: str) -> None:
    for line in message.splitlines():
        print(line[: len(line) - len(line.lstrip(" "))] + one_line(line), file=sys.stderr)


def warn(problems: Iterable[str]) -> None:
    for problem in problems:
        say(f"warning: {problem}")


def warn_unreadable(problems: list[str]) -> None:
    warn(f"{problem} (skipped, and left as it is)" for problem in problems[:_PROBLEMS_SHOWN])
    if len(problems) > _PROBLEMS_SHOWN:
        warn([f"{len(problems) - _PROBLEMS_SHOWN} more unreadable lines; see `correction-memory doctor`"])


def print_json(value: object) -> None:
    print(escape_controls(json.dumps(value, ensure_ascii=False, indent=2 if sys.stdout.isatty() else None)))


def escape_controls(json_text: str) -> str:
    """json escapes only the ASCII controls, and the others can drive a terminal too."""
    return re.sub("[\x7f-\x9f\u2028\u2029]", lambda found: f"\\u{ord(found[0]):04x}", json_text)


def new_console() -> Console:
    from rich.console import Console

    plain = partial(Console, markup=False, highlight=False, emoji=False)
    console = plain()
    # rich keeps bold and dim under NO_COLOR. People who set it expect no escapes at all.
    return plain(color_system=None) if console.no_color else console


@contextmanager
def progress(label: str) -> Iterator[Show]:
    """Shows a bar in a terminal, since a model or a long history can take a while."""
    if not sys.stderr.isatty():
        yield lambda label, done, total: None
        return
    from rich import console, progress

    with progress.Progress(console=console.Console(stderr=True), transient=True) as bar:
        task = bar.add_task(label, total=None)
        yield lambda label, done, total: bar.update(task, description=label, completed=done, total=total)


def start_of_period(context: Context, days: float | None) -> float:
    if days is not None and not days > 0:
        raise InvalidInputError("--days takes a number above 0.")
    return max(0, context.store.now() - days * DAY) if days else 0


def is_interactive() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def read_input(name: str, megabytes: int = _MOST_MEGABYTES) -> bytes:
    """Reads a file, or stdin for `-`."""
    with nullcontext(sys.stdin.buffer) if name == "-" else open(name, "rb") as file:
        data = file.read((megabytes << 20) + 1)
    if len(data) > megabytes << 20:
        raise InvalidInputError(
            f"{'The input' if name == '-' else name} is too long: the limit is {megabytes} MB."
        )
    return data


def answer_lines(answer: Callable[[dict[str, Any]], dict[str, object]]) -> None:
    """Prints a line for each `{"text"}`. A bad one gets that of no text, so that the two stay in step."""
    failed = False
    limit = _MOST_MEGABYTES << 20
    for number, line in enumerate(iter(lambda: sys.stdin.readline(limit + 1), ""), 1):
        if len(line) > limit:
            raise InvalidInputError(f"Line {number} is too long: the limit is {_MOST_MEGABYTES} MB.")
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
