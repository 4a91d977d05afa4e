"""Make candidates of a prompt's best sentences."""

from __future__ import annotations

import re
from collections.abc import Collection

from ..text.display import MAX_TEXT
from .addressee import addressed
from .candidate import Candidate
from .ranking import Sentence
from .shape import Shape, classes
from .wording import DO_NOT_REPEAT, reword, without_full_stop, without_lead_ins

MAX_CANDIDATES = 3

_FORBIDS = classes("never dont stop avoid shouldnt needless no")
# The first with a class that the sentence has names its pattern.
_PATTERN_BY_CLASS = (
    ("preference", classes("prefer dislike like")),
    ("clarification", classes("meant")),
    ("explicit_correction", classes("told")),
    ("standing_instruction", classes("memo future")),
    ("factual_error", classes("wrong fyi absent system")),
    ("convention", classes("weuse located")),
    ("negation", _FORBIDS - {"no"}),
    ("style_preference", classes("prose language")),
    ("standing_instruction", classes("always every before agent")),
    ("replacement", classes("instead rather use")),
    ("factual_error", classes("not")),
    ("negation", classes("no")),
    ("convention", classes("should")),
)


def extract(sentences: list[Sentence], threshold: float, agents: Collection[str]) -> list[Candidate]:
    """Return the distinct corrections that reach the threshold, best first."""
    # A rule is never cut to fit a record: its end could be its exception.
    passages = [
        passage
        for passage in _passages(sentences, threshold)
        if sum(len(sentences[at].text) for at in passage) <= MAX_TEXT
    ]
    passages.sort(key=lambda passage: -max(sentences[at].confidence for at in passage))
    distinct: dict[str, Candidate] = {}
    for passage in passages[: 2 * MAX_CANDIDATES]:
        before = sentences[passage[0] - 1] if passage[0] else None
        candidate = _candidate([sentences[at] for at in passage], before, agents)
        if len(candidate.correction) <= MAX_TEXT:
            distinct.setdefault(candidate.correction.casefold(), candidate)
    return list(distinct.values())[:MAX_CANDIDATES]


def _passages(sentences: list[Sentence], threshold: float) -> list[list[int]]:
    """Group the sentences that make one rule together, and keep the groups that reach the threshold."""
    passages: list[list[int]] = []
    for at, sentence in enumerate(sentences):
        if (
            at
            and sentences[at - 1].confidence
            and sentence.confidence
            and _completes(sentence.shape, sentences[at - 1].shape)
        ):
            passages[-1].append(at)
        else:
            passages.append([at])
    strong = {
        at
        for at, sentence in enumerate(sentences)
        if sentence.confidence and sentence.confidence >= threshold
    }
    # A complaint that a rule follows is that rule's issue, not a rule of its own.
    strong -= {at for at in strong if at + 1 in strong and sentences[at].shape.is_complaint()}
    return [passage for passage in passages if strong.intersection(passage)]


def _completes(shape: Shape, previous: Shape) -> bool:
    """Say whether a sentence gives the alternative to, or the exception from, the one before."""
    if not shape.clauses or not previous.clauses or shape.question:
        return False
    head = shape.clauses[0][0]
    offers = (head == "use" and not shape.leads - {"please"}) or "rather" in shape.tags
    if head == "this" and "wrong" in previous.leads and previous.length < 5:  # "Wrong tool. It's yarn."
        return True
    return (
        head == "unless"
        or shape.words[0] == "except"
        or (head == "myself" and previous.lays_down_a_rule())
        or (offers and previous.clauses[-1][0] in _FORBIDS)
    )


def _candidate(passage: list[Sentence], before: Sentence | None, agents: Collection[str]) -> Candidate:
    best = max(passage, key=lambda sentence: sentence.confidence)
    first = passage[0]
    issue, correction = reword(first.text, marked="marker" in first.shape.leads)
    if len(passage) > 1:
        issue, _ = reword(" ".join([sentence.text for sentence in passage]), marked=False)
        correction = ". ".join([correction, *[without_full_stop(sentence.text) for sentence in passage[1:]]])
    earlier = without_lead_ins(before.text) if before else ""
    blame = earlier if before and "agent" in first.shape.leads else issue
    if Shape(blame).blames_an_agent():
        correction = re.sub(r"(?i)^it(?= )", lambda _: _culprit(blame), correction)
    speakers = [correction.removeprefix(DO_NOT_REPEAT)]
    if before and before.shape.clauses:
        if _points_back(first.shape):
            issue, correction = earlier, f"{correction} ({earlier})"
        elif before.shape.is_complaint():
            issue = earlier
        if first.shape.clauses and first.shape.clauses[0][0] == "this":  # "It should never ..."
            speakers.append(earlier)
    candidate = Candidate(
        pattern=best.pattern or _pattern(best.shape),
        confidence=best.confidence,
        issue=issue[:MAX_TEXT],
        correction=correction,
    )
    return addressed(candidate, speakers, agents)


def _culprit(complaint: str) -> str:
    """Return the name that opens "CoderAgent keeps using var"."""
    named = re.match(r"(?i).{0,70}?(?:agent|reviewer)\S*", complaint)
    return named[0] if named else "It"


def _points_back(shape: Shape) -> bool:
    """Say whether the sentence, like "never do that again", means nothing without the one before."""
    objects = [clause[2:4] if clause[:2] == ["this", "shouldnt"] else clause[1:3] for clause in shape.clauses]
    return shape.length < 9 and any("this" in tags or "that" in tags for tags in objects)


def _pattern(shape: Shape) -> str:
    if shape.clauses[0][0] == "not" and "but" in shape.leads:
        return "replacement"
    fitting = (pattern for pattern, tags in _PATTERN_BY_CLASS if shape.has(tags))
    return next(fitting, "standing_instruction")
