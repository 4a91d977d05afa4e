"""Takes back the last batch of decisions, and only what it changed."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..errors import NotFoundError
from ..store import blocks, journal, records
from ..store.records import Record
from ..store.store import Store
from ..store.transaction import Transaction
from ..text.display import counted, quoted


@dataclass
class Undone:
    label: str
    restored: list[Record] = field(default_factory=list)
    kept_status: set[str] = field(default_factory=set)
    removed: list[Record] = field(default_factory=list)
    edited_files: list[str] = field(default_factory=list)
    lines_left: list[str] = field(default_factory=list)

    def describe(self) -> str:
        lines = [
            f"Undid the last {self.label} ({counted(len(self.restored) + len(self.removed), 'record')})."
        ]
        lines += [f"- {r['id']} is {self._state(r)}: {quoted(r['correction'])}" for r in self.restored[:20]]
        lines += [f"- {r['id']} is gone: {quoted(r['correction'])}" for r in self.removed[:20]]
        lines += [f"- Put {path} back." for path in self.edited_files]
        lines += [f"- Left our line in {path} alone, since it was edited." for path in self.lines_left]
        return "\n".join(lines)

    def _state(self, record: Record) -> str:
        return "as it was" if record["id"] in self.kept_status else f"{record['status']} again"


def undo(store: Store) -> Undone:
    with store.transaction() as transaction:
        batches = journal.batches(store.layout)
        if not batches:
            raise NotFoundError("There is nothing to undo.")
        batch = batches[-1]
        undone = Undone(batch["label"])
        for record_id, (before, after) in batch["records"].items():
            _restore(transaction, record_id, before, after, undone)
        for path, lines in batch["lines"].items():
            _restore_lines(transaction, path, lines, batch.get("openings", {}).get(path, ""), undone)
        for path in batch["created"]:
            transaction.remove_if_emptied(path)
        transaction.mark_undone(batch["batch"])
    return undone


def _restore(
    transaction: Transaction, record_id: str, before: journal.Line, after: journal.Line, undone: Undone
) -> None:
    current = transaction.get(record_id)
    if before and not after and not current:
        undone.restored.append(transaction.put(records.from_line(before)))
    elif current and not before:
        transaction.delete(record_id)
        undone.removed.append(current)
    elif current and before and after:
        old, new = records.from_line(before), records.from_line(after)
        # A key that has changed again since, by hand or by a repeat, keeps its newer value.
        reverted = {key: value for key, value in old.items() if current.get(key) == new.get(key)}
        undone.restored.append(transaction.put(records.changed(current, **reverted)))
        if old["status"] == new["status"]:
            undone.kept_status.add(record_id)


def _restore_lines(
    transaction: Transaction,
    path: str,
    lines: dict[str, tuple[str | None, str | None]],
    opening: str,
    undone: Undone,
) -> None:
    text = blocks.read_text(path)
    for record_id, (before, after) in lines.items():
        current = blocks.line_of(text, record_id)
        if current == after != before:
            transaction.set_line(path, record_id, before, opening)
            undone.edited_files = list(dict.fromkeys([*undone.edited_files, path]))
        elif current not in (None, before):
            undone.lines_left.append(path)
