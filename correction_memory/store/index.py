"""What hooks read in place of the record files, so that their time does not grow with the store.

The index is trusted only while the files' signature is unchanged, so a hand edit shows at once.
Our own writes patch it and need no rebuild.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from ..project import Project
from ..text.terms import text_key
from ..text.times import DAY
from . import lifecycle
from .cache import Cache, Stale
from .layout import Layout
from .records import Record, Rule
from .settings import Settings
from .snapshot import read_snapshot

_TABLES = ("rules", "guarded", "with_paths", "places", "unreviewed", "waiting")
_PROBLEMS_KEPT = 3


class Index:
    def __init__(self, layout: Layout, settings: Settings, now: Callable[[], float]) -> None:
        self._layout = layout
        self._settings = settings
        self._now = now
        self._cache = Cache(layout, "index")
        with suppress(Stale):
            self._head: dict[str, Any] = self._cache.open()
            if self.is_current():
                return
        self._rebuild()

    def is_current(self) -> bool:
        # Long-expired records are left out, which a clock set back could bring to life.
        return bool(self._head["source"] == self._source() and self._now() >= self._head["valid_from"])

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
        with suppress(Stale):
            for record_id, (record, home) in changes.items():
                self._patch(record_id, record, home)
            self._cache.save({**self._head, "source": self._source()})

    def _patch(self, record_id: str, record: Record | None, home: str) -> None:
        directory: str = self._cache.get("directory")
        before, is_known, rest = directory.partition(f"\t{record_id}\t")
        line = _directory_line(record, home) if record else ""
        self._cache.set("directory", before + rest.partition("\n")[2] + line)
        rows = self._rows(record) if record else {}
        for name in _TABLES if is_known else rows:
            table = self._cache.get(name)
            if table.get(record_id) != rows.get(name):
                table.pop(record_id, None)
                self._cache.set(name, table | ({record_id: rows[name]} if name in rows else {}))
                if name == "rules":
                    self._head["version"] = os.urandom(8).hex()

    def _rebuild(self) -> None:
        snapshot = read_snapshot(self._layout, self._settings)
        self._head = {
            "source": self._source(snapshot.signature),
            "version": os.urandom(8).hex(),
            "valid_from": 0.0,
            "problems": snapshot.problems[:_PROBLEMS_KEPT],
        }
        self._cache.reset()
        for name in _TABLES:
            self._cache.set(name, {})
        for record_id, record in snapshot.records.items():
            for name, row in self._rows(record).items():
                self._cache.get(name)[record_id] = row
        lines = (_directory_line(r, snapshot.homes.get(key, "")) for key, r in snapshot.records.items())
        self._cache.set("directory", "".join(lines))
        self._cache.save(self._head)

    def _rows(self, record: Record) -> dict[str, object]:
        """Returns the record's row in each table that lists it."""
        if record["status"] in ("rejected", "expired"):
            return {}
        until = lifecycle.expires_at(record, self._settings)
        if until < self._now() - self._settings.pending_days * DAY:
            self._head["valid_from"] = max(self._head["valid_from"], until)
            return {}
        if record["status"] in lifecycle.LIVE:
            row = lifecycle.as_rule(record, until)
            listed = {"rules": True, "guarded": record["guards"], "with_paths": record["paths"]}
            rows: dict[str, object] = {name: row for name in listed if listed[name]}
            if record["team"] or (record["project"] and not record["repository"]):
                rows["places"] = record["project"], record["repository"], bool(record["team"])
            return rows
        if lifecycle.is_auto_stored(record, self._settings):
            return {"waiting": until, "rules": lifecycle.as_rule(record, until)}
        if record["source"] == "typed" and record["confidence"] >= lifecycle.CONFIDENT:
            return {"waiting": until, "unreviewed": lifecycle.as_rule(record, until)}
        return {"waiting": until}

    def _source(self, signature: object = None) -> object:
        settings = self._settings
        periods = settings.rule_days, settings.kept_rules_lapse, settings.pending_days, settings.auto_store
        return signature or self._layout.signature(), periods

    def _section(self, name: str) -> Any:
        try:
            return self._cache.get(name)
        except Stale:
            self._rebuild()
            return self._cache.get(name)


def _directory_line(record: Record, home: str) -> str:
    return f"\t{record['id']}\t{text_key(record['correction'])}\t{home}\n"
