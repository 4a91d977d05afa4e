"""What hooks read in place of the record files, so that their time does not grow with the store.

The index is trusted only while the files' signature is unchanged, so a hand edit shows at once.
Our own writes patch it and need no rebuild.
"""

from __future__ import annotations

from .cache import Cache, Stale

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from ..model.record import Record, Rule
    from .reader import Reader

_NAME = "index"


class Index:
    def __init__(self, store: Reader) -> None:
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
        """The first few unreadable lines."""
        return list(self._head["problems"])

    def rules(self) -> list[Rule]:
        """The rules that are delivered, with those that have just lapsed: check `until`."""
        return list(self._section("rules").values())

    def rule(self, rule_id: str) -> Rule | None:
        rules: dict[str, Rule] = self._section("rules")
        return rules.get(rule_id)

    def guarded(self) -> list[Rule]:
        return list(self._section("guarded").values())

    def with_paths(self) -> list[Rule]:
        return list(self._section("with_paths").values())

    def unreviewed(self) -> dict[str, Rule]:
        """Confident typed captures that are still pending, by id."""
        return dict(self._section("unreviewed"))

    def waiting(self, now: float) -> int:
        return sum(until > now for until in self._section("waiting").values())

    def places(self, word: str) -> dict[str, str]:
        """Id and file of each record with this id or text key."""
        directory: str = self._section("directory")
        found, at = {}, directory.find(f"\t{word}\t")
        while at >= 0:
            start, end = directory.rfind("\n", 0, at) + 1, directory.find("\n", at)
            _, record_id, _, home = directory[start:end].split("\t", 3)
            found[record_id] = home
            at = directory.find(f"\t{word}\t", end)
        return found

    def patch(self, changes: Mapping[str, tuple[Record | None, str]]) -> None:
        """Follows a write made under the lock. `changes` has each record, or None, and its file."""
        from .index_rows import apply_changes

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
        from .index_rows import build

        snapshot = self._store.read()
        self._cache.reset()
        self._head = {**build(self._cache, snapshot, self._store), "source": self._source(snapshot.signature)}
        self._cache.save(self._head)
