"""One sync: fetch, merge under the store's lock, push; and again if another machine pushed first."""

from __future__ import annotations

import random
import time
from dataclasses import dataclass

from ..errors import InvalidInputError
from ..store import cache
from ..store.store import Store
from ..store.transaction import locked
from .git import GitError, Remote, address_of
from .ledger import NAME, Ledger, SharedFile, sync_lock, working_copy
from .merge import Entry
from .reconcile import Missing, Received, Reconciliation

_ATTEMPTS = 8
_LOCK_WAIT_SECONDS = 10


@dataclass
class Synced:
    remote: str
    sent: int
    received: Received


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
            received = Received()
            sent = _exchange(store, ledger, Remote(address, folder, NAME), received, missing)
        return Synced(address, sent, received)


def _exchange(store: Store, ledger: Ledger, remote: Remote, received: Received, missing: Missing) -> int:
    for attempt in range(1, _ATTEMPTS + 1):
        shared = SharedFile(remote.fetch())
        received.problems = list(shared.problems)
        entries = _merge(store, ledger, shared, received, missing)
        news = [key for key, entry in entries.items() if entry != shared.entries.get(key)]
        if not (sent := len(set(news) - shared.newer_ids)):
            return 0
        try:
            remote.push(shared.rewritten(entries))
            return sent
        except GitError:
            time.sleep(random.uniform(0.05, 0.15) * attempt)  # The winner of a race may still be writing.
            if not remote.has_moved():
                raise
    raise GitError("Other machines kept pushing first; run `correction-memory sync` again.")


def _merge(
    store: Store, ledger: Ledger, shared: SharedFile, received: Received, missing: Missing
) -> dict[str, Entry]:
    with store.transaction() as transaction:
        entries = Reconciliation(transaction, ledger, shared, received, missing).run()
    # After the store: a ledger that ran ahead of it would make arrivals look like deletions.
    with locked(store, _LOCK_WAIT_SECONDS):
        ledger.save()
        if received.erased:
            cache.clear(store.layout)
    return entries
