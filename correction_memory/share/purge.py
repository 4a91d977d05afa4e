"""`forget --purge`: erases a rule's words from everything that we store."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from ..review.applying import files_with_line, remove_line
from ..store import cache, journal, jsonl
from ..store.contexts import fingerprint, with_contexts
from ..store.layout import TEAM_FILE, Layout
from ..store.records import Record
from ..store.store import Store
from ..store.transaction import Transaction, locked
from ..text import files
from ..text.display import ERASED
from ..text.terms import text_key
from .ledger import erase_synced, sync_lock
from .team_file import TeamFileError, read_rules


def purge(store: Store, prefixes: list[str]) -> list[Record]:
    """Removes the records with their earlier wordings and merged twins. It cannot be undone."""
    layout = store.layout
    with sync_lock(layout), store.transaction() as transaction:
        family = _family(transaction, [transaction.resolve(p) for p in prefixes])
        erase(transaction, family)
        erase_synced(layout, [record["id"] for record in family])
    with locked(store, 10):
        cache.clear(layout)
    return family


def remaining_copies(family: list[Record]) -> list[str]:
    """Returns a sentence for each team file that still has one of these rules. It is not ours to erase."""
    folders = {folder for record in family for folder in (record["project"], *record["checkouts"]) if folder}
    keys = {text_key(record["correction"]) for record in family}
    sentences = []
    for folder in sorted(folders):
        with suppress(TeamFileError):
            if any(text_key(rule.rule) in keys for rule in read_rules(folder).values()):
                sentences.append(
                    f"{os.path.join(folder, TEAM_FILE)} still has this rule. Delete it there; "
                    "if that file was committed, git's history keeps it too."
                )
    return sentences


def erase(transaction: Transaction, family: list[Record]) -> None:
    """Erases the records' words. The caller clears the cache, once the transaction has been committed."""
    layout = transaction.store.layout
    family = with_contexts(layout, family)
    marks = [
        {"id": r["id"], "keys": [fingerprint(r["correction"]), fingerprint(r["context"])]} for r in family
    ]
    files.append(layout.purged, jsonl.dump_lines(marks))
    # Records go last, at the commit: if this is cut short, the id still works for a second try.
    for record in family:
        transaction.delete(record["id"])
        remove_line(transaction, record)
        for path in files_with_line(record):  # Reworded or not, the line may hold what is to be erased.
            transaction.spare(path, record["id"], "", "")
    _erase_from_state(layout, family, {record["correction"] for record in transaction.all()})


def _family(transaction: Transaction, named: list[Record]) -> list[Record]:
    family = {record["id"]: record for record in named}
    everything = transaction.all()
    while True:
        earlier = {record["replaces"] for record in family.values()}
        keys = {text_key(record["correction"]) for record in family.values()}
        found = [r for key in keys for r in transaction.same_text(key)]
        found += [
            r
            for r in everything
            if r["id"] in earlier
            or r["merged_into"] in family
            or (r["replaced_by"] in family and r["rejection_reason"] != "superseded")
        ]
        if all(record["id"] in family for record in found):
            return list(family.values())
        family.update((record["id"], record) for record in found)


def _erase_from_state(layout: Layout, family: list[Record], other_rules: set[str]) -> None:
    ids = {record["id"] for record in family}
    texts = {text for record in family for text in (record["correction"], record["context"]) if text}
    either = "|".join(map(re.escape, sorted(texts, key=len, reverse=True)))
    not_mid_word = "(?:(?<![a-z0-9])|(?![a-z0-9]))"
    words = re.compile(f"{not_mid_word}(?:{either}){not_mid_word}", re.IGNORECASE)

    def without_words(text: str) -> str:
        return text if text in other_rules else words.sub(ERASED, text)

    def without_family(batch: journal.Batch) -> journal.Batch | None:
        batch["records"] = {key: pair for key, pair in batch["records"].items() if key not in ids}
        for path, lines in batch["lines"].items():
            batch["lines"][path] = {key: pair for key, pair in lines.items() if key not in ids}
        return batch if batch["records"] else None

    journal.rewrite(layout, without_family)
    # One prompt can hold several corrections, so other records' contexts may quote this one.
    contexts = [line for line in jsonl.read_objects(layout.contexts) if line.get("id") not in ids]
    files.replace(layout.contexts, jsonl.dump_lines(_erased(line, without_words) for line in contexts))
    notes = [os.path.join(folder, name) for folder, _, names in os.walk(layout.sessions) for name in names]
    for path in [layout.faults, *notes]:
        old = list(_values_in(path))
        kept = [value for value in old if not (isinstance(value, dict) and str(value.get("id")) in ids)]
        if (new := _erased(kept, without_words)) != old:
            files.replace(path, jsonl.dump_lines(new))


def _values_in(path: str) -> Iterator[Any]:
    for line in files.read(path).splitlines():
        with suppress(ValueError):
            yield jsonl.loads(line.decode())


def _erased(value: Any, erase_from: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: item if key == "id" else _erased(item, erase_from) for key, item in value.items()}
    if isinstance(value, list):
        return [_erased(item, erase_from) for item in value]
    return erase_from(value) if isinstance(value, str) else value
