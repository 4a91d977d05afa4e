"""Records as plain dictionaries: making one, reading one from a line, and writing it back."""

from __future__ import annotations

import os
from typing import Any

from ..errors import InvalidInputError
from ..text.display import MAX_TEXT, one_line
from ..text.normalising import digest, text_key
from ..text.redact import redact
from ..text.times import canonical_time, to_iso
from . import agents, stored_guards
from .record import FORMAT_VERSION, KEYS, STATUSES, TARGETS, Record, keys_holding

_DEFAULTS = {name: key.default for name, key in KEYS.items()}
_WRITTEN_IF_SET = {name: key.default for name, key in KEYS.items() if not key.always}
_TIMES, _WORDS = keys_holding("time"), keys_holding("words")
_TEXT_LISTS = [name for name, hint in Record.__annotations__.items() if hint.__origin__ == list[str]]
_DEEPEST_VALUE = 20
_TYPES: dict[str, Any] = {
    key: str if default is None else type(default) for key, default in _DEFAULTS.items()
}
_AS_WRITTEN = {key: (kind, type(_DEFAULTS[key])) for key, kind in _TYPES.items()}


def changed(record: Record, **fields: Any) -> Record:
    """A copy with other values. Records are shared, so nothing changes one in place."""
    copy: Any = {**record, **fields}
    return copy  # type: ignore[no-any-return]


def new_record(correction: str, now: float, **fields: Any) -> Record:
    """Raises InvalidInputError for a text or name that the store does not take."""
    blank: Any = _DEFAULTS
    record = changed(blank, **{"id": new_id(), "ts": to_iso(now), **fields}, correction=correction)
    return redacted(
        changed(
            record,
            correction=checked_text("correction", correction, required=True),
            issue=checked_text("issue", record["issue"]),
            session_channel=checked_text("channel", record["session_channel"]) or "unknown",
            agent=checked_agent(record["agent"]),
            target=checked_choice("target", record["target"], TARGETS),
            context=clipped(record["context"]),
        )
    )


def default_target(agent: str | None) -> str:
    return "memory" if agents.agent_key(agent) in (agents.GLOBAL, agents.MAIN, agents.GENERAL) else "agent"


def merged_with(lead_id: str | None, wording: str = "") -> dict[str, str | None]:
    """The keys by which a rule, while it has this wording, is delivered as one with another."""
    return {"merged_into": lead_id, "merged_as": lead_id and text_key(wording)}


def new_id(seed: str | None = None) -> str:
    """Starts with a letter, so that an id is never taken for an item's number in a review."""
    digits = seed or os.urandom(6).hex()
    return "abcdef"[int(digits[:2], 16) % 6] + digits[2:11]


def derived_id(*content: str) -> str:
    return new_id(digest(*content))


def checked_text(what: str, text: object, *, required: bool = False) -> str:
    if not isinstance(text, str):
        raise InvalidInputError(f"The {what} must be text, not {type(text).__name__}.")
    if len(text := text.strip()) > MAX_TEXT:
        raise InvalidInputError(f"The {what} has {len(text):,} characters; shorten it to {MAX_TEXT:,}.")
    if required and not one_line(text).strip():
        raise InvalidInputError(f"The {what} is empty; say what the agent should do.")
    return text


def checked_agent(name: object) -> str | None:
    if name is None:
        return None
    if not isinstance(name, str) or not name.strip() or name.strip().lower() == "@agent-":
        raise InvalidInputError("The agent's name is empty; name an agent, or `global` for all of them.")
    plain = agents.plain_name(name)
    if plain and len(plain) > agents.MAX_NAME:
        raise InvalidInputError(f"The agent's name is too long; use at most {agents.MAX_NAME} characters.")
    return plain


def checked_choice(what: str, value: object, choices: tuple[str, ...]) -> Any:
    choice = str(value).strip().lower()
    if choice not in choices:
        raise InvalidInputError(f"Unknown {what} {str(value)[:40]!r}; use one of: {', '.join(choices)}.")
    return choice


def clipped(text: str) -> str:
    """Fits overheard text to the limit. Redacts first, since half a secret is not recognised."""
    return redact(text[: 4 * MAX_TEXT])[:MAX_TEXT]


def redacted(record: Record) -> Record:
    return changed(record, **{key: without_secrets(record.get(key)) for key in _WORDS})


def without_secrets(value: Any, depth: int = _DEEPEST_VALUE) -> Any:
    """Any JSON value, with each text in it redacted."""
    if isinstance(value, str):
        return redact(value.encode("utf-8", "replace").decode())
    if not depth:
        raise InvalidInputError("A value is nested too deeply; flatten it.")
    if isinstance(value, dict):
        return {key: without_secrets(item, depth - 1) for key, item in value.items()}
    return [without_secrets(item, depth - 1) for item in value] if isinstance(value, list) else value


def from_line(value: object, agent: str | None = None) -> Record:
    """Fills in what a line leaves out. Raises ValueError, with the cause, if it is not a record."""
    if not isinstance(value, dict):
        raise ValueError("not a JSON object")
    _refuse_newer(value.get("v"))  # First, since a newer format may have other types.
    record: Any = {**_DEFAULTS, "agent": agent, **value}
    for key in [key for key, item in value.items() if type(item) not in _AS_WRITTEN.get(key, ())]:
        _mend(record, key, value[key])
    _refuse_newer(record["v"])
    _check(record)
    stored_guards.gather(record)
    if record["merged_as"] and record["merged_as"] != text_key(record["correction"]):
        record |= merged_with(None)  # Reworded by hand, so the other rule no longer speaks for it.
    if not record["id"]:
        content = (record["ts"], record["issue"], record["correction"])
        record["id"] = derived_id(agents.agent_key(record["agent"]), *content)
    return record  # type: ignore[no-any-return]


def _refuse_newer(version: object) -> None:
    if isinstance(version, (int, float)) and version > FORMAT_VERSION:
        raise ValueError(f"written in format {version} by a newer correction-memory; upgrade to read it")


def _mend(record: dict[str, Any], key: str, item: Any) -> None:
    """Accepts a key in another case, a null, and a value that plainly means one of the right type."""
    if key not in _TYPES:
        if key.strip().lower() not in _TYPES:
            return
        del record[key]
        key = key.strip().lower()
    kind = _TYPES[key]
    try:
        if item is None or (item == "" and kind is not str):
            item = _DEFAULTS[key]
        elif type(item) is kind or (key in _TIMES and kind is str):
            pass
        elif kind is bool:
            item = {"true": True, "1": True, "false": False, "0": False}[str(item).lower()]
        elif kind is not list and type(item) in (str, int, float):
            item = kind(item)
        else:
            raise ValueError
    except (KeyError, ValueError, OverflowError):
        expected = {str: "text", bool: "true or false", list: "a list"}.get(kind, "a number")
        raise ValueError(f"`{key}` should be {expected}") from None
    record[key] = item


def _check(record: dict[str, Any]) -> None:
    for key in ("correction", "ts"):
        if not str(record[key]).strip():
            raise ValueError(f"`{key}` is missing")
    try:
        for key in _TIMES:
            if isinstance(record[key], list) and _TYPES[key] is list:
                record[key] = [canonical_time(moment) for moment in record[key]]
            elif record[key] is not None:
                record[key] = canonical_time(record[key]) if record[key] or key == "ts" else None
    except ValueError as error:
        raise ValueError(f"`{key}` {error}") from None
    for key, choices in (("status", STATUSES), ("target", TARGETS)):
        if record[key] not in choices:
            record[key] = checked_choice(key, record[key], choices)
    if not 0 <= record["confidence"] <= 1:
        raise ValueError("`confidence` should be between 0 and 1")
    if not (1 <= record["count"] < 2**53 and 0 <= record["applied_count"] < 2**53):
        raise ValueError("`count` or `applied_count` is out of range")
    if record["id"] and not record["id"].replace("-", "").replace("_", "").isalnum():
        raise ValueError("`id` should be letters and digits")
    for key in _TEXT_LISTS:
        if record[key] and not all(isinstance(text, str) and text.strip() for text in record[key]):
            raise ValueError(f"`{key}` should be a list of texts, none of them empty")
    if record["agent"] is not None:
        record["agent"] = agents.plain_name(record["agent"])


def to_line(record: Record, *, context: bool = False) -> dict[str, Any]:
    """What a file holds. The user's raw words stay out, unless the file is a private one."""
    return {
        key: value
        for key, value in stored_guards.set_apart(record).items()
        if (key not in _WRITTEN_IF_SET or value != _WRITTEN_IF_SET[key]) and (context or key != "context")
    }
