"""Notices that the project has moved, or that its team's file has changed. Every hook runs this."""

from __future__ import annotations

import os
import re
import zlib
from contextlib import suppress

from ..context import Context
from ..errors import StoreError
from ..project import Project
from ..store.folders import former_paths, is_in_place, known_folders, new_name, remember_folder
from ..store.layout import TEAM_FILE
from ..store.records import Record, changed
from ..text import files


def refresh_project(context: Context, project: Project | None, *, can_tell: bool = False) -> None:
    """Brings the project's rules up to date. `can_tell` says whether the user will see our messages."""
    if project:
        with suppress(ImportError, OSError, StoreError):  # The rules stay as they are until the next try.
            _follow_move(context, project)
            _follow_team_file(context, project, can_tell)


def _follow_move(context: Context, project: Project) -> None:
    store = context.store
    if not project.git_folder:
        return
    known = known_folders(store.layout)
    earlier = known.get(project.path)
    if earlier and is_in_place(earlier):
        return
    moves = dict.fromkeys(former_paths(project, known), project.path)
    if earlier and (renamed := new_name(earlier)):
        moves[project.path] = renamed
    if moves:
        with store.transaction(wait=2) as transaction:
            for record in transaction.all():
                if (path := moves.get(record["project"] or "")) and not record["repository"]:
                    transaction.put(_moved(record, path))
    if earlier or (known and not project.remotes) or store.index().has_rules_by_path(project):
        remember_folder(store.layout, project.path)


def _moved(record: Record, path: str) -> Record:
    old = record["project"] or ""

    def renamed(text: str) -> str:
        return re.sub(rf"(?<!\S){re.escape(old)}(?=$|[/\\])", lambda _: path, text)

    return changed(
        record,
        project=path,
        applied_to=record["applied_to"] and renamed(record["applied_to"]),
        written_in=[renamed(mark) for mark in record["written_in"]],
        checkouts=[renamed(checkout) for checkout in record["checkouts"]],
    )


def _follow_team_file(context: Context, project: Project, can_tell: bool) -> None:
    """Acts on a change. A checkout's note has the last stamps, and the withdrawals not yet told."""
    layout = context.store.layout
    path = os.path.join(project.checkout, TEAM_FILE)
    note = os.path.join(layout.state, "team", f"{zlib.crc32(os.fsencode(path)):08x}")
    old = files.read(note).decode(errors="replace").splitlines()
    stamp = files.stamp(path) or os.path.islink(path)
    if not (stamp or old or context.store.index().has_team_rules(project)):
        return
    current = ascii((path, stamp, _branch_stamps(project)))
    is_untold = len(old) > 1
    if old[:1] == [current] and not (is_untold and can_tell):
        return
    from .trust import follow_file  # It needs pydantic.

    withdrawn, news = follow_file(context, project, old[2:], can_tell=can_tell)
    context.messages += [f"correction-memory: {line}" for line in news]
    layout.prepare(os.path.dirname(note))
    lines = [current] if can_tell else [current, "untold", *withdrawn]
    files.replace(note, "\n".join(lines).encode(), durable=False)


def _branch_stamps(project: Project) -> list[object]:
    """Returns stamps that change whenever the default branch may have."""
    if not project.git_folder:
        return []
    refs = [ref for pair in project.default_refs() for ref in pair]
    names = [*refs, "packed-refs", "reftable/tables.list"]
    return [files.stamp(os.path.join(project.git_folder, name)) for name in names]
