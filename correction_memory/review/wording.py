"""Checks a rule's words, and holds the phrases that every front end uses for a rule."""

from __future__ import annotations

import re

from ..store import lifecycle
from ..store.records import GENERAL, GLOBAL, MAIN, Record, agent_key
from ..store.settings import Settings
from ..text.display import one_line, quoted
from ..text.times import NEVER, to_date

_RESERVED = {GLOBAL: "every agent", MAIN: "the main agent", GENERAL: "subagents of no particular type"}
# "That file" points at something in the talk. "This repo" and "this: ..." do not.
_POINTER = (
    r"\b(?:that|this|these|those|the other|the same)\b(?!:| (?:repo\w*|project|codebase|machine)\b)"
    r"(?: \w+)?|\b(?:it|them)\b|[这那][样么个些种]?\w?"
)
_SAYS_NOTHING = (
    r"\b(?:no|not|never|don['’]?t|stop|always|please|do|doing|again|ever|any ?more|like|just|you|to"
    r"|from now on|i|said|told|should|must|yes|ok)\b|[不要别再请了以后总是的做]"
)
_EXCEPTION = (
    r"(?i)\b(?:except|unless|apart from|other than|(?:is|are|['’]s) (?:fine|ok|okay|allowed|acceptable)"
    r"|(?:can|may) (?:use|be)|allow(?:ed)?|ok to|exception)\b|除了|除非|可以"
)
_SENTENCE = r"(?:[^.!?\n。！？]|[.!?](?=\S))+"
_WORD = r"[a-z0-9]+|\w"


def stands_alone(wording: str) -> bool:
    """Returns False for words such as "stop doing that", which mean nothing to another agent."""
    rest, pointers = re.subn(_POINTER, " ", wording.lower())
    left = re.findall(r"[\u3040-\ud7af]{1,2}|[^\s.,;:!?，。！？]+", re.sub(_SAYS_NOTHING, " ", rest))
    return len(left) > (1 if pointers else 0)


def has_exception(wording: str) -> bool:
    return re.search(_EXCEPTION, wording) is not None


def around(context: str, correction: str, limit: int) -> str:
    """Returns as much of `context` as fits, around the sentence that the correction came from."""
    if len(context) <= limit:
        return context
    best = _source(context, correction)
    start = best.start() - max(0, limit - len(best[0])) // 2 if best else 0
    start = max(0, min(start, len(context) - limit))
    before = "..." if start else ""
    after = "..." if start + limit < len(context) else ""
    return before + context[start : start + limit] + after


def _source(context: str, correction: str) -> re.Match[str] | None:
    words = set(re.findall(_WORD, correction.lower()))

    def overlap(sentence: re.Match[str]) -> float:
        theirs = set(re.findall(_WORD, sentence[0].lower()))
        return len(words & theirs) / (len(words | theirs) or 1)

    return max(re.finditer(_SENTENCE, context), key=overlap, default=None)


def named(record: Record) -> str:
    return f"{record['id']} {quoted(record['correction'])}"


def who(record: Record) -> str:
    return _RESERVED.get(agent_key(record["agent"])) or one_line(record["agent"] or "")


def where(record: Record) -> str:
    place = record["project"] or record["repository"]
    name = (place or "").replace("\\", "/").rstrip("/").rpartition("/")[2]
    paths = f", on {one_line(' or '.join(record['paths']))}" if record["paths"] else ""
    return (f"in the project {one_line(name)}" if place else "everywhere") + paths


def how_long(record: Record, settings: Settings) -> str:
    until = lifecycle.expires_at(record, settings)
    return "with no end date" if until == NEVER else f"until {to_date(until)}"


def reach(record: Record, settings: Settings) -> str:
    """Says who will get the rule, where and for how long."""
    return f"for {who(record)}, {where(record)}, {how_long(record, settings)}"
