"""Rules that come by a command, a Python call or MCP, in place of a prompt."""

from __future__ import annotations

import os

from .. import workspace
from ..context import Context
from ..errors import InvalidInputError
from ..project import Project, find_repository
from ..store import records
from ..store.records import TARGETS, Record
from ..store.scope import scope_of
from .decide import Batch, Decision, Reviewer
from .intake import PROPOSAL_CONFIDENCE, Upserted, checked_paths, upsert


def add(context: Context, record: Record, undo_label: str = "") -> Upserted:
    with context.store.transaction(undo_label) as transaction:
        result = upsert(transaction, record)
    context.note_write()
    return result


def log(
    context: Context,
    agent: str,
    issue: str,
    correction: str,
    channel: str,
    scope: str | None = None,
    paths: list[str] | None = None,
) -> Upserted:
    fields = {"agent": agent, "issue": issue, "session_channel": channel, **_scope(context, paths, scope)}
    target = records.default_target(records.checked_agent(agent))
    return add(context, records.new_record(correction, context.store.now(), **fields, target=target), "log")


def propose(
    context: Context,
    correction: str,
    issue: str = "",
    agent: str | None = None,
    target: str | None = None,
    scope: str | None = None,
    paths: list[str] | None = None,
) -> Upserted:
    """Stores a pending record. Unless it is a preference, it belongs to this project."""
    target = records.checked_choice("target", target or records.default_target(agent), TARGETS)
    record = records.new_record(
        correction,
        context.store.now(),
        issue=issue,
        agent=agent,
        target=target,
        status="pending",
        source="proposed",
        pattern="proposed",
        confidence=PROPOSAL_CONFIDENCE,
        **_scope(context, paths, scope, None if target == "preference" else evident_project(context)),
    )
    return add(context, record)


def memory(context: Context, content: str, kind: str) -> Record:
    """Makes a record. A lesson belongs to this project, and a preference holds everywhere."""
    now = context.store.now()
    if records.checked_choice("type", kind, ("lesson", "memory", "preference")) == "preference":
        return records.new_record(content, now, target="preference", pattern="preference")
    return records.new_record(content, now, target="memory", **scope_of(evident_project(context)))


def add_and_apply(context: Context, record: Record) -> Record:
    with context.store.transaction("apply") as transaction:
        stored = upsert(transaction, record).record
        apply = Decision(action="apply", ids=[stored["id"]], target=record["target"])
        [outcome] = Batch(Reviewer(context), transaction).run([apply])
    context.note_write()
    return outcome.record


def evident_project(context: Context) -> Project | None:
    """Returns the project, unless that is a folder that the user merely happens to be in."""
    cwd = context.cwd
    home = context.home
    project = context.project
    in_session = any(h.has_projects and h.shell_variable in context.environ for h in context.hosts.values())
    evident = in_session or find_repository(cwd, home) or workspace.marked_folder(cwd, home)
    is_workspace = project and project.path == os.path.realpath(context.workspace.root)
    return project if evident and not is_workspace else None


def _scope(
    context: Context, paths: list[str] | None, choice: str | None, default: Project | None = None
) -> dict[str, object]:
    if choice == "project" and not context.project:
        raise InvalidInputError("This folder is no project; run this inside the project.")
    project = {"project": context.project, "everywhere": None, None: default}[choice]
    return {**scope_of(project), "paths": checked_paths(paths or [], context.project)}
