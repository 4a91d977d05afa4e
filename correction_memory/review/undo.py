"""Takes back the last batch of decisions, and only what it changed."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..errors import InvalidInputError, NotFoundError
from ..store import blocks, journal, records
from ..store.layout import TEAM_FILE
from ..store.records import Record
from ..store.scope import holds_in
from ..store.transaction import Transaction
from .decide import Reviewer


@dataclass
class Undone:
    label: str
    restored: list[Record] = field(default_factory=list)
    kept_status: set[str] = field(default_factory=set)
    removed: list[Record] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)  # What became of the files.

    @property
    def changes_team_file(self) -> bool:
        return self.label in ("share", "unshare")


def undo_last(reviewer: Reviewer, *, any_session: bool = False) -> Undone:
    """Takes back this session's last batch or, with `any_session`, the last about this project alone."""
    with reviewer.store.transaction() as transaction:
        batch = _last_batch(reviewer, any_session)
        undone = Undone(batch["label"])
        if undone.changes_team_file and not reviewer.project:
            raise InvalidInputError(f"The last decision changed a project's {TEAM_FILE}; undo it there.")
        for record_id, (before, after) in batch["records"].items():
            _restore(transaction, record_id, before, after, undone)
        for path, lines in batch["lines"].items():
            text = blocks.read_text(path)
            for record_id, (old, new) in lines.items():
                current = blocks.line_of(text, record_id)
                if current == new != old:
                    transaction.set_line(path, record_id, old, batch.get("openings", {}).get(path, ""))
                    undone.remarks.append(f"- Put {path} back.")
                elif current not in (None, old):
                    undone.remarks.append(f"- Left our line in {path} alone, since it was edited.")
        for path in batch["created"]:
            transaction.remove_if_emptied(path)
        transaction.mark_undone(batch["batch"])
    return undone


def _last_batch(reviewer: Reviewer, any_session: bool) -> journal.Batch:
    batches = journal.batches(reviewer.store.layout)
    for batch in reversed(batches):
        if batch.get("session") == reviewer.store.session_id:
            return batch
        lines = (after or before for before, after in batch["records"].values())
        if any_session and (
            not reviewer.project or all(holds_in(records.from_line(line), reviewer.project) for line in lines)
        ):
            return batch
    if not batches:
        raise NotFoundError("There is nothing to undo.")
    if any_session:
        raise NotFoundError("There is nothing to undo in this project. Run this where the decision was made.")
    raise NotFoundError(
        "There is nothing to undo in this session. In a terminal, `correction-memory undo` takes back "
        "this project's last decision."
    )


def _restore(
    transaction: Transaction, record_id: str, before: journal.Line, after: journal.Line, undone: Undone
) -> None:
    current = transaction.get(record_id)
    if current and after and current["replaced_by"] != after.get("replaced_by"):
        undone.remarks.append(f"- Left {record_id} alone, since it has been reworded or replaced.")
    elif before and not after and not current:
        undone.restored.append(transaction.put(records.from_line(before)))
    elif current and not before:
        transaction.delete(record_id)
        undone.removed.append(current)
    elif current and before and after:
        old = records.from_line(before)
        new = records.from_line(after)
        # A key that has changed again since, by hand or by a repeat, keeps its newer value.
        reverted = {key: value for key, value in old.items() if current.get(key) == new.get(key)}
        undone.restored.append(transaction.put(records.changed(current, **reverted)))
        if old["status"] == new["status"]:
            undone.kept_status.add(record_id)
