"""`forget --purge`: erases a rule's words from everything that we store."""

from __future__ import annotations

import os
import re
from contextlib import suppress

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


def purge(store: Store, prefixes: list[str], checkout: str | None = None) -> list[Record]:
    """Removes the records with their earlier wordings and merged twins. It cannot be undone."""
    layout = store.layout
    with sync_lock(layout), store.transaction() as transaction:
        family = family_of(transaction, [transaction.resolve(p) for p in prefixes])
        erase(transaction, family, checkout)
        erase_synced(layout, [record["id"] for record in family])
    with locked(store):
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


def erase(transaction: Transaction, family: list[Record], checkout: str | None = None) -> None:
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
        remove_line(transaction, record, checkout)
        # Reworded or not, the line may hold what is to be erased.
        for path in files_with_line(record, checkout):
            transaction.spare(path, record["id"], "", "")
    of_others = {text for record in transaction.all() for text in (record["id"], record["correction"])}
    _erase_from_state(layout, family, of_others)


def family_of(transaction: Transaction, named: list[Record]) -> list[Record]:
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


def _erase_from_state(layout: Layout, family: list[Record], of_others: set[str]) -> None:
    ids = {record["id"] for record in family}
    texts = {text for record in family for text in (record["correction"], record["context"]) if text}
    either = "|".join(map(re.escape, sorted(texts, key=len, reverse=True)))
    not_mid_word = "(?:(?<![a-z0-9])|(?![a-z0-9]))"
    words = re.compile(f"{not_mid_word}(?:{either}){not_mid_word}", re.IGNORECASE)

    def without_words(text: str) -> str:
        return text if text in of_others else words.sub(ERASED, text)

    journal.erase(layout, ids)
    notes = [os.path.join(folder, name) for folder, _, names in os.walk(layout.sessions) for name in names]
    # One prompt can hold several corrections, so other records' contexts may quote this one.
    for path in [layout.contexts, layout.faults, *notes]:
        old = jsonl.read_values(path)
        kept = [value for value in old if not (isinstance(value, dict) and str(value.get("id")) in ids)]
        if (new := jsonl.dump_lines(jsonl.map_texts(kept, without_words, depth=100))) != files.read(path):
            files.replace(path, new)
