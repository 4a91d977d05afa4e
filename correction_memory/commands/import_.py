import os
import sys
from collections import Counter
from functools import cache, partial
from typing import Annotated, Optional

import typer

from ..errors import InvalidInputError
from ..project import Project, find_project
from ..review.guarding import suggested_guards
from ..review.queue import public
from ..review.wording import who
from ..share.importing import Imported, ImportFile, import_records
from ..share.rule_files import is_rule_file, read_rule_file
from ..store.records import GLOBAL, Record, checked_agent
from ..store.scope import scope_of
from ..text.display import counted
from .common import AsJson, open_context, print_json, say, warn

_MAX_BYTES = 64 * 1024 * 1024
_PROBLEMS_SHOWN = 50
_AGENTS_NAMED = 5


def import_(
    call: typer.Context,
    paths: Annotated[list[str], typer.Argument(metavar="FILE...", help="`-` is standard input.")],
    agent: Annotated[
        Optional[str],
        typer.Option(metavar="NAME", help="For lines that name no agent. Default: the file's name."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Queue rules for review: an export, CLAUDE.md, or correction-tracker's, Cursor's and others' files."""
    context = open_context(call)
    agent = None if agent is None else checked_agent(agent) or GLOBAL
    scope = cache(partial(_scope, context.home))
    read = [
        read_rule_file(context, path, agent, say)
        if is_rule_file(path)
        else ImportFile("<stdin>" if path == "-" else path, agent, context.store.now(), scope).read(
            _bytes_of(path)
        )
        for path in paths
    ]
    pending = [record for contents in read for record in contents.pending]
    problems = [problem for contents in read for problem in contents.problems]
    rejected = sum(contents.rejected for contents in read)
    praise = sum(contents.praise for contents in read)
    if problems and not (pending or rejected or praise):
        more = f" (and {len(problems) - 1} more)" if problems[1:] else ""
        raise InvalidInputError(
            f"Nothing was imported. {problems[0]}{more}; fix the file, and import it again."
        )
    warn([*(contents.remark for contents in read if contents.remark), *problems[:_PROBLEMS_SHOWN]])
    imported = import_records(context.store, pending)
    context.note_write()
    say(_summary(imported, rejected, praise, len(problems)))
    if imported.added:
        say(_next_steps(imported.added, context.store.settings.pending_days))
    if as_json:
        print_json(public(context.store, imported.added))


def _bytes_of(path: str) -> bytes:
    if path == "-":
        data = sys.stdin.buffer.read(_MAX_BYTES + 1)
    else:
        with open(path, "rb") as file:
            data = file.read(_MAX_BYTES + 1)
    if len(data) > _MAX_BYTES:
        raise InvalidInputError(f"{path} is larger than {_MAX_BYTES >> 20} MB; split it.")
    return data


def _scope(home: str, folder: str) -> dict[str, Optional[str]]:
    """A project that is not on this machine keeps its path, so that its rules stay out of the others."""
    return scope_of(find_project(folder, home) if os.path.isdir(folder) else Project(folder))


def _summary(imported: Imported, rejected: int, praise: int, unreadable: int) -> str:
    agents = [name for name, _ in Counter(map(who, imported.added)).most_common()]
    named = ", ".join(agents[:_AGENTS_NAMED]) + (" and others" if agents[_AGENTS_NAMED:] else "")
    line = f"Imported {counted(len(imported.added), 'correction')}" + (f" for {named}." if named else ".")
    causes = {
        "already here": imported.known,
        "rejected": rejected,
        "with only praise": praise,
        "purged": imported.purged,
        "unreadable": unreadable,
    }
    left_out = ", ".join(f"{count} {cause}" for cause, count in causes.items() if count)
    return f"{line} Left out: {left_out}." if left_out else line


def _next_steps(added: list[Record], pending_days: float) -> str:
    steps = (
        f"Pending for {pending_days:g} days: `correction-memory approve --imported` makes them all live, "
        "`reflect` shows each, and `undo` takes the import back."
    )
    if guards := sum(len(suggested_guards(record)) for record in added):
        steps += f"\nGuards are off ({guards}): `why ID` shows a rule's, and `guard add ID` turns one on."
    return steps
