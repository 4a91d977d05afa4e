"""One sync: fetch, merge under the store's lock, push; and again if another machine pushed first."""

from __future__ import annotations

import random
import time
from dataclasses import dataclass, field
from typing import Literal

from ..errors import InvalidInputError
from ..review.applying import line_for, remove_line
from ..store import blocks, cache, records
from ..store.contexts import Purged
from ..store.lifecycle import LIVE
from ..store.records import Record, agent_key, name_of_stem
from ..store.snapshot import RecordFile
from ..store.store import Store
from ..store.transaction import Transaction, locked
from ..text.terms import text_key
from . import merge
from .git import GitError, Remote, address_of
from .ledger import NAME, Ledger, SharedFile, sync_lock, working_copy
from .merge import SCOPE, UNKNOWN, Entry, Fields, fields_of, rule_of, updated
from .purge import erase, family_of
from .trust import with_own_twin

_ATTEMPTS = 8
WITHDRAWN_ELSEWHERE = "withdrawn on another machine"
_MANY_MISSING = 5
Missing = Literal["ask", "withdraw", "restore"]  # What to do about rules whose lines have gone.


class ManyMissingError(InvalidInputError):
    """So many rules have gone from their files that it may be an accident. Nothing was changed."""

    def __init__(self, rules: list[Record]) -> None:
        super().__init__(
            f"Nothing was synced: {len(rules)} rules have gone from this machine's files. "
            "`sync --restore` brings them back, and `sync --yes` withdraws them on every machine."
        )
        self.rules = rules


@dataclass
class Synced:
    """What a sync did. The lists are of what it did here."""

    remote: str
    sent: int = 0
    added: list[Record] = field(default_factory=list)
    changed: list[Record] = field(default_factory=list)
    withdrawn: list[Record] = field(default_factory=list)
    erased: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    withdrawn_here: list[Record] = field(default_factory=list)  # And so, from now on, everywhere.
    history_was_kept: bool = False  # The remote refused to drop the commits that hold a purged rule.


def sync(store: Store, address: str | None = None, missing: Missing = "ask") -> Synced:
    """Uses `address`, and remembers it; else the setting; else the one remembered."""
    layout = store.layout
    setting = store.settings.sync_remote
    with sync_lock(layout):
        ledger = Ledger(layout)
        ledger.remote = address or ledger.remote
        address = address or (setting and address_of(setting, layout.root)) or ledger.remote
        if not address:
            raise InvalidInputError(
                "No remote is set; run `correction-memory sync URL` once, with a private git repository."
            )
        with working_copy(layout) as folder:
            return _exchange(store, ledger, Remote(address, folder, NAME), Synced(address), missing)


def _exchange(store: Store, ledger: Ledger, remote: Remote, synced: Synced, missing: Missing) -> Synced:
    for attempt in range(1, _ATTEMPTS + 1):
        shared = SharedFile(remote.fetch())
        synced.problems = list(shared.problems)
        entries = _merge(store, ledger, shared, synced, missing)
        news = [key for key, entry in entries.items() if entry != shared.entries.get(key)]
        synced.sent = len(set(news) - shared.newer_ids)
        if not synced.sent:
            return synced
        try:
            if any(entries[key].purged for key in news):
                _push_without_history(remote, shared.rewritten(entries), synced)
            else:
                remote.push(shared.rewritten(entries))
            return synced
        except GitError:
            time.sleep(random.uniform(0.05, 0.15) * attempt)  # The winner of a race may still be writing.
            if not remote.has_moved():
                raise
    raise GitError("Other machines kept pushing first; run `correction-memory sync` again.")


def _push_without_history(remote: Remote, data: bytes, synced: Synced) -> None:
    """Replaces the branch, whose earlier commits hold the words of a rule that was purged."""
    try:
        remote.push(data, drops_history=True)
    except GitError:
        remote.push(data)
        synced.history_was_kept = True


def _merge(
    store: Store, ledger: Ledger, shared: SharedFile, synced: Synced, missing: Missing
) -> dict[str, Entry]:
    with store.transaction() as transaction:
        entries = Reconciliation(transaction, ledger, shared, synced, missing).run()
    # After the store: a ledger that ran ahead of it would make arrivals look like deletions.
    with locked(store):
        ledger.save()
        if synced.erased:
            cache.clear(store.layout)
    return entries


class Reconciliation:
    """Changes the transaction, and the ledger in memory."""

    def __init__(
        self,
        transaction: Transaction,
        ledger: Ledger,
        shared: SharedFile,
        synced: Synced,
        missing: Missing,
    ) -> None:
        self._transaction = transaction
        self._layout = transaction.store.layout
        self._ledger = ledger
        self._remote = shared.entries
        self._synced = synced
        self._missing = missing
        self._purged = Purged(self._layout, since=ledger.purges_seen)
        self._local: dict[str, Fields] = {}
        self._new_guards: dict[str | None, list[object]] = {}
        self._successors: dict[str, str] = {}  # The standing rules, by the wording that each replaces.
        # Rules that one side cannot read. They are left alone until it can.
        self._held = set(shared.newer_ids)

    def run(self) -> dict[str, Entry]:
        """Returns what the remote should hold."""
        self._read_rules()
        self._hold_unreadable()
        ids = sorted({*self._local, *self._ledger.entries, *self._remote})
        merged = {key: self._merged(key) for key in ids if key not in self._held}
        self._settle_withdrawals(merged)
        self._settle_rewordings(merged)
        self._unite_repeats(merged)
        self._erase(merged)
        self._successors = {
            str(self._synced_wording(entry.fields) or entry.fields.get("replaces")): key
            for key, entry in merged.items()
            if entry.stands
        }
        for key, entry in merged.items():
            self._store(key, entry)
        self._unite_team_copies()
        held = {key: merge.join(self._known(key), self._remote.get(key, UNKNOWN)) for key in self._held}
        self._ledger.entries |= merged
        self._ledger.purges_seen = Purged(self._layout).count
        return {key: entry for key, entry in (merged | held).items() if entry != UNKNOWN}

    def _known(self, key: str) -> Entry:
        return self._ledger.entries.get(key, UNKNOWN)

    def _read_rules(self) -> None:
        for record in self._transaction.all():
            try:
                if record["team"]:  # Trust is given on each machine.
                    self._held.add(record["id"])
                elif record["status"] in LIVE:
                    shared = records.changed(record, replaces=self._last_shared_wording(record))
                    self._local[record["id"]] = fields_of(shared)
            except ValueError as error:
                self._held.add(record["id"])
                self._synced.problems.append(f"the rule {record['id']}: {str(error).rstrip('.')}")

    def _last_shared_wording(self, record: Record) -> str | None:
        """Skips the wordings that came and went between two syncs, which no other machine knows."""
        known = (key for key in self._wordings_before(record) if self._known(key) != UNKNOWN)
        return next(known, record["replaces"])

    def _wordings_before(self, record: Record) -> list[str]:
        ids: list[str] = []
        current: Record | None = record
        while current and (earlier := current["replaces"]) and earlier not in ids:
            ids.append(earlier)
            current = self._transaction.get(earlier)
        return ids

    def _hold_unreadable(self) -> None:
        """Holds back each rule that seems to be gone, but may be on a line that we cannot read."""
        absent = {
            key: entry
            for key, entry in (self._remote | self._ledger.entries).items()
            if entry.stands and not self._transaction.get(key)
        }
        for name in self._layout.rule_files():
            problems: list[str] = []
            file = RecordFile(self._layout, name)
            list(file.read(problems))
            if problems:
                self._synced.problems += problems
                agent = agent_key(name_of_stem(name[: -len(".jsonl")]))
                text = blocks.read_text(file.path)
                for key, entry in absent.items():
                    was_there = self._known(key).stands and agent_key(entry.fields.get("agent")) == agent
                    if was_there or key in text:
                        self._held.add(key)

    def _merged(self, key: str) -> Entry:
        known = self._known(key)
        remote = self._remote.get(key, UNKNOWN)
        if key in self._local:
            before = known.fields | self._ledger.quirks.get(key, {})
            return merge.with_local(known, remote, before, self._local[key])
        shared = merge.join(known, remote)
        if key in self._purged.ids or self._purged.holds(shared.fields.get("correction", "")):
            return shared if shared.purged else merge.purged(shared)
        if (known.stands and not self._is_requeued(key)) or (known == UNKNOWN and self._was_forgotten(key)):
            return merge.withdrawn(shared)
        return shared

    def _settle_withdrawals(self, merged: dict[str, Entry]) -> None:
        """Tells forgotten rules, which leave a record, from those that may have been lost with their file."""
        shared = {key: merge.join(self._known(key), self._remote.get(key, UNKNOWN)) for key in merged}
        gone = {
            key: rule_of(key, shared[key].fields)
            for key, entry in merged.items()
            if shared[key].stands and not entry.stands and not entry.purged
        }
        missing = [key for key in gone if not self._transaction.get(key)]
        standing = sum(entry.stands for entry in self._ledger.entries.values())
        if self._missing == "restore":
            for key in missing:
                merged[key] = shared[key]
                del gone[key]
        elif self._missing == "ask" and len(missing) >= min(_MANY_MISSING, max(2, standing // 2 + 1)):
            raise ManyMissingError([gone[key] for key in missing])
        reworded = {fields.get("replaces") for fields in self._local.values()}
        self._synced.withdrawn_here += [rule for key, rule in gone.items() if key not in reworded]

    def _is_requeued(self, key: str) -> bool:
        """Tells whether a lapsed rule went back into the queue, which is no withdrawal."""
        record = self._transaction.get(key)
        return record is not None and record["status"] == "pending" and bool(record["approved_at"])

    def _settle_rewordings(self, merged: dict[str, Entry]) -> None:
        """Withdraws a new wording if the other side forgot the rule meanwhile, or reworded it later.

        One that stays gets the changes that the other side has made to the guards.
        """
        successors: dict[str, list[str]] = {}
        for key, entry in merged.items():
            if entry.stands and self._known(key) == UNKNOWN and (old := self._synced_wording(entry.fields)):
                successors.setdefault(old, []).append(key)
        for old, keys in successors.items():
            if old not in merged:
                continue
            before = self._known(old).fields
            shared = merge.join(self._known(old), self._remote.get(old, UNKNOWN))
            now = shared.fields
            if old in self._local:
                before = before | self._ledger.quirks.get(old, {})
                now = self._local[old]
            elif not shared.stands:
                both_reworded = len({key in self._local for key in keys}) == 2
                keys.sort(key=lambda key: (merged[key].fields["ts"], key))
                now = merge.turned_off_like(merged[keys[0]].fields, before)
                for key in keys[:-1] if both_reworded else keys:
                    merged[key] = (merge.purged if merged[old].purged else merge.withdrawn)(merged[key])
            for key in keys:
                if (entry := merged[key]).stands:
                    merged[key] = merge.edited(entry, merge.carried_over(before, now, entry.fields))

    def _synced_wording(self, fields: Fields) -> str | None:
        """Finds the rule, as it stood at the last sync, that this one rewords."""
        old = fields.get("replaces")
        seen = set()
        while isinstance(old, str) and old not in seen:
            if self._known(old).stands or old in self._purged.ids:
                return old
            seen.add(old)
            old = self._remote.get(old, UNKNOWN).fields.get("replaces")
        return None

    def _was_forgotten(self, key: str) -> bool:
        """Tells whether the user forgot the rule. Turning down an imported copy of it does not count."""
        record = self._transaction.get(key)
        if not record or record["status"] != "rejected" or record["rejection_reason"] == WITHDRAWN_ELSEWHERE:
            return False
        return record["source"] != "import" or bool(record["approved_at"])

    def _unite_repeats(self, merged: dict[str, Entry]) -> None:
        """Merges a rule that was taught on two machines, so that it is delivered once."""
        leads = {
            _identity(entry.fields): key
            for key, entry in merged.items()
            if entry.stands and key not in self._local and "merged_into" not in entry.fields
        }
        for key, entry in merged.items():
            if entry.stands and key in self._local and key not in self._remote:
                lead = leads.get(_identity(entry.fields))
                if lead and "merged_into" not in entry.fields:
                    count = merged[lead].fields.get("count", 1) + entry.fields.get("count", 1)
                    merged[lead] = merge.edited(merged[lead], {"count": count})
                    merged[key] = merge.edited(entry, records.merged_with(lead, entry.fields["correction"]))

    def _unite_team_copies(self) -> None:
        """A rule that arrives and the team's copy of it are one rule, with one state."""
        for copy in [each for each in self._transaction.all() if each["team"] and each["status"] in LIVE]:
            if copy["merged_into"] in self._new_guards:
                self._transaction.put(records.changed(copy, guards=self._new_guards[copy["merged_into"]]))
            elif not copy["merged_into"]:
                self._transaction.put(with_own_twin(self._transaction, copy))

    def _erase(self, merged: dict[str, Entry]) -> None:
        """Erases what was purged elsewhere, with the wordings and copies that only this machine has."""
        ids = [key for key, entry in merged.items() if entry.purged and not self._known(key).purged]
        if named := list(filter(None, map(self._transaction.get, ids))):
            family = family_of(self._transaction, named)
            found = [record for record in family if not merged.get(record["id"], UNKNOWN).stands]
            erase(self._transaction, found)
            for key in (record["id"] for record in found):
                self._synced.erased.append(key)
                if key in merged and not merged[key].purged:
                    merged[key] = merge.purged(merged[key])

    def _store(self, key: str, entry: Entry) -> None:
        record = self._transaction.get(key)
        local = self._local.get(key)
        if not entry.stands:
            self._ledger.quirks.pop(key, None)
            if record and local:
                self._withdraw(record)
            return
        if self._is_requeued(key) and entry == self._known(key):
            return
        if not (record and local):
            record = rule_of(key, entry.fields)
            earlier = self._synced_wording(entry.fields) or record["replaces"]
            record = self._transaction.put(records.changed(record, replaces=earlier))
            self._synced.added.append(record)
        elif local != entry.fields:
            record = self._change(record, updated(record, local, entry.fields))
        now = local if local == entry.fields else fields_of(record)
        self._ledger.quirks[key] = merge.difference(entry.fields, now)

    def _change(self, old: Record, new: Record) -> Record:
        if old["replaces"] and not self._transaction.get(new["replaces"] or ""):  # That one never came here.
            new = records.changed(new, replaces=old["replaces"])
        if new == old:
            return old
        if new["guards"] != old["guards"]:
            self._new_guards[new["id"]] = new["guards"]
        path = new["applied_to"]
        if path and new["paths"] != old["paths"]:
            remove_line(self._transaction, old)
            new = records.changed(new, status="approved", applied_to=None, pinned=True)
        elif path and new["correction"] != old["correction"]:
            # A line that the user has reworded or removed is theirs.
            if blocks.line_of(blocks.read_text(path), old["id"]) == line_for(old, path):
                self._transaction.set_line(path, new["id"], line_for(new, path))
        self._synced.changed.append(self._transaction.put(new))
        return self._synced.changed[-1]

    def _withdraw(self, record: Record) -> None:
        remove_line(self._transaction, record)
        gone = {"status": "rejected", "rejection_reason": WITHDRAWN_ELSEWHERE, "applied_to": None}
        # A wording that lost to another machine's is linked to it, so that a purge finds both.
        wordings = [record["id"], *self._wordings_before(record)]
        gone["replaced_by"] = next(filter(None, map(self._successors.get, wordings)), None)
        self._synced.withdrawn.append(
            self._transaction.put(records.changed(record, **gone, pinned=False, guards=[]))
        )


def _identity(fields: Fields) -> tuple[str, str, str]:
    return text_key(fields["correction"]), agent_key(fields.get("agent")), str(fields.get(SCOPE))
