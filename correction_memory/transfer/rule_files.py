"""Turns the rules of instruction files, of Cursor's `.mdc` and of hookify's files into pending records."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from typing import Any

from ..capture.written.documents import Document, Library
from ..capture.written.outline import WrittenRule, sentences_of
from ..errors import InvalidInputError
from ..guard.call import GuardError
from ..guard.spec import read_guards
from ..model import records
from ..model.record import Record
from ..store import written_lines
from ..text.times import to_iso
from .formats import Contents
from .hookify import guards_of, is_hookify
from .outside import admitted

# The scope of the rules in a file, as `scope_of` gives it.
Scope = Callable[[str], dict[str, Any]]


def is_rule_file(path: str) -> bool:
    return path.lower().endswith((".md", ".mdc", ".markdown", ".cursorrules"))


def contents_of(library: Library, scope: Scope, now: float, agent: str | None = None) -> Contents:
    contents = Contents(problems=list(library.problems))
    for document in library.documents:
        for rule in _rules_of(document):
            try:
                record = record_of(document, rule, scope, now, agent)
                contents.pending.append(_with_own_guards(record, document, contents.problems))
            except (ValueError, InvalidInputError) as error:
                contents.problems.append(f"{document.path}:{rule.line}: {str(error).rstrip('.')}")
    return contents


def record_of(
    document: Document, rule: WrittenRule, scope: Scope, now: float, agent: str | None = None
) -> Record:
    """Raises ValueError or InvalidInputError for a rule beyond the store's limits."""
    place = scope(document.origin)
    record = records.new_record(
        rule.text,
        now,
        id=records.derived_id(rule.text, document.path),
        agent=agent,
        target="agent" if agent else "memory" if place["project"] else "preference",
        pattern="imported",
        source="import",
        status="pending",
        renewed_at=to_iso(now),
        paths=document.paths,
        **place,
    )
    # No host that we serve loads Cursor's or hookify's files, so their rules are ours to deliver.
    is_foreign = is_hookify(document.keys) or document.origin.endswith((".mdc", ".cursorrules"))
    marks = [] if is_foreign else written_lines.tie(record["correction"], document.marks(rule.lines))
    return admitted(records.changed(record, written_in=marks))


def _rules_of(document: Document) -> Iterator[WrittenRule]:
    if not is_hookify(document.keys):
        yield from (rule for rule in document.outline.rules if not rule.rule_id)
    elif str(document.keys.get("enabled")).lower() != "false":
        # The whole file is one rule, and its body is what the agent is told.
        told = " ".join(sentence for _, line in document.outline.prose for sentence in sentences_of(line))
        yield WrittenRule(told or str(document.keys.get("name") or os.path.basename(document.path)), 1, ())


def _with_own_guards(record: Record, document: Document, problems: list[str]) -> Record:
    if not is_hookify(document.keys):
        return record
    try:
        return records.changed(
            record, guards_off=records.without_secrets(read_guards(guards_of(document.keys)))
        )
    except (GuardError, ValueError) as error:
        problems.append(f"{document.path}: its rule is taken without a guard, since {error}")
        return record
