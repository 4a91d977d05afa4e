"""Translates the front matter of a hookify rule into guards."""

from __future__ import annotations

import re
from typing import Any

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
    field, pattern = condition.get("field"), condition.get("pattern")
    operator = condition.get("operator", "regex_match")
    if not isinstance(pattern, str) or operator not in ("regex_match", "contains", "ends_with"):
        return None
    regex = pattern if operator == "regex_match" else re.escape(pattern) + "$" * (operator == "ends_with")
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
