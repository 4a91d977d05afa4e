"""The Python interface. `workspace_root=None` finds the workspace as the command line does."""

from __future__ import annotations

import os
from typing import Union

from .context import Context
from .deliver import audience
from .deliver.session import preview
from .errors import CorrectionMemoryError, InvalidInputError, NotFoundError, StoreError
from .hosts import HOSTS
from .review import intake, queue
from .review.decide import Action, Decision, Reviewer
from .review.queue import Stats
from .share.team_watch import refresh_project
from .store import records
from .store.lifecycle import LIVE
from .store.records import GLOBAL, STATUSES, Record, agent_key
from .store.scope import holds_in
from .text.times import canonical_time

__all__ = ["CorrectionMemoryError", "InvalidInputError", "NotFoundError", "Record", "Stats", "StoreError"]

_Root = Union[str, "os.PathLike[str]", None]
_ACTIONS: dict[str, Action] = {"approved": "approve", "rejected": "reject", "applied": "apply"}


def log_correction(
    agent_type: str,
    issue: str,
    correction: str,
    workspace_root: _Root = None,
    *,
    session_channel: str = "unknown",
) -> Record:
    """Stores an approved rule for an agent, in every project. A repeat renews the rule that is there."""
    context = _context(workspace_root)
    return _public(context, intake.log(context, agent_type, issue, correction, session_channel).record)


def get_corrections(agent_type: str, workspace_root: _Root = None, limit: int = 5) -> list[Record]:
    """Returns that agent's own live rules that hold in the current folder, newest first."""
    context = _context(workspace_root)
    store = context.store
    rules = queue.live_rules(store, store.read().newest_first())
    here = [rule for rule in rules if holds_in(rule, context.project)]
    return queue.public(store, queue.select(store, here, LIVE, agent_type or GLOBAL, limit=limit))


def build_correction_preamble(agent_type: str, workspace_root: _Root = None) -> str:
    """Returns the text to put before that agent's task, global rules included. It is empty with no rules."""
    return preview(_context(workspace_root), agent_type)


def mark_applied(agent_type: str, ts: str, workspace_root: _Root = None) -> bool:
    """Adds one to the `applied_count` of that agent's rule with this `ts`. False if there is none."""
    try:
        moment = canonical_time(ts)
    except ValueError as error:
        raise InvalidInputError(f"ts {error}.") from None
    with _context(workspace_root).store.transaction() as transaction:
        for record in transaction.all():
            if (record["ts"], agent_key(record["agent"])) == (moment, agent_key(agent_type)):
                if record["status"] in LIVE:
                    transaction.put(records.changed(record, applied_count=record["applied_count"] + 1))
                    return True
    return False


def detect_agent_type(task: str) -> str:
    """Returns the type that a task's keywords name, the settings' own types included, or `general`."""
    return audience.detect_agent_type(task, _context(None).store.settings.agent_types)


def correction_list(
    status: str | None = None,
    agent_id: str | None = None,
    target: str | None = None,
    include_expired: bool = False,
    limit: int | None = None,
    workspace_root: _Root = None,
) -> list[Record]:
    """Records of all projects, newest first. With no `status`, every one but `expired`."""
    store = _context(workspace_root).store
    statuses = statuses_for(status, include_expired)
    found = queue.select(store, store.read().newest_first(), statuses, agent_id, target, limit)
    return queue.public(store, found)


def correction_stats(workspace_root: _Root = None) -> Stats:
    """Counts the records, in all and by status."""
    store = _context(workspace_root).store
    return queue.count_statuses(map(store.status, store.read().records.values()))


def correction_update(
    correction_id: str, status: str, rejection_reason: str | None = None, workspace_root: _Root = None
) -> Record:
    """Makes a record `approved`, `rejected` or `applied`. The last also writes it to its target file."""
    context = _context(workspace_root)
    [outcome] = Reviewer(context).decide([decision_for(correction_id, status, rejection_reason)])
    return _public(context, outcome.record)


def memory_store(content: str, type: str = "lesson", workspace_root: _Root = None) -> Record:
    """Stores a `lesson` for the current project or a `preference` for all, and writes it to its file."""
    context = _context(workspace_root)
    return _public(context, Reviewer(context).add_and_apply(intake.memory(context, content, type)))


def statuses_for(status: str | None, include_expired: bool) -> list[str]:
    return [status] if status else [each for each in STATUSES if include_expired or each != "expired"]


def decision_for(correction_id: str, status: str, reason: str | None) -> Decision:
    action = _ACTIONS[records.checked_choice("status", status, tuple(_ACTIONS))]
    return Decision(action=action, ids=[correction_id], reason=reason)


def _context(workspace_root: _Root) -> Context:
    context = Context.here(HOSTS, os.fspath(workspace_root) if workspace_root else None)
    refresh_project(context, context.project)
    return context


def _public(context: Context, record: Record) -> Record:
    return queue.public(context.store, [record])[0]
