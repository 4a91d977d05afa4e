"""Gives each rule the number, such as R3, by which the user names it."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress

from ..errors import StoreError
from ..text import files
from . import jsonl
from .lifecycle import LIVE
from .records import Record
from .store import Store
from .transaction import locked


def rule_numbers(store: Store, records: dict[str, Record]) -> dict[str, int]:
    """Returns numbers by id. A rule is numbered when it is first shown, and no number is used again."""
    known = store.numbers()
    new = _new_numbers(records, known)
    if new:
        # In a store that cannot be written, every reader still works out the same numbers.
        with suppress(StoreError, ImportError), locked(store, 2):
            known = store.numbers()
            new = _new_numbers(records, known)
            lines = ({"id": key, "number": number} for key, number in new.items())
            files.append(store.layout.numbers, jsonl.dump_lines(lines))
    return {key: number for key, number in {**known, **new}.items() if key in records}


def _new_numbers(records: dict[str, Record], known: dict[str, int]) -> dict[str, int]:
    """A rule inherits the number of its old wording, of its old version, or of the team's copy of it."""
    rules = sorted(filter(has_number, records.values()), key=lambda rule: rule["approved_at"] or rule["ts"])
    taken: set[int] = set()
    unnumbered = []
    for rule in rules:
        if rule["id"] in known and known[rule["id"]] not in taken:
            taken.add(known[rule["id"]])
        else:
            unnumbered.append(rule)
    highest = max(known.values(), default=0)
    copies: dict[str, list[str]] = {}
    for copy in (record for record in records.values() if record["team"]):
        copies.setdefault(copy["merged_into"] or "", []).append(copy["id"])
    new = {}
    for rule in unnumbered:
        inherited = (known[key] for key in _forerunners(rule, records, copies) if key in known)
        number = next((number for number in inherited if number not in taken), highest + 1)
        highest = max(highest, number)
        taken.add(number)
        new[rule["id"]] = number
    return new


def _forerunners(rule: Record, records: dict[str, Record], copies: dict[str, list[str]]) -> Iterable[str]:
    ids = earlier_wordings(rule, records)[1:] + copies.get(rule["id"], [])
    if rule["team"]:
        name = rule["team"].partition("@")[0]
        versions = (
            other for other in records.values() if other["team"] and other["project"] == rule["project"]
        )
        ids += [other["id"] for other in versions if str(other["team"]).partition("@")[0] == name]
    return ids


def earlier_wordings(rule: Record, records: dict[str, Record]) -> list[str]:
    """Returns the rule's id, then those of the wordings that it replaced, the latest first."""
    ids = [rule["id"]]
    while (earlier := records[ids[-1]]["replaces"]) and earlier in records and earlier not in ids:
        ids.append(earlier)
    return ids


def has_number(record: Record) -> bool:
    return record["status"] in LIVE and not record["merged_into"]
