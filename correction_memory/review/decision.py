"""What the user can decide, in the form that every front end hands to `decide`."""

from typing import Any, Literal, Optional

from pydantic import BaseModel, ConfigDict, Field

Action = Literal[
    "approve",
    "reject",
    "modify",
    "skip",
    "apply",
    "renew",
    "pin",
    "unpin",
    "forget",
    "repeat",
    "guard",
    "unguard",
]


class Decision(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    action: Action
    ids: list[str] = Field(min_length=1)
    text: Optional[str] = None  # A new wording: makes a new record, linked to the old.
    reason: Optional[str] = None
    agent: Optional[str] = None
    target: Optional[str] = None
    scope: Optional[Literal["project", "everywhere"]] = None
    paths: Optional[list[str]] = None  # Empty for all files.
    to: Optional[str] = None  # Which skill, agent or file Apply writes to.
    pin: bool = False
    merge: bool = False  # The ids say one thing: deliver only the first.
    retire: bool = False  # Also retire the live rule that this one opposes or amends.
    guard: Any = None  # One guard or a list, which guard/spec.py checks.
