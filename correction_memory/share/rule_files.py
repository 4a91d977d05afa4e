"""Turns the rules of instruction files, of Cursor's `.mdc` and of hookify's files into pending records."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from ..ask import Budget, can_ask
from ..context import Context
from ..errors import InvalidInputError
from ..guard.call import GuardError
from ..guard.kinds import read_guards
from ..history.instructions import MOST_CALLS, Instructions, loaded_files
from ..history.written import Document
from ..store import records
from ..store.records import Record
from ..text.display import counted
from .importing import Contents
from .outside import admitted

_TEXT_FIELDS = ("new_text", "new_string", "content")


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


def read_rule_file(context: Context, path: str, agent: str | None, say: Callable[[str], None]) -> Contents:
    """`say` is told beforehand of any calls to a model."""
    instructions = Instructions(context, [path], loaded_files(context))
    contents = Contents(problems=instructions.problems)
    documents = instructions.library.documents
    prose = [document for document in documents if not is_hookify(document.keys)]
    budget = Budget(MOST_CALLS) if can_ask(context, "draft") else None
    if budget and (calls := instructions.calls_needed(prose)):
        say(f"Finding the rules in {path} takes {counted(calls, 'model call')}.")
    rules = instructions.rules(prose, budget, lambda label, done, total: None)
    found = [rule.record for rule in rules if not rule.document.applied_id(rule.line)]
    try:
        for document in documents:
            if is_hookify(document.keys) and str(document.keys.get("enabled")).lower() != "false":
                found.append(_hookify_rule(instructions, document, contents.problems))
        for record in found:
            contents.pending.append(
                admitted(records.changed(record, agent=agent, target="agent") if agent else record)
            )
    except (ValueError, InvalidInputError) as error:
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
        guards = read_guards(guards_of(document.keys))
    except (GuardError, ValueError) as error:
        problems.append(f"{document.path}: its rule is taken without a guard, since {error}")
        return record
    return records.changed(record, guards_off=records.without_secrets(guards))
