"""The one declaration of a record, and how one is made, read from a line and written back."""

import os
import unicodedata
from typing import Annotated, Any, Literal, NamedTuple, Optional, TypedDict, get_args
from urllib.parse import unquote

from ..errors import InvalidInputError
from ..text.display import MAX_TEXT, one_line
from ..text.redact import redact
from ..text.terms import digest, text_key
from ..text.times import canonical_time, to_iso
from .jsonl import map_texts

GLOBAL = "global"
MAIN = "main"
GENERAL = "general"
MAX_NAME = 64

_UNSAFE = frozenset('%/\\:*?"<>|')
_DEVICES = frozenset(["con", "prn", "aux", "nul"] + [p + d for p in ("com", "lpt") for d in "123456789"])
_MAX_STEM_BYTES = 200

FORMAT_VERSION = 1

Status = Literal["pending", "approved", "applied", "rejected", "expired"]
Target = Literal["skill", "agent", "memory", "preference"]
STATUSES: tuple[str, ...] = get_args(Status)
TARGETS: tuple[str, ...] = get_args(Target)

# How release 0.2 began the name of some guards' fields in sync. Release 0.1 copied those into its lines.
SYNCED = "@more_guards:"
_APART = {"guards": "more_guards", "guards_off": "more_guards_off"}


def plain_name(name: Optional[str]) -> Optional[str]:
    """Returns the name as it is stored: without `@agent-`, and None for every agent."""
    name = (name or "").strip()
    if name[:7].lower() == "@agent-":
        name = name[7:]
    return name if name and name.casefold() != GLOBAL else None


def agent_key(name: Optional[str]) -> str:
    """Returns a key that is equal for two spellings of one name."""
    key = (plain_name(name) or GLOBAL).casefold()
    return unicodedata.normalize("NFC", key)  # macOS may hand file names back decomposed.


def file_stem(name: Optional[str]) -> str:
    """Percent-encodes only what some file system would refuse or misread."""
    name = plain_name(name) or GLOBAL
    parts = [_encoded(c) if c in _UNSAFE or not c.isprintable() else c for c in name]
    if name[0] in ".-" or name.split(".")[0].strip().lower() in _DEVICES:
        parts[0] = _encoded(name[0])
    stem = "".join(parts)
    if len(stem.encode()) > _MAX_STEM_BYTES:
        return f"{''.join(parts[:15])}~{digest(agent_key(name))}"
    return stem


def name_of_stem(stem: str) -> Optional[str]:
    return plain_name(unquote(stem))


def _encoded(character: str) -> str:
    return "".join(f"%{byte:02X}" for byte in character.encode("utf-8", "replace"))


class Key(NamedTuple):
    default: Any = None
    # `words` are redacted, a `time` is read in any ISO spelling, and an `id` is never taken for a secret.
    holds: Literal["words", "time", "id", "data"] = "data"
    always: bool = False  # Written even while it has its default.
    indexed: bool = False  # Hooks need it.
    synced: bool = True


class Record(TypedDict):
    """One correction, in the order of its line. Unknown keys are kept.

    Reading, writing, redacting, indexing and syncing all follow from this. docs/data.md has each key.
    """

    # The first five are correction-tracker's.
    ts: Annotated[str, Key("", "time", always=True, indexed=True)]
    issue: Annotated[str, Key("", "words", always=True, indexed=True)]
    correction: Annotated[str, Key("", "words", always=True, indexed=True)]
    session_channel: Annotated[str, Key("unknown", "words", always=True)]
    applied_count: Annotated[int, Key(0, always=True)]
    v: Annotated[int, Key(FORMAT_VERSION, always=True, synced=False)]
    id: Annotated[str, Key("", "id", always=True, indexed=True, synced=False)]
    status: Annotated[Status, Key("approved", always=True, synced=False)]
    agent: Annotated[Optional[str], Key(None, "words", always=True, indexed=True)]
    target: Annotated[Target, Key("agent", always=True, indexed=True)]
    pattern: Annotated[str, Key("explicit_correction", always=True)]
    confidence: Annotated[float, Key(1.0, always=True)]
    project: Annotated[Optional[str], Key(always=True, indexed=True)]
    repository: Annotated[Optional[str], Key(indexed=True)]
    paths: Annotated[list[str], Key([], "words", indexed=True)]
    # A rule from the team's file: `NAME@HASH` of what was trusted, and the checkouts whose file has it.
    team: Annotated[Optional[str], Key(None, "id", synced=False)]
    checkouts: Annotated[list[str], Key([], indexed=True, synced=False)]
    source: Annotated[str, Key("log", indexed=True)]
    skill: Annotated[Optional[str], Key(None, "words")]
    count: Annotated[int, Key(1, indexed=True)]
    repeats: Annotated[list[str], Key([], "time")]
    approved_at: Annotated[Optional[str], Key(None, "time")]
    renewed_at: Annotated[Optional[str], Key(None, "time")]
    pinned: Annotated[bool, Key(False, indexed=True)]
    kept: Annotated[bool, Key(False)]
    auto_stored: Annotated[bool, Key(False, synced=False)]
    guards: Annotated[list[Any], Key([], "words", indexed=True)]
    guards_off: Annotated[list[Any], Key([], "words")]  # Suggested, or imported, and not turned on.
    levels_before_off: Annotated[list[str], Key([])]  # What `guard RULE on` goes back to.
    applied_to: Annotated[Optional[str], Key(indexed=True, synced=False)]
    written_in: Annotated[list[str], Key([], indexed=True, synced=False)]
    rejection_reason: Annotated[Optional[str], Key(None, "words", synced=False)]
    replaces: Annotated[Optional[str], Key(None, "id")]
    replaced_by: Annotated[Optional[str], Key(None, "id", synced=False)]
    merged_into: Annotated[Optional[str], Key(None, "id", indexed=True)]
    merged_as: Annotated[Optional[str], Key()]
    resembles: Annotated[Optional[str], Key(None, "id", synced=False)]
    conflicts_with: Annotated[Optional[str], Key(None, "id", synced=False)]
    dismissed_at: Annotated[Optional[str], Key(None, "time", synced=False)]
    guards_changed_at: Annotated[Optional[str], Key(None, "time", synced=False)]
    # The project whose prompt is the `context`, for a rule that holds elsewhere too.
    said_in: Annotated[Optional[str], Key(synced=False)]
    context: Annotated[str, Key("", "words", synced=False)]


class Rule(Record):
    """A record as hooks get it: only its `indexed` keys, and what they would otherwise have to work out."""

    agent_key: str
    said: float
    until: float


KEYS: dict[str, Key] = {name: hint.__metadata__[0] for name, hint in Record.__annotations__.items()}


def keys_holding(kind: str) -> tuple[str, ...]:
    return tuple(name for name, key in KEYS.items() if key.holds == kind)


def _gather_guards(record: dict[str, Any]) -> None:
    """Moves into `guards` the ones that release 0.2 wrote under keys of their own."""
    for key, other in _APART.items():
        if other in record:
            _add(record, key, record.pop(other) or [])
    if SYNCED in "".join(record):
        _add(record, "guards", [record.pop(name) for name in sorted(record) if name.startswith(SYNCED)])


def _add(record: dict[str, Any], key: str, guards: object) -> None:
    present = record.get(key) or []
    if not isinstance(guards, list) or not isinstance(present, list):
        raise ValueError(f"`{key}` and `{_APART[key]}` should be lists")
    record[key] = [*present, *(guard for guard in guards if guard not in present)]


_DEFAULTS = {name: key.default for name, key in KEYS.items()}
_WRITTEN_IF_SET = {name: key.default for name, key in KEYS.items() if not key.always}
_TIMES = keys_holding("time")
_WORDS = keys_holding("words")
_TEXT_LISTS = [name for name, hint in Record.__annotations__.items() if hint.__origin__ == list[str]]
_TYPES: dict[str, Any] = {
    key: str if default is None else type(default) for key, default in _DEFAULTS.items()
}
_AS_WRITTEN = {key: (kind, type(_DEFAULTS[key])) for key, kind in _TYPES.items()}


def changed(record: Record, **fields: Any) -> Record:
    """Returns a copy with other values. Records are shared, so nothing changes one in place."""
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


def default_target(agent: Optional[str]) -> str:
    return "memory" if agent_key(agent) in (GLOBAL, MAIN, GENERAL) else "agent"


def merged_with(lead_id: Optional[str], wording: str = "") -> dict[str, Optional[str]]:
    """Returns the keys by which a rule, while it has this wording, is delivered as one with another."""
    return {"merged_into": lead_id, "merged_as": lead_id and text_key(wording)}


def new_id(seed: Optional[str] = None) -> str:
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


def checked_agent(name: object) -> Optional[str]:
    if name is None:
        return None
    if not isinstance(name, str) or not name.strip() or name.strip().lower() == "@agent-":
        raise InvalidInputError("The agent's name is empty; name an agent, or `global` for all of them.")
    plain = plain_name(name)
    if plain and len(plain) > MAX_NAME:
        raise InvalidInputError(f"The agent's name is too long; use at most {MAX_NAME} characters.")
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


def without_secrets(value: Any) -> Any:
    """Redacts every text in a JSON value."""
    return map_texts(value, lambda text: redact(text.encode("utf-8", "replace").decode()))


def from_line(value: object, agent: Optional[str] = None) -> Record:
    """Fills in what a line leaves out. Raises ValueError, with the cause, if it is not a record."""
    if not isinstance(value, dict):
        raise ValueError("not a JSON object")
    _refuse_newer(value.get("v"))  # First, since a newer format may have other types.
    record: Any = {**_DEFAULTS, "agent": agent, **value}
    for key in [key for key, item in value.items() if type(item) not in _AS_WRITTEN.get(key, ())]:
        _mend(record, key, value[key])
    _refuse_newer(record["v"])
    _check(record)
    _gather_guards(record)
    if record["merged_as"] and record["merged_as"] != text_key(record["correction"]):
        record |= merged_with(None)  # Reworded by hand, so the other rule no longer speaks for it.
    if not record["id"]:
        content = (record["ts"], record["issue"], record["correction"])
        record["id"] = derived_id(agent_key(record["agent"]), *content)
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
        record["agent"] = plain_name(record["agent"])


def to_line(record: Record, *, context: bool = False) -> dict[str, Any]:
    """Returns what a file holds. The user's raw words stay out, unless the file is a private one."""
    return {
        key: value
        for key, value in record.items()
        if (key not in _WRITTEN_IF_SET or value != _WRITTEN_IF_SET[key]) and (context or key != "context")
    }
