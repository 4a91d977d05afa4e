"""Queues rules from elsewhere for review.

They come from our own export, from instruction files, and from the files of correction-tracker,
claude-reflect, Cursor and hookify.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import groupby
from typing import Any

from ..ask import Budget, can_ask
from ..capture.detect import detect
from ..context import Context
from ..errors import InvalidInputError
from ..guard.call import GuardError
from ..guard.kinds import read_guards
from ..history.instructions import MOST_CALLS, Instructions, loaded_files
from ..history.written import Document
from ..match.similarity import cluster
from ..project import Project, find_project
from ..review.guarding import suggested_guards
from ..review.intake import nearest_rules, stands_for
from ..store import jsonl, records
from ..store.blocks import as_written
from ..store.contexts import Purged
from ..store.records import FORMAT_VERSION, Record, default_target
from ..store.scope import can_meet, scope_of
from ..store.store import Store
from ..store.transaction import Transaction
from ..text.display import counted
from ..text.terms import text_key
from ..text.times import canonical_time, to_iso
from .outside import admitted

# Past this many, one search over all the texts replaces a search for each. It finds conflicts only.
_FEW = 100
_PLAIN_ID = re.compile(r"[a-z][a-z0-9_-]{3,63}")
_QUEUE_CONFIDENCE = 0.6
# Decisions made elsewhere, and links to records that may not be here.
_CLEARED: dict[str, Any] = {
    "pinned": False,
    "written_in": [],
    "auto_stored": False,
    "guards": [],
    "repeats": [],
    "team": None,
    "checkouts": [],
    **dict.fromkeys(("approved_at", "applied_to", "rejection_reason", "replaces", "replaced_by")),
    **dict.fromkeys(("merged_into", "merged_as", "resembles", "conflicts_with")),
}
_HOOKIFY_TEXT_FIELDS = ("new_text", "new_string", "content")


@dataclass
class Imported:
    added: list[Record] = field(default_factory=list)
    known: int = 0
    purged: int = 0


def import_records(store: Store, incoming: Sequence[Record]) -> Imported:
    """Stores the records as one batch, so that one `undo` takes them back."""
    imported = Imported()
    with store.transaction("import") as transaction:
        purged = Purged(store.layout)
        stored_before = {record["id"] for record in transaction.all()}
        for record in incoming:
            if record in purged:
                imported.purged += 1
            elif fresh := _record_to_queue(transaction, record):
                imported.added.append(transaction.put(fresh))
            elif not _count_repeat(transaction, record, stored_before):
                imported.known += 1
        added = [transaction.resolve(record["id"]) for record in imported.added]
        for record in _related_to_rules(transaction, added):
            transaction.put(record)
        imported.added = [transaction.resolve(record["id"]) for record in imported.added]
    return imported


def awaiting_review(store: Store) -> list[Record]:
    """Returns the imports that are still pending, oldest first."""
    stored = reversed(store.read().newest_first())
    return [record for record in stored if record["source"] == "import" and store.status(record) == "pending"]


def _record_to_queue(transaction: Transaction, record: Record) -> Record | None:
    """Returns None if the store has the record already, whatever the user has decided about it."""
    store = transaction.store
    twins = [
        other
        for other in transaction.same_text(text_key(record["correction"]))
        if other["id"] == record["id"] or stands_for(other, record)
    ]
    if twins:
        missed = all(twin["status"] == "pending" and store.status(twin) == "expired" for twin in twins)
        again = {"source": "import", "renewed_at": record["renewed_at"], "auto_stored": False}
        twin = as_written(twins[0], record)
        if twin != twins[0]:
            transaction.put(twin)
        return records.changed(twin, **again) if missed else None
    # An import never overwrites: a different text under a known id is another record.
    while transaction.get(record["id"]):
        record = records.changed(record, id=records.derived_id(record["id"], record["correction"]))
    return record


def _count_repeat(transaction: Transaction, record: Record, stored_before: set[str]) -> bool:
    """Counts a rule that the file itself says twice, and tells whether it did."""
    for twin in transaction.same_text(text_key(record["correction"])):
        if twin["id"] not in stored_before and twin["id"] != record["id"] and stands_for(twin, record):
            transaction.put(records.changed(twin, count=twin["count"] + record["count"]))
            return True
    return False


def _related_to_rules(transaction: Transaction, added: Sequence[Record]) -> list[Record]:
    """Marks and returns those that resemble or oppose a live rule."""
    if len(added) <= _FEW:
        nearest = ((record, *nearest_rules(transaction, record)) for record in added)
        return [
            records.changed(record, resembles=same and same["id"], conflicts_with=opposite and opposite["id"])
            for record, same, opposite in nearest
        ]
    rules = [rule for rule in transaction.index().rules() if rule["until"] > transaction.now]
    if not rules:
        return []

    found = cluster([record["correction"] for record in added], [rule["correction"] for rule in rules])
    pairs = ((added[at], rules[other]) for at, other in found.rule_conflicts)
    return [
        records.changed(record, conflicts_with=rule["id"]) for record, rule in pairs if can_meet(record, rule)
    ]


@dataclass
class Contents:
    pending: list[Record] = field(default_factory=list)
    rejected: int = 0
    praise: int = 0
    remark: str = ""
    problems: list[str] = field(default_factory=list)


class ImportFile:
    """`agent` is for the lines that name none. Without it, a tracker file's name says whose they are."""

    def __init__(self, context: Context, name: str, agent: str | None) -> None:
        self.name = name
        self.agent = agent
        self.now = context.store.now()
        self.locate = cache(partial(_scope_of_folder, context.home))

    def read(self, data: bytes) -> Contents:
        contents = Contents()
        for place, entry in self._placed(data):
            try:
                if entry.problem:
                    raise ValueError(entry.problem)
                if not (record := self._record(entry.value)):
                    contents.praise += 1
                elif record["status"] == "rejected":
                    contents.rejected += 1
                else:
                    contents.pending.append(admitted(self._pending(record)))
            except ValueError as error:
                contents.problems.append(f"{place}: {str(error).rstrip('.')}")
        return contents

    def _placed(self, data: bytes) -> list[tuple[str, jsonl.Entry]]:
        try:
            entries = list(jsonl.entries(data))
        except ValueError as error:
            raise InvalidInputError(f"{self.name}: {error}; save it as UTF-8.") from None
        placed = []
        for line, group in groupby(entries, lambda entry: entry.line):
            items = list(group)  # The items of an array share the line on which it starts.
            for number, entry in enumerate(items, 1):
                item = f" (item {number})" if len(items) > 1 else ""
                placed.append((f"{self.name}:{line}{item}", entry))
        return placed

    def _record(self, value: object) -> Record | None:
        """Returns None for claude-reflect's notes of praise, which correct nothing."""
        if not isinstance(value, dict):
            raise ValueError("not a JSON object")
        given = {key.strip().lower(): item for key, item in value.items() if item not in (None, "")}
        if "correction" not in given and given.keys() & {"message", "timestamp"}:
            return None if str(given.get("type")).lower() == "positive" else self._from_queue(given)
        # `list --json` adds these two, and a context is never taken from a record.
        line = {key: item for key, item in value.items() if key.lower() not in ("context", "expires_at")}
        if "ts" not in given:
            line = {key: item for key, item in line.items() if key.strip().lower() != "ts"}
            line["ts"] = to_iso(self.now)
        record = records.from_line(line, self.agent or (None if "v" in given else self._agent_of_file()))
        return (
            record if "target" in given else records.changed(record, target=default_target(record["agent"]))
        )

    def _agent_of_file(self) -> str | None:
        stem, extension = os.path.splitext(os.path.basename(self.name))
        return records.name_of_stem(stem) if extension else None

    def _from_queue(self, item: dict[str, Any]) -> Record:
        message = item.get("message")
        project = item.get("project", "")
        if not isinstance(message, str) or not isinstance(project, str):
            raise ValueError(f"`{'project' if isinstance(message, str) else 'message'}` should be text")
        try:
            said = canonical_time(item["timestamp"]) if "timestamp" in item else to_iso(self.now)
        except ValueError as error:
            raise ValueError(f"`timestamp` {error}") from None
        fields: dict[str, Any] = {"correction": message, "target": "memory", "pattern": "imported"}
        heard = detect(message).candidates
        if len(heard) == 1:
            fields = {key: getattr(heard[0], key) for key in (*fields, "issue", "agent", "skill")}
        return records.new_record(
            now=self.now,
            id=records.derived_id(said, message, project),
            ts=said,
            context=message,
            session_channel="claude-reflect",
            confidence=round(heard[0].confidence, 3) if heard else _QUEUE_CONFIDENCE,
            **{**fields, "agent": fields.get("agent") or self.agent},
            **(self.locate(project) if project else {}),
        )

    def _pending(self, record: Record) -> Record:
        now = to_iso(self.now)
        pending = records.changed(
            record,
            **_CLEARED,
            id=record["id"] if _PLAIN_ID.fullmatch(record["id"]) else records.derived_id(record["id"]),
            v=FORMAT_VERSION,
            ts=min(record["ts"], now),  # A date in the future would head every preamble.
            status="pending",
            source="import",
            renewed_at=now,
        )
        offered = [*record["guards"], *suggested_guards(record)]
        return records.changed(pending, guards_off=offered) if offered else pending


def _scope_of_folder(home: str, folder: str) -> dict[str, Any]:
    """A project that is not on this machine keeps its path, so that its rules stay out of the others."""
    return scope_of(find_project(folder, home) if os.path.isdir(folder) else Project(folder))


def is_rule_file(path: str) -> bool:
    return path.lower().endswith((".md", ".mdc", ".markdown", ".cursorrules"))


def read_rule_file(context: Context, path: str, agent: str | None, say: Callable[[str], None]) -> Contents:
    """`say` is told beforehand of any calls to a model."""
    instructions = Instructions(context, [path], loaded_files(context))
    contents = Contents(problems=instructions.problems)
    documents = instructions.library.documents
    prose = [document for document in documents if not _is_hookify(document.keys)]
    budget = Budget(MOST_CALLS) if can_ask(context, "draft") else None
    if budget and (calls := instructions.calls_needed(prose)):
        say(f"Finding the rules in {path} takes {counted(calls, 'model call')}.")
    rules = instructions.rules(prose, budget, lambda label, done, total: None)
    found = [rule.record for rule in rules if not rule.document.applied_id(rule.line)]
    try:
        for document in documents:
            if _is_hookify(document.keys) and str(document.keys.get("enabled")).lower() != "false":
                found.append(_hookify_rule(instructions, document, contents.problems))
        for record in found:
            contents.pending.append(
                admitted(records.changed(record, agent=agent, target="agent") if agent else record)
            )
    except ValueError as error:
        contents.problems.append(f"{path}: {str(error).rstrip('.')}")
    if prose and (instructions.unread or not budget):
        say(f"No model read {path}, so only the lines that plainly give an order were taken, word for word.")
    if not contents.pending and not contents.problems:
        contents.remark = f"{path} has no rule to take; descriptions, commands and our own lines are left out"
    return contents


def _hookify_rule(instructions: Instructions, document: Document, problems: list[str]) -> Record:
    """The whole file is one rule, and its body is what the agent is told."""
    told = " ".join(passage.text for passage in document.passages)
    record = instructions.record_of(document, told or str(document.keys.get("name") or "A hookify rule"), ())
    try:
        guards = read_guards(_hookify_guards(document.keys))
    except (GuardError, ValueError) as error:
        problems.append(f"{document.path}: its rule is taken without a guard, since {error}")
        return record
    return records.changed(record, guards_off=records.without_secrets(guards))


def _is_hookify(keys: dict[str, Any]) -> bool:
    return "event" in keys and bool(keys.keys() & {"pattern", "conditions"})


def _hookify_guards(keys: dict[str, Any]) -> list[dict[str, Any]]:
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
    watched = condition.get("field")
    pattern = condition.get("pattern")
    operator = condition.get("operator", "regex_match")
    if not isinstance(pattern, str) or operator not in ("regex_match", "contains", "ends_with"):
        return None
    regex = pattern if operator == "regex_match" else re.escape(pattern)
    if operator == "ends_with":
        regex += "$"
    if watched == "command":
        # A tool's input is matched as JSON, in which a command starts and ends with a quote.
        return {"tool": "Bash", "regex": "(?i)" + re.sub(r"(?<![\\\[])\^|(?<!\\)\$", '"', regex)}
    if watched in _HOOKIFY_TEXT_FIELDS:
        return {"regex": f"(?i){regex}"}
    globs = [_glob(choice) for choice in re.split(r"\|(?![^(]*\))", regex)]
    if watched != "file_path" or not all(globs):
        return None
    return {"path": globs[0] if len(globs) == 1 else "{" + ",".join(globs) + "}"}


def _glob(regex: str) -> str:
    r"""For the plain patterns that most rules have, such as `\.env$` and `\.(ts|tsx)$`."""
    regex = re.sub(r"(\w)\?", r"(\1|)", regex)
    if not re.fullmatch(r"(?:[\w-]|\\[.-]|\([\w|]+\))+\$?", regex):
        return ""
    glob = regex.rstrip("$").replace("\\", "").translate(str.maketrans("(|)", "{,}"))
    return f"*{glob}" if regex.endswith("$") else f"*{glob}*"
