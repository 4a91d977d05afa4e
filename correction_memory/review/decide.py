"""Carries out a batch of decisions: all of it or none, and one `undo` takes it back."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from ..context import Context
from ..errors import InvalidInputError
from ..project import is_inside
from ..store import records
from ..store.blocks import has_left_its_file
from ..store.contexts import with_contexts
from ..store.lifecycle import LIVE, said_again
from ..store.records import TARGETS, Record, Rule, changed
from ..store.scope import covers, holds_in, scope_of
from ..store.snapshot import resolve
from ..store.transaction import Transaction
from ..text.display import quoted
from ..text.terms import normalise
from ..text.times import to_iso
from .applying import TargetError, real_file, remove_line, targets_for, write_line
from .guarding import Redraft, copies_of, describe_guards, redraft, with_copies, with_guard, with_level
from .intake import checked_paths, find_twin, nearest_rules, this_project, upsert
from .wording import stands_alone

Action = Literal[
    "approve", "reject", "modify", "skip", "apply", "renew", "pin", "unpin", "dismiss", "forget", "repeat",
    "guard", "unguard",
]  # fmt: skip

# Past this many approvals in a batch, only conflicts that were seen at capture are reported.
_MOST_CONFLICT_SEARCHES = 100
_HEARD = ("typed", "rejection", "scan")


@dataclass
class Decision:
    action: Action
    ids: list[str]
    text: str | None = None  # A new wording, which makes a new record linked to the old.
    reason: str | None = None
    agent: str | None = None
    target: str | None = None
    scope: Literal["project", "everywhere"] | None = None
    paths: list[str] | None = None  # Empty for all files.
    to: str | None = None  # Which skill, agent or file Apply writes to.
    pin: bool = False
    merge: bool = False  # The ids say one thing, so only the first is delivered.
    retire: bool = False  # Also retire the live rule that this one opposes or resembles.
    guard: Any = None  # One guard or a list to add.
    level: str | None = None  # For all of the rule's guards.
    amendment: str | None = None  # The id of the capture that the new wording takes in.
    redrafted: Redraft | None = None


@dataclass
class Outcome:
    action: str
    asked_id: str
    record: Record  # As it now stands; after a new wording, the new record.
    opposes: Rule | None = None  # A live rule that contradicts it, and still stands.
    retired: Record | None = None
    remarks: list[str] = field(default_factory=list)


class Reviewer:
    """Decides for a user who is in `context.project`. A model may read the results unless `is_private`."""

    def __init__(self, context: Context, *, is_private: bool = True) -> None:
        self.context = context
        self.store = context.store
        self.project = context.project
        self.is_private = is_private

    def can_show(self, record: Record) -> bool:
        return self.is_private or holds_in(record, self.project)

    def shown(self, found: Iterable[Record]) -> list[Record]:
        return list(filter(self.can_show, found))

    def with_contexts(self, found: Sequence[Record]) -> list[Record]:
        """A rule for everywhere may have been said in another project, whose prompt stays there."""
        found = with_contexts(self.store.layout, found)
        return [record if self._was_said_here(record) else changed(record, context="") for record in found]

    def _was_said_here(self, record: Record) -> bool:
        if self.is_private:
            return True
        if record["said_in"]:
            return bool(self.project and self.project.path == record["said_in"])
        return bool(record["project"] or record["repository"]) or not self.project

    def decide(self, decisions: Sequence[Decision]) -> list[Outcome]:
        decisions = [self._with_redraft(decision) for decision in decisions]
        label = ", ".join(dict.fromkeys(each.action for each in decisions if each.action != "skip"))
        with self.store.transaction(label) as transaction:
            return Batch(self, transaction).run(decisions)

    def add_and_apply(self, record: Record) -> Record:
        with self.store.transaction("apply") as transaction:
            stored = upsert(transaction, record).record
            [outcome] = Batch(self, transaction).run(
                [Decision("apply", [stored["id"]], target=record["target"])]
            )
        return outcome.record

    def _with_redraft(self, decision: Decision) -> Decision:
        """A model may take seconds to draft, so it is asked before the store is locked."""
        if not decision.text:
            return decision
        stored = self.store.read().records
        old = stored.get(decision.ids[0]) or resolve(stored.values(), decision.ids[0])
        old = with_copies(old, copies_of(old, stored.values()))
        wording = records.checked_text("correction", decision.text)
        if not old["guards"] or normalise(wording) == normalise(old["correction"]):
            return decision
        return replace(decision, redrafted=redraft(self.context, old, wording))

    def plan_apply(self, record: Record, decision: Decision) -> tuple[Record, str]:
        """Returns the record as Apply would store it, and its file."""
        record = self.adjusted(record, decision)
        path = record["applied_to"]
        is_moved = decision.to or decision.agent or decision.target or decision.paths is not None
        # Its folder may have gone, as a worktree does.
        if path and os.path.isdir(os.path.dirname(path)) and not is_moved:
            return record, path
        path = targets_for(self.context, record).file_for(record, decision.to)
        folders = (record["project"], self.project and self.project.checkout)
        if not any(folder and is_inside(path, folder) for folder in folders):
            record = _moved(record, scope_of(None))  # The user's own files are read in every project.
        return record, real_file(path, self.project.checkout if self.project else record["project"])

    def adjusted(self, record: Record, decision: Decision) -> Record:
        """Returns the record with the agent, target and scope that the decision asks for."""
        if decision.agent is not None:
            record = changed(record, agent=records.checked_agent(decision.agent))
        if decision.target is not None:
            record = changed(record, target=records.checked_choice("target", decision.target, TARGETS))
        if decision.paths is not None:
            record = changed(record, paths=checked_paths(decision.paths, self.project))
        if decision.scope == "everywhere":
            record = _moved(record, scope_of(None))
        elif decision.scope == "project" and (self.project or not record["project"]):
            record = _moved(record, scope_of(this_project(self.context)))
        return record


class Batch:
    def __init__(self, reviewer: Reviewer, transaction: Transaction) -> None:
        self._reviewer = reviewer
        self._transaction = transaction
        self._store = reviewer.store
        self._now = to_iso(transaction.now)
        self._searches = 0

    def run(self, decisions: Sequence[Decision]) -> list[Outcome]:
        outcomes = [outcome for decision in decisions for outcome in self._carry_out(decision)]
        for outcome in outcomes:
            outcome.record = self._transaction.get(outcome.record["id"]) or outcome.record
            if outcome.opposes and not self._live(outcome.opposes["id"]):
                outcome.opposes = None
        if outcomes:
            outcomes[-1].remarks += self._transaction.remarks
        return outcomes

    def _carry_out(self, decision: Decision) -> list[Outcome]:
        ids = list(dict.fromkeys(self._transaction.resolve(prefix)["id"] for prefix in decision.ids))
        if decision.action == "modify" and decision.text is None:
            raise InvalidInputError("Give the new wording, as in `/reflect reword R2 Use uv, never pip`.")
        if decision.text is not None and len(ids) > 1 and not decision.merge:
            raise InvalidInputError("A new wording is for one correction; name only one.")
        if not decision.merge or decision.action not in ("approve", "modify", "apply", "pin"):
            return [self._one(record_id, decision) for record_id in ids]
        outcomes: list[Outcome] = []
        leads: list[Record] = []
        for record_id in ids:
            member = self._reviewer.adjusted(self._transaction.resolve(record_id), decision)
            # One for another agent or project stays a rule of its own, with its own period and notices.
            if lead := next((lead for lead in leads if covers(lead, member)), None):
                outcomes.append(self._merge(member, lead["id"], decision))
            else:
                outcomes.append(self._one(record_id, decision))
                leads.append(outcomes[-1].record)
        return outcomes

    def _one(self, record_id: str, decision: Decision) -> Outcome:
        record = self._transaction.resolve(record_id)
        action = decision.action
        if action in ("reject", "forget"):
            reason = records.checked_text("reason", decision.reason or "")
            record = self.retire(record, reason or ("forgotten" if action == "forget" else None))
        elif action == "repeat":
            record = self._count_as_repeat(record)
        elif action == "unpin":
            record = self._transaction.put(changed(record, pinned=False, renewed_at=self._now))
        elif action == "dismiss":
            record = self._transaction.put(changed(record, dismissed_at=self._now))
        elif action in ("guard", "unguard"):
            record = self._change_guards(record, decision)
        elif action != "skip":
            return self._approve(record, decision)
        return Outcome(action, record_id, record)

    def retire(self, record: Record, reason: str | None, replaced_by: str | None = None) -> Record:
        """Takes the rule's line out of its file, and retires the rules that were merged into it."""
        self._remove_line(record)
        successor = replaced_by if reason == "modified" else None
        if record["status"] in LIVE:
            for other in self._transaction.all():
                if other["merged_into"] == record["id"]:
                    self._transaction.put(changed(other, status="rejected", rejection_reason=reason))
                elif other["conflicts_with"] == record["id"] and other["status"] == "pending":
                    self._transaction.put(changed(other, conflicts_with=successor, renewed_at=self._now))
        retired = changed(record, status="rejected", applied_to=None, pinned=False, guards=[])
        return self._transaction.put(changed(retired, rejection_reason=reason, replaced_by=replaced_by))

    def _approve(self, original: Record, decision: Decision) -> Outcome:
        record = self._reviewer.adjusted(original, decision)
        remarks: list[str] = []
        if decision.text is not None:
            record, remarks = self._reworded(record, decision.text, decision.redrafted)
        is_new = decision.text is not None or (original["status"] == "pending" and record["source"] in _HEARD)
        if is_new and not stands_alone(record["correction"]):
            raise InvalidInputError(
                f"{quoted(record['correction'], 60)} would mean nothing to another agent. "
                f"Say what it refers to: `/reflect reword {original['id']} NEW TEXT`."
            )
        record = self._made_live(record, decision)
        path = original["applied_to"]
        if path and decision.action != "apply" and _outgrows_file(original, record):
            self._remove_line(original)
            record = changed(record, status="approved", applied_to=None, pinned=True)
            remarks.append(f"Its line was taken out of {path}, and it is pinned instead.")
        elif decision.action == "apply" or (path and decision.text is not None):
            record = self._applied(changed(record, applied_to=path), decision)
        record = self._transaction.put(record)
        if decision.guard or (decision.level and record["guards"]):
            record = self._change_guards(record, decision)
        if decision.amendment and decision.amendment != record["id"]:
            self.retire(self._transaction.resolve(decision.amendment), "modified", record["id"])
        outcome = Outcome(decision.action, original["id"], record, remarks=remarks)
        if original["status"] not in LIVE or decision.text is not None or decision.retire:
            self._settle_conflict(outcome, original, decision)
        return outcome

    def _made_live(self, record: Record, decision: Decision) -> Record:
        was_live = self._store.status(record) in LIVE
        # An applied rule has no period to renew, and its time says since when its file has had the line.
        renewed_at = record["renewed_at"] if record["status"] == "applied" else self._now
        return changed(
            record,
            status=record["status"] if record["status"] in LIVE else "approved",
            approved_at=record["approved_at"] if was_live else self._now,
            renewed_at=renewed_at if was_live else None,
            pinned=record["pinned"] or decision.pin or decision.action == "pin",
            # Renewing or pinning a rule that has a period leaves it that period.
            kept=record["kept"] or record["status"] not in LIVE or decision.action not in ("renew", "pin"),
            auto_stored=False,
            written_in=[] if has_left_its_file(record) else record["written_in"],
            **dict.fromkeys(("rejection_reason", "replaced_by", "resembles", "conflicts_with")),
            **records.merged_with(None),
        )

    def _reworded(self, old: Record, text: str, redrafted: Redraft | None) -> tuple[Record, list[str]]:
        """Returns the new record, and sentences about what became of the old one's guards."""
        [old] = with_contexts(self._store.layout, [old])
        if old["status"] in LIVE:
            old = with_copies(old, copies_of(old, self._transaction.all()))
        new = changed(
            old,
            id=records.new_id(),
            ts=self._now,
            correction=records.checked_text("correction", text, required=True),
            status="pending",
            replaces=old["id"],
            repeats=[],
            guards=[],
            guards_off=[],
            applied_count=0,
            applied_to=None,
        )
        if normalise(new["correction"]) != normalise(old["correction"]):
            if twin := find_twin(self._transaction, changed(new, context="")):
                # A live twin is a rule in its own right, and must not share the old wording's fate.
                replaces = twin["replaces"] if twin["status"] in LIVE else old["id"]
                new = changed(twin, count=twin["count"] + old["count"], replaces=replaces)
        self.retire(self._transaction.resolve(old["id"]), "modified", new["id"])
        guards, remark = redrafted or Redraft(old["guards"])
        remarks = [remark] if remark else []
        if guards != old["guards"]:
            remarks.append(f"Guard before: {describe_guards(old['guards'])}")
        guards = [*new["guards"], *(guard for guard in guards if guard not in new["guards"])]
        return changed(new, guards=guards, pinned=new["pinned"] or old["pinned"]), remarks

    def _remove_line(self, record: Record) -> None:
        project = self._reviewer.project
        remove_line(self._transaction, record, project.checkout if project else None)

    def _applied(self, record: Record, decision: Decision) -> Record:
        try:
            record, path = self._reviewer.plan_apply(record, decision)
        except TargetError as error:
            raise TargetError(f"Cannot apply {record['replaces'] or record['id']}: {error}") from None
        if record["applied_to"] and record["applied_to"] != path:
            self._remove_line(record)
        write_line(self._transaction, records.redacted(record), path)
        if record["status"] == "applied" and record["applied_to"] == path:
            return record
        return changed(record, status="applied", applied_to=path, renewed_at=self._now)

    def _settle_conflict(self, outcome: Outcome, original: Record, decision: Decision) -> None:
        self._searches += 1
        known = original["conflicts_with"]
        if known and self._live(known) and decision.text is None:
            outcome.opposes = self._transaction.index().rule(known)
        elif self._searches <= _MOST_CONFLICT_SEARCHES:
            outcome.opposes = nearest_rules(self._transaction, outcome.record)[1]
        older = outcome.opposes["id"] if outcome.opposes else known or original["resembles"]
        rule = self._live(older) if older and older != outcome.record["id"] else None
        if decision.retire and rule and self._reviewer.can_show(rule):
            outcome.retired = self.retire(rule, "superseded", outcome.record["id"])
        elif decision.retire:
            outcome.remarks.append("No other rule was retired, since none here is known to contradict it.")

    def _merge(self, member: Record, lead_id: str, decision: Decision) -> Outcome:
        if member["merged_into"] != lead_id and member["id"] != lead_id:
            lead = self._transaction.resolve(lead_id)
            self._transaction.put(changed(lead, count=lead["count"] + member["count"]))
            member = changed(
                self._made_live(member, decision), **records.merged_with(lead_id, member["correction"])
            )
            self._transaction.put(member)
        return Outcome("merge", member["id"], member)

    def _count_as_repeat(self, record: Record) -> Record:
        rule = self._transaction.get(record["resembles"] or "")
        is_repeat = rule and rule["status"] in LIVE and record["status"] == "pending"
        if not (rule and is_repeat and self._reviewer.can_show(rule)):
            raise InvalidInputError(f"{record['id']} resembles no rule; approve or reject it instead.")
        self.retire(record, "repeat", rule["id"])
        return self._transaction.put(said_again(rule, self._store.settings, self._transaction.now))

    def _change_guards(self, record: Record, decision: Decision) -> Record:
        """A rule and the team's copy of it have one state, whichever of them is named."""
        rule = self._live(record["merged_into"] or "") or record
        if self._store.status(rule) not in LIVE:
            raise InvalidInputError(f"Only a live rule can carry a guard; approve {rule['id']} first.")
        copies = copies_of(rule, self._transaction.all())
        rule = with_copies(rule, copies)
        if decision.guard:
            rule = with_guard(rule, decision.guard)
        elif not rule["guards"]:
            raise InvalidInputError(f"{rule['id']} has no guard. `/reflect guard {rule['id']}` drafts one.")
        if decision.action == "unguard":
            rule = changed(rule, guards=[], renewed_at=self._now)
        elif decision.level:
            rule = with_level(rule, decision.level)
        for copy in copies:
            if copy["guards"]:
                self._transaction.put(changed(copy, guards=rule["guards"]))
        return self._transaction.put(changed(rule, guards_changed_at=self._now))

    def _live(self, record_id: str) -> Record | None:
        record = self._transaction.get(record_id)
        return record if record and self._store.status(record) in LIVE else None


def _moved(record: Record, scope: dict[str, Any]) -> Record:
    said_in = record["said_in"] or (record["project"] if record["project"] != scope["project"] else None)
    return changed(record, **scope, said_in=said_in)


def _outgrows_file(old: Record, new: Record) -> bool:
    """Tells whether the file that holds a rule's line is read by agents that the rule is no longer for."""
    return old["target"] != new["target"] or old["paths"] != new["paths"] or not covers(new, old)
