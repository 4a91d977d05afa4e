"""What the commands share. Data goes to stdout, and messages to stderr."""

import json
import sys
from collections.abc import Iterable
from typing import Annotated, Any, Literal, Optional

import typer

from ..context import Context
from ..errors import InvalidInputError
from ..hosts import HOSTS
from ..project import Project
from ..review.listing import public
from ..share.team_watch import keep_up
from ..store.records import TARGETS, Record
from ..store.snapshot import Snapshot
from ..text.display import one_line, shorten


def _complete_id(ctx: typer.Context, incomplete: str) -> list[tuple[str, str]]:
    store = Context(HOSTS, ctx.find_root().params.get("workspace")).store
    found = (r for r in store.read().newest_first() if r["id"].startswith(incomplete))
    return [(r["id"], shorten(r["correction"], 60)) for r in found if r["status"] != "rejected"]


def ids_argument(metavar: str = "ID...") -> Any:
    return typer.Argument(
        metavar=metavar, help="A unique prefix of an id will do.", autocompletion=_complete_id
    )


Ids = Annotated[list[str], ids_argument()]
Id = Annotated[str, ids_argument("ID")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
InProject = Annotated[bool, typer.Option("--project", help="Hold in this project only.")]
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

_PROBLEMS_SHOWN = 5


def open_context(call: typer.Context) -> Context:
    context = Context.here(HOSTS, call.obj)
    warn([*context.workspace.refused, *context.store.settings.problems])
    keep_up(context)
    return context


def read_store(context: Context) -> Snapshot:
    snapshot = context.store.read()
    warn_unreadable(snapshot.problems)
    return snapshot


def this_project(context: Context) -> Project:
    if not context.project:
        raise InvalidInputError("This folder is no project; run this inside the project.")
    return context.project


def scope_choice(project: bool, everywhere: bool) -> Optional[Literal["project", "everywhere"]]:
    if project and everywhere:
        raise InvalidInputError("--project and --everywhere exclude each other; give one.")
    return "project" if project else "everywhere" if everywhere else None


def say(message: str) -> None:
    for line in message.splitlines():
        print(one_line(line), file=sys.stderr)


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


def print_record(context: Context, record: Record) -> None:
    print_json(public(context.store, [record])[0])


def is_interactive() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()
