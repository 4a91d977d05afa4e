"""What a sync compares: the one file in the remote, and what this machine knew at its last sync."""

from __future__ import annotations

import json
import os
import shutil
import stat
from collections.abc import Collection, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Annotated, Any

from pydantic import BaseModel, Field, ValidationError

from ..errors import InvalidInputError
from ..store import jsonl
from ..store.layout import Layout
from ..store.records import FORMAT_VERSION, SYNCED
from ..store.transaction import holding
from ..text import files
from .merge import GUARD, Entry, Fields, link_in, rule_of, withdrawn
from .outside import without_secrets

NAME = "rules.jsonl"

_Count = Annotated[int, Field(ge=1, lt=2**53)]

_WAIT_SECONDS = 60


class _Line(BaseModel):
    id: str = Field(pattern=r"^[\w-]{1,200}$")
    life: _Count
    rule: dict[str, Any] = {}
    edits: dict[str, _Count] = {}
    purged: bool = False


class SharedFile:
    """Lines that cannot be read are reported, and written back as they were."""

    def __init__(self, data: bytes) -> None:
        self.entries: dict[str, Entry] = {}
        self.newer_ids: set[str] = set()
        self.problems: list[str] = []
        self._unread: list[tuple[str, str]] = []
        try:
            lines = list(jsonl.entries(data))
        except ValueError as error:
            raise InvalidInputError(f"The remote's {NAME}: {error}; save it as UTF-8.") from None
        for line in lines:
            self._read(line)

    def rewritten(self, entries: Mapping[str, Entry]) -> bytes:
        """Returns the new file. A damaged line gives way to a sound entry for the same rule."""
        sound = {key: entry for key, entry in sorted(entries.items()) if key not in self.newer_ids}
        lines = [json.dumps(as_line(*item), ensure_ascii=False) for item in sound.items()]
        lines += [raw for rule_id, raw in self._unread if rule_id not in sound]
        return "".join(line + "\n" for line in lines).encode("utf-8", "surrogateescape")

    def _read(self, line: jsonl.Entry) -> None:
        value = line.value if isinstance(line.value, dict) else {}
        rule_id = str(value.get("id"))
        version = value.get("v")
        try:
            if isinstance(version, (int, float)) and version > FORMAT_VERSION:
                self.newer_ids.add(rule_id)
                raise ValueError(f"written in format {version} by a newer correction-memory; upgrade")
            if not value:
                raise ValueError(line.problem or "not a JSON object")
            entry = from_line(value)
            if entry.stands:
                rule_of(rule_id, entry.fields)
                entry = Entry(entry.life, without_secrets(entry.fields), entry.edits)
            self.entries[rule_id] = entry
        except ValueError as error:
            self.problems.append(f"the remote's {NAME}:{line.line}: {str(error).rstrip('.')}")
            self._unread.append((rule_id, line.raw))


def as_line(rule_id: str, entry: Entry) -> dict[str, Any]:
    rest = {"rule": dict(sorted(entry.fields.items())), "edits": dict(sorted(entry.edits.items()))}
    line = {"v": FORMAT_VERSION, "id": rule_id, "life": entry.life, "purged": entry.purged, **rest}
    return {key: value for key, value in line.items() if value}


def from_line(value: dict[str, Any]) -> Entry:
    try:
        line = _Line.model_validate(value)
    except ValidationError as error:
        first = error.errors()[0]
        raise ValueError(f"`{first['loc'][0]}`: {first['msg']}") from None
    if line.life % 2 == 0:
        return Entry(line.life, link_in(line.rule), purged=line.purged)
    return Entry(line.life, _renamed(line.rule), _renamed(line.edits))


def _renamed(fields: dict[str, Any]) -> dict[str, Any]:
    """Replaces the other prefix that release 0.2 gave some guards' fields."""
    return {name.replace(SYNCED, GUARD, 1): value for name, value in fields.items()}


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
                    self.remote = line["remote"]
                    self.purges_seen = line["purges_seen"]
                else:
                    self.entries[line["id"]] = from_line(line)
                    self.quirks[line["id"]] = _renamed(line["quirks"])

    def save(self) -> None:
        lines = (
            {**as_line(rule_id, entry), "quirks": self.quirks.get(rule_id, {})}
            for rule_id, entry in self.entries.items()
        )
        data = jsonl.dump_lines([{"remote": self.remote, "purges_seen": self.purges_seen}, *lines])
        if data != files.read(self._path):
            files.replace(self._path, data)


def sync_lock(layout: Layout) -> AbstractContextManager[None]:
    """Allows one sync or purge at a time. The store's lock comes after, and never waits for the network."""
    return holding(layout, os.path.join(layout.state, "sync.lock"), _WAIT_SECONDS)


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
            ledger.entries[rule_id] = withdrawn(ledger.entries[rule_id])
            ledger.quirks[rule_id] = {}
        ledger.save()
