"""`sync`, `import` and `export`: moving rules between machines and tools."""

import os
import sys
from collections import Counter
from typing import Annotated, Optional

import typer

from ..errors import InvalidInputError
from ..review import queue
from ..review.guarding import suggested_guards
from ..review.intake import this_project
from ..review.queue import public
from ..review.wording import named, who
from ..share import syncing
from ..share.git import BRANCH, address_of, shown
from ..share.importing import Imported, ImportFile, import_records, is_rule_file, read_rule_file
from ..share.outside import exported, is_worth_moving
from ..share.syncing import ManyMissingError
from ..store import jsonl
from ..store.records import GLOBAL, STATUSES, Record, checked_agent
from ..store.scope import holds_everywhere, holds_in
from ..text import files
from ..text.display import counted
from .common import (
    Agent,
    AsJson,
    Target,
    escape_controls,
    is_interactive,
    open_context,
    print_json,
    read_input,
    read_store,
    say,
    warn,
    warn_unreadable,
)

_MOST_NAMED = 10
_PROBLEMS_SHOWN = 50
_AGENTS_NAMED = 5


def sync(
    call: typer.Context,
    remote: Annotated[
        Optional[str], typer.Argument(help="A private git repository of yours. It is remembered.")
    ] = None,
    remote_option: Annotated[Optional[str], typer.Option("--remote", metavar="URL", help="The same.")] = None,
    yes: Annotated[
        bool, typer.Option("--yes", help="Withdraw rules that were deleted by hand, however many.")
    ] = False,
    restore: Annotated[bool, typer.Option("--restore", help="Bring such rules back instead.")] = False,
    as_json: AsJson = False,
) -> None:
    """Exchange reviewed rules with your other machines, through a git remote."""
    context = open_context(call)
    given = {address_of(name, context.cwd) for name in (remote, remote_option) if name is not None}
    if len(given) > 1:
        raise InvalidInputError("Two remotes were given; give one.")
    if yes and restore:
        raise InvalidInputError("--yes and --restore exclude each other; give one.")
    address = next(iter(given), None)
    missing: syncing.Missing = "withdraw" if yes else "ask"
    try:
        synced = syncing.sync(context.store, address, "restore" if restore else missing)
    except ManyMissingError as error:
        _name("missing", error.rules)
        if not (is_interactive() and typer.confirm("Withdraw them on every machine?", err=True)):
            raise
        synced = syncing.sync(context.store, address, "withdraw")
    warn_unreadable(synced.problems)
    kinds = {"added": synced.added, "changed": synced.changed, "withdrawn": synced.withdrawn}
    ids = {kind: [rule["id"] for rule in rules] for kind, rules in kinds.items()}
    ids["erased"] = synced.erased
    count = sum(map(len, ids.values()))
    say(f"Synced with {shown(synced.remote)}: sent {counted(synced.sent, 'change')}, received {count}.")
    for kind, rules in {**kinds, "withdrew everywhere": synced.withdrawn_here}.items():
        _name(kind, rules)
    if synced.erased:
        say(f"- Erased {', '.join(synced.erased)}, purged on another machine.")
    if synced.history_was_kept:
        say(
            "The remote refuses forced pushes, so its earlier commits still hold what you purged. "
            f"Delete the branch {BRANCH} there, and sync again."
        )
    setting = context.store.settings.sync_remote
    if given and setting and address_of(setting, context.workspace.root) not in given:
        say(f"A plain `sync` still uses the setting `sync_remote`, {shown(setting)}.")
    if as_json:
        print_json({"remote": shown(synced.remote), "sent": synced.sent, **ids})


def _name(kind: str, rules: list[Record]) -> None:
    say("\n".join(f"- {kind.capitalize()} {named(rule)}" for rule in rules[:_MOST_NAMED]))
    if len(rules) > _MOST_NAMED:
        say(f"- And {len(rules) - _MOST_NAMED} more {kind}.")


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
    read = []
    for path in paths:
        if is_rule_file(path):
            read.append(read_rule_file(context, path, agent, say))
        else:
            read.append(ImportFile(context, "<stdin>" if path == "-" else path, agent).read(read_input(path)))
    pending = [record for contents in read for record in contents.pending]
    problems = [problem for contents in read for problem in contents.problems]
    rejected = sum(contents.rejected for contents in read)
    praise = sum(contents.praise for contents in read)
    if problems and not (pending or rejected or praise):
        more = f" (and {len(problems) - 1} more)" if len(problems) > 1 else ""
        raise InvalidInputError(
            f"Nothing was imported. {problems[0]}{more}; fix the file, and import it again."
        )
    warn([*(contents.remark for contents in read if contents.remark), *problems[:_PROBLEMS_SHOWN]])
    imported = import_records(context.store, pending)
    say(_summary(imported, rejected, praise, len(problems)))
    if imported.added:
        say(_next_steps(imported.added, context.store.settings.pending_days))
    if as_json:
        print_json(public(context.store, imported.added))


def _summary(imported: Imported, rejected: int, praise: int, unreadable: int) -> str:
    agents = [name for name, _ in Counter(map(who, imported.added)).most_common()]
    named = ", ".join(agents[:_AGENTS_NAMED]) + (" and others" if len(agents) > _AGENTS_NAMED else "")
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


def export(
    call: typer.Context,
    file: Annotated[str, typer.Argument(help="Where to write. Default: standard output.")] = "-",
    status: Annotated[Optional[str], typer.Option(help=f"One of: {', '.join(STATUSES)}.")] = None,
    agent: Agent = None,
    target: Target = None,
    everything: Annotated[bool, typer.Option("--all", help="Rejected and expired captures too.")] = False,
    project: Annotated[bool, typer.Option("--project", help="Only this project's own.")] = False,
    as_json: AsJson = False,
) -> None:
    """Write rules and pending corrections as JSONL, oldest first, without the prompts they came from."""
    context = open_context(call)
    store = context.store
    stored = read_store(context).newest_first()[::-1]
    if project:
        here = this_project(context)
        stored = [record for record in stored if holds_in(record, here) and not holds_everywhere(record)]
    found = queue.select(store, stored, [status] if status else STATUSES, agent, target)
    lines = exported(record for record in found if status or everything or is_worth_moving(store, record))
    if file != "-":
        _write(file, jsonl.dump_lines([lines] if as_json else lines), store.layout.rules)
        say(f"Exported {counted(len(lines), 'correction')} to {file}.")
    elif as_json:
        print_json(lines)
    else:
        sys.stdout.write(escape_controls(jsonl.dump_lines(lines).decode()))


def _write(path: str, data: bytes, rules_folder: str) -> None:
    if os.path.dirname(os.path.realpath(path)) == os.path.realpath(rules_folder):
        raise InvalidInputError("A file in the rules folder is read as an agent's rules; export elsewhere.")
    if is_rule_file(path):
        raise InvalidInputError(
            "An export is JSONL, so name a .jsonl file. `correction-memory apply` writes rules as Markdown."
        )
    files.save(path, data)
