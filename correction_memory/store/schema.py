"""The record, as pydantic checks it before every write. Hooks import this for its types only."""

from functools import cache
from typing import Annotated, Literal, Optional

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError, with_config
from typing_extensions import TypedDict

from .errors import InvalidInputError

Status = Literal["pending", "approved", "applied", "rejected", "expired"]
Target = Literal["skill", "agent", "memory", "preference"]


@with_config(ConfigDict(extra="allow"))
class Record(TypedDict):
    """One correction. docs/data.md explains each key; keys that we do not know are kept."""

    ts: str
    issue: str
    correction: Annotated[str, Field(min_length=1)]
    session_channel: str
    applied_count: Annotated[int, Field(ge=0)]
    v: int
    id: Annotated[str, Field(min_length=1)]
    status: Status
    agent: Optional[str]
    target: Target
    pattern: str
    confidence: Annotated[float, Field(ge=0, le=1)]
    project: Optional[str]
    repository: Optional[str]
    source: str
    skill: Optional[str]
    count: Annotated[int, Field(ge=1)]
    repeats: list[str]
    approved_at: Optional[str]
    renewed_at: Optional[str]
    pinned: bool
    auto_stored: bool
    guards: list[object]
    applied_to: Optional[str]
    rejection_reason: Optional[str]
    replaces: Optional[str]
    replaced_by: Optional[str]
    merged_into: Optional[str]
    merged_as: Optional[str]
    resembles: Optional[str]
    conflicts_with: Optional[str]
    context: str


@cache
def _adapter() -> TypeAdapter[Record]:
    return TypeAdapter(Record)


def validate(record: Record) -> Record:
    try:
        return _adapter().validate_python(record)
    except ValidationError as error:
        first = error.errors()[0]
        raise InvalidInputError(f"Cannot store `{first['loc'][0]}`: {first['msg']}.") from None
