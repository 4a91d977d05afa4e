"""Records as JSONL that `import` reads back."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ..model import records
from ..model.record import Record
from ..store.store import Store
from .outside import without_secrets


def is_worth_moving(store: Store, record: Record) -> bool:
    """Rules, lapsed ones too, and what still awaits review. The team's rules move with the repository."""
    if record["team"]:
        return False
    if record["status"] == "pending":
        return store.status(record) == "pending"
    return record["status"] != "rejected"


def exported(chosen: Iterable[Record]) -> list[dict[str, Any]]:
    """Without the user's raw words, their trust, or the path of an instruction file."""
    private = {"applied_to": None, "team": None, "checkouts": list[str]()}
    return [without_secrets(records.to_line(records.changed(r, **private))) for r in chosen]
