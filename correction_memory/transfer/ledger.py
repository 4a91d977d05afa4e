"""What this machine knew at its last sync. Comparing the store with it finds every change, however made."""

from __future__ import annotations

import os
import shutil
import stat
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

import filelock

from ..errors import StoreBusyError, StoreError
from ..store.layout import Layout
from ..system import files, jsonl
from . import shared_file
from .merge import Entry, Fields, withdrawn

_WAIT_SECONDS = 60


class Ledger:
    """Read under `sync_lock`, and saved under the store's lock too, whose takers clear temporary files.

    `quirks` has, by id, the fields that read differently here without being edits, such as the `pinned`
    of an applied rule. `purges_seen` is how many of the store's purges have been passed on.
    """

    def __init__(self, layout: Layout) -> None:
        self._path = os.path.join(layout.state, "synced.jsonl")
        self.remote = ""
        self.purges_seen = 0
        self.entries: dict[str, Entry] = {}
        self.quirks: dict[str, Fields] = {}
        for line in jsonl.read_objects(self._path):
            with suppress(KeyError, ValueError):  # As if that rule had never been synced.
                if "remote" in line:
                    self.remote, self.purges_seen = line["remote"], line["purges_seen"]
                else:
                    self.entries[line["id"]] = shared_file.from_line(line)
                    self.quirks[line["id"]] = line["quirks"]

    def save(self) -> None:
        lines = (
            {**shared_file.as_line(rule_id, entry), "quirks": self.quirks.get(rule_id, {})}
            for rule_id, entry in self.entries.items()
        )
        data = jsonl.dump_lines([{"remote": self.remote, "purges_seen": self.purges_seen}, *lines])
        if data != files.read(self._path):
            files.replace(self._path, data)


@contextmanager
def sync_lock(layout: Layout) -> Iterator[None]:
    """One sync or purge at a time. Taken before the store's lock, which never waits for the network."""
    path = os.path.join(layout.state, "sync.lock")
    try:
        layout.prepare()
        held = filelock.FileLock(path, mode=files.PRIVATE).acquire(timeout=_WAIT_SECONDS)
    except filelock.Timeout:
        raise StoreBusyError("A sync is running; try again when it has finished.") from None
    except OSError as error:
        raise StoreError(f"Cannot write {files.explained(error, path)}") from error
    with held:
        yield


@contextmanager
def working_copy(layout: Layout) -> Iterator[str]:
    """Lasts for one sync, so that no earlier wording lingers in git's objects.

    Each has a folder of its own, since the git of a sync that was killed may still be writing to the last.
    """
    try:
        yield os.path.join(layout.state, "sync", os.urandom(4).hex())
    finally:
        with suppress(OSError):
            _remove_working_copies(layout)


def _remove_working_copies(layout: Layout) -> None:
    folder = os.path.join(layout.state, "sync")
    if os.path.isdir(folder):
        for parent, _, names in os.walk(folder):
            for name in names:  # Git's objects are read-only, which on Windows prevents their removal.
                os.chmod(os.path.join(parent, name), stat.S_IWRITE)
        shutil.rmtree(folder)


def erase_synced(layout: Layout, ids: Collection[str]) -> None:
    """Erases these rules' words from everything that sync keeps on this machine."""
    _remove_working_copies(layout)
    ledger = Ledger(layout)
    if known := ledger.entries.keys() & set(ids):
        for rule_id in known:
            ledger.entries[rule_id], ledger.quirks[rule_id] = withdrawn(ledger.entries[rule_id]), {}
        ledger.save()
