"""What hooks read in place of the record files, so that their time does not grow with the store.

The index is trusted only while the files' signature is unchanged, so a hand edit shows at once.
Our own writes patch it and need no rebuild.
"""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ..project import Project
from ..text.terms import text_key
from ..text.times import DAY
from . import lifecycle
from .cache import Cache, Stale
from .records import Record, Rule
from .settings import Settings
from .snapshot import Snapshot

if TYPE_CHECKING:
    from .store import Store

_TABLES = ("rules", "guarded", "with_paths", "places", "unreviewed", "waiting")
_PROBLEMS_KEPT = 3

_NAME = "index"


def build(cache: Cache, snapshot: Snapshot, store: Store) -> dict[str, Any]:
    """Sets every section, and returns the head."""
    tables: dict[str, dict[str, object]] = {name: {} for name in _TABLES}
    head = {"version": os.urandom(8).hex(), "valid_from": 0.0, "problems": snapshot.problems[:_PROBLEMS_KEPT]}
    now = store.now()
    for record in snapshot.records.values():
        for name, row in _rows(record, head, store.settings, now).items():
            tables[name][record["id"]] = row
    for name, table in tables.items():
        cache.set(name, table)
    lines = (_directory_line(r, snapshot.homes.get(r["id"], "")) for r in snapshot.records.values())
    cache.set("directory", "".join(lines))
    return head


def apply_changes(
    cache: Cache, head: dict[str, Any], changes: Mapping[str, tuple[Record | None, str]], store: Store
) -> None:
    directory: str = cache.get("directory")
    for record_id, (record, home) in changes.items():
        at = directory.find(f"\t{record_id}\t")
        if at >= 0:
            directory = directory[:at] + directory[directory.find("\n", at) + 1 :]
        if record:
            directory += _directory_line(record, home)
        rows = _rows(record, head, store.settings, store.now()) if record else {}
        for name in _TABLES if at >= 0 else rows:
            table = cache.get(name)
            if table.get(record_id) != rows.get(name):
                table.pop(record_id, None)
                cache.set(name, table | ({record_id: rows[name]} if name in rows else {}))
                if name == "rules":
                    head["version"] = os.urandom(8).hex()
    cache.set("directory", directory)


def _directory_line(record: Record, home: str) -> str:
    return f"\t{record['id']}\t{text_key(record['correction'])}\t{home}\n"


def _rows(record: Record, head: dict[str, Any], settings: Settings, now: float) -> dict[str, object]:
    """Returns the record's row in each table that lists it."""
    if record["status"] in ("rejected", "expired"):
        return {}
    until = lifecycle.expires_at(record, settings)
    if until < now - settings.pending_days * DAY:
        head["valid_from"] = max(head["valid_from"], until)
        return {}
    if record["status"] in lifecycle.LIVE:
        row = lifecycle.as_rule(record, until)
        listed = {"rules": True, "guarded": record["guards"], "with_paths": record["paths"]}
        rows: dict[str, object] = {name: row for name in listed if listed[name]}
        if record["team"] or (record["project"] and not record["repository"]):
            rows["places"] = record["project"], record["repository"], bool(record["team"])
        return rows
    if lifecycle.is_auto_stored(record, settings):
        return {"waiting": until, "rules": lifecycle.as_rule(record, until)}
    if record["source"] == "typed" and record["confidence"] >= lifecycle.CONFIDENT:
        return {"waiting": until, "unreviewed": lifecycle.as_rule(record, until)}
    return {"waiting": until}


class Index:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._cache = Cache(store.layout, _NAME)
        try:
            self._head: dict[str, Any] = self._cache.open()
            if not self.is_current():
                raise Stale
        except Stale:
            self._rebuild()

    def is_current(self) -> bool:
        # Long-expired records are left out, which a clock set back could bring to life.
        return bool(self._head["source"] == self._source() and self._store.now() >= self._head["valid_from"])

    @property
    def version(self) -> str:
        """Changes whenever `rules` may have."""
        return str(self._head["version"])

    @property
    def problems(self) -> list[str]:
        """Describes the first few unreadable lines."""
        return list(self._head["problems"])

    def rules(self) -> list[Rule]:
        """Returns the rules to deliver. Some may have just lapsed, so callers check `until`."""
        return list(self._section("rules").values())

    def rule(self, rule_id: str) -> Rule | None:
        rules: dict[str, Rule] = self._section("rules")
        return rules.get(rule_id)

    def guarded(self) -> list[Rule]:
        return list(self._section("guarded").values())

    def with_paths(self) -> list[Rule]:
        return list(self._section("with_paths").values())

    def has_team_rules(self, project: Project) -> bool:
        places = set(self._section("places").values())
        return any(is_teams and project.matches(path, remote) for path, remote, is_teams in places)

    def has_rules_by_path(self, project: Project) -> bool:
        """Tells whether some rule knows the project by its path alone."""
        return any(place[:2] == (project.path, None) for place in self._section("places").values())

    def unreviewed(self) -> dict[str, Rule]:
        """Returns the confident typed captures that are still pending, by id."""
        return dict(self._section("unreviewed"))

    def waiting(self, now: float) -> int:
        return sum(until > now for until in self._section("waiting").values())

    def places(self, word: str) -> dict[str, str]:
        """Returns the id and the file of each record that has this id or text key."""
        directory: str = self._section("directory")
        found = {}
        at = directory.find(f"\t{word}\t")
        while at >= 0:
            start = directory.rfind("\n", 0, at) + 1
            end = directory.find("\n", at)
            _, record_id, _, home = directory[start:end].split("\t", 3)
            found[record_id] = home
            at = directory.find(f"\t{word}\t", end)
        return found

    def patch(self, changes: Mapping[str, tuple[Record | None, str]]) -> None:
        """Follows a write made under the lock. `changes` has each record, or None, and its file."""
        try:
            apply_changes(self._cache, self._head, changes, self._store)
        except Stale:
            return
        self._cache.save({**self._head, "source": self._source()})

    def _source(self, signature: object = None) -> object:
        settings = self._store.settings
        periods = settings.rule_days, settings.kept_rules_lapse, settings.pending_days, settings.auto_store
        return signature or self._store.layout.signature(), periods

    def _section(self, name: str) -> Any:
        try:
            return self._cache.get(name)
        except Stale:
            self._rebuild()
            return self._cache.get(name)

    def _rebuild(self) -> None:
        snapshot = self._store.read()
        self._cache.reset()
        self._head = {**build(self._cache, snapshot, self._store), "source": self._source(snapshot.signature)}
        self._cache.save(self._head)
