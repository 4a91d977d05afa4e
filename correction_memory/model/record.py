"""The one declaration of a record. Reading, writing, redacting, indexing and syncing all follow from it.

This imports `typing`, which a hook with nothing to store cannot afford: such a hook needs only the types.
"""

from typing import Annotated, Any, Literal, NamedTuple, Optional, TypedDict, get_args

FORMAT_VERSION = 1

Status = Literal["pending", "approved", "applied", "rejected", "expired"]
Target = Literal["skill", "agent", "memory", "preference"]
STATUSES: tuple[str, ...] = get_args(Status)
TARGETS: tuple[str, ...] = get_args(Target)


class Key(NamedTuple):
    default: Any = None
    # `words` are redacted, a `time` is read in any ISO spelling, and an `id` is never taken for a secret.
    holds: Literal["words", "time", "id", "data"] = "data"
    always: bool = False  # Written even while it has its default.
    indexed: bool = False  # Hooks need it.
    synced: bool = True


class Record(TypedDict):
    """One correction, in the order of its line. docs/data.md explains each key; unknown keys are kept."""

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
    applied_to: Annotated[Optional[str], Key(indexed=True, synced=False)]
    written_in: Annotated[list[str], Key([], indexed=True, synced=False)]
    rejection_reason: Annotated[Optional[str], Key(None, "words", synced=False)]
    replaces: Annotated[Optional[str], Key(None, "id")]
    replaced_by: Annotated[Optional[str], Key(None, "id", synced=False)]
    merged_into: Annotated[Optional[str], Key(None, "id", indexed=True)]
    merged_as: Annotated[Optional[str], Key()]
    resembles: Annotated[Optional[str], Key(None, "id", synced=False)]
    conflicts_with: Annotated[Optional[str], Key(None, "id", synced=False)]
    context: Annotated[str, Key("", "words", synced=False)]


class Rule(Record):
    """A record as hooks get it: only its `indexed` keys, and what they would otherwise have to work out."""

    agent_key: str
    said: float
    until: float


KEYS: dict[str, Key] = {name: hint.__metadata__[0] for name, hint in Record.__annotations__.items()}


def keys_holding(kind: str) -> tuple[str, ...]:
    return tuple(name for name, key in KEYS.items() if key.holds == kind)
