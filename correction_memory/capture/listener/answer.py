"""What may be believed of a model's answer. Anything else in it is dropped, and nothing here raises."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Optional

from pydantic import BaseModel, Field, OnErrorOmit, TypeAdapter, ValidationError, WrapValidator

from ...review.wording import stands_alone
from ...store.lifecycle import CONFIDENT
from ...store.records import MAX_NAME, plain_name
from ...text.display import one_line
from ...text.redact import redact
from ...text.terms import normalise
from ..extract import Candidate
from .grounding import is_dictated, is_quoted, is_users_own
from .question import MAX_QUESTION_CHARS, Exchange

MAX_ANSWER_CHARS = 20_000
MOST_RULES = 8
_MAX_WORDING_CHARS = 500


def _or_none(value: object, validate: Any) -> object:
    """A bad suggestion does not cost the rule that it came with."""
    try:
        return validate(value)
    except ValidationError:
        return None


_Lenient = WrapValidator(_or_none)
_Wording = Annotated[str, Field(max_length=_MAX_WORDING_CHARS)]


class Worded(BaseModel):
    """One entry of `rules`. Its paths and guards are checked when it is stored."""

    quote: Annotated[str, Field(max_length=MAX_QUESTION_CHARS)]
    correction: Annotated[Optional[_Wording], _Lenient] = None
    issue: Annotated[Optional[_Wording], _Lenient] = None
    scope: Annotated[Optional[str], _Lenient] = None
    agent: Annotated[Optional[Annotated[str, Field(max_length=MAX_NAME)]], _Lenient] = None
    paths: Annotated[Optional[list[_Wording]], _Lenient] = None
    guards: Annotated[Optional[list[dict[str, Any]]], _Lenient] = None
    repeats: Annotated[Optional[str], _Lenient] = None
    retires: Annotated[Optional[str], _Lenient] = None


_ENTRIES = TypeAdapter(list[OnErrorOmit[Worded]])
_GROUPS = TypeAdapter(list[OnErrorOmit[list[int]]])


@dataclass
class Answer:
    rules: list[Worded] = field(default_factory=list)
    repeats: list[str] = field(default_factory=list)  # Ids of live rules, as is `retires`.
    retires: list[str] = field(default_factory=list)

    @property
    def is_empty(self) -> bool:
        return not (self.rules or self.repeats or self.retires)


def parse(text: str) -> dict[str, Any]:
    """The JSON object, even in a code block or after a sentence. Empty if there is none."""
    if len(text) > MAX_ANSWER_CHARS:
        return {}
    try:
        return dict(json.JSONDecoder(strict=False).raw_decode(text, text.index("{"))[0])
    except (ValueError, RecursionError):
        return {}


def read_answer(parsed: object, exchange: Exchange, *, to_keep: bool = False) -> Optional[Answer]:
    """None if it is of no use. That includes one whose every rule was dropped: it did not say "no rule"."""
    entries = parsed.get("rules") if isinstance(parsed, dict) else None
    if not isinstance(entries, list):
        return None
    answer = Answer()
    for entry in _ENTRIES.validate_python(entries[:MOST_RULES]):
        if not is_quoted(entry.quote, exchange):
            continue
        if entry.retires and entry.retires in exchange.live:
            answer.retires = list(dict.fromkeys([*answer.retires, entry.retires]))
        elif entry.repeats and entry.repeats in exchange.live:
            answer.repeats = list(dict.fromkeys([*answer.repeats, entry.repeats]))
            continue
        wording = redact(one_line(entry.correction or ""))
        is_new = normalise(wording) not in [normalise(rule.correction or "") for rule in answer.rules]
        is_vouched_for = to_keep or bool(exchange.refused)
        if is_new and stands_alone(wording):
            if is_users_own(wording, entry.quote, exchange, is_vouched_for=is_vouched_for):
                answer.rules.append(_cleaned(entry, wording, exchange))
    return None if entries and answer.is_empty else answer


def wordings_queued(answer: Optional[Answer], candidates: Sequence[Candidate]) -> list[str]:
    """What a prompt leaves in the queue, given the detector's candidates."""
    if answer and not answer.is_empty:
        return [rule.correction or "" for rule in answer.rules]
    return [redact(c.correction) for c in candidates if not answer or c.confidence >= CONFIDENT]


def read_groups(parsed: dict[str, Any], ids: list[str]) -> Optional[list[list[str]]]:
    """The groups of paraphrases, for rules that were numbered from 1."""
    if not isinstance(parsed.get("same"), list):
        return None
    numbered = dict(enumerate(ids, 1))
    groups = [
        [numbered.pop(number) for number in group if number in numbered]
        for group in _GROUPS.validate_python(parsed["same"])
    ]
    return [group for group in groups if len(group) > 1]


def _cleaned(entry: Worded, wording: str, exchange: Exchange) -> Worded:
    """The issue is delivered with the rule, so it may not be a copy of the agent's text either."""
    issue, agent = redact(one_line(entry.issue or "")), plain_name(one_line(entry.agent or ""))
    is_named = bool(agent and agent.casefold() in exchange.user.casefold())
    return entry.model_copy(
        update={
            "correction": wording,
            "issue": "" if is_dictated(issue, exchange) else issue,
            "agent": agent if is_named else None,
        }
    )
