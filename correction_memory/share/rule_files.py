"""Turns the rules of instruction files, of Cursor's `.mdc` and of hookify's files into pending records."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from typing import Any

from ..errors import InvalidInputError
from ..guard.call import GuardError
from ..guard.spec import read_guards
from ..history.written.documents import Document, Library
from ..history.written.outline import WrittenRule, sentences_of
from ..store import blocks, records
from ..store.records import Record
from ..text.times import to_iso
from .importing import Contents
from .outside import admitted

_TEXT_FIELDS = ("new_text", "new_string", "content")

# The scope of the rules in a file, as `scope_of` gives it.
Scope = Callable[[str], dict[str, Any]]


def is_hookify(keys: dict[str, Any]) -> bool:
    return "event" in keys and bool(keys.keys() & {"pattern", "conditions"})


def guards_of(keys: dict[str, Any]) -> list[dict[str, Any]]:
    """Raises ValueError, with the cause, if no guard can check the same."""
    if keys["event"] not in ("bash", "file"):
        raise ValueError(f"no guard watches its event, {str(keys['event'])[:20]}")
    simple = {"field": "command" if keys["event"] == "bash" else "new_text", "pattern": keys.get("pattern")}
    conditions = keys.get("conditions") or [simple]
    guard: dict[str, Any] = {"level": "block" if keys.get("action") == "block" else "warn"}
    for condition in conditions if isinstance(conditions, list) else [conditions]:
        translated = _condition(condition if isinstance(condition, dict) else {})
        if not translated or translated.keys() & guard.keys():
            raise ValueError("no guard can express its conditions")
        guard |= translated
    return [guard if "tool" in guard else {"path": "*", **guard}]


def _condition(condition: dict[str, Any]) -> dict[str, str] | None:
    field = condition.get("field")
    pattern = condition.get("pattern")
    operator = condition.get("operator", "regex_match")
    if not isinstance(pattern, str) or operator not in ("regex_match", "contains", "ends_with"):
        return None
    regex = pattern if operator == "regex_match" else re.escape(pattern)
    if operator == "ends_with":
        regex += "$"
    if field == "command":
        # A tool's input is matched as JSON, in which a command starts and ends with a quote.
        return {"tool": "Bash", "regex": "(?i)" + re.sub(r"(?<![\\\[])\^|(?<!\\)\$", '"', regex)}
    if field in _TEXT_FIELDS:
        return {"regex": f"(?i){regex}"}
    globs = [_glob(choice) for choice in re.split(r"\|(?![^(]*\))", regex)]
    if field != "file_path" or not all(globs):
        return None
    return {"path": globs[0] if len(globs) == 1 else "{" + ",".join(globs) + "}"}


def _glob(regex: str) -> str:
    r"""For the plain patterns that most rules have, such as `\.env$` and `\.(ts|tsx)$`."""
    regex = re.sub(r"(\w)\?", r"(\1|)", regex)
    if not re.fullmatch(r"(?:[\w-]|\\[.-]|\([\w|]+\))+\$?", regex):
        return ""
    glob = regex.rstrip("$").replace("\\", "").translate(str.maketrans("(|)", "{,}"))
    return f"*{glob}" if regex.endswith("$") else f"*{glob}*"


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
    marks = [] if is_foreign else blocks.tie(record["correction"], document.marks(rule.lines))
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
