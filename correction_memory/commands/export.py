import os
import re
import sys
from typing import Annotated, Optional

import typer

from ..errors import InvalidInputError
from ..review import queue
from ..share.outside import exported, is_worth_moving
from ..store import jsonl
from ..store.records import STATUSES
from ..store.scope import holds_everywhere, holds_in
from ..text import files
from ..text.display import counted
from .common import Agent, AsJson, Target, open_context, print_json, read_store, say, this_project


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
        # JSON escapes only the ASCII controls, and the others can drive a terminal too.
        text = jsonl.dump_lines(lines).decode()
        sys.stdout.write(re.sub("[\x7f-\x9f\u2028\u2029]", lambda found: f"\\u{ord(found[0]):04x}", text))


def _write(path: str, data: bytes, rules_folder: str) -> None:
    if os.path.dirname(os.path.realpath(path)) == os.path.realpath(rules_folder):
        raise InvalidInputError("A file in the rules folder is read as an agent's rules; export elsewhere.")
    files.save(path, data)
